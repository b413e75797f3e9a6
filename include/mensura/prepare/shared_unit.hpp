#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/prepare/column_statistics.hpp>

namespace mensura {
namespace detail {

/// Narrower rows are more likely a table of measurements than a network's output.
inline constexpr Index fewest_embedding_columns = 48;
/// A network's outputs have similar standard deviations. The 10th percentile must be above the
/// median divided by the first factor. The 90th must be below the median times the second, and the
/// largest below the median times the third.
inline constexpr std::array<double, 3> spread_limits{4, 3, 20};
/// Layers this wide are often rectified, and some of their units seldom fire, so they get more
/// room.
inline constexpr Index wide_layer = 256;
inline constexpr double wide_layer_room = 4;
/// A column with no more distinct values in the sample holds flags or codes, and no activations.
inline constexpr Index most_discrete_values = 8;

/// `looks_like_embeddings`, given the spread of each column.
template <Real S>
bool share_one_unit(const ShardedRows<S>& rows, std::span<const double> spread) {
  std::vector<double> sorted(spread.begin(), spread.end());
  std::erase(sorted, 0);
  const Index count = std::ssize(sorted);
  if (rows.is_sparse() || count < fewest_embedding_columns || rows.shard().total < 16) return false;
  std::sort(sorted.begin(), sorted.end());
  const double usual = sorted[count / 2];
  const double room = count >= wide_layer ? wide_layer_room : 1;
  const bool are_alike = sorted[count / 10] > usual / (spread_limits[0] * room) &&
                         sorted[count * 9 / 10] < spread_limits[1] * room * usual &&
                         sorted.back() < spread_limits[2] * room * usual;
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
    graded +=
        std::unique(values.begin(), values.end()) - values.begin() > most_discrete_values ? 1 : 0;
  }
  return 3 * graded > count;
}

}  // namespace detail

/// Whether the rows look like a network's embeddings: they have many continuous columns, whose
/// standard deviations are similar without having been standardised. It reads the rows twice.
/// Throws DataError at a NaN or an infinity.
template <RowData X>
bool looks_like_embeddings(const X& rows, const Control& control = {}) {
  if (rows.rows() == 0 || rows.cols() == 0) return false;
  const detail::ShardedRows<typename X::Scalar> all{detail::Rows<typename X::Scalar>(rows)};
  const detail::ColumnStatistics statistics =
      detail::column_statistics(all, detail::Workers(control));
  return detail::share_one_unit(all, detail::values_of(statistics.spread));
}

}  // namespace mensura
