#pragma once

#include <functional>
#include <map>
#include <queue>

#include <mensura/system/parallel.hpp>

#include "known_pairs.hpp"

namespace mensura::detail {

struct LikelyPair {
  double probability;
  Index first;
  Index second;

  friend auto operator<=>(const LikelyPair&, const LikelyPair&) = default;
};

/// Average linkage: it merges the two groups whose pairs have the greatest mean probability, for as
/// long as that reaches a threshold.
///
/// Two groups can only merge if one of their pairs reaches the threshold, so only such groups are
/// compared. A merged group is no nearer to a third than its nearer part was, so an old mean is an
/// upper bound, and is brought up to date only when it leads the queue.
///
/// Rows that are known to be one thing start in one group, and groups with rows that are known to
/// differ never merge.
class AverageLinkage {
 public:
  using Probability = std::function<double(Index, Index)>;

  AverageLinkage(Index rows, Probability probability, const KnownPairs& known = {})
      : probability_(std::move(probability)),
        group_of_(first_indices(rows)),
        members_(rows),
        entities_(known.entities()) {
    for (Index row = 0; row < rows; ++row) members_[row] = {row};
    std::map<Index, Index> firsts;
    for (Index row = 0; row < std::ssize(entities_); ++row) {
      if (const Index entity = known.entities()[row]; entity >= 0)
        join(firsts.try_emplace(entity, row).first->second, row);
    }
    for (const auto& [pair, is_match] : known.judged()) {
      if (is_match) {
        join(pair.first, pair.second);
      } else {
        strangers_[group_of_[pair.first]].push_back(pair.second);
        strangers_[group_of_[pair.second]].push_back(pair.first);
      }
    }
  }

  /// Whether it merged any.
  bool merge_from(std::vector<LikelyPair> pairs, double threshold, const Workers& workers) {
    std::priority_queue<LikelyPair> queue({}, std::move(pairs));
    bool has_merged = false;
    while (!queue.empty() && queue.top().probability >= threshold) {
      workers.check_stop();
      const LikelyPair top = queue.top();
      queue.pop();
      Index a = group_of_[top.first];
      Index b = group_of_[top.second];
      if (a == b || must_differ(a, b)) continue;
      if (key_of(a) < key_of(b)) std::swap(a, b);
      const double mean = members_[a].size() == 1 ? top.probability : mean_of(a, b);
      if (mean < threshold) continue;
      if (!queue.empty() && mean < queue.top().probability - tolerance) {
        queue.push({mean, top.first, top.second});
        continue;
      }
      join(top.first, top.second);
      has_merged = true;
    }
    return has_merged;
  }

  /// The rows of the group that `row` is in.
  [[nodiscard]] const std::vector<Index>& group(Index row) const {
    return members_[group_of_[row]];
  }

  /// A number for each row's group.
  [[nodiscard]] const std::vector<Index>& groups() const { return group_of_; }

  /// Whether these two groups have rows that are known to differ.
  [[nodiscard]] bool must_differ(Index a, Index b) const {
    if (!entities_.empty() && entities_[a] >= 0 && entities_[b] >= 0) return true;
    const auto entry = strangers_.find(a);
    return entry != strangers_.end() &&
           std::ranges::any_of(entry->second, [&](Index row) { return group_of_[row] == b; });
  }

 private:
  /// Between larger groups, the mean is that of a random sample.
  static constexpr Index most_pairs = 128;
  /// Means that are so close may merge out of order, which spares many copies a quadratic time.
  static constexpr double tolerance = 0.01;

  using Key = std::pair<Index, Index>;

  /// It differs after each merge.
  [[nodiscard]] Key key_of(Index group) const { return {std::ssize(members_[group]), group}; }

  void join(Index first_row, Index second_row) {
    Index a = group_of_[first_row];
    Index b = group_of_[second_row];
    if (a == b) return;
    if (key_of(a) < key_of(b)) std::swap(a, b);
    for (const Index row : std::exchange(members_[b], {})) {
      group_of_[row] = a;
      members_[a].push_back(row);
    }
    if (!entities_.empty()) entities_[a] = std::max(entities_[a], entities_[b]);
    if (const auto moved = strangers_.extract(b))
      std::ranges::copy(moved.mapped(), std::back_inserter(strangers_[a]));
  }

  double mean_of(Index a, Index b) {
    const auto [entry, is_new] = means_.try_emplace({key_of(a), key_of(b)}, 0);
    const Index size = std::ssize(members_[a]);
    const Index all = size * std::ssize(members_[b]);
    const Index count = std::min(all, most_pairs);
    for (Index n = 0; is_new && n < count; ++n) {
      const Index pair = count == all ? n : static_cast<Index>(mixed_bits(all + n) % all);
      entry->second += probability_(members_[a][pair % size], members_[b][pair / size]) /
                       static_cast<double>(count);
    }
    return entry->second;
  }

  Probability probability_;
  std::vector<Index> group_of_;
  std::vector<std::vector<Index>> members_;
  std::vector<Index> entities_;  // Of each group, or -1. Empty unless some rows have labels.
  std::map<Index, std::vector<Index>> strangers_;  // By group: the rows that it must not take.
  std::map<std::pair<Key, Key>, double> means_;
};

}  // namespace mensura::detail
