#pragma once

#include <functional>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/metric/any_metric.hpp>

namespace mensura {

/// Holds any learner that takes labels, so that different learners can share a list.
template <Real S>
class AnyLearner {
 public:
  /// Wraps a copy of `learner`.
  template <class L>
    requires(!std::same_as<L, AnyLearner> && LabelLearner<L, S>)
  AnyLearner(L learner)  // NOLINT(*-explicit-*): converts as std::function does
      : fit_([learner = std::move(learner)](const Matrix<S>& rows, const Labels& labels,
                                            const Control& control) {
          auto [metric, report] = learner.fit(rows, labels, control);
          return Fitted<AnyMetric<S>>{std::move(metric), std::move(report)};
        }) {}

  /// Rows that are not a `Matrix<S>` are copied into one, sparse ones with their zeros.
  template <RowDataOf<S> X>
  [[nodiscard]] Fitted<AnyMetric<S>> fit(const X& rows, const Labels& labels,
                                         const Control& control = {}) const {
    if constexpr (std::same_as<X, Matrix<S>>) {
      return fit_(rows, labels, control);
    } else {
      return fit_(detail::Rows(rows).read_all(), labels, control);
    }
  }

 private:
  std::function<Fitted<AnyMetric<S>>(const Matrix<S>&, const Labels&, const Control&)> fit_;
};

/// How `choose_learner` judges its candidates.
struct Tuning {
  /// The splits to judge on. Automatic: folds from a `Splitter`, until 3,000 rows or 15 folds have
  /// been tested. So a small table gets repeated cross-validation, and a large one a single fold.
  std::optional<std::vector<Split>> splits{};
  /// Neighbours that vote.
  Index k = 5;
};

namespace detail {

template <Real S>
std::vector<Split> splits_for_tuning(const Rows<S>& rows, const Labels& labels,
                                     const Relations& relations, std::uint64_t seed) {
  std::vector<Split> splits;
  std::size_t tested = 0;
  // Rows in order have only one set of folds.
  for (std::uint64_t shuffle = 0; shuffle < (relations.order.empty() ? 3 : 1); ++shuffle) {
    for (Split& split :
         Splitter{}.split(with_relations(rows, relations), labels, {.seed = seed + shuffle})) {
      if (tested >= 3000) return splits;
      tested += split.test.size();
      splits.push_back(std::move(split));
    }
  }
  return splits;
}

}  // namespace detail

/// Chooses among `candidates` by their cross-validated k-NN error on these rows, which should be
/// training rows only. They are learners of one type, or `AnyLearner`s. The winner is fitted again
/// on all rows. If `control` asks to stop, the candidates that were tried in full decide. Several
/// may be fitted at once.
template <std::ranges::random_access_range Candidates, RowData X>
  requires LabelLearner<std::ranges::range_value_t<Candidates>, typename X::Scalar>
auto choose_learner(const Candidates& candidates, const X& rows, const Labels& labels,
                    const Tuning& tuning = {}, const Control& control = {}) {
  using namespace detail;
  if (std::ranges::empty(candidates)) fail<OptionError>("candidates: the list is empty");
  check_one_per_row(labels.size(), rows.rows(), "labels");
  const Rows<typename X::Scalar> all(rows);
  const Relations relations =
      tuning.splits ? Relations{} : find_relations(all, labels, Workers(control).unstoppable());
  const std::vector<Split> splits =
      tuning.splits ? *tuning.splits : splits_for_tuning(all, labels, relations, control.seed);

  // A fit on a small table is too short to share among threads, so there each takes a candidate.
  const int threads = Workers(control).threads();
  const Index at_once = rows.rows() * rows.cols() <= 100000 ? threads : 1;
  const Control quiet{
      .seed = control.seed, .threads = threads / static_cast<int>(at_once), .stop = control.stop};
  const Index total = std::ranges::ssize(candidates);
  std::vector<CrossValidation> trials;
  for (Index first = 0; first < total; first += at_once) {
    std::vector<CrossValidation> made(std::min(at_once, total - first));
    try {
      for_each_block(std::ssize(made), 1, threads, [&](Block one) {
        made[one.index] = cross_validate(std::ranges::begin(candidates)[first + one.index], rows,
                                         labels, splits, Vote::majority(tuning.k), quiet);
      });
    } catch (const Stopped&) {
      break;
    }
    if (control.stop.stop_requested()) break;
    trials.insert(trials.end(), made.begin(), made.end());
    notify(control, {"trying candidates", std::ssize(trials), total});
  }
  const std::size_t best =
      std::ranges::min_element(trials, {}, &CrossValidation::error) - trials.begin();
  auto [metric, report] = std::ranges::begin(candidates)[best].fit(
      rows_for<std::ranges::range_value_t<Candidates>>(rows), labels, control);
  if (!tuning.splits && std::ranges::count(report.notes, relations.description()) == 0)
    report.notes.push_back(relations.description());
  return Choice<decltype(metric), CrossValidation>{std::move(metric), std::move(report),
                                                   std::move(trials), best};
}

}  // namespace mensura
