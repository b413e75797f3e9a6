#pragma once

#include <cstdint>
#include <numeric>

#include <mensura/regress/nystrom_basis.hpp>
#include <mensura/regress/target_coder.hpp>

namespace mensura::detail {

/// All that a regression of targets Y on features Z needs of its rows.
struct RegressionSums {
  Matrix<double> gram;   ///< The lower triangle of Z'Z; what lies above it is unspecified.
  Matrix<double> cross;  ///< Y'Z.
  double target_squares = 0;
  double rows = 0;
  DistinctSketch samples;  ///< Of the rows with their targets.

  explicit RegressionSums(Index features) : gram(features, features), cross(0, features) {
    std::ranges::fill(values_of(gram), 0);
  }

  void widen(Index target_columns) {
    check_matrix_fits<double>(2 * target_columns, cross.cols(),
                              "so many classes or tags times landmarks");
    Matrix<double> wider(target_columns, cross.cols());
    std::ranges::fill(values_of(wider), 0);
    std::ranges::copy(values_of(cross), wider.data());
    cross = std::move(wider);
  }

  /// The rows, where copies of one with the same target count once. A few are lost in the sketch's
  /// own error.
  [[nodiscard]] double distinct_rows() const {
    const double estimate = samples.count();
    return estimate < 0.975 * rows ? estimate : rows;
  }

  /// Equal for the sums of the same rows.
  [[nodiscard]] std::int64_t fingerprint() const {
    return static_cast<std::int64_t>(hash_of(values_of(cross), std::llround(rows)));
  }

  /// The sums of the first `count` features alone.
  [[nodiscard]] RegressionSums leading(Index count) const {
    RegressionSums part(count);
    part.widen(cross.rows());
    for (Index i = 0; i < count; ++i) std::copy_n(&gram(i, 0), count, &part.gram(i, 0));
    for (Index i = 0; i < cross.rows(); ++i) std::copy_n(&cross(i, 0), count, &part.cross(i, 0));
    part.target_squares = target_squares;
    part.rows = rows;
    part.samples = samples;
    return part;
  }

  /// Adds `other`, whose target column j is column `columns[j]` here.
  void add(const RegressionSums& other, std::span<const Index> columns) {
    for (Index i = 0; i < gram.size(); ++i) gram(i) += other.gram(i);
    for (Index j = 0; j < other.cross.rows(); ++j) {
      for (Index k = 0; k < cross.cols(); ++k) cross(columns[j], k) += other.cross(j, k);
    }
    target_squares += other.target_squares;
    rows += other.rows;
    samples.merge(other.samples);
  }

  void sum_over(const Shard& shard) {
    shard.sum_all(gram);
    shard.sum_all(cross);
    target_squares = shard.sum(target_squares);
    rows = shard.sum(rows);
    shard.max_all(samples.slots);
  }
};

/// Adds one block's features, given as features x rows, and its targets. Products are summed in `S`
/// within the block and in double across blocks; whitened features can afford that.
template <Real S>
void add_block(const ConstView<S>& features, std::span<const TargetRow> targets,
               RegressionSums& sums, const Workers& workers) {
  add_gram<S>(features, sums.gram, workers);
  for_each_block(features.rows(), cached_width<S> / 2, workers, [&](Block cols) {
    std::vector<double> z(cols.size);
    for (Index i = 0; i < features.cols(); ++i) {
      for (Index j = 0; j < cols.size; ++j) z[j] = features(cols.first + j, i);
      for (const auto& [column, value] : targets[i].entries)
        add_scaled(row_span(sums.cross, column).subspan(cols.first, cols.size), value, z);
    }
  });
  for (const TargetRow& target : targets) {
    sums.target_squares += target.squared_length;
    sums.samples.add(target.hash);
  }
  sums.rows += static_cast<double>(features.cols());
}

enum class RowOrder : std::uint8_t {
  given,
  scattered,  ///< So that the rows summed before a stop are a fair sample, even if they are sorted.
};

/// Gives the numbers of `count` rows, each once. Scattered rows come in short runs, which a
/// file reads well. The runs follow a golden-ratio sequence, so that any first part of them is
/// spread evenly over the rows.
class RowSequence {
 public:
  RowSequence(Index count, RowOrder order) : count_(count), runs_(ceil_divide(count, run_length)) {
    if (order == RowOrder::scattered)
      step_ = std::llround(0.6180339887 * static_cast<double>(runs_));
    while (std::gcd(step_, runs_) > 1) ++step_;
  }

  Index next() {
    const Index row = row_++;
    if (row_ % run_length == 0 || row_ == count_)
      row_ = (row / run_length + step_) % runs_ * run_length;
    return row;
  }

 private:
  static constexpr Index run_length = 8;

  Index count_;
  Index runs_;
  Index step_ = 1;
  Index row_ = 0;
};

/// Adds all `rows`, a block at a time. Once `control` asks to stop it adds no further block.
template <Real S>
void accumulate(const NystromBasis<S>& basis, const Rows<S>& rows,
                const TargetCoder::Reader& read_target, RowOrder order, RegressionSums& sums,
                const Control& control) {
  const Workers workers = Workers(control).unstoppable();
  // Large blocks are faster, but one must not take so long that a stop has to wait for it.
  const Index row_cost = basis.size() * (basis.size() + (rows.is_sparse() ? 0 : rows.cols()));
  const Index block_rows = 4 * rows_per_block * std::clamp<Index>(80'000'000 / row_cost, 1, 4);
  // The spare columns keep the rows from sharing cache sets.
  Matrix<S> features(basis.size(), std::min(block_rows, rows.rows()) + panel_width<S>);
  std::vector<TargetRow> targets;
  std::vector<Index> indices;
  RowSequence sequence(rows.rows(), order);
  for (Index first = 0; first < rows.rows(); first += block_rows) {
    const Index count = std::min(block_rows, rows.rows() - first);
    targets.resize(count);
    indices.resize(count);
    for (Index& row : indices) row = sequence.next();
    // Each part passes over the whole basis, so parts are small only for the sake of many threads.
    const Index part_rows = (workers.threads() <= 8 ? 2 : 1) * rows_per_block;
    for_each_block(count, part_rows, workers, [&](Block part) {
      const std::span<const Index> own = std::span(indices).subspan(part.first, part.size);
      Points<S> raw = rows.hold(own);
      for (Index i = 0; i < part.size; ++i) {
        TargetRow& target = targets[part.first + i];
        read_target(own[i], target);
        target.hash = hash_of_row(raw, i, target.hash);
      }
      Scratch<S> by_row(part.size, basis.size());
      basis.features(std::move(raw), *by_row, {rows.name(), 0, own});
      features.middleCols(part.first, part.size) = by_row->transpose();
    });
    add_block<S>(features.leftCols(count), targets, sums, workers);
    notify(control, {"summing", first + count, rows.rows()});
    if (control.stop.stop_requested()) break;
  }
}

}  // namespace mensura::detail
