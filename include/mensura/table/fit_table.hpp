#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <mensura/core/reporting.hpp>
#include <mensura/evaluate/learner_choice.hpp>
#include <mensura/evaluate/retrieval_gain.hpp>
#include <mensura/table/encoder.hpp>

// Learning from a raw table. Each function here has the learner scale uniformly where it would have
// standardised, which would let rare categories rule. A learner without a `scaling` member, such as
// an `AnyLearner`, must be set up so by the caller.

namespace mensura {

/// `auto [encoder, metric, report] = fit_table(...)`. The metric takes encoded rows.
template <class M>
struct FittedTable {
  TableEncoder encoder;
  M metric;
  Report report;
};

template <class M>
struct TableChoice : Choice<M, CrossValidation> {
  TableEncoder encoder;  ///< Of all rows.
};

/// `learner`, made to suit the rows from a `TableEncoder`.
template <class L>
L for_encoded_rows(L learner) {
  if constexpr (requires { learner.scaling = Scaling::uniform; }) {
    if (learner.scaling != Scaling::none) learner.scaling = Scaling::uniform;
  } else if constexpr (requires { learner.first.scaling; }) {  // A Pipeline.
    learner.first = for_encoded_rows(learner.first);
  }
  return learner;
}

namespace detail {

template <class Supervision>
FittedEncoder fit_encoder(const DataFrame& table, const Supervision& supervision,
                          const EncoderOptions& options) {
  if constexpr (OneOf<Supervision, Labels, Targets>) {
    return TableEncoder::fit(table, supervision, options);
  } else {
    return TableEncoder::fit(table, options);
  }
}

/// Puts the encoder's notes and warnings before the learner's.
inline void add_encoding(const Report& encoding, Report& report) {
  drop_warning(report, Warning::Kind::embeddings);
  report.notes.insert(report.notes.begin(), encoding.notes.begin(), encoding.notes.end());
  report.warnings.insert(report.warnings.begin(), encoding.warnings.begin(),
                         encoding.warnings.end());
}

/// From a split to its `FoldRows`, by an encoder that sees only its training rows. It borrows both
/// arguments.
template <Real S>
auto encoded_folds(const DataFrame& table, const EncoderOptions& options) {
  return [&](const Split& split) {
    const DataFrame train = table.select(split.train);
    const TableEncoder encoder = TableEncoder::fit(train, options).encoder;
    return FoldRows<Matrix<S>>{encoder.encode<S>(train, {.threads = 1}),
                               encoder.encode<S>(table.select(split.test), {.threads = 1})};
  };
}

}  // namespace detail

/// Learns an encoder from `table`, and then a metric from its rows, which are held in memory. The
/// report has the findings of both. Throws as they do.
template <Real S = float, class Supervision, LearnerFrom<Supervision, S> L>
auto fit_table(const L& learner, const DataFrame& table, const Supervision& supervision,
               const EncoderOptions& options = {}, const Control& control = {}) {
  const auto [encoder, encoding] = detail::fit_encoder(table, supervision, options);
  auto [metric, report] = for_encoded_rows(learner).fit(
      encoder.template encode<S>(table, {.threads = control.threads}), supervision, control);
  detail::add_encoding(encoding, report);
  return FittedTable<decltype(metric)>{encoder, std::move(metric), std::move(report)};
}

/// `cross_validate` with an encoder that is learned anew from each split's training rows.
template <Real S = float, OneOf<Labels, Targets> Supervision, LearnerFrom<Supervision, S> L>
CrossValidation cross_validate(const L& learner, const DataFrame& table,
                               const Supervision& supervision, std::span<const Split> splits,
                               const std::optional<Vote>& vote = {},
                               const EncoderOptions& options = {}, const Control& control = {}) {
  return detail::validate_folds(for_encoded_rows(learner), table.rows(),
                                detail::encoded_folds<S>(table, options), supervision, splits, vote,
                                control);
}

/// `cross_validate_retrieval`, likewise.
template <Real S = float, LabelLearner<S> L>
RetrievalValidation cross_validate_retrieval(const L& learner, const DataFrame& table,
                                             const Labels& labels, std::span<const Split> splits,
                                             const EncoderOptions& options = {},
                                             const Control& control = {}) {
  return detail::validate_new_classes<S>(for_encoded_rows(learner), table.rows(),
                                         detail::encoded_folds<S>(table, options), labels, splits,
                                         control);
}

/// `choose_learner`, likewise.
template <Real S = float, std::ranges::random_access_range Candidates>
  requires LabelLearner<std::ranges::range_value_t<Candidates>, S>
auto choose_learner(const Candidates& candidates, const DataFrame& table, const Labels& labels,
                    const Tuning& tuning = {}, const EncoderOptions& options = {},
                    const Control& control = {}) {
  std::vector<std::ranges::range_value_t<Candidates>> learners;
  for (const auto& candidate : candidates) learners.push_back(for_encoded_rows(candidate));
  const auto [encoder, encoding] = TableEncoder::fit(table, labels, options);
  auto choice = detail::choose_on_folds(
      learners, encoder.template encode<S>(table, {.threads = control.threads}),
      detail::encoded_folds<S>(table, options), labels, tuning, control);
  detail::add_encoding(encoding, choice.report);
  return TableChoice<decltype(choice.metric)>{std::move(choice), encoder};
}

}  // namespace mensura
