#pragma once

#include <cmath>

#include <mensura/prepare/row_sums.hpp>

namespace mensura::detail {

struct ColumnStatistics {
  RowVector<double> mean;
  RowVector<double> spread;  ///< The standard deviation; 0 if the column is constant to rounding.
};

/// Calls `visit(column, value, count)` for each non-zero, with a count of 1, and then for each
/// column that has zeros.
template <Real S, std::invocable<Index, double, double> Visit>
void for_each_value(const SparseBlock<S>& rows, const Visit& visit) {
  std::vector<Index> zeros(rows.cols(), rows.rows());
  for (const auto [column, value] : rows.entries()) {
    visit(column, value, 1);
    --zeros[column];
  }
  for (Index j = 0; j < rows.cols(); ++j) {
    if (zeros[j] > 0) visit(j, 0, static_cast<double>(zeros[j]));
  }
}

/// Two passes, the first of which is where a fit meets a NaN.
template <Real S>
ColumnStatistics column_statistics(const ShardedRows<S>& rows, const Workers& workers) {
  const auto count = static_cast<double>(rows.shard().total);
  const Index cols = rows.cols();
  Matrix<double> start(3, cols);  // Minus the least, the greatest, and the mean.
  std::ranges::fill(values_of(start), -largest<double>);
  std::ranges::fill(row_span(start, 2), 0);
  const auto add_extent = [&](const auto& block, Index, Matrix<double>& partial) {
    for (Index i = 0; i < block.rows(); ++i) {
      partial.row(0) = partial.row(0).cwiseMax(-block.row(i));
      partial.row(1) = partial.row(1).cwiseMax(block.row(i));
      add_scaled(row_span(partial, 2), 1 / count, row_span(block, i));
    }
  };
  const auto merge_extents = [&](Matrix<double>& total, const Matrix<double>& partial) {
    for (Index j = 0; j < 2 * cols; ++j) total(j) = std::max(total(j), partial(j));
    add_scaled(row_span(total, 2), 1, row_span(partial, 2));
  };
  Matrix<double> extent =
      rows.is_sparse() ? start : fold_rows(rows, start, workers, add_extent, merge_extents);
  if (rows.is_sparse()) {
    for_each_value(*rows.sparse(), [&](Index j, double value, double /*times*/) {
      extent(0, j) = std::max(extent(0, j), -value);
      extent(1, j) = std::max(extent(1, j), value);
      extent(2, j) += value / count;
    });
  }
  std::span bounds = values_of(extent).first(2 * cols);
  std::span means = row_span(extent, 2);
  rows.shard().max_all(bounds);
  rows.shard().sum_all(means);

  // Deviations are summed as shares of the range, whose squares neither overflow nor underflow.
  ColumnStatistics statistics{RowVector<double>(cols), RowVector<double>(cols)};
  RowVector<double> inverse(cols);
  for (Index j = 0; j < cols; ++j) {
    const double mean = statistics.mean[j] = std::clamp(means[j], -extent(0, j), extent(1, j));
    const double range = extent(1, j) / 2 + extent(0, j) / 2;
    const double rounding = epsilon<S> * std::abs(mean) / 2 + 1e4 * std::numeric_limits<S>::min();
    statistics.spread[j] = range > rounding ? range : 0;
    inverse[j] = range > rounding ? 1 / range : 0;
  }
  Matrix<double> squares = Matrix<double>::Zero(1, cols);
  if (rows.is_sparse()) {
    for_each_value(*rows.sparse(), [&](Index j, double value, double times) {
      squares(j) += times * square((value - statistics.mean[j]) * inverse[j]);
    });
    rows.shard().sum_all(squares);
  } else {
    squares =
        sum_over_rows(rows, 1, cols, workers, [&](const auto& block, Index, Matrix<double>& sum) {
          for (Index i = 0; i < block.rows(); ++i)
            sum.row(0) += (block.row(i) - statistics.mean).cwiseProduct(inverse).cwiseAbs2();
        });
  }
  for (Index j = 0; j < cols; ++j) statistics.spread[j] *= std::sqrt(squares(j) / count);
  return statistics;
}

}  // namespace mensura::detail
