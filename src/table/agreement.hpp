#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/ballots.hpp>

namespace mensura::detail {

/// What one column says of the supervision: the mean squared difference in `Ballots` between rows
/// that have the same value, neighbouring values, or any values.
struct Agreement {
  double same = 0;
  double next = 0;
  double by_chance = 0;
  double in_order = 0;  ///< Between each row and the one before, once they are sorted.
  Index rows = 0;
  Index values = 0;

  /// `keys` has each row's number, or the number of its category.
  Agreement(std::span<const double> keys, const Ballots& ballots, Index most_rows = 4000) {
    // In random order among equal keys, since the rows may be sorted by class.
    const std::vector<Index> shuffled =
        Random(0).sample(std::ssize(keys), std::min(std::ssize(keys), most_rows));
    std::map<double, std::vector<Index>> by_key;
    for (const Index row : shuffled) by_key[keys[row]].push_back(row);
    rows = std::ssize(shuffled);
    values = std::ssize(by_key);

    std::vector<double> sums(ballots.columns(), 0);
    const auto difference = [&](Index a, Index b) {
      return ballots.squared_error(a, {&b, 1}, std::array{1.0}, sums);
    };
    const std::vector<Index>* before = nullptr;
    Index with_next = 0;
    for (const auto& [key, members] : by_key) {
      for (std::size_t i = 1; i < members.size(); ++i)
        same += difference(members[i], members[i - 1]);
      for (std::size_t i = 0; before != nullptr && i < std::min(members.size(), before->size());
           ++i, ++with_next)
        next += difference(members[i], (*before)[i]);
      if (before != nullptr) in_order += difference(members.front(), before->back());
      before = &members;
    }
    for (Index i = 1; i < rows; ++i) by_chance += difference(shuffled[i], shuffled[i - 1]);
    const auto mean = [](double sum, Index count) {
      return sum / static_cast<double>(std::max<Index>(count, 1));
    };
    in_order = mean(in_order + same, rows - 1);
    same = mean(same, rows - values);
    next = mean(next, with_next);
    by_chance = mean(by_chance, rows - 1);
  }

  /// Whether values repeat, and rows with one value differ by less than this `share` of chance.
  [[nodiscard]] bool is_fixed_within(double share) const {
    return rows - values >= 20 && 4 * (rows - values) > rows && same < share * by_chance;
  }

  /// Whether rows that have the same category, or the next number, all but always agree.
  [[nodiscard]] bool gives_away(bool are_categories, const Ballots& ballots) const {
    const double share = ballots.are_classes() ? 0.01 : 0.001;
    if (are_categories) return rows - values >= 30 && 2 * values < rows && is_fixed_within(share);
    // Sorted numbers must change class now and then, at a squared difference of 2.
    const double unavoidable =
        ballots.are_classes() ? 2 * (ballots.columns() - 1.0) / static_cast<double>(rows) : 0;
    return rows > 30 && by_chance > 4 * unavoidable && in_order - unavoidable < share * by_chance;
  }

  /// Whether the values say something, but their order nothing, as with postcodes.
  [[nodiscard]] bool is_unordered() const {
    if (values < 8 || rows < 5 * values || !(by_chance > 0)) return false;
    const double gain = 1 - same / by_chance;
    return gain > 0.05 + 5 / std::sqrt(rows) && 1 - next / by_chance < gain / 3;
  }
};

/// Whether the `outcomes` of rows differ among their `fine` classes, within the `coarse` ones that
/// those divide, by more than chance gives once in a thousand times: an analysis of variance.
inline bool differ_within(const Labels& fine, const Labels& coarse,
                          const Matrix<double>& outcomes) {
  const auto left_within = [&](const Labels& classes) {
    double squares = 0;
    for (const std::vector<Index>& rows : classes.rows_by_class()) {
      RowVector<double> mean = RowVector<double>::Zero(outcomes.cols());
      for (const Index row : rows) mean += outcomes.row(row) / static_cast<double>(rows.size());
      for (const Index row : rows) squares += (outcomes.row(row) - mean).squaredNorm();
    }
    return squares;
  };
  const auto more = static_cast<double>(fine.class_count() - coarse.class_count());
  const auto spare = static_cast<double>(fine.size() - fine.class_count());
  if (more < 1 || spare < 10) return false;
  const double left = left_within(fine);
  const double explained = left_within(coarse) - left;
  return explained > 1e-9 * outcomes.squaredNorm() &&
         explained / more > (1 + 10 / std::sqrt(more)) * left / spare;
}

}  // namespace mensura::detail
