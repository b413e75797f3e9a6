#pragma once

#include <cmath>

#include <mensura/prepare/row_sums.hpp>

namespace mensura::detail {

struct ColumnStatistics {
  RowVector<double> mean;
  RowVector<double> spread;  ///< The standard deviation; 0 if the column is constant to rounding.
};

/// The four rows of `simd::Moments`, over all the team's rows.
template <Real S>
Matrix<double> column_moments(const ShardedRows<S>& rows, const std::vector<double>& origin,
                              const std::vector<double>& factor, const Workers& workers) {
  const Index cols = rows.cols();
  const auto extents = [&](auto& moments) { return values_of(moments).first(2 * cols); };
  const auto sums = [&](auto& moments) { return values_of(moments).last(2 * cols); };
  Matrix<double> all(4, cols);
  std::ranges::fill(extents(all), -largest<double>);
  std::ranges::fill(sums(all), 0);
  if (rows.is_sparse()) {
    std::vector<Index> zeros(cols, rows.rows());
    const auto add = [&](Index j, double value, double times) {
      const double u = (value - origin[j]) * factor[j];
      all(0, j) = std::max(all(0, j), -value);
      all(1, j) = std::max(all(1, j), value);
      all(2, j) += times * u;
      all(3, j) += times * u * u;
    };
    for (const auto [column, value] : rows.sparse()->entries()) {
      add(column, value, 1);
      --zeros[column];
    }
    for (Index j = 0; j < cols; ++j) {
      if (zeros[j] > 0) add(j, 0, static_cast<double>(zeros[j]));
    }
  } else {
    const auto add = [&](const auto& block, Index, Matrix<double>& part) {
      linear_kernels<double>().add_moments(block, {origin.data(), factor.data(), &part(0, 0),
                                                   &part(1, 0), &part(2, 0), &part(3, 0)});
    };
    const auto merge = [&](Matrix<double>& total, const Matrix<double>& part) {
      for (Index j = 0; j < 2 * cols; ++j) total(j) = std::max(total(j), part(j));
      add_scaled(sums(total), 1, sums(part));
    };
    all = fold_rows(rows, all, workers, add, merge);
  }
  std::span own_extents = extents(all);
  std::span own_sums = sums(all);
  rows.shard().max_all(own_extents);
  rows.shard().sum_all(own_sums);
  return all;
}

/// One pass, which is where a fit meets a NaN. If a column lies far from 0, or its squares may
/// overflow or underflow, a second pass takes deviations from the mean, as shares of the range.
template <Real S>
ColumnStatistics column_statistics(const ShardedRows<S>& rows, const Workers& workers) {
  const auto count = static_cast<double>(rows.shard().total);
  const Index cols = rows.cols();
  std::vector<double> origin(cols, 0);
  std::vector<double> factor(cols, 1 / count);
  Matrix<double> moments = column_moments(rows, origin, factor, workers);
  const auto spread = [&](Index j) {
    return std::sqrt(std::max(0.0, moments(3, j) / count - square(moments(2, j) / count))) /
           factor[j];
  };

  ColumnStatistics statistics{RowVector<double>(cols), RowVector<double>(cols)};
  std::vector<Index> varying;
  bool is_accurate = true;
  for (Index j = 0; j < cols; ++j) {
    const double mean = std::clamp(moments(2, j), -moments(0, j), moments(1, j));
    const double range = moments(1, j) / 2 + moments(0, j) / 2;
    statistics.mean[j] = origin[j] = mean;
    statistics.spread[j] = 0;
    if (range <= epsilon<S> * std::abs(mean) / 2 + 1e4 * std::numeric_limits<S>::min()) continue;
    varying.push_back(j);
    statistics.spread[j] = spread(j);
    is_accurate &= range > 1e-100 && range < 1e100 && std::abs(mean) < 10 * statistics.spread[j];
    factor[j] = 1 / range;
  }
  if (is_accurate) return statistics;
  moments = column_moments(rows, origin, factor, workers);
  for (const Index j : varying) statistics.spread[j] = spread(j);
  return statistics;
}

}  // namespace mensura::detail
