#pragma once

#include <unordered_map>

#include "judge.hpp"

namespace mensura::detail {

/// The candidates of some queries, as a judge sees them. It borrows the tables and the judge.
class JudgedPairs {
 public:
  struct Pair {
    Index document;
    PairScore alone;
    std::array<double, 2> later{};  ///< The log odds of the later stages, without their margins.
  };

  /// `coverage` is the share of all queries that the tables have.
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
  /// always counts against the pair. The absence of one counts for the pair only in proportion to
  /// how many of the queries are in this call.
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
    visit(queries, find_candidates(tables, queries, candidates_per_query, workers));
  });
}

}  // namespace mensura::detail
