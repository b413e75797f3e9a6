#pragma once

#include "judged_pairs.hpp"
#include "linkage.hpp"

// Groups the duplicates in one table.

namespace mensura::detail {

/// Where a row was put.
struct Placement {
  Index first_row = 0;  ///< Of its group.
  /// Its mean with the others of its group. For a row alone, that its likeliest match is none.
  double probability = 1;
  Index likeliest = -1;  ///< Among those others, or among all rows. -1 if it has no candidate.
};

/// It borrows its arguments.
class DuplicateSearch {
 public:
  DuplicateSearch(const TablePair& table, const Judge& judge, const KnownPairs& answered,
                  double threshold, const Control& control)
      : table_(&table),
        judge_(&judge),
        answered_(&answered),
        threshold_(threshold),
        control_(&control),
        workers_(control),
        features_(table),
        linkage_(
            table.documents().size(),
            [this](Index a, Index b) { return probability(features_, a, b); }, answered),
        best_(table.documents().size(), {0, 0, -1}) {}
  DuplicateSearch(const DuplicateSearch&) = delete;
  DuplicateSearch& operator=(const DuplicateSearch&) = delete;

  std::vector<Placement> run() {
    constexpr int most_rounds = 20;
    for_all_candidates(
        *table_, *control_,
        [&](std::span<const Index> rows, const CandidateLists& lists) { collect(rows, lists); });
    // A row with many near copies has only those as its candidates. So large groups search again,
    // and skip their own rows.
    linkage_.merge_from(std::exchange(likely_, {}), threshold_, workers_);
    for (int round = 0; round < most_rounds; ++round) {
      const std::vector<Index> rows = samples_of_large_groups();
      collect(rows, find_candidates(*table_, rows, {.groups = linkage_.groups()}, workers_));
      if (!linkage_.merge_from(std::exchange(likely_, {}), threshold_, workers_)) break;
    }
    return placements();
  }

  /// The groups that `run` found.
  [[nodiscard]] const AverageLinkage& linkage() const { return linkage_; }

 private:
  /// So many rows stand for their group.
  static constexpr Index sample_size = 8;

  double probability(PairFeatures& features, Index a, Index b) const {
    if (const std::optional<bool> verdict = answered_->verdict(a, b)) return *verdict ? 1 : 0;
    return logistic(judge_->without_margins(0, features.of(a, b)));
  }

  void collect(std::span<const Index> rows, const CandidateLists& lists) {
    JudgedPairs pairs(*table_, *judge_);
    pairs.add(rows, lists, workers_);
    for (Index i = 0; i < pairs.size(); ++i) {
      for (const JudgedPairs::Pair& pair : pairs[i]) {
        if (answered_->verdict(rows[i], pair.document)) continue;
        const LikelyPair likely{pairs.probability(i, pair), rows[i], pair.document};
        best_[rows[i]] = std::max(best_[rows[i]], likely);
        if (likely.probability >= threshold_) likely_.push_back(likely);
      }
    }
  }

  [[nodiscard]] std::vector<Index> sample_of_group(Index row) const {
    const std::vector<Index>& all = linkage_.group(row);
    const Index count = std::min(std::ssize(all), sample_size);
    std::vector<Index> some;
    for (Index n = 0; n < count; ++n) some.push_back(all[n * std::ssize(all) / count]);
    return some;
  }

  [[nodiscard]] std::vector<Index> samples_of_large_groups() const {
    std::vector<Index> rows;
    for (Index row = 0; row < std::ssize(best_); ++row) {
      const std::vector<Index>& group = linkage_.group(row);
      if (group[0] == row && 2 * std::ssize(group) >= candidates_per_query)
        std::ranges::copy(sample_of_group(row), std::back_inserter(rows));
    }
    return rows;
  }

  [[nodiscard]] Placement placement_of(Index row, PairFeatures& features) const {
    if (linkage_.group(row).size() == 1) return {0, 1 - best_[row].probability, best_[row].second};
    std::vector<Index> others = sample_of_group(row);
    std::erase(others, row);
    std::pair<double, Index> best{-1, -1};
    double sum = 0;
    for (const Index other : others) {
      const double own = probability(features, row, other);
      sum += own;
      best = std::max(best, {own, other});
    }
    return {0, sum / static_cast<double>(others.size()), best.second};
  }

  [[nodiscard]] std::vector<Placement> placements() const {
    std::vector<Placement> all(best_.size());
    for_each_block(std::ssize(all), 256, workers_, [&](Block block) {
      PairFeatures features(*table_);
      for (Index row = block.first; row < block.first + block.size; ++row)
        all[row] = placement_of(row, features);
    });
    std::vector<Index> firsts(all.size(), -1);
    for (Index row = 0; row < std::ssize(all); ++row) {
      Index& first = firsts[linkage_.groups()[row]];
      if (first < 0) first = row;
      all[row].first_row = first;
    }
    return all;
  }

  const TablePair* table_;
  const Judge* judge_;
  const KnownPairs* answered_;
  double threshold_;
  const Control* control_;
  Workers workers_;
  PairFeatures features_;
  AverageLinkage linkage_;
  std::vector<LikelyPair> best_;    // Of each row.
  std::vector<LikelyPair> likely_;  // Those that the linkage has yet to see.
};

}  // namespace mensura::detail
