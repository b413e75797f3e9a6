#pragma once

#include <set>

#include "known_pairs.hpp"
#include "linkage.hpp"

namespace mensura::detail {

/// Up to `count` of `pairs` that are worth a label: a random sample that favours the doubtful ones.
/// The most doubtful alone would teach little of what a usual match is like. No record comes twice
/// while there are others.
inline std::vector<LikelyPair> questions_among(const std::vector<LikelyPair>& pairs, Index count,
                                               const KnownPairs& known, bool is_one_table,
                                               std::uint64_t seed) {
  Random random(seed);
  std::vector<std::pair<double, LikelyPair>> drawn;  // Weighted, by an exponential race.
  for (const LikelyPair& pair : pairs) {
    const double weight = square(pair.probability * (1 - pair.probability));
    if (!known.verdict(pair.first, pair.second))
      drawn.emplace_back(-std::log(1 - random.uniform()) / (weight + 1e-30), pair);
  }
  std::sort(drawn.begin(), drawn.end());
  std::vector<LikelyPair> chosen;
  std::set<std::pair<Index, Index>> asked;
  std::set<Index> used;
  for (const bool may_repeat : {false, true}) {
    for (const auto& [unused, pair] : drawn) {
      if (std::ssize(chosen) == count) return chosen;
      const Index second = is_one_table ? pair.second : -1 - pair.second;
      if (!may_repeat && (used.contains(pair.first) || used.contains(second))) continue;
      if (!asked.insert(std::minmax(pair.first, second)).second) continue;
      used.insert({pair.first, second});
      chosen.push_back(pair);
    }
  }
  return chosen;
}

}  // namespace mensura::detail
