#pragma once

#include <algorithm>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/provenance.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/system/parallel.hpp>

// Which rows are copies of one another, as opposed to equal by chance.

namespace mensura::detail {

/// For each row, the first that has the same bits and lies on the same side of row `divide`.
template <Real S>
std::vector<Index> first_equal_rows(const Rows<S>& rows, const Workers& workers, Index divide = 0) {
  std::vector<Index> first = first_indices(rows.rows());
  std::vector<std::pair<std::uint64_t, Index>> by_hash(rows.rows());
  for_each_block(rows.rows(), rows_per_block, workers, [&](Block block) {
    const Points<S> points = rows.hold(std::span(first).subspan(block.first, block.size));
    for (Index i = 0, row = block.first; i < block.size; ++i, ++row)
      by_hash[row] = {hash_of_row(points, i, row < divide ? 1 : 0), row};
  });
  std::ranges::sort(by_hash);
  for (std::size_t i = 1; i < by_hash.size(); ++i) {
    if (by_hash[i].first == by_hash[i - 1].first)
      first[by_hash[i].second] = first[by_hash[i - 1].second];
  }
  return first;
}

/// How often each value occurs in each column, among a sample of some rows. The outputs that an
/// encoder made of one column count as one.
template <Real S>
class ValueFrequencies {
 public:
  explicit ValueFrequencies(const Rows<S>& rows) : widths_(provenance_of(rows).widths) {
    if (widths_.empty() && !rows.is_sparse()) widths_.assign(rows.cols(), 1);
    const Index wanted = std::clamp<Index>((Index{1} << 20) / rows.cols(), 500, 20000);
    const Points<S> sample =
        rows.hold(Random(0).sample(rows.rows(), std::min(rows.rows(), wanted)));
    size_ = static_cast<double>(sample.rows());
    for (Index i = 0; i < sample.rows(); ++i)
      std::ranges::copy(cells_of(sample, i), std::back_inserter(cells_));
    std::ranges::sort(cells_);
  }

  /// The chance that a row has the values of row `i`, if the columns are independent. A value that
  /// most rows have is skipped, since the zeros of a one-hot code follow from its one. The row's
  /// own duplicates, which are the share `own` of all rows, are counted in one column only.
  [[nodiscard]] double chance_of(const Points<S>& points, Index i, double own) const {
    double chance = 1;
    for (const std::uint64_t cell : cells_of(points, i)) {
      const auto [first, end] = std::equal_range(cells_.begin(), cells_.end(), cell);
      const double share = static_cast<double>(end - first) / size_;
      if (share < 0.6) chance *= std::max(chance < 1 ? share - own : share, 1 / size_);
      if (chance < 1e-15) break;
    }
    return chance;
  }

 private:
  /// A hash of each column with its value.
  [[nodiscard]] std::vector<std::uint64_t> cells_of(const Points<S>& points, Index i) const {
    std::vector<std::uint64_t> cells;
    if (points.sparse) {
      for (const Entry<S>& entry : points.sparse->row(i))
        cells.push_back(hash_of_nonzeros<S>({&entry, 1}));
      return cells;
    }
    for (Index first = 0; const Index width : widths_) {
      cells.push_back(hash_of(row_span(points.dense, i).subspan(first, width), cells.size()));
      first += width;
    }
    return cells;
  }

  std::vector<Index> widths_;
  std::vector<std::uint64_t> cells_;
  double size_ = 0;
};

/// For each row, the first of its copies; or nothing if no row has any. Equal rows are copies only
/// if chance would hardly give so many. Three columns of categories give equal rows that are
/// different people, and new rows will have their equals too.
template <Real S>
std::vector<Index> true_copies(const Rows<S>& rows, const Workers& workers) {
  constexpr double least_excess = 20;  // Over the count that chance would give.
  std::vector<Index> first = first_equal_rows(rows, workers);
  std::vector<Index> twins(rows.rows(), -1);
  for (const Index row : first) ++twins[row];
  std::vector<Index> repeated = first_indices(rows.rows());
  std::erase_if(repeated, [&](Index row) { return twins[row] <= 0; });
  if (repeated.empty()) return {};

  // Columns that follow from one another make a common kind of row look unlikely.
  const Index most_twins = std::max<Index>(rows.rows() / 20, 10);
  const auto size = static_cast<double>(rows.rows());
  const ValueFrequencies<S> frequencies(rows);
  for_each_block(std::ssize(repeated), rows_per_block, workers, [&](Block block) {
    const Points<S> points = rows.hold(std::span(repeated).subspan(block.first, block.size));
    for (Index i = 0; i < block.size; ++i) {
      Index& count = twins[repeated[block.first + i]];
      const double by_chance =
          frequencies.chance_of(points, i, static_cast<double>(count + 1) / size) * size;
      if (count > most_twins || static_cast<double>(count) < least_excess * by_chance) count = 0;
    }
  });
  if (std::ranges::max(twins) <= 0) return {};
  for (Index row = 0; row < rows.rows(); ++row) {
    if (twins[first[row]] == 0) first[row] = row;
  }
  return first;
}

}  // namespace mensura::detail
