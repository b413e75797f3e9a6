#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <map>
#include <span>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura {

/// A few of the `RetrievalScores` of one query.
struct QueryScores {
  Index query = 0;  ///< The query's row.
  Index group = 0;  ///< Its class, or its group of `Matches`; without those, the query itself.
  double precision_at_1 = 0;   ///< 1 if the nearest row is a match, else 0.
  double map_at_r = 0;         ///< The average precision over the first R ranks, for R matches.
  double reciprocal_rank = 0;  ///< 1 over the rank of the first match.
};

/// Means over the queries, from 0 to 1. A query has R matches in the gallery, at ranks
/// r_1 < r_2 < ...; at equal distances the lower row comes first.
struct RetrievalScores {
  double precision_at_1 = 0;            ///< Whether r_1 = 1.
  double r_precision = 0;               ///< The share of matches with r_i <= R.
  double map_at_r = 0;                  ///< The sum of i / r_i over r_i <= R, divided by R.
  double map = 0;                       ///< The sum of all i / r_i, divided by R.
  double mean_reciprocal_rank = 0;      ///< 1 / r_1.
  std::map<Index, double> recall_at{};  ///< Whether r_1 <= k: the CMC curve.
  std::map<Index, double> map_at{};     ///< The sum of i / r_i over r_i <= k, divided by min(k, R).

  Index queries = 0;                ///< Those in the means.
  Index queries_without_match = 0;  ///< Those left out of them.
  Index excluded_by_camera = 0;     ///< Matches left out, over all queries.

  /// The share of the matches with r_i <= k: trec_eval's recall.
  std::map<Index, double> matches_found_at{};
  /// The sum of i / r_i over r_i <= k, divided by R: trec_eval's map_cut.
  std::map<Index, double> map_over_r_at{};
  /// The sum of grade / log2(1 + r_i) over r_i <= k, divided by that of the best ranking:
  /// trec_eval's ndcg_cut.
  std::map<Index, double> ndcg_at{};
  std::vector<QueryScores> each{};  ///< Of the queries in the means, in order.
};

namespace detail {

/// Adds `weight` times the measures of `part`, and its counts.
inline void add_scores(RetrievalScores& total, const RetrievalScores& part, double weight) {
  using Scores = RetrievalScores;
  for (const auto measure : {&Scores::precision_at_1, &Scores::r_precision, &Scores::map_at_r,
                             &Scores::map, &Scores::mean_reciprocal_rank}) {
    total.*measure += weight * part.*measure;
  }
  for (const auto by_rank : {&Scores::recall_at, &Scores::map_at, &Scores::matches_found_at,
                             &Scores::map_over_r_at, &Scores::ndcg_at}) {
    for (const auto& [k, value] : part.*by_rank) (total.*by_rank)[k] += weight * value;
  }
  total.each.insert(total.each.end(), part.each.begin(), part.each.end());
  total.queries += part.queries;
  total.queries_without_match += part.queries_without_match;
  total.excluded_by_camera += part.excluded_by_camera;
}

/// Where a match stands in a ranking, counted from 1.
struct RankedMatch {
  static constexpr Index not_found = std::numeric_limits<Index>::max();

  Index rank;
  double grade;
};

/// The scores of one query, whose `matches` are in order of rank.
inline RetrievalScores score_ranks(std::span<const RankedMatch> matches, std::span<const Index> ks,
                                   Index query, Index group) {
  if (matches.empty()) return {.queries_without_match = 1};
  const Index count = std::ssize(matches);
  const auto found_within = [&](Index k) -> Index {
    return std::ranges::upper_bound(matches, k, {}, &RankedMatch::rank) - matches.begin();
  };
  const auto precision_sum = [&](Index k) {
    double sum = 0;
    for (Index i = 0; i < count && matches[i].rank <= k; ++i)
      sum += static_cast<double>(i + 1) / matches[i].rank;
    return sum;
  };
  RetrievalScores scores{
      .precision_at_1 = matches[0].rank == 1 ? 1.0 : 0.0,
      .r_precision = static_cast<double>(found_within(count)) / count,
      .map_at_r = precision_sum(count) / count,
      .map = precision_sum(RankedMatch::not_found - 1) / count,
      .mean_reciprocal_rank = matches[0].rank == RankedMatch::not_found ? 0 : 1.0 / matches[0].rank,
      .queries = 1};
  scores.each = {
      {query, group, scores.precision_at_1, scores.map_at_r, scores.mean_reciprocal_rank}};

  std::vector<double> best;
  for (const RankedMatch& match : matches) best.push_back(match.grade);
  std::sort(best.begin(), best.end(), std::greater{});
  for (const Index k : ks) {
    scores.recall_at[k] = matches[0].rank <= k ? 1 : 0;
    scores.map_at[k] = precision_sum(k) / std::min(k, count);
    scores.matches_found_at[k] = static_cast<double>(found_within(k)) / count;
    scores.map_over_r_at[k] = precision_sum(k) / count;
    double gain = 0;
    double ideal = 0;
    for (Index i = 0; i < std::min(k, count); ++i) {
      if (matches[i].rank <= k) gain += matches[i].grade / best[0] / std::log2(1 + matches[i].rank);
      ideal += best[i] / best[0] / std::log2(2 + i);
    }
    scores.ndcg_at[k] = gain / ideal;
  }
  return scores;
}

}  // namespace detail
}  // namespace mensura
