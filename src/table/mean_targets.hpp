#pragma once

#include <mensura/data/ballots.hpp>
#include <mensura/data/relations.hpp>

// Target encoding: a category stands for the mean of its rows' targets.

namespace mensura::detail {

/// With more, the means would be no narrower than indicators.
inline constexpr Index most_mean_targets = 8;

/// What the means are of. None if there would be too many.
inline Matrix<double> outcomes_of(const Ballots& ballots) {
  return ballots.columns() > most_mean_targets
             ? Matrix<double>(ballots.size(), 0)
             : ballots.dense(first_indices(ballots.size()), most_mean_targets);
}

/// For each of so many `count` levels, how far the mean outcome of its `rows` lies from that of
/// them all. Each mean is shrunk towards the overall one by `prior_rows`. A row's level may be -1,
/// for none.
inline Matrix<double> level_means(std::span<const Index> levels, Index count,
                                  const Matrix<double>& outcomes, std::span<const Index> rows) {
  constexpr double prior_rows = 20;
  RowVector<double> overall = RowVector<double>::Zero(outcomes.cols());
  for (const Index row : rows) overall += outcomes.row(row) / static_cast<double>(rows.size());
  Matrix<double> means = Matrix<double>::Zero(count, outcomes.cols());
  std::vector<double> sizes(count, prior_rows);
  for (const Index row : rows) {
    if (levels[row] < 0) continue;
    means.row(levels[row]) += outcomes.row(row) - overall;
    ++sizes[levels[row]];
  }
  for (Index level = 0; level < count; ++level) means.row(level) /= sizes[level];
  return means;
}

/// What out-of-fold means are made from. A row's own come from the other folds.
struct MeanFolds {
  static constexpr Index count = 5;

  std::shared_ptr<const Ballots> ballots{};
  std::vector<Index> fold_of_row{};  ///< -1 for a row that is not learned from.
  bool holds_out = true;

  /// Related rows share a fold.
  static MeanFolds of(Ballots ballots, const Relations& relations) {
    std::vector<Index> folds(ballots.size());
    for (Index row = 0; row < ballots.size(); ++row) {
      const std::vector<Index>& units =
          relations.groups.empty() ? relations.copies : relations.groups;
      folds[row] = relations.groups.empty() && !relations.order.empty()
                       ? static_cast<Index>(relations.order[row] * count)
                       : static_cast<Index>(mixed_bits(units.empty() ? row : units[row]) % count);
    }
    return {std::make_shared<const Ballots>(std::move(ballots)), std::move(folds)};
  }

  [[nodiscard]] MeanFolds only(std::span<const Index> train) const {
    MeanFolds some{ballots, std::vector<Index>(fold_of_row.size(), -1)};
    for (const Index row : train) some.fold_of_row[row] = fold_of_row[row];
    return some;
  }

  /// The same rows are learned from, but each has a part in its own means.
  [[nodiscard]] MeanFolds in_sample() const { return {ballots, fold_of_row, false}; }

  /// The fold that this row's means are made without, or -1 for none.
  [[nodiscard]] Index left_out_for(Index row) const { return holds_out ? fold_of_row[row] : -1; }

  /// rows x outcomes.
  [[nodiscard]] Matrix<double> means(std::span<const Index> levels, Index level_count) const {
    const Matrix<double> outcomes = outcomes_of(*ballots);
    Matrix<double> result = Matrix<double>::Zero(outcomes.rows(), outcomes.cols());
    for (Index fold = -1; fold < (holds_out ? count : 0); ++fold) {
      std::vector<Index> others;
      for (Index row = 0; row < result.rows(); ++row) {
        if (fold_of_row[row] >= 0 && fold_of_row[row] != fold) others.push_back(row);
      }
      const Matrix<double> by_level = level_means(levels, level_count, outcomes, others);
      for (Index row = 0; row < result.rows(); ++row) {
        if (left_out_for(row) == fold && levels[row] >= 0)
          result.row(row) = by_level.row(levels[row]);
      }
    }
    return result;
  }
};

}  // namespace mensura::detail
