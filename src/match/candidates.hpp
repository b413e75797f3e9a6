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

/// At first. A record whose candidates all match goes on to further ones.
inline constexpr Index candidates_per_query = 10;

using CandidateLists = std::vector<std::vector<Candidate>>;

struct CandidateOptions {
  Index count = candidates_per_query;
  /// In one table: a number for each record, or none. A record then finds none of its own group.
  std::span<const Index> groups{};
  std::span<const float> fields{};  ///< Weights in place of the learned ones, or none.
};

/// Those of each of these `queries`, nearest first.
CandidateLists find_candidates(const TablePair& tables, std::span<const Index> queries,
                               const CandidateOptions& options, const Workers& workers);

}  // namespace mensura::detail
