#pragma once

#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/core/vote.hpp>
#include <mensura/search/vote_error.hpp>

namespace mensura::detail {

/// Rows in an index, and the weight that a `Vote` gives each for a query.
template <Proximity M>
class Voters {
 public:
  using S = typename M::Scalar;

  /// `name` is that of the supervision, for errors.
  template <RowDataOf<S> X, OneOf<Labels, Targets> Supervision>
  Voters(M metric, const X& rows, const Supervision& supervision, std::string_view name,
         const Vote& vote, const Control& control)
      : index_(std::move(metric), rows, control), vote_(vote) {
    check_vote(vote);
    vote_.k = vote.voters();
    check_voters(index_.size(), supervision.size(), name, vote.voters());
    if (vote.rule != Vote::Rule::soft || vote.temperature) return;
    const Vote found = by_leave_one_out(Ballots(supervision), control);
    vote_.temperature = found.temperature;
    if (!vote.smoothing) vote_.smoothing = found.smoothing;
  }

  [[nodiscard]] Index size() const { return index_.size(); }
  [[nodiscard]] const Vote& vote() const { return vote_; }

  template <InputOf<S> X>
  [[nodiscard]] Neighbours<S> search(const X& queries, const Control& control) const {
    if (size() == 0) fail<DataError>("rows: there are none");  // It has been moved from.
    return index_.search(queries, vote_.voters(), control);
  }

  /// Those of query `i` among the results of `search`. They sum to 1.
  [[nodiscard]] std::vector<double> weights(const Neighbours<S>& found, Index i) const {
    std::vector<double> shares(found.ids.cols());
    weigh_voters(row_span(found.distances, i), vote_.temperature, shares);
    return shares;
  }

 private:
  [[nodiscard]] Vote by_leave_one_out(const Ballots& ballots, const Control& control) const {
    if (size() == 1) return Vote::soft(1);
    const std::vector<Index> sample =
        Random(control.seed).sample(size(), std::min<Index>(size(), 2000));
    return best_soft_vote(index_.search_self(sample, vote_.voters(), control), sample, ballots,
                          Workers(control))
        .vote;
  }

  NeighbourIndex<M> index_;
  Vote vote_;
};

}  // namespace mensura::detail
