#pragma once

#include <algorithm>
#include <initializer_list>
#include <span>
#include <utility>
#include <vector>

#include <mensura/data/labels.hpp>

namespace mensura {

/// A document that answers a query. Each is named by its row.
struct Match {
  /// The query's row, from 0.
  Index query = 0;
  /// The document's row, from 0.
  Index document = 0;
  /// How well it does. 0 says that it was judged, and does not.
  double grade = 1;

  friend auto operator<=>(const Match&, const Match&) = default;
};

/// Which documents answer which queries. Any other document counts as no answer.
class Matches {
 public:
  Matches() = default;

  /// One that is given twice counts once. Throws DataError if its grades differ, or for a negative
  /// row, or a grade that is negative or not finite.
  explicit Matches(std::vector<Match> items) : items_(std::move(items)) {
    for (const auto& [query, document, grade] : items_) {
      if (query < 0 || document < 0 || !detail::is_finite(grade) || grade < 0)
        detail::fail<DataError>("matches: one has query ", query, ", document ", document,
                                " and grade ", grade, "; all must be finite and not negative");
    }
    std::sort(items_.begin(), items_.end());
    items_.erase(std::unique(items_.begin(), items_.end()), items_.end());
    for (std::size_t i = 1; i < items_.size(); ++i) {
      if (items_[i].query == items_[i - 1].query && items_[i].document == items_[i - 1].document)
        detail::fail<DataError>("matches: query ", items_[i].query, " and document ",
                                items_[i].document, " have two different grades");
    }
  }
  /// From matches in braces.
  Matches(std::initializer_list<Match> items) : Matches(std::vector(items)) {}

  /// Query i matches document i. Throws DataError unless their counts are equal.
  static Matches one_to_one(Index queries, Index documents) {
    if (queries != documents)
      detail::fail<DataError>("there are ", queries, " queries and ", documents,
                              " documents; without a list of matches they go together in order, "
                              "and there must be as many of each");
    std::vector<Match> items;
    for (Index i = 0; i < queries; ++i) items.push_back({i, i});
    return Matches(std::move(items));
  }

  /// The same for rows with these ids, or with none. If both sides have the same ids, each query
  /// matches the document with its id.
  static Matches one_to_one(Index queries, Index documents, const Labels& query_ids,
                            const Labels& document_ids) {
    Matches matches = one_to_one(queries, documents);
    const Labels ids = query_ids.spelled_as(document_ids);
    const auto is_shared = [&](const std::string& id) { return document_ids.find(id).has_value(); };
    if (ids.class_count() != queries || !std::ranges::all_of(ids.classes(), is_shared))
      return matches;
    for (Match& match : matches.items_)
      match.document = document_ids.find(ids[match.query]).value_or(0);
    return matches;
  }

  /// The same matches, and others whose documents are not among the rows. Those count as not found,
  /// as in trec_eval. Any numbers will do to tell the documents apart.
  [[nodiscard]] Matches with_absent(std::vector<Match> absent) const {
    Matches more = *this;
    more.absent_ = Matches(std::move(absent)).items_;
    return more;
  }

  /// The same matches, with the document that each query is itself, or -1. Unless that is judged,
  /// it is left out of the query's ranking.
  [[nodiscard]] Matches with_own_documents(std::vector<Index> documents) const {
    Matches more = *this;
    more.own_ = std::move(documents);
    return more;
  }

  /// The grades of a query's absent documents.
  [[nodiscard]] std::vector<double> absent_grades(Index query) const {
    std::vector<double> grades;
    auto match = std::ranges::lower_bound(absent_, query, {}, &Match::query);
    for (; match != absent_.end() && match->query == query; ++match) grades.push_back(match->grade);
    return grades;
  }

  /// The document that `query` is itself, or -1.
  [[nodiscard]] Index own_document(Index query) const {
    return query < std::ssize(own_) ? own_[query] : -1;
  }

  /// The same matches, with a group for each query, such as its source or its author. Whole groups
  /// are then held out, so that a fit is judged on new ones.
  [[nodiscard]] Matches with_groups(Labels groups) const {
    Matches grouped = *this;
    grouped.groups_ = std::move(groups);
    return grouped;
  }

  /// Empty if there are none.
  [[nodiscard]] const Labels& groups() const& { return groups_; }
  MENSURA_COPY_IF_TEMPORARY(groups)

  /// They are in order of query, then of document.
  [[nodiscard]] Index size() const { return std::ssize(items_); }
  /// Match `i`.
  [[nodiscard]] const Match& operator[](Index i) const& { return items_[i]; }
  MENSURA_COPY_IF_TEMPORARY(operator[])
  /// For range-based loops.
  [[nodiscard]] auto begin() const { return items_.begin(); }
  /// For range-based loops.
  [[nodiscard]] auto end() const { return items_.end(); }

  /// Those of one query. They live as long as this does.
  [[nodiscard]] std::span<const Match> of(Index query) const& {
    return {std::ranges::lower_bound(items_, query, {}, &Match::query),
            std::ranges::upper_bound(items_, query, {}, &Match::query)};
  }
  void of(Index query) const&& = delete;

  /// Those of `queries`, renumbered to go with `select_rows(x, queries)`. Documents keep their
  /// rows.
  [[nodiscard]] Matches select(std::span<const Index> queries) const {
    Matches selected;
    for (Index place = 0; place < std::ssize(queries); ++place) {
      for (const Match& match : of(queries[place]))
        selected.items_.push_back({place, match.document, match.grade});
      for (const double grade : absent_grades(queries[place]))
        selected.absent_.push_back({place, std::ssize(selected.absent_), grade});
      selected.own_.push_back(own_document(queries[place]));
    }
    if (groups_.size() > 0) selected.groups_ = groups_.select(queries);
    return selected;
  }

 private:
  std::vector<Match> items_;
  std::vector<Match> absent_;
  std::vector<Index> own_;
  Labels groups_;
};

namespace detail {

/// Throws DataError for a match that names no row, or if none has a grade above 0.
inline void check_matches(const Matches& matches, Index queries, Index documents) {
  bool has_answer = false;
  for (const auto& [query, document, grade] : matches) {
    check_row_index(query, queries, "a match's query");
    check_row_index(document, documents, "a match's document");
    has_answer = has_answer || grade > 0;
  }
  for (Index query = 0; query < queries; ++query) {
    if (const Index own = matches.own_document(query); own >= 0)
      check_row_index(own, documents, "a query's own document");
  }
  if (!has_answer) fail<DataError>("matches: there is none with a grade above 0");
  if (matches.groups().size() > 0) check_one_per_row(matches.groups().size(), queries, "groups");
}

}  // namespace detail
}  // namespace mensura
