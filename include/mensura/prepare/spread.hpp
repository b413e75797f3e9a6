#pragma once

#include <algorithm>

#include <mensura/core/random.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/prepare/column_statistics.hpp>

// How large an embedding is, which decides its weight beside another.

namespace mensura::detail {

/// Up to 2,000 of `rows`, at random.
template <Real S>
Matrix<S> typical_rows(const Rows<S>& rows, std::uint64_t seed) {
  return rows.gather(Random(seed).sample(rows.rows(), std::min<Index>(rows.rows(), 2000)));
}

/// The root-mean-square distance of `points` from their mean.
template <Real S>
double spread_of(const Matrix<S>& points) {
  const ColumnStatistics statistics = column_statistics<S>(Rows(points), 1);
  return length(values_of(statistics.spread));
}

/// The weight in a `Joined` that gives `points` a spread of 1, or 0 if they are all equal.
template <Real S>
double unit_weight(const Matrix<S>& points) {
  const double spread = spread_of(points);
  return spread > 1e-150 ? 1 / square(spread) : 0;
}

}  // namespace mensura::detail
