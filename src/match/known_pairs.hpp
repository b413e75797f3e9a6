#pragma once

#include <map>

#include <mensura/core/random.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/data/matches.hpp>

namespace mensura::detail {

/// What labels say of the pairs of a query and a document, or of two rows of one table.
class KnownPairs {
 public:
  using RowPair = std::pair<Index, Index>;

  KnownPairs() = default;

  explicit KnownPairs(const Matches& matches) {
    for (const auto& [query, document, grade] : matches) judged_[{query, document}] = grade > 0;
  }

  explicit KnownPairs(const Pairs& pairs) {
    for (const auto& [first, second, similar, weight] : pairs) {
      if (first != second && weight > 0)
        judged_[{first, second}] = judged_[{second, first}] = similar;
    }
  }

  /// Rows with one label are one entity. An empty label says nothing.
  explicit KnownPairs(const Labels& labels) : members_(labels.rows_by_class()) {
    for (Index row = 0; row < labels.size(); ++row)
      entities_.push_back(labels[row].empty() ? -1 : labels.codes()[row]);
  }

  /// Whether the two match, if that is known.
  [[nodiscard]] std::optional<bool> verdict(Index query, Index document) const {
    if (const auto entry = judged_.find({query, document}); entry != judged_.end())
      return entry->second;
    if (entities_.empty() || entities_[query] < 0 || entities_[document] < 0) return std::nullopt;
    return entities_[query] == entities_[document];
  }

  /// The pairs that were judged one by one.
  [[nodiscard]] const std::map<RowPair, bool>& judged() const { return judged_; }

  void forget(const RowPair& judged) { judged_.erase(judged); }

  /// Of each row, or -1. Empty unless the labels are entities.
  [[nodiscard]] const std::vector<Index>& entities() const { return entities_; }

  /// The queries of which something is known, ascending.
  [[nodiscard]] std::vector<Index> queries() const {
    std::vector<Index> rows;
    for (const auto& entry : judged_) rows.push_back(entry.first.first);
    rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
    for (Index row = 0; row < std::ssize(entities_); ++row) {
      if (entities_[row] >= 0) rows.push_back(row);
    }
    return rows;
  }

  /// Another row of its entity, if there is one.
  [[nodiscard]] std::optional<Index> random_mate(Index row, Random& random) const {
    if (entities_.empty() || entities_[row] < 0) return std::nullopt;
    const std::vector<Index>& all = members_[entities_[row]];
    if (all.size() < 2) return std::nullopt;
    const Index mate = all[random.below(std::ssize(all) - 1)];
    return mate == row ? all.back() : mate;
  }

  /// All those that were judged; or for each row of an entity, one.
  [[nodiscard]] std::vector<RowPair> matches(Random& random) const {
    constexpr Index most_per_entity = 20;  // So that a large one does not rule.
    std::vector<RowPair> found;
    for (const auto& [pair, is_match] : judged_) {
      if (is_match) found.push_back(pair);
    }
    for (const std::vector<Index>& rows : members_) {
      for (const Index row : thinned(rows, most_per_entity, random)) {
        if (const std::optional<Index> mate = random_mate(row, random))
          found.emplace_back(row, *mate);
      }
    }
    return found;
  }

 private:
  std::map<RowPair, bool> judged_;
  std::vector<Index> entities_;
  std::vector<std::vector<Index>> members_;
};

}  // namespace mensura::detail
