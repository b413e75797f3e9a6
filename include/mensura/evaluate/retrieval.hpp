#pragma once

#include <vector>

#include <mensura/evaluate/relevance.hpp>

namespace mensura {
namespace detail {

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

/// `queries` is null for a gallery against itself.
template <Real S>
RetrievalScores score_points(const Points<S>* queries, const Points<S>& gallery,
                             const Dissimilarity<S>& dissimilarity, const Relevance& relevance,
                             const std::optional<Reranking>& rerank, const Workers& workers) {
  if (gallery.rows() == 0) fail<DataError>("gallery: it has no rows");
  const Points<S>& asking = queries != nullptr ? *queries : gallery;
  if (rerank) {
    const ReciprocalRanker<S> ranker(*rerank, queries, gallery, dissimilarity,
                                     relevance.takes_part(), workers);
    const auto rank = [&](Block block, const auto& score) {
      ranker.rank(block,
                  [&](Index query, std::span<const S> distances) { score(0, query, distances); });
    };
    return score_rankings<S>(1, asking.rows(), ranker.block_size(), relevance, workers, rank)[0];
  }
  const PointScanner<S> scanner(gallery, dissimilarity);
  std::vector<Index> blanks = first_indices(gallery.rows());
  std::erase_if(blanks, [&](Index row) { return !dissimilarity.is_blank(gallery, row); });
  const auto rank = [&](Block block, const auto& score) {
    Scratch<S> distances(block.size, gallery.rows());
    scanner.scan(asking, block, *distances);
    for (const Index row : blanks) distances->col(row).setConstant(largest<S>);
    for (Index i = 0; i < block.size; ++i) score(0, block.first + i, row_span(*distances, i));
  };
  return score_rankings<S>(1, asking.rows(), scanner.block_size(), relevance, workers, rank)[0];
}

template <Proximity M, class S = typename M::Scalar>
RetrievalScores score_retrieval(const M& model, const std::type_identity_t<Points<S>>* queries,
                                const Points<S>& gallery, const Relevance& relevance,
                                const RetrievalOptions& options, const Workers& workers) {
  if (options.rerank && !Metric<M>)
    fail<OptionError>("RetrievalOptions::rerank needs a metric, and not a similarity");
  return score_points<S>(queries, gallery, dissimilarity_of(model), relevance, options.rerank,
                         workers);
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
  const auto query_points = detail::query_points(model, queries, workers);
  const auto gallery_points = detail::to_points(model, gallery, "gallery", workers);
  detail::check_one_per_row(query_labels.size(), query_points.rows(), "query_labels");
  detail::check_one_per_row(gallery_labels.size(), gallery_points.rows(), "gallery_labels");
  return detail::score_retrieval(model, &query_points, gallery_points, relevance, options, workers);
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
  return detail::score_retrieval(model, nullptr, points, relevance, options, workers);
}

/// Ranks the documents for each query; its matches are those with a grade above 0. Throws DataError
/// for a match that names no row.
template <Proximity M, RowDataOf<typename M::Scalar> Q, RowDataOf<typename M::Scalar> D>
RetrievalScores evaluate_retrieval(const M& model, const Q& queries, const D& documents,
                                   const Matches& matches, const RetrievalOptions& options = {},
                                   const Control& control = {}) {
  const detail::Workers workers(control);
  const auto query_points = detail::query_points(model, queries, workers);
  const auto points = detail::to_points(model, documents, "documents", workers);
  const detail::Relevance relevance(matches, query_points.rows(), points.rows(), options);
  return detail::score_retrieval(model, &query_points, points, relevance, options, workers);
}

}  // namespace mensura
