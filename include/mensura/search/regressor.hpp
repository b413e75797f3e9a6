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
template <Proximity M>
class KnnRegressor {
 public:
  using Scalar = typename M::Scalar;

  /// Throws DataError if there are no rows or the lengths differ, OptionError for a bad vote.
  template <RowDataOf<Scalar> X>
  KnnRegressor(M metric, const X& rows, Targets targets, const Vote& vote,
               const Control& control = {})
      : voters_(std::move(metric), rows, targets, "targets", vote, control),
        targets_(std::move(targets)) {}

  /// By the plain mean of `k`.
  template <RowDataOf<Scalar> X>
  KnnRegressor(M metric, const X& rows, Targets targets, Index k = 5, const Control& control = {})
      : KnnRegressor(std::move(metric), rows, std::move(targets), Vote::majority(k), control) {}

  /// With what was automatic filled in.
  [[nodiscard]] Vote vote() const { return voters_.vote(); }

  /// queries x targets.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Matrix<double> predict(const X& queries, const Control& control = {}) const {
    return estimates(queries, control).values;
  }

  /// The predictions, with their spreads.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Estimates estimates(const X& queries, const Control& control = {}) const {
    const Neighbours<Scalar> found = voters_.search(queries, control);
    const Matrix<double>& known = targets_.values();
    Estimates result{Matrix<double>(found.ids.rows(), known.cols()),
                     Matrix<double>(found.ids.rows(), known.cols())};
    std::vector<double> deviations(found.ids.cols());
    for (Index i = 0; i < found.ids.rows(); ++i) {
      const std::vector<double> weights = voters_.weights(found, i);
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
  detail::Voters<M> voters_;
  Targets targets_;
};

}  // namespace mensura
