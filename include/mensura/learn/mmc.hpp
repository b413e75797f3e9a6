#pragma once

#include <array>
#include <cmath>
#include <optional>

#include <mensura/learn/comparison_fit.hpp>

namespace mensura {

/// Mahalanobis metric learning for clustering (Xing, Ng, Jordan and Russell, 2002). It minimises
///
///   (mean of d^2 over similar pairs) / 2 - log (mean of d over dissimilar pairs),
///
/// which but for a factor on the matrix is the paper's constrained problem.
struct Mmc {
  /// Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
  std::optional<Index> dimensions{};
  /// Only weigh the columns.
  bool diagonal = false;
  /// The weight of the LogDet divergence from the identity, per dimension. 0 is the paper's method,
  /// whose optimum keeps only one or two directions.
  double prior_weight = 1;
  /// Pairs to draw from `Labels`. Automatic: two for each row, and from 1,000 to 20,000.
  std::optional<Index> pairs{};
  /// The most iterations of L-BFGS.
  Index steps = 200;
  /// It has converged when two steps each gain less than this share of all that was gained.
  double tolerance = 1e-3;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;
  /// Your own `PairLoss`, whose mean over the pairs is minimised in place of the above. Training
  /// starts from the scaled rows, at a mean square length of 1.
  std::optional<AnyPairLoss> pair_loss{};

  /// A step costs pairs x inputs^2. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

namespace detail {

inline DistanceLoss mmc_loss(const std::vector<Pair>& pairs) {
  std::array<double, 2> totals{};  // Of the weights of dissimilar and of similar pairs.
  for (const Pair& pair : pairs) totals[pair.similar ? 1 : 0] += pair.weight;
  return [&pairs, totals](std::span<const double> distances, std::span<double> slopes) {
    double apart = 1e-300;
    double together = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i)
      (pairs[i].similar ? together : apart) +=
          pairs[i].weight * distances[i] * (pairs[i].similar ? distances[i] : 1);
    for (std::size_t i = 0; i < pairs.size(); ++i)
      slopes[i] = pairs[i].weight * (pairs[i].similar ? distances[i] / totals[1] : -1 / apart);
    return together / totals[1] / 2 - std::log(apart / totals[0]);
  };
}

template <Real S>
Fitted<Mahalanobis<S>> fit_mmc(const Mmc& options, const Rows<S>& rows, LabelsOr<Pair> supervision,
                               const Control& control) {
  check_at_least(options.prior_weight, 0, "Mmc::prior_weight");
  check_at_least(options.pairs, 2, "Mmc::pairs");
  check_at_least(options.steps, 0, "Mmc::steps");
  check_at_least(options.tolerance, 0, "Mmc::tolerance");
  LinearFit<S> fit(options, rows, control);
  const std::vector<Pair> pairs = comparisons_for<Pair>(
      supervision, options.pairs, std::clamp<Index>(2 * rows.rows(), 1000, 20000), "pairs", fit);
  return fit.run([&] {
    const Matrix<double> directions =
        options.diagonal ? fit.column_directions() : fit.axes().vectors;
    const Matrix<double> points = fit.points_along(directions);
    const Matrix<double> differences = differences_of(points, pairs);
    const DistanceLoss loss =
        options.pair_loss ? mean_pair_loss(*options.pair_loss, pairs) : mmc_loss(pairs);
    // With no prior at all, similar pairs that do not span the rows would leave no optimum.
    const Matrix<double> root = minimise_over_factor(
        loss, differences, std::max(options.prior_weight, 1e-12), options.diagonal, options, fit);
    if (!options.pair_loss && are_separated(pairs, lengths_after(root, differences)))
      note_nothing_violated(fit.report());
    if (options.diagonal && !options.dimensions) return fit.finish(product(root, directions));
    return fit.finish_rotated(root, points, directions);
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Mmc::fit(const X& rows, const Supervision& supervision,
                                                 const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_mmc(*this, detail::Rows(rows), &known, control);
}

}  // namespace mensura
