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

struct Tuning {
  /// Empty gives stratified fifths: as many, over fresh shuffles, as it takes to test 3,000 rows,
  /// and at most 15. So a small table's choice is not left to one shuffle, and a large one's is
  /// quick. The copies of a row stay together.
  std::optional<std::vector<Split>> splits{};
  /// Neighbours that vote.
  Index k = 5;
};

namespace detail {

/// `choose_learner`, where `rows_for(split)` makes each split's `FoldRows`.
template <class Candidates, RowData X, std::invocable<Split> RowsFor>
auto choose_on_folds(const Candidates& candidates, const X& rows, const RowsFor& rows_for,
                     const Labels& labels, const Tuning& tuning, const Control& control) {
  if (std::ranges::empty(candidates)) fail<OptionError>("candidates: the list is empty");
  std::vector<Split> splits = tuning.splits.value_or(std::vector<Split>{});
  std::size_t tested = 0;
  for (std::uint64_t shuffle = 0; !tuning.splits && shuffle < 3 && tested < 3000; ++shuffle) {
    const std::vector<Split> folds = stratified_folds(labels, 5, control.seed + shuffle);
    for (Split& split : keep_copies_together(folds, rows, labels)) {
      if (tested >= 3000) break;
      tested += split.test.size();
      splits.push_back(std::move(split));
    }
  }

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
        made[one.index] =
            validate_folds(std::ranges::begin(candidates)[first + one.index], rows.rows(), rows_for,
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
  auto [metric, report] = std::ranges::begin(candidates)[best].fit(rows, labels, control);
  return Choice<decltype(metric), CrossValidation>{std::move(metric), std::move(report),
                                                   std::move(trials), best};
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
  return detail::choose_on_folds(
      candidates, rows, detail::plain_folds<std::ranges::range_value_t<Candidates>, Labels>(rows),
      labels, tuning, control);
}

}  // namespace mensura
