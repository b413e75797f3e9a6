#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include <mensura/data/comparisons.hpp>
#include <mensura/prepare/training_rows.hpp>
#include <mensura/split/runs.hpp>

// Supervision that is the wrong way round, as where 0 stands for alike.

namespace mensura::detail {

/// The pairs of rows that some comparisons want far apart, and those that they want close.
struct WantedPairs {
  std::vector<std::array<Index, 2>> distant{};
  std::vector<std::array<Index, 2>> nearby{};

  void add(const Pair& pair) {
    (pair.similar ? nearby : distant).push_back({pair.first, pair.second});
  }
  void add(const Triplet& item) {
    add(Quadruplet{item.anchor, item.positive, item.anchor, item.negative});
  }
  void add(const Quadruplet& item) {
    nearby.push_back({item.near_first, item.near_second});
    distant.push_back({item.far_first, item.far_second});
  }
};

/// Whether the pairs that should be close are mostly further apart than the others, and no closer
/// than random pairs, in any column. Hard negatives meet the first condition, but not the second.
template <Real S>
bool is_reversed(const WantedPairs& pairs, const TrainingRows<S>& rows) {
  if (pairs.nearby.empty() || pairs.distant.empty()) return false;
  Random random(0);
  const Index fewer = std::min(std::ssize(pairs.nearby), std::ssize(pairs.distant));
  const std::vector<Index> nearby =
      random.sample(std::ssize(pairs.nearby), std::min<Index>(fewer, 1000));
  const std::vector<Index> distant = random.sample(std::ssize(pairs.distant), std::ssize(nearby));
  SignTest far_is_nearer;
  std::vector<SignTest> beats_chance(rows.is_sparse() ? 1 : rows.cols() + 1);  // Then all columns.
  for (std::size_t i = 0; i < nearby.size(); ++i) {
    const auto [a, b] = pairs.nearby[nearby[i]];
    const Index stranger = pairs.nearby[random.below(std::ssize(pairs.nearby))][1];
    const Points<S> points = rows.hold(
        std::array{a, b, stranger, pairs.distant[distant[i]][0], pairs.distant[distant[i]][1]});
    const double distance = point_distance(points, 0, points, 1);
    far_is_nearer.add(point_distance(points, 3, points, 4), distance);
    beats_chance.back().add(distance, point_distance(points, 0, points, 2));
    for (Index j = 0; j < points.dense.cols(); ++j) {
      const auto column = points.dense.col(j);
      beats_chance[j].add(std::abs(column[1] - column[0]), std::abs(column[2] - column[0]));
    }
  }
  // The best of many columns is sqrt(2 ln(columns)) standard errors ahead by luck.
  const double luck = std::sqrt(2 * std::log(static_cast<double>(beats_chance.size())));
  return far_is_nearer.passes(0.72, 4) &&
         std::ranges::none_of(beats_chance,
                              [&](const SignTest& test) { return test.passes(0.5, luck + 1.5); });
}

/// Throws DataError if `items` are plainly reversed.
template <Real S, class Item>
void refuse_reversed(const Comparisons<Item>& items, const TrainingRows<S>& rows) {
  WantedPairs pairs;
  for (const Item& item : items) {
    if (item.weight > 0) pairs.add(item);
  }
  if (!is_reversed(pairs, rows)) return;
  fail<DataError>(
      name_of<Item>,
      "s: they seem reversed. The rows that are called similar are far more distant than "
      "the dissimilar ones, and no closer than random rows. ",
      std::same_as<Item, Pair>      ? "1 must stand for similar, and 0 for dissimilar"
      : std::same_as<Item, Triplet> ? "The order must be anchor, positive, negative"
                                    : "The near pair must come first",
      ". If they are right, and all negatives are hard ones, add as many random negatives");
}

}  // namespace mensura::detail
