#pragma once

#include <mensura/train/nystrom_basis.hpp>
#include <mensura/train/target_coder.hpp>

namespace mensura::detail {

/// All that a regression of targets Y on features Z needs of its rows.
struct RegressionSums {
  Matrix<double> gram;   ///< The lower triangle of Z'Z; what lies above it is unspecified.
  Matrix<double> cross;  ///< Y'Z.
  double target_squares = 0;
  double rows = 0;

  explicit RegressionSums(Index features)
      : gram(Matrix<double>::Zero(features, features)), cross(0, features) {}

  void widen(Index target_columns) {
    check_memory(2.0 * target_columns * cross.cols() * sizeof(double),
                 "so many classes or tags times landmarks");
    cross.conservativeResizeLike(Matrix<double>::Zero(target_columns, cross.cols()));
  }

  /// Adds `other`, whose target column j is column `columns[j]` here.
  void add(const RegressionSums& other, std::span<const Index> columns) {
    gram += other.gram;
    for (Index j = 0; j < other.cross.rows(); ++j) cross.row(columns[j]) += other.cross.row(j);
    target_squares += other.target_squares;
    rows += other.rows;
  }

  void sum_over(const Shard& shard) {
    shard.sum_all(gram);
    shard.sum_all(cross);
    target_squares = shard.sum(target_squares);
    rows = shard.sum(rows);
  }
};

/// Adds one block's features, given as features x rows, and its targets. Products are summed in `S`
/// within the block and in double across blocks; whitened features can afford that.
template <Real S>
void add_block(const ConstView<S>& features, std::span<const TargetRow> targets,
               RegressionSums& sums, int threads) {
  const Index size = features.rows();
  for_each_block(size, cached_width<S> / 2, threads, [&](Block cols) {
    const Packed<S> panel(features.middleRows(cols.first, cols.size).transpose());
    for_each_block(size - cols.first, rows_per_block, 1, [&](Block rows) {
      Scratch<S> tile(rows.size, cols.size);
      multiply(features.middleRows(cols.first + rows.first, rows.size), panel, *tile);
      sums.gram.block(cols.first + rows.first, cols.first, rows.size, cols.size) +=
          tile->template cast<double>();
    });
    RowVector<double> z(cols.size);
    for (Index i = 0; i < features.cols(); ++i) {
      z = features.col(i).segment(cols.first, cols.size).template cast<double>();
      for (const auto& [column, value] : targets[i].entries)
        sums.cross.row(column).segment(cols.first, cols.size) += value * z;
    }
  });
  for (const TargetRow& target : targets) sums.target_squares += target.squared_length;
  sums.rows += static_cast<double>(features.cols());
}

/// Adds all `rows`, a block at a time. Once `control` asks to stop it adds no further block.
template <Real S>
void accumulate(const NystromBasis<S>& basis, const Rows<S>& rows,
                const TargetCoder::Reader& read_target, RegressionSums& sums,
                const Control& control) {
  constexpr Index block_rows = 16 * rows_per_block;
  const int threads = thread_count(control);
  // The spare columns keep the rows from sharing cache sets.
  Matrix<S> features(basis.size(), std::min(block_rows, rows.rows()) + Lanes<S>::size);
  std::vector<TargetRow> targets;
  for (Index first = 0; first < rows.rows(); first += block_rows) {
    const Index count = std::min(block_rows, rows.rows() - first);
    targets.resize(count);
    for_each_block(count, 2 * rows_per_block, threads, [&](Block part) {
      Scratch<S> by_row(part.size, basis.size());
      basis.features(rows, first + part.first, *by_row);
      features.middleCols(part.first, part.size) = by_row->transpose();
      for (Index i = part.first; i < part.first + part.size; ++i)
        read_target(first + i, targets[i]);
    });
    add_block<S>(features.leftCols(count), targets, sums, threads);
    notify(control, {"summing", first + count, rows.rows()});
    if (control.stop.stop_requested()) break;
  }
}

}  // namespace mensura::detail
