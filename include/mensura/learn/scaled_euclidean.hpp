#pragma once

#include <mensura/data/labels.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/prepare/training_rows.hpp>

namespace mensura {

/// The baseline for every other learner: it learns the columns' scaling and nothing else.
struct ScaledEuclidean {
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// Throws DataError if there are no rows, if all are equal, or at a NaN or an infinity. The
  /// report's rank counts the columns that vary.
  template <RowData X>
  [[nodiscard]] Fitted<Euclidean<typename X::Scalar>> fit(const X& rows,
                                                          const Control& control = {}) const {
    Report report;
    const detail::Rows given(rows);
    const detail::TrainingRows<typename X::Scalar> scaled(given, scaling, detail::Workers(control),
                                                          report);
    report.rank = scaled.cols() - report.count(Warning::Kind::constant_columns);
    if (scaling == Scaling::none)  // Centring would round the rows, and so break ties.
      return {Euclidean<typename X::Scalar>(scaled.cols()), report};
    return {Euclidean(scaled.scaler_keeping_zeros()), report};
  }

  /// Ignores the labels, so that it can stand beside learners that use them.
  template <RowData X>
  [[nodiscard]] auto fit(const X& rows, const Labels& labels, const Control& control = {}) const {
    detail::check_one_per_row(labels.size(), rows.rows(), "labels");
    return fit(rows, control);
  }
};

}  // namespace mensura
