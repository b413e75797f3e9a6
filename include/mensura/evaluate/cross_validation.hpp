#pragma once

#include <chrono>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/regression.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/search/regressor.hpp>
#include <mensura/split/splits.hpp>

namespace mensura {

/// Something whose `fit(rows, supervision, control)` gives a metric for rows of `S`.
template <class L, class Supervision, class S>
concept LearnerFrom = requires(const L& learner, const Matrix<S>& rows,
                               const Supervision& supervision, const Control& control) {
  requires Metric<decltype(learner.fit(rows, supervision, control).metric)>;
};

template <class L, class S>
concept LabelLearner = LearnerFrom<L, Labels, S>;

/// A learner's error on held-out rows.
struct CrossValidation {
  /// The share of all tested rows that were misclassified; for targets, their root-mean-square
  /// error.
  double error = 0;
  double spread = 0;                  ///< The standard deviation of `fold_errors`; 0 for one fold.
  double fit_seconds = 0;             ///< The mean time of a fit.
  std::vector<double> fold_errors{};  ///< The error of each fold.
  std::vector<Warning> warnings{};    ///< Those of the first fit.
};

namespace detail {

/// The rows of one split, as a learner takes them.
template <RowData X>
struct FoldRows {
  X train;
  X test;
  std::optional<X> voters;  ///< The training rows as a model would embed them, if that may differ.

  [[nodiscard]] const X& known() const { return voters ? *voters : train; }
};

/// The training and test rows of `split`, encoded by what was learned from its training rows alone.
/// They are copied into matrices, unless they are sparse or know their relations and the learner
/// takes a `RowSource`.
template <class L, class Supervision, RowData X, class S = typename X::Scalar>
auto rows_of_fold(const X& rows, const Split& split) {
  for (const std::vector<Index>* const side : {&split.train, &split.test}) {
    for (const Index row : *side) check_row_index(row, rows.rows(), "splits");
  }
  const auto [seen, as_known] = refit_on(Rows<S>(rows), split.train);
  if constexpr (requires(const L& learner, const Supervision& given) {
                  requires(std::same_as<X, Rows<S>> ? holds_rows_out<L> : MayBeSparse<X>);
                  learner.fit(std::declval<const Rows<S>&>(), given, Control{});
                }) {
    return FoldRows<Rows<S>>{
        copy_of_rows(seen, split.train), copy_of_rows(seen, split.test),
        as_known ? std::optional(copy_of_rows(*as_known, split.train)) : std::nullopt};
  } else {
    return FoldRows<Matrix<S>>{
        seen.gather(split.train), seen.gather(split.test),
        as_known ? std::optional(as_known->gather(split.train)) : std::nullopt};
  }
}

template <Metric M, RowData X>
double error_on(M metric, const FoldRows<X>& rows, const Labels& known, const Labels& truth,
                const Vote& vote, const Control& control) {
  KnnClassifier classifier(std::move(metric), rows.known(), known, Vote{}, control);
  classifier.set_vote(vote, control, provenance_of(Rows(rows.train)).relations);
  return error_rate(classifier.predict(rows.test, control), truth);
}

template <Metric M, RowData X>
double error_on(M metric, const FoldRows<X>& rows, const Targets& known, const Targets& truth,
                const Vote& vote, const Control& control) {
  const KnnRegressor regressor(NeighbourIndex(std::move(metric), rows.known(), control), known,
                               vote, control, provenance_of(Rows(rows.train)).relations);
  return root_mean_square_error(regressor.predict(rows.test, control), truth);
}

}  // namespace detail

/// Fits `learner` on each split's training rows, and predicts its test rows by the `vote` of the
/// nearest training rows. `std::nullopt` takes the vote in each fit's report, or else a majority of
/// 5. Once `control` asks to stop, the folds that were tested give the result; if there are none,
/// it throws Stopped.
template <RowData X, SupervisionOf<Labels, Targets> Given, LearnerFrom<Given, typename X::Scalar> L>
CrossValidation cross_validate(const L& learner, const X& rows, const Given& given,
                               std::span<const Split> splits, const std::optional<Vote>& vote,
                               const Control& control = {}) {
  using namespace detail;
  const KindOf<Given>& supervision = given;
  constexpr bool are_labels = SupervisionOf<Given, Labels>;
  check_one_per_row(supervision.size(), rows.rows(), are_labels ? "labels" : "targets");
  if (vote) check_vote(*vote);
  if (splits.empty()) fail<DataError>("splits: the list is empty");

  CrossValidation result;
  double tested = 0;
  for (const Split& split : splits) {
    const auto fold = rows_of_fold<L, KindOf<Given>>(rows, split);
    const KindOf<Given> known = supervision.select(split.train);
    const auto start = std::chrono::steady_clock::now();
    auto fitted = learner.fit(fold.train, known, control);
    const std::chrono::duration<double> fit_time = std::chrono::steady_clock::now() - start;
    Vote own;
    if constexpr (requires { result.warnings = fitted.report.warnings; }) {
      if (result.fold_errors.empty()) result.warnings = fitted.report.warnings;
    }
    if constexpr (requires { own = *fitted.report.vote; }) own = fitted.report.vote.value_or(own);
    try {
      result.fold_errors.push_back(error_on(std::move(fitted.metric), fold, known,
                                            supervision.select(split.test), vote.value_or(own),
                                            control));
    } catch (const Stopped&) {
      if (result.fold_errors.empty()) throw;
      break;
    }
    result.fit_seconds += fit_time.count();
    result.error += std::pow(result.fold_errors.back(), are_labels ? 1 : 2) *
                    static_cast<double>(fold.test.rows());
    tested += static_cast<double>(fold.test.rows());
    if (control.stop.stop_requested()) break;
  }

  const auto folds = static_cast<double>(result.fold_errors.size());
  const double mean =
      std::accumulate(result.fold_errors.begin(), result.fold_errors.end(), 0.0) / folds;
  for (const double error : result.fold_errors) result.spread += square(error - mean);
  result.spread = std::sqrt(result.spread / std::max(folds - 1, 1.0));
  result.error = std::pow(result.error / tested, are_labels ? 1 : 0.5);
  result.fit_seconds /= folds;
  return result;
}

/// The same by the majority of `k`.
template <RowData X, LabelLearner<typename X::Scalar> L>
CrossValidation cross_validate(const L& learner, const X& rows, const Labels& labels,
                               std::span<const Split> splits, Index k = 5,
                               const Control& control = {}) {
  return cross_validate(learner, rows, labels, splits, Vote::majority(k), control);
}

/// The same on the five folds of a `Splitter`.
template <RowData X, LabelLearner<typename X::Scalar> L>
CrossValidation cross_validate(const L& learner, const X& rows, const Labels& labels,
                               const Control& control = {}) {
  detail::check_one_per_row(labels.size(), rows.rows(), "labels");
  return cross_validate(learner, rows, labels, Splitter{}.split(rows, labels, control), 5, control);
}

}  // namespace mensura
