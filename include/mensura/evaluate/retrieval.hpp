#pragma once

#include <map>
#include <optional>
#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/evaluate/ranking.hpp>

namespace mensura {

struct RetrievalOptions {
  /// The ranks at which to give `recall_at` and `map_at`.
  std::vector<Index> ks{1, 5, 10};
  /// With cameras, a gallery row of both the query's class and its camera is left out of its
  /// ranking, as is usual in re-identification.
  std::optional<Labels> gallery_cameras{};
  /// Not needed for a set against itself.
  std::optional<Labels> query_cameras{};
  /// Rows with one of these labels are left out of every ranking, and are no queries.
  std::vector<std::string> junk{};
  /// Rows with one of these labels are ranked, but match nothing, not even each other.
  std::vector<std::string> unlabelled{};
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
};

namespace detail {

/// Adds `weight` times the measures of `part`, and its counts.
MENSURA_LAZY
void add_scores(RetrievalScores& total, const RetrievalScores& part, double weight) {
  using Scores = RetrievalScores;
  for (const auto measure : {&Scores::precision_at_1, &Scores::r_precision, &Scores::map_at_r,
                             &Scores::map, &Scores::mean_reciprocal_rank}) {
    total.*measure += weight * part.*measure;
  }
  for (const auto& [k, value] : part.recall_at) total.recall_at[k] += weight * value;
  for (const auto& [k, value] : part.map_at) total.map_at[k] += weight * value;
  total.queries += part.queries;
  total.queries_without_match += part.queries_without_match;
  total.excluded_by_camera += part.excluded_by_camera;
}

/// The scores of one query, whose matches are at these ranks, counted from 1.
MENSURA_LAZY
RetrievalScores score_ranks(std::span<const Index> ranks, std::span<const Index> ks) {
  if (ranks.empty()) return {.queries_without_match = 1};
  const Index count = std::ssize(ranks);
  const auto precision_sum = [&](Index up_to) {
    double sum = 0;
    for (Index i = 0; i < count && ranks[i] <= up_to; ++i)
      sum += static_cast<double>(i + 1) / ranks[i];
    return sum;
  };
  RetrievalScores scores{
      .precision_at_1 = ranks[0] == 1 ? 1.0 : 0.0,
      .r_precision =
          static_cast<double>(std::ranges::upper_bound(ranks, count) - ranks.begin()) / count,
      .map_at_r = precision_sum(count) / count,
      .map = precision_sum(ranks.back()) / count,
      .mean_reciprocal_rank = 1.0 / ranks[0],
      .queries = 1};
  for (const Index k : ks) {
    scores.recall_at[k] = ranks[0] <= k ? 1 : 0;
    scores.map_at[k] = precision_sum(k) / std::min(k, count);
  }
  return scores;
}

/// Which gallery rows match which queries, and which are left out. The queries may spell a number
/// in another way than the gallery.
class Relevance {
 public:
  MENSURA_LAZY
  Relevance(const Labels& query_labels, const Labels& gallery_labels,
            const RetrievalOptions& options, bool is_self)
      : queries_(query_labels.spelled_as(gallery_labels)),
        gallery_(&gallery_labels),
        junk_(Labels(options.junk).spelled_as(queries_)),
        unlabelled_(Labels(options.unlabelled).spelled_as(queries_)),
        is_ranked_(gallery_labels.size(), 0),
        members_(gallery_labels.rows_by_class()),
        ks_(options.ks),
        is_self_(is_self) {
    for (const Index row : gallery_labels.rows_except(options.junk)) is_ranked_[row] = 1;
    for (const Index k : ks_) check_at_least(k, 1, "RetrievalOptions::ks");
    const std::optional<Labels>& query_cameras =
        is_self ? options.gallery_cameras : options.query_cameras;
    if (options.query_cameras.has_value() != options.gallery_cameras.has_value() &&
        !(is_self && options.gallery_cameras)) {
      fail<OptionError>(
          "RetrievalOptions: cameras must be given for both the queries and the gallery");
    }
    if (!query_cameras || !options.gallery_cameras) return;
    check_one_per_row(query_cameras->size(), query_labels.size(), "query_cameras");
    check_one_per_row(options.gallery_cameras->size(), gallery_labels.size(), "gallery_cameras");
    query_cameras_ = query_cameras->spelled_as(*options.gallery_cameras);
    gallery_cameras_ = &*options.gallery_cameras;
  }

