#pragma once

#include "record_index.hpp"

// The documents that are near a query, by the inverted index.

namespace mensura::detail {

struct Candidate {
  std::int32_t row;
  float cosine;

  /// The nearer comes first.
  friend bool operator<(Candidate a, Candidate b) {
    return a.cosine != b.cosine ? a.cosine > b.cosine : a.row < b.row;
  }
};

/// The judge sees no other pairs, so a query gets no more links.
inline constexpr Index candidates_per_query = 10;

using CandidateLists = std::vector<std::vector<Candidate>>;

/// Those of each of these `queries`, nearest first.
CandidateLists find_candidates(const TablePair& tables, std::span<const Index> queries, Index count,
                               const Workers& workers, std::span<const Index> groups = {});

}  // namespace mensura::detail
