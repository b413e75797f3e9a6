#pragma once

#include <mensura/data/matches.hpp>
#include <mensura/evaluate/clustering.hpp>

// How well links, or groups of duplicates, agree with the truth.

namespace mensura {

/// Precision and recall of a matching, from 0 to 1. Where nothing was found, the precision is 1;
/// where there was nothing to find, the recall.
struct MatchScores {
  double precision = 1;  ///< The share of what was found that is right.
  double recall = 1;     ///< The share of what is right that was found.

  /// The harmonic mean of precision and recall.
  [[nodiscard]] double f1() const {
    return precision + recall > 0 ? 2 * precision * recall / (precision + recall) : 0;
  }
};

namespace detail {

inline MatchScores scores_of(double right, double found, double wanted) {
  return {found > 0 ? right / found : 1, wanted > 0 ? right / wanted : 1};
}

}  // namespace detail

/// Precision and recall over the pairs of rows that are in one group. Throws DataError if the
/// lengths differ, or are 0.
inline MatchScores pairwise_scores(const Labels& groups, const Labels& entities) {
  const detail::Contingency table(groups, entities);
  return detail::scores_of(table.pairs_in_both(), table.pairs_in_one(0), table.pairs_in_one(1));
}

/// B-cubed (Bagga and Baldwin, 1998): precision and recall are found for each row, by comparing its
/// group with its true entity, and are then averaged. So large entities count less than in the
/// pairwise scores.
inline MatchScores b_cubed_scores(const Labels& groups, const Labels& entities) {
  const detail::Contingency table(groups, entities);
  return {table.mean_overlap(0), table.mean_overlap(1)};
}

/// Precision and recall of links. If `truth` has pairs with a grade of 0, only its pairs are
/// judged. If it has only matches, they are taken to be all of their queries' matches.
inline MatchScores pairwise_scores(const Matches& links, const Matches& truth) {
  const bool has_non_matches = std::ranges::count(truth, 0, &Match::grade) > 0;
  double right = 0;
  double found = 0;
  for (const Match& link : links) {
    const std::span<const Match> judged = truth.of(link.query);
    const auto same = std::ranges::find(judged, link.document, &Match::document);
    right += same != judged.end() && same->grade > 0 ? 1 : 0;
    found += same != judged.end() || (!has_non_matches && !judged.empty()) ? 1 : 0;
  }
  return detail::scores_of(
      right, found,
      static_cast<double>(truth.size() - std::ranges::count(truth, 0, &Match::grade)));
}

}  // namespace mensura
