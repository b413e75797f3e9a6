#pragma once

#include <mensura/core/bundle.hpp>

#include "known_pairs.hpp"
#include "record_index.hpp"

// A matcher remembers what it was told, by the keys of the records, and obeys that in any table
// that has them.

namespace mensura::detail {

struct KeptAnswers {
  /// The verdict on a query and a document; or on two records of one table, in both orders.
  std::map<std::pair<Token, Token>, bool> of_pairs{};
  std::vector<std::pair<Token, Index>> entities{};  ///< Of labelled records, in order of key.

  static KeptAnswers of(const KnownPairs& known, const TablePair& tables);

  /// Throws DataError if the arrays do not agree.
  static KeptAnswers from_bundle(const Bundle& bundle);
  void add_to(Bundle& bundle) const;

  /// Those about these tables, by their rows.
  [[nodiscard]] KnownPairs in(const TablePair& tables) const;
};

/// Throws DataError if answers contradict each other. It names rows by their `ids`, if any.
void check_answers(const Pairs& pairs, Index rows, const Labels& ids);

}  // namespace mensura::detail
