#pragma once

#include <algorithm>

#include <mensura/core/random.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/prepare/column_statistics.hpp>

// How large an embedding is, which decides its weight beside another.

namespace mensura::detail {

/// Up to 2,000 of `rows`, at random.
template <Real S>
Rows<S> typical_rows(const ShardedRows<S>& rows, std::uint64_t seed) {
  const Index total = rows.shard().total;
  return Rows<S>::owning(
      rows.hold_from_team(Random(seed).sample(total, std::min<Index>(total, 2000))));
}

/// The root-mean-square distance of `points` from their mean.
template <Real S>
double spread_of(const Points<S>& points) {
  const ColumnStatistics statistics = column_statistics<S>(Rows(points), 1);
  return length(values_of(statistics.spread));
}

/// The weight in a `Joined` that gives `points` a spread of 1, or 0 if they are all equal.
template <Real S>
double unit_weight(const Points<S>& points) {
  const double spread = spread_of(points);
  return spread > 1e-150 ? 1 / square(spread) : 0;
}

}  // namespace mensura::detail
