#pragma once

#include <utility>
#include <vector>

#include <mensura/data/wild_targets.hpp>
#include <mensura/search/voters.hpp>

namespace mensura {

/// Predicted real targets, each queries x targets.
struct Estimates {
  /// Queries x targets: the weighted mean of the neighbours' targets.
  Matrix<double> values{};
  /// The weighted standard deviation of the neighbours' targets: how much they disagree.
  Matrix<double> spreads{};
};

/// Gives a row the weighted mean of its nearest rows' real targets.
template <Proximity M, RowId Id = Index>
class KnnRegressor {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// With targets for each row of `index`, in order of adding. Throws DataError if there are no
  /// rows or the lengths differ, OptionError for a bad vote or one that is for classes. `known` is
  /// for the library.
  KnnRegressor(NeighbourIndex<M, Id> index, Targets targets, const Vote& vote = {},
               const Control& control = {}, const detail::Relations& known = {})
      : index_(std::move(index)), targets_(std::move(targets)), vote_(vote) {
    detail::check_vote(vote);
    if (vote.rule == Vote::Rule::centroid || vote.balanced)
      detail::fail<OptionError>(
          "the centroid vote and balancing are for classes, not real targets");
    vote_.k = vote.voters();
    detail::check_voters(index_.size(), targets_.size(), "targets", vote.voters());
    if (!detail::lacks_temperature(vote)) return;
    Report unused;
    vote_ = detail::with_best_temperature(vote_, index_, detail::tamed(targets_, unused), known,
                                          detail::rows_to_leave_out(index_.size(), control),
                                          detail::Workers(control));
  }

  /// Embeds `rows`, which have these `targets`.
  template <RowDataOf<Scalar> X>
  KnnRegressor(M metric, const X& rows, Targets targets, const Vote& vote,
               const Control& control = {})
      : KnnRegressor({std::move(metric), rows, control}, std::move(targets), vote, control) {}

  /// By the plain mean of `k`.
  template <RowDataOf<Scalar> X>
  KnnRegressor(M metric, const X& rows, Targets targets, Index k = 5, const Control& control = {})
      : KnnRegressor(std::move(metric), rows, std::move(targets), Vote::majority(k), control) {}

  /// The known rows.
  [[nodiscard]] const NeighbourIndex<M, Id>& index() const& { return index_; }
  MENSURA_COPY_IF_TEMPORARY(index)
  /// Their targets.
  [[nodiscard]] const Targets& targets() const& { return targets_; }
  MENSURA_COPY_IF_TEMPORARY(targets)
  /// The vote, with its automatic values filled in.
  [[nodiscard]] Vote vote() const { return vote_; }

  /// queries x targets.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Matrix<double> predict(const X& queries, const Control& control = {}) const {
    return estimates(queries, control).values;
  }

  /// The predictions, with their spreads.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Estimates estimates(const X& queries, const Control& control = {}) const {
    const detail::Workers workers(control);
    const detail::Points<Scalar> points = detail::points_to_vote_on(index_, queries, workers);
    const std::vector<Matrix<double>> all = detail::decide_each(
        index_, points, vote_.voters(), workers,
        [&](const detail::Voters<Scalar>& voters, Index query) {
          Matrix<double> known(voters.size(), targets_.values().cols());
          for (Index j = 0; j < known.rows(); ++j)
            known.row(j) = targets_.values().row(voters[j].id);
          return detail::Poll::of(voters, vote_, detail::IndexParts::store(index_), points, query)
              .mean_and_spread(vote_, known);
        });
    const Index count = targets_.values().cols();
    Estimates result{Matrix<double>(std::ssize(all), count),
                     Matrix<double>(std::ssize(all), count)};
    for (Index i = 0; i < std::ssize(all); ++i) {
      result.values.row(i) = all[i].row(0);
      result.spreads.row(i) = all[i].row(1);
    }
    return result;
  }

 private:
  NeighbourIndex<M, Id> index_;
  Targets targets_;
  Vote vote_;
};

}  // namespace mensura
