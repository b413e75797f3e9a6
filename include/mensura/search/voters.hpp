#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/search/vote_error.hpp>

// What classifiers, regressors and annotators share. They know a row by its position in the index.

namespace mensura::detail {

/// For a vote of the `k` nearest of `rows`, which have `entries` of supervision called `name`.
inline void check_voters(Index rows, Index entries, std::string_view name, Index k) {
  check_at_least(k, 1, "k");
  if (rows == 0) fail<DataError>("rows: there are none");
  check_one_per_row(entries, rows, name);
}

/// The queries' points. Throws DataError if no row is left to vote.
template <class M, class Id, class X>
auto points_to_vote_on(const NeighbourIndex<M, Id>& index, const X& queries,
                       const Workers& workers) {
  if (index.size() == 0) fail<DataError>("rows: there are none");
  return IndexParts::store(index).alike(query_points(index.metric(), queries, workers));
}

template <class M, class Id, class X>
auto find_voters(const NeighbourIndex<M, Id>& index, const X& queries, Index k,
                 const Control& control) {
  const Workers workers(control);
  return IndexParts::k_nearest(index, points_to_vote_on(index, queries, workers), {}, k, workers);
}

/// The `k` nearest other rows of each of these.
template <class M, class Id>
auto leave_one_out(const NeighbourIndex<M, Id>& index, std::span<const Index> rows, Index k,
                   const Workers& workers) {
  return IndexParts::k_nearest(index, IndexParts::store(index).points_at(rows), rows, k, workers);
}

/// The rows by which a vote's automatic parts are chosen.
inline std::vector<Index> rows_to_leave_out(Index rows, const Control& control) {
  return Random(control.seed).sample(rows, std::min<Index>(rows, 2000));
}

inline bool lacks_temperature(const Vote& vote) {
  return vote.rule != Vote::Rule::majority && !vote.temperature;
}

/// `vote` with the temperature that does best where the rows `left_out` have `found` their voters.
template <Real S>
Vote with_best_temperature(Vote vote, const Neighbours<S>& found, std::span<const Index> left_out,
                           const Ballots& ballots, const Workers& workers) {
  const Vote best = found.ids.size() == 0 ? Vote::soft(1)
                                          : best_soft_vote(found, left_out, ballots, workers).vote;
  vote.temperature = best.temperature;
  if (!vote.smoothing) vote.smoothing = best.smoothing;
  return vote;
}

/// Those of query `i`. They sum to 1.
template <Real S>
std::vector<double> voter_weights(const Neighbours<S>& found, Index i, const Vote& vote) {
  std::vector<double> weights(found.ids.cols());
  weigh_voters(row_span(found.distances, i), vote.temperature, weights);
  return weights;
}

}  // namespace mensura::detail
