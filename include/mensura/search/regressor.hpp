#pragma once

#include <utility>
#include <vector>

#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/search/voters.hpp>

namespace mensura {

/// Predicted real targets, each queries x targets.
struct Estimates {
  Matrix<double> values{};
  /// The weighted standard deviation of the neighbours' targets: how much they disagree.
  Matrix<double> spreads{};
};

/// Gives a row the weighted mean of its nearest rows' real targets.
template <Proximity M, RowId Id = Index>
class KnnRegressor {
 public:
  using Scalar = typename M::Scalar;

  /// With targets for each row of `index`, in order of adding. Throws DataError if there are no
  /// rows or the lengths differ, OptionError for a bad vote or one that is for classes.
  KnnRegressor(NeighbourIndex<M, Id> index, Targets targets, const Vote& vote = {},
               const Control& control = {})
      : index_(std::move(index)), targets_(std::move(targets)), vote_(vote) {
    detail::check_vote(vote);
    if (vote.rule == Vote::Rule::centroid || vote.balanced)
      detail::fail<OptionError>(
          "the centroid vote and balancing are for classes, not real targets");
    vote_.k = vote.voters();
    detail::check_voters(index_.size(), targets_.size(), "targets", vote.voters());
    if (!detail::lacks_temperature(vote)) return;
    const detail::Workers workers(control);
    const std::vector<Index> rows = detail::rows_to_leave_out(index_.size(), control);
    vote_ = detail::with_best_temperature(
        vote_, detail::leave_one_out(index_, rows, vote.voters(), workers), rows,
        detail::Ballots(targets_), workers);
  }

  template <RowDataOf<Scalar> X>
  KnnRegressor(M metric, const X& rows, Targets targets, const Vote& vote,
               const Control& control = {})
      : KnnRegressor({std::move(metric), rows, control}, std::move(targets), vote, control) {}

  /// By the plain mean of `k`.
  template <RowDataOf<Scalar> X>
  KnnRegressor(M metric, const X& rows, Targets targets, Index k = 5, const Control& control = {})
      : KnnRegressor(std::move(metric), rows, std::move(targets), Vote::majority(k), control) {}

  [[nodiscard]] const NeighbourIndex<M, Id>& index() const& { return index_; }
  MENSURA_COPY_IF_TEMPORARY(index)
  [[nodiscard]] const Targets& targets() const& { return targets_; }
  MENSURA_COPY_IF_TEMPORARY(targets)
  /// With what was automatic filled in.
  [[nodiscard]] Vote vote() const { return vote_; }

  /// queries x targets.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Matrix<double> predict(const X& queries, const Control& control = {}) const {
    return estimates(queries, control).values;
  }

  /// The predictions, with their spreads.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Estimates estimates(const X& queries, const Control& control = {}) const {
    const Neighbours<Scalar> found = detail::find_voters(index_, queries, vote_.voters(), control);
    const Matrix<double>& known = targets_.values();
    Estimates result{Matrix<double>(found.ids.rows(), known.cols()),
                     Matrix<double>(found.ids.rows(), known.cols())};
    std::vector<double> deviations(found.ids.cols());
    for (Index i = 0; i < found.ids.rows(); ++i) {
      const std::vector<double> weights = detail::voter_weights(found, i, vote_);
      for (Index t = 0; t < known.cols(); ++t) {
        double mean = 0;
        for (Index j = 0; j < found.ids.cols(); ++j) mean += weights[j] * known(found.ids(i, j), t);
        for (Index j = 0; j < found.ids.cols(); ++j)
          deviations[j] = std::sqrt(weights[j]) * (known(found.ids(i, j), t) - mean);
        result.values(i, t) = mean;
        result.spreads(i, t) = detail::length(deviations);
      }
    }
    return result;
  }

 private:
  NeighbourIndex<M, Id> index_;
  Targets targets_;
  Vote vote_;
};

}  // namespace mensura
