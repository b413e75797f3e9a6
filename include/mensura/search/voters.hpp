#pragma once

#include <span>
#include <string_view>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/search/vote_error.hpp>
#include <mensura/split/splitter.hpp>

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

/// `decide(voters, query)` for each of `queries`, on any thread. Equal queries are decided once,
/// since a table of a few kinds of row gives each very many voters.
template <class M, class Id, Real S, std::invocable<Voters<S>, Index> Decide>
auto decide_each(const NeighbourIndex<M, Id>& index, const Points<S>& queries, Index k,
                 const Workers& workers, const Decide& decide,
                 const std::function<bool(Index, Index)>& is_barred = {}) {
  const PointStore<S>& store = IndexParts::store(index);
  check_memory(24.0 * static_cast<double>(queries.rows()) * std::min(k, index.size()),
               "the neighbours");
  const std::vector<Index> first = first_equal_rows(Rows<S>(queries).with_gaps(), workers);
  std::vector<Index> distinct = first_indices(queries.rows());
  std::erase_if(distinct, [&](Index query) { return first[query] != query; });
  std::vector<std::invoke_result_t<Decide, Voters<S>, Index>> results(queries.rows());
  const auto deliver = [&](Index i, const Voters<S>& voters) {
    results[distinct[i]] = decide(voters, distinct[i]);
  };
  scan<S>(store,
          {queries.select(distinct),
           {},
           {.k = k},
           dissimilarity_of(index.metric()),
           deliver,
           true,
           is_barred},
          workers);
  for (Index query = 0; query < queries.rows(); ++query) {
    if (first[query] != query) results[query] = results[first[query]];
  }
  return results;
}

/// A store's points as a `RowSource`. It borrows the store.
template <Real S>
struct StoredRows {
  using Scalar = S;

  const PointStore<S>* store;

  [[nodiscard]] Index rows() const { return store->size(); }
  [[nodiscard]] Index cols() const { return store->width(); }
  void gather(std::span<const Index> indices, View<S> out) const {
    out = store->points_at(indices).dense;
  }
  void read(Index first, View<S> out) const {
    for (Index i = 0; i < out.rows(); ++i)
      std::ranges::copy(store->point(first + i, {}), &out(i, 0));
  }
};

inline constexpr Index most_left_out = 2000;

/// The rows by which a vote's automatic parts are chosen.
inline std::vector<Index> rows_to_leave_out(Index rows, const Control& control) {
  return Random(control.seed).sample(rows, std::min<Index>(rows, most_left_out));
}

/// Calls `visit(i, voters)`, on any thread, for each `rows[i]` of the index. Its voters are among
/// the rows that it is not related to, by what is `known` or what the stored points show.
template <class M, class Id, class Supervision, class S = typename M::Scalar>
void leave_out(const NeighbourIndex<M, Id>& index, const Supervision& supervision,
               const Relations& known, std::span<const Index> rows, Index k, const Workers& workers,
               const std::type_identity_t<std::function<void(Index, Voters<S>)>>& visit) {
  const PointStore<S>& store = IndexParts::store(index);
  const StoredRows<S> stored{&store};
  const Rows<S> all = store.is_sparse()
                          ? Rows<S>::owning(store.points_at(first_indices(store.size())))
                          : Rows<S>(stored);
  const Relations relations = find_relations(with_relations(all, known), supervision, workers);
  const auto is_barred = [&](Index i, Index row) { return relations.are_related(rows[i], row); };
  scan<S>(store,
          {store.points_at(rows),
           {},
           {.k = k},
           dissimilarity_of(index.metric()),
           visit,
           true,
           is_barred},
          workers);
}

inline bool lacks_temperature(const Vote& vote) {
  return vote.rule != Vote::Rule::majority && !vote.temperature;
}

/// The polls for `vote` of these `rows` of the index, where each is left out.
template <class M, class Id, class Supervision>
HeldOutVotes left_out_votes(const NeighbourIndex<M, Id>& index, const Supervision& supervision,
                            const Relations& known, const std::vector<Index>& rows,
                            const Vote& vote, const Workers& workers) {
  const auto& store = IndexParts::store(index);
  const auto queries = store.points_at(rows);
  HeldOutVotes votes{rows, std::vector<Poll>(rows.size()), vote};
  leave_out(index, supervision, known, rows, vote.voters(), workers,
            [&](Index i, const auto& voters) {
              votes.polls[i] = Poll::of(voters, vote, store, queries, i, Poll::most_kept_ties);
            });
  votes.drop_rows_without_voters();
  return votes;
}

/// `vote` with the temperature that does best on these `votes`.
inline Vote with_best_temperature(Vote vote, const HeldOutVotes& votes, const Ballots& ballots,
                                  const Workers& workers) {
  const Vote best =
      votes.rows.empty() ? Vote::soft(1) : best_soft_vote(votes, ballots, workers).vote;
  vote.temperature = best.temperature;
  if (!vote.smoothing) vote.smoothing = best.smoothing;
  return vote;
}

/// The same for a soft vote of the index's rows.
template <class M, class Id, class Supervision>
Vote with_best_temperature(const Vote& vote, const NeighbourIndex<M, Id>& index,
                           const Supervision& supervision, const Relations& known,
                           const std::vector<Index>& left_out, const Workers& workers) {
  return with_best_temperature(vote,
                               left_out_votes(index, supervision, known, left_out, vote, workers),
                               Ballots(supervision), workers);
}

}  // namespace mensura::detail
