#pragma once

#include <chrono>
#include <cmath>
#include <numeric>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/splits.hpp>
#include <mensura/search/classifier.hpp>

namespace mensura {

/// Something whose `fit(rows, labels, control)` gives a metric for rows of `S`.
template <class L, class S>
concept LabelLearner = requires(const L& learner, const Matrix<S>& rows, const Labels& labels,
                                const Control& control) {
  requires Metric<decltype(learner.fit(rows, labels, control).metric)>;
};

struct CrossValidation {
  double error = 0;        ///< The share of all tested rows that were misclassified.
  double spread = 0;       ///< The standard deviation of `fold_errors`; 0 for one fold.
  double fit_seconds = 0;  ///< The mean time of a fit.
  std::vector<double> fold_errors{};
  std::vector<Warning> warnings{};  ///< Those of the first fit.
};

/// Fits `learner` on each split's training rows, and classifies its test rows by their `k` nearest
/// training rows. Once `control` asks to stop, the folds that were tested give the result; if there
/// are none, it throws Stopped.
template <RowData X, LabelLearner<typename X::Scalar> L>
CrossValidation cross_validate(const L& learner, const X& rows, const Labels& labels,
                               std::span<const Split> splits, Index k = 5,
                               const Control& control = {}) {
  detail::check_one_per_row(labels.size(), rows.rows(), "labels");
  detail::check_at_least(k, 1, "k");
  if (splits.empty()) detail::fail<DataError>("splits: the list is empty");
  CrossValidation result;
  double tested = 0;
  for (const Split& split : splits) {
    const auto train = select_rows(rows, split.train);
    const auto test = select_rows(rows, split.test);
    const Labels known = labels.select(split.train);
    const auto start = std::chrono::steady_clock::now();
    auto fitted = learner.fit(train, known, control);
    const std::chrono::duration<double> fit_time = std::chrono::steady_clock::now() - start;
    if constexpr (requires { result.warnings = fitted.report.warnings; }) {
      if (result.fold_errors.empty()) result.warnings = fitted.report.warnings;
    }
    try {
      const KnnClassifier classifier(std::move(fitted.metric), train, known, k, control);
      result.fold_errors.push_back(
          error_rate(classifier.predict(test, control), labels.select(split.test)));
    } catch (const Stopped&) {
      if (result.fold_errors.empty()) throw;
      break;
    }
    result.fit_seconds += fit_time.count();
    result.error += result.fold_errors.back() * static_cast<double>(test.rows());
    tested += static_cast<double>(test.rows());
    if (control.stop.stop_requested()) break;
  }
  const auto folds = static_cast<double>(result.fold_errors.size());
  const double mean =
      std::accumulate(result.fold_errors.begin(), result.fold_errors.end(), 0.0) / folds;
  for (const double error : result.fold_errors) result.spread += detail::square(error - mean);
  result.spread = std::sqrt(result.spread / std::max(folds - 1, 1.0));
  result.error /= tested;
  result.fit_seconds /= folds;
  return result;
}

/// The same on five stratified folds, which keep the copies of a row together.
template <RowData X, LabelLearner<typename X::Scalar> L>
CrossValidation cross_validate(const L& learner, const X& rows, const Labels& labels,
                               const Control& control = {}) {
  const std::vector<Split> folds = stratified_folds(labels, 5, control.seed);
  return cross_validate(learner, rows, labels, keep_copies_together(folds, rows, labels), 5,
                        control);
}

}  // namespace mensura
