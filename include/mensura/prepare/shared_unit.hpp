#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/prepare/column_statistics.hpp>

namespace mensura {
namespace detail {

/// `looks_like_embeddings`, given the spread of each column.
template <Real S>
bool share_one_unit(const ShardedRows<S>& rows, std::span<const double> spread) {
  std::vector<double> sorted(spread.begin(), spread.end());
  std::erase(sorted, 0);
  const Index count = std::ssize(sorted);
  if (rows.is_sparse() || count < 48 || rows.shard().total < 16) return false;
  std::sort(sorted.begin(), sorted.end());
  const double usual = sorted[count / 2];
  // Rectified features are many, and some seldom fire.
  const double room = count >= 256 ? 4 : 1;
  const bool are_alike = sorted[count / 10] > usual / (4 * room) &&
                         sorted[count * 9 / 10] < 3 * room * usual &&
                         sorted.back() < 20 * room * usual;
  const bool are_standardised = sorted[count * 3 / 4] < 1.00001 * usual;
  if (!are_alike || are_standardised) return false;

  const Index total = rows.shard().total;
  const Matrix<S> sample =
      rows.gather_from_team(Random(0).sample(total, std::min<Index>(total, 64)));
  Index graded = 0;
  std::vector<S> values(sample.rows());
  for (Index j = 0; j < sample.cols(); ++j) {
    for (Index i = 0; i < sample.rows(); ++i) values[i] = sample(i, j);
    std::sort(values.begin(), values.end());
    graded += std::unique(values.begin(), values.end()) - values.begin() > 8 ? 1 : 0;
  }
  return 3 * graded > count;
}

}  // namespace detail

/// Whether the columns share one unit, as a network's outputs do: at least 48 vary, their spreads
/// are alike but were not made equal, and a third take many values. It reads the rows twice. Throws
/// DataError at a NaN or an infinity.
template <RowData X>
bool looks_like_embeddings(const X& rows, const Control& control = {}) {
  if (rows.rows() == 0 || rows.cols() == 0) return false;
  const detail::ShardedRows<typename X::Scalar> all{detail::Rows<typename X::Scalar>(rows)};
  const detail::ColumnStatistics statistics =
      detail::column_statistics(all, detail::Workers(control));
  return detail::share_one_unit(all, detail::values_of(statistics.spread));
}

}  // namespace mensura
