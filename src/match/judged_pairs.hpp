#pragma once

#include <unordered_map>

#include "judge.hpp"
#include "known_pairs.hpp"

namespace mensura::detail {

/// The candidates of some queries, as a judge sees them. It borrows the tables and the judge.
class JudgedPairs {
 public:
  struct Pair {
    Index document;
    PairScore alone;
    std::array<double, 2> later{};  ///< The log odds of the later stages, without their margins.
  };

  /// `coverage` is 1 if the tables have all queries, and 0 if a document's own may be elsewhere.
  JudgedPairs(const TablePair& tables, const Judge& judge, double coverage = 1)
      : tables_(&tables), judge_(&judge), coverage_(coverage) {}

  /// The pairs of these `queries` come after those that are there.
  void add(std::span<const Index> queries, const CandidateLists& lists, const Workers& workers) {
    const Index before = size();
    pairs_.resize(before + queries.size());
    for_each_block(std::ssize(queries), 128, workers, [&](Block block) {
      PairFeatures features(*tables_);
      for (Index i = block.first; i < block.first + block.size; ++i) {
        pairs_[before + i].reserve(lists[i].size());
        for (const Candidate each : lists[i])
          pairs_[before + i].push_back(judged(each.row, features.of(queries[i], each.row)));
      }
    });
    for (Index i = before; i < size() && sees_rivals(); ++i) {
      of_queries_.emplace_back();
      for (const Pair& pair : pairs_[i]) {
        of_queries_[i].add(pair.alone);
        of_documents_[pair.document].add(pair.alone);
      }
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(pairs_); }
  [[nodiscard]] const std::vector<Pair>& operator[](Index i) const { return pairs_[i]; }
  [[nodiscard]] bool sees_rivals() const {
    return judge_->stages.size() > 1 && !tables_->is_one_table();
  }

  [[nodiscard]] std::array<Rivals::Margins, 2> margins(Index i, const Pair& pair) const {
    return {of_queries_[i].margins(pair.alone),
            of_documents_.at(pair.document).margins(pair.alone)};
  }

  /// The weight of each stage in the pair's log odds. Another query that competes for the document
  /// always counts against the pair. The absence of one counts for the pair by the coverage.
  [[nodiscard]] std::array<double, 3> stage_weights(Index i, const Pair& pair) const {
    if (!sees_rivals()) return {1, 0, 0};
    const double last = by_stage(2, i, pair) < by_stage(1, i, pair) ? 1 : coverage_;
    return {0, 1 - last, last};
  }

  [[nodiscard]] double log_odds(Index i, const Pair& pair) const {
    if (!sees_rivals()) return pair.alone.log_odds;
    return std::lerp(by_stage(1, i, pair), by_stage(2, i, pair), stage_weights(i, pair)[2]);
  }

  [[nodiscard]] double probability(Index i, const Pair& pair) const {
    return logistic(log_odds(i, pair));
  }

 private:
  [[nodiscard]] Pair judged(Index document, const RowVector<double>& features) const {
    Pair pair{document, {features[0], judge_->without_margins(0, features)}};
    for (std::size_t stage = 1; stage < judge_->stages.size(); ++stage)
      pair.later[stage - 1] = judge_->without_margins(stage, features);
    return pair;
  }

  [[nodiscard]] double by_stage(std::size_t stage, Index i, const Pair& pair) const {
    return pair.later[stage - 1] + judge_->of_margins(stage, margins(i, pair));
  }

  const TablePair* tables_;
  const Judge* judge_;
  double coverage_;
  std::vector<std::vector<Pair>> pairs_;
  std::vector<Rivals> of_queries_;
  std::unordered_map<Index, Rivals> of_documents_;
};

/// Calls `visit(some queries, their candidates)` for all queries in turn, and shows progress.
template <std::invocable<std::span<const Index>, CandidateLists> Visit>
void for_all_candidates(const TablePair& tables, const Control& control, const Visit& visit) {
  constexpr Index batch_size = 1 << 15;
  const Workers workers(control);
  const std::vector<Index> all = first_indices(tables.queries().size());
  for_each_block(std::ssize(all), batch_size, workers.serial(), [&](Block batch) {
    notify(control, {"comparing records", batch.first, std::ssize(all)});
    const auto queries = std::span(all).subspan(batch.first, batch.size);
    visit(queries, find_candidates(tables, queries, {}, workers));
  });
}

/// Makes the pairs that were judged candidates too. The `queries` are a run of numbers.
inline void add_judged(CandidateLists& lists, std::span<const Index> queries,
                       const KnownPairs& known) {
  for (auto entry = known.judged().lower_bound({queries[0], 0});
       entry != known.judged().end() && entry->first.first <= queries.back(); ++entry) {
    const auto [query, document] = entry->first;
    std::vector<Candidate>& list = lists[query - queries[0]];
    if (std::ranges::count(list, document, &Candidate::row) == 0)
      list.push_back({static_cast<std::int32_t>(document), 0});
  }
}

/// Gives a query whose last candidate is still a likely match more of them, until one is not.
inline void lengthen(CandidateLists& lists, std::span<const Index> queries, const TablePair& tables,
                     const Judge& judge, double threshold, const Workers& workers) {
  constexpr Index growth = 4;
  PairFeatures features(tables);
  std::vector<Index> open = first_indices(std::ssize(lists));
  for (Index count = candidates_per_query; !open.empty(); count *= growth) {
    std::erase_if(open, [&](Index i) {
      return std::ssize(lists[i]) < count ||
             logistic(judge.without_margins(0, features.of(queries[i], lists[i].back().row))) <
                 threshold;
    });
    std::vector<Index> again;
    for (const Index i : open) again.push_back(queries[i]);
    CandidateLists longer = find_candidates(tables, again, {.count = growth * count}, workers);
    for (std::size_t n = 0; n < open.size(); ++n) lists[open[n]] = std::move(longer[n]);
  }
}

}  // namespace mensura::detail
