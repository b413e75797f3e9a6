#pragma once

#include <optional>
#include <string>
#include <vector>

#include <mensura/data/matches.hpp>
#include <mensura/evaluate/retrieval_scores.hpp>
#include <mensura/search/reranking.hpp>

namespace mensura {

/// The options of `evaluate_retrieval`.
struct RetrievalOptions {
  /// The ranks at which to give `recall_at` and `map_at`.
  std::vector<Index> ks{1, 5, 10};
  /// With cameras, a gallery row of both the query's class and its camera is left out of its
  /// ranking, as is usual in re-identification.
  std::optional<Labels> gallery_cameras{};
  /// The camera of each query. A set that is ranked against itself needs none.
  std::optional<Labels> query_cameras{};
  /// Rows with one of these labels are left out of every ranking, and are no queries.
  std::vector<std::string> junk{};
  /// Rows with one of these labels are ranked, but match nothing, not even each other.
  std::vector<std::string> unlabelled{};
  /// Rank by this, and not by the metric's distance alone.
  std::optional<Reranking> rerank{};
  /// With labels: for each query, the gallery row that it is itself, or -1. It is left out of the
  /// query's ranking.
  std::vector<Index> own_rows{};
};

namespace detail {

/// Which gallery rows match which queries, and which are left out. It borrows its arguments.
class Relevance {
 public:
  /// The queries may spell a number in another way than the gallery.
  Relevance(const Labels& query_labels, const Labels& gallery_labels,
            const RetrievalOptions& options, bool is_self)
      : queries_(query_labels.spelled_as(gallery_labels)),
        gallery_(&gallery_labels),
        junk_(Labels(options.junk).spelled_as(queries_)),
        unlabelled_(Labels(options.unlabelled).spelled_as(queries_)),
        is_ranked_(gallery_labels.size(), 0),
        members_(gallery_labels.rows_by_class()),
        ks_(options.ks),
        own_rows_(options.own_rows),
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

  Relevance(const Matches& matches, Index queries, Index documents, const RetrievalOptions& options)
      : matches_(&matches), is_ranked_(documents, 1), ks_(options.ks) {
    check_matches(matches, queries, documents);
    for (const Index k : ks_) check_at_least(k, 1, "RetrievalOptions::ks");
    if (options.gallery_cameras || options.query_cameras || !options.junk.empty())
      fail<OptionError>("RetrievalOptions: cameras and junk go with labels, not with matches");
  }

  /// For each gallery row and then for each query, whether it is no junk. Queries may be missing.
  [[nodiscard]] std::vector<char> takes_part() const {
    std::vector<char> flags = is_ranked_;
    for (Index i = 0; i < queries_.size() && !is_self_; ++i)
      flags.push_back(junk_.find(queries_[i]) ? 0 : 1);
    return flags;
  }

  /// The scores of a query that is at these `distances` from the gallery's rows.
  template <Real S>
  [[nodiscard]] RetrievalScores score(Index query, std::span<const S> distances) const {
    std::vector<double> grades(distances.size(), 0);
    Index excluded = 0;
    Index group = query;
    if (matches_ != nullptr) {
      if (const Index own = matches_->own_document(query); own >= 0) grades[own] = left_out;
      for (const Match& match : matches_->of(query)) grades[match.document] = match.grade;
      if (matches_->groups().size() > 0) group = matches_->groups().codes()[query];
    } else {
      if (junk_.find(queries_[query])) return {};
      excluded = grade_class_mates(query, grades);
      group = queries_.codes()[query];
    }

    std::vector<RankedMatch> ranked = rank_matches(grades, distances);
    for (const double grade :
         matches_ != nullptr ? matches_->absent_grades(query) : std::vector<double>())
      ranked.push_back({RankedMatch::not_found, grade});
    RetrievalScores scores = score_ranks(ranked, ks_, query, group);
    scores.excluded_by_camera = excluded;
    return scores;
  }

 private:
  static constexpr double left_out = -1;

  /// The matches in order of rank. Only they are sorted; the other rows are counted between them.
  template <Real S>
  [[nodiscard]] std::vector<RankedMatch> rank_matches(std::span<const double> grades,
                                                      std::span<const S> distances) const {
    std::vector<Neighbour<S>> unsorted;
    for (Index row = 0; row < std::ssize(distances); ++row) {
      if (grades[row] > 0 && is_ranked_[row] != 0) unsorted.push_back({distances[row], row});
    }
    if (unsorted.empty()) return {};
    const SortedNeighbours<S> matches(unsorted);

    std::vector<Index> others_just_before(unsorted.size() + 1, 0);
    const S furthest = matches.items().back().distance;
    for (Index row = 0; row < std::ssize(distances); ++row) {
      if (distances[row] <= furthest && grades[row] == 0 && is_ranked_[row] != 0)
        ++others_just_before[matches.count_before({distances[row], row})];
    }
    std::vector<RankedMatch> ranked;
    Index rank = 0;
    for (const Neighbour<S>& match : matches.items()) {
      rank += others_just_before[ranked.size()] + 1;
      ranked.push_back({rank, grades[match.id]});
    }
    return ranked;
  }

  /// Returns the count of those that their camera leaves out.
  Index grade_class_mates(Index query, std::span<double> grades) const {
    const std::optional<Index> wanted = gallery_->find(queries_[query]);
    if (!wanted || unlabelled_.find(queries_[query])) return 0;
    Index excluded = 0;
    for (const Index row : members_[*wanted]) {
      const bool is_query =
          is_self_ ? row == query : query < std::ssize(own_rows_) && row == own_rows_[query];
      const bool has_same_camera =
          gallery_cameras_ != nullptr && (*gallery_cameras_)[row] == query_cameras_[query];
      grades[row] = is_query || has_same_camera ? left_out : 1;
      excluded += has_same_camera && !is_query ? 1 : 0;
    }
    return excluded;
  }

  const Matches* matches_ = nullptr;  // Else the labels decide.
  Labels queries_;
  const Labels* gallery_ = nullptr;
  Labels junk_;
  Labels unlabelled_;
  std::vector<char> is_ranked_;
  Labels query_cameras_;
  const Labels* gallery_cameras_ = nullptr;
  std::vector<std::vector<Index>> members_;
  std::vector<Index> ks_;
  std::vector<Index> own_rows_;
  bool is_self_ = false;
};

}  // namespace detail
}  // namespace mensura
