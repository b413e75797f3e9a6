#pragma once

#include <optional>
#include <span>
#include <utility>
#include <variant>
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
  TableEncoder encoder;  ///< Turns the table into rows.
  M metric;              ///< The metric, which takes those rows.
  Report report;         ///< What both fits did.
};

/// The best of several learners on a table, with its encoder.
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
  if constexpr (OneOf<Supervision, Labels, Tags, Targets>) {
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

/// `options`, with mean targets if that is open and the learner does better with them.
template <class L>
EncoderOptions options_for(const L& learner, EncoderOptions options) {
  if constexpr (requires { learner.takes_mean_targets(); }) {
    if (!options.mean_targets) options.mean_targets = learner.takes_mean_targets();
  }
  return options;
}

/// The supervision that an encoder can learn mean targets from, or none.
using MeanSupervision = std::variant<std::monostate, const Labels*, const Tags*, const Targets*>;

template <class Supervision>
MeanSupervision mean_supervision(const Supervision& supervision) {
  if constexpr (OneOf<Supervision, Labels, Tags, Targets>) return &supervision;
  return {};
}

/// The rows of `table`, which a hold-out can encode anew from its own training rows. Mean targets
/// are out of fold.
template <Real S>
Rows<S> encoded_table(const TableEncoder& encoder, const std::shared_ptr<const DataFrame>& table,
                      MeanSupervision supervision, Relations relations,
                      const EncoderOptions& options, const Control& control);

/// The same by a new encoder for `learner`. It borrows the table.
template <Real S, class L, class Supervision>
Rows<S> encoded_rows(const L& learner, const DataFrame& table, const Supervision& supervision,
                     const EncoderOptions& options, const Control& control) {
  return encoded_table<S>(fit_encoder(table, supervision, options_for(learner, options)).encoder,
                          borrow_or_own(table), detail::mean_supervision(supervision), {}, options,
                          control);
}

}  // namespace detail

/// Learns an encoder from `table`, and then a metric from its rows, which are held in memory. The
/// report has the findings of both. Throws as they do.
template <Real S = float, class Supervision, LearnerFrom<Supervision, S> L>
auto fit_table(const L& learner, const DataFrame& table, const Supervision& given,
               const EncoderOptions& options = {}, const Control& control = {}) {
  const detail::KindOf<Supervision>& supervision = given;
  const auto [encoder, encoding] =
      detail::fit_encoder(table, supervision, detail::options_for(learner, options));
  auto [metric, report] = for_encoded_rows(learner).fit(
      detail::rows_for<L>(detail::encoded_table<S>(encoder, detail::borrow_or_own(table),
                                                   detail::mean_supervision(supervision), {},
                                                   options, control)),
      supervision, control);
  detail::add_encoding(encoding, report);
  return FittedTable<decltype(metric)>{encoder, std::move(metric), std::move(report)};
}

/// `cross_validate` with an encoder whose scales and categories are learned anew from each split's
/// training rows.
template <Real S = float, SupervisionOf<Labels, Targets> Supervision, LearnerFrom<Supervision, S> L>
CrossValidation cross_validate(const L& learner, const DataFrame& table, const Supervision& given,
                               std::span<const Split> splits, const std::optional<Vote>& vote = {},
                               const EncoderOptions& options = {}, const Control& control = {}) {
  const detail::KindOf<Supervision>& supervision = given;
  return cross_validate(for_encoded_rows(learner),
                        detail::encoded_rows<S>(learner, table, supervision, options, control),
                        supervision, splits, vote, control);
}

/// `cross_validate_retrieval`, likewise.
template <Real S = float, LabelLearner<S> L>
RetrievalValidation cross_validate_retrieval(const L& learner, const DataFrame& table,
                                             const Labels& labels, std::span<const Split> splits,
                                             const EncoderOptions& options = {},
                                             const Control& control = {}) {
  return cross_validate_retrieval(for_encoded_rows(learner),
                                  detail::encoded_rows<S>(learner, table, labels, options, control),
                                  labels, splits, control);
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
  auto choice = choose_learner(
      learners,
      detail::encoded_table<S>(encoder, detail::borrow_or_own(table),
                               detail::mean_supervision(labels), {}, options, control),
      labels, tuning, control);
  detail::add_encoding(encoding, choice.report);
  return TableChoice<decltype(choice.metric)>{std::move(choice), encoder};
}

}  // namespace mensura
