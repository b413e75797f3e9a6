#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/data/components.hpp>

// What similar pairs say of the rows that they do not join directly.

namespace mensura::detail {

/// For each of so many `rows`, the first row of its connected component in the graph of similar
/// pairs. If one component would have most of the rows in pairs, similarity is not transitive, and
/// each row is its own.
inline std::vector<Index> connected_components(const Pairs& pairs, Index rows) {
  Components sets(rows);
  for (const Pair& pair : pairs) {
    if (pair.similar && pair.weight != 0) sets.join(pair.first, pair.second);
  }
  std::vector<Index> component(rows);
  std::vector<Index> sizes(rows, 0);
  for (Index row = 0; row < rows; ++row) ++sizes[component[row] = sets.first_of(row)];
  const Index in_pairs = rows - std::count(sizes.begin(), sizes.end(), 1);
  const Index largest_size = *std::max_element(sizes.begin(), sizes.end());
  return largest_size > 2 && 4 * largest_size > 3 * in_pairs ? first_indices(rows) : component;
}

inline bool has_dissimilar(const Pairs& pairs) {
  return std::any_of(pairs.begin(), pairs.end(),
                     [](const Pair& pair) { return !pair.similar && pair.weight > 0; });
}

/// `given`; and if all are similar, a dissimilar pair for each: its first row, and the second of a
/// random pair of another component.
inline Pairs with_negatives(const Pairs& given, Index rows, Report& report) {
  check_comparisons(given, rows);
  if (has_dissimilar(given)) return given;
  const std::vector<Index> component = connected_components(given, rows);
  std::vector<std::pair<Index, Index>> known;
  for (const Pair& pair : given) known.emplace_back(std::minmax(pair.first, pair.second));
  std::sort(known.begin(), known.end());

  Pairs pairs = given;
  Random random(0);
  for (const Pair& pair : given) {
    for (int attempt = 0; attempt < 32; ++attempt) {
      // Pairs that all share a row leave only the rows that are in none.
      const Index other =
          attempt < 16 ? given[random.below(given.size())].second : random.below(rows);
      const std::pair<Index, Index> both = std::minmax(pair.first, other);
      if (component[other] == component[pair.first] ||
          std::binary_search(known.begin(), known.end(), both))
        continue;
      pairs.push_back({pair.first, other, false, pair.weight});
      break;
    }
  }
  report.notes.push_back(concat("all pairs are similar, so ", pairs.size() - given.size(),
                                " random pairs of other rows served as the dissimilar ones"));
  return pairs;
}

/// Triplets and quadruplets have their own.
template <class Item>
Comparisons<Item> with_negatives(const Comparisons<Item>& given, Index rows, Report& /*report*/) {
  check_comparisons(given, rows);
  return given;
}

}  // namespace mensura::detail
