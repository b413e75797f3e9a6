#pragma once

#include "groups.hpp"

// Which pairs are worth a reviewer's time.

namespace mensura::detail {

struct Question {
  Index first;
  Index second;
  /// Whether the two are now taken for one thing, and the field in which they conflict most, or -1.
  std::pair<bool, Index> kind{};
  double worth = 0;  ///< How much may turn on the answer.
};

/// Of the judged `pairs` of all queries.
std::vector<Question> questions_on_links(const TablePair& tables, const JudgedPairs& pairs,
                                         const KnownPairs& answered);

/// Within the groups of a table, and one between any two groups that are near. None has an answer
/// that follows from those given.
std::vector<Question> questions_on_duplicates(const TablePair& table, const Judge& judge,
                                              const KnownPairs& answered, const Control& control);

/// A random sample that favours those of much worth, and has some of each kind. The most doubtful
/// alone would teach little of what a usual match is like, and nothing of a mistake that the judge
/// is sure of. No record comes twice while there are others.
std::vector<Question> draw_questions(const std::vector<Question>& all, Index count,
                                     bool is_one_table, std::uint64_t seed);

}  // namespace mensura::detail