  /// The scores of a query that is at these `distances` from the gallery's rows.
  template <Real S>
  [[nodiscard]] RetrievalScores score(Index query, std::span<const S> distances) const {
    if (junk_.find(queries_[query])) return {};
    const std::optional<Index> wanted = gallery_->find(queries_[query]);
    if (!wanted || unlabelled_.find(queries_[query])) return score_ranks({}, ks_);
    std::vector<Neighbour<S>> ranked;
    Index excluded = 0;
    S last_match = -largest<S>;
    for (const Index row : members_[*wanted]) {
      if (is_self_ && row == query) continue;
      if (gallery_cameras_ != nullptr && (*gallery_cameras_)[row] == query_cameras_[query]) {
        ++excluded;
        continue;
      }
      ranked.push_back({distances[row], row});
      last_match = std::max(last_match, distances[row]);
    }
    const auto& codes = gallery_->codes();
    for (Index row = 0; row < std::ssize(distances); ++row) {
      if (distances[row] <= last_match && codes[row] != *wanted && is_ranked_[row] != 0)
        ranked.push_back({distances[row], row});
    }
    sort_neighbours(ranked);
    std::vector<Index> ranks;
    for (Index place = 0; place < std::ssize(ranked); ++place) {
      if (codes[ranked[place].id] == *wanted) ranks.push_back(place + 1);
    }
    RetrievalScores scores = score_ranks(ranks, ks_);
    scores.excluded_by_camera = excluded;
    return scores;
  }

 private:
  Labels queries_;
  const Labels* gallery_;
  Labels junk_;
  Labels unlabelled_;
  std::vector<char> is_ranked_;
  Labels query_cameras_;
  const Labels* gallery_cameras_ = nullptr;
  std::vector<std::vector<Index>> members_;
  std::vector<Index> ks_;
  bool is_self_;
};

/// The mean scores of several `rankings` of one gallery. `rank(block, score)` calls
/// `score(ranking, query, distances)` for each ranking of each query in a block.
template <Real S, class Rank>
std::vector<RetrievalScores> score_rankings(Index rankings, Index queries, Index block_size,
                                            const Relevance& relevance, const Workers& workers,
                                            const Rank& rank) {
  const Index part_size = round_up(ceil_divide(queries + 1, 256), block_size);
  std::vector<RetrievalScores> sums(ceil_divide(queries, part_size) * rankings);
  for_each_block(queries, part_size, workers, [&](Block part) {
    const auto score = [&](Index ranking, Index query, std::span<const S> distances) {
      workers.check_stop();
      add_scores(sums[part.index * rankings + ranking], relevance.score<S>(query, distances), 1);
    };
    for_each_block(part.size, block_size, workers.serial(), [&](Block block) {
      rank(Block{block.index, part.first + block.first, block.size}, score);
    });
  });
  std::vector<RetrievalScores> means(rankings);
  for (Index ranking = 0; ranking < rankings; ++ranking) {
    RetrievalScores total;
    for (Index i = ranking; i < std::ssize(sums); i += rankings) add_scores(total, sums[i], 1);
    if (total.queries == 0) fail<DataError>("labels: no query has a match in the gallery");
    add_scores(means[ranking], total, 1.0 / total.queries);
  }
  return means;
}

template <Proximity M, class S = typename M::Scalar>
RetrievalScores score_retrieval(const M& model, const Matrix<S>& queries, const Matrix<S>& gallery,
                                const Relevance& relevance, const Workers& workers) {
  if (gallery.rows() == 0) fail<DataError>("gallery: it has no rows");
  const GalleryScanner scanner(model, gallery);
  const auto rank = [&](Block block, const auto& score) {
    Scratch<S> distances(block.size, gallery.rows());
    scanner.scan(queries.middleRows(block.first, block.size), *distances);
    for (Index i = 0; i < block.size; ++i) score(0, block.first + i, row_span(*distances, i));
  };
  return score_rankings<S>(1, queries.rows(), scanner.block_size(), relevance, workers, rank)[0];
}

}  // namespace detail

/// Ranks the gallery for each query; a match is a row with the query's label. Time grows as queries
/// x gallery rows, memory only as their sum. Throws DataError if no query has a match.
template <Proximity M, RowDataOf<typename M::Scalar> Q, RowDataOf<typename M::Scalar> G>
RetrievalScores evaluate_retrieval(const M& model, const Q& queries, const Labels& query_labels,
                                   const G& gallery, const Labels& gallery_labels,
                                   const RetrievalOptions& options = {},
                                   const Control& control = {}) {
  const detail::Relevance relevance(query_labels, gallery_labels, options, false);
  const detail::Workers workers(control);
  const auto query_points = detail::to_points(model, queries, "queries", workers);
  const auto gallery_points = detail::to_points(model, gallery, "gallery", workers);
  detail::check_one_per_row(query_labels.size(), query_points.rows(), "query_labels");
  detail::check_one_per_row(gallery_labels.size(), gallery_points.rows(), "gallery_labels");
  return detail::score_retrieval(model, query_points, gallery_points, relevance, workers);
}

/// A set against itself: each row is a query, and is left out of its own ranking by its index.
template <Proximity M, RowDataOf<typename M::Scalar> X>
RetrievalScores evaluate_retrieval(const M& model, const X& rows, const Labels& labels,
                                   const RetrievalOptions& options = {},
                                   const Control& control = {}) {
  const detail::Relevance relevance(labels, labels, options, true);
  const detail::Workers workers(control);
  const auto points = detail::to_points(model, rows, "rows", workers);
  detail::check_one_per_row(labels.size(), points.rows(), "labels");
  return detail::score_retrieval(model, points, points, relevance, workers);
}

}  // namespace mensura
