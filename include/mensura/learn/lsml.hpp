#pragma once

#include <algorithm>
#include <optional>

#include <mensura/learn/comparison_fit.hpp>

namespace mensura {

/// Least squared-residual metric learning (Liu, Guo, Zhang, Jojic and Wang, 2012). It minimises the
/// mean of max(0, d(near pair) - d(far pair))^2, plus a pull towards a prior.
struct Lsml {
  /// Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
  std::optional<Index> dimensions{};
  /// The `Mahalanobis` metric to stay near. Empty is the Euclidean distance of the scaled rows, at
  /// a mean square length of 1.
  std::optional<StartingMetric> prior{};
  /// The weight of the LogDet divergence from the prior, per dimension. Without it the matrix would
  /// shrink to 0.
  double prior_weight = 0.05;
  /// Quadruplets to draw from `Labels`. Automatic: one for each row, and from 500 to 10,000.
  std::optional<Index> quadruplets{};
  /// The most iterations of L-BFGS.
  Index steps = 200;
  /// It has converged when two steps each gain less than this share of all that was gained.
  double tolerance = 1e-2;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// A step costs quadruplets x inputs^2. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Quadruplets> Supervision>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

namespace detail {

/// On the distances of each quadruplet's near pair and far pair in turn.
inline DistanceLoss lsml_loss(const std::vector<Quadruplet>& items) {
  return [&items](std::span<const double> distances, std::span<double> slopes) {
    const double share = 1 / static_cast<double>(items.size());
    double loss = 0;
    for (std::size_t i = 0; i < items.size(); ++i) {
      const double residual = std::max(distances[2 * i] - distances[2 * i + 1], 0.0);
      loss += share * items[i].weight * square(residual);
      slopes[2 * i] = 2 * share * items[i].weight * residual;
      slopes[2 * i + 1] = -slopes[2 * i];
    }
    return loss;
  };
}

template <Real S>
Fitted<Mahalanobis<S>> fit_lsml(const Lsml& options, const Rows<S>& rows,
                                LabelsOr<Quadruplet> supervision, const Control& control) {
  check_positive(options.prior_weight, "Lsml::prior_weight");
  check_at_least(options.quadruplets, 1, "Lsml::quadruplets");
  check_at_least(options.steps, 0, "Lsml::steps");
  check_at_least(options.tolerance, 0, "Lsml::tolerance");
  LinearFit<S> fit(options, rows, control);
  const std::vector<Quadruplet> items =
      comparisons_for<Quadruplet>(supervision, options.quadruplets,
                                  std::clamp<Index>(rows.rows(), 500, 10000), "quadruplets", fit);
  std::vector<Pair> pairs;
  for (const Quadruplet& item : items)
    pairs.insert(pairs.end(),
                 {{item.near_first, item.near_second}, {item.far_first, item.far_second}});
  return fit.run([&] {
    const Matrix<double> directions =
        options.prior ? starting_factor(*options.prior, fit.rows()) : fit.axes().vectors;
    const Matrix<double> points = fit.points_along(directions);
    const Matrix<double> differences = differences_of(points, pairs);
    const DistanceLoss loss = lsml_loss(items);
    const Matrix<double> root =
        minimise_over_factor(loss, differences, options.prior_weight, false, options, fit);
    std::vector<double> slopes(pairs.size());
    if (loss(lengths_after(root, differences), slopes) == 0) note_nothing_violated(fit.report());
    return fit.finish_rotated(root, points, directions);
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Quadruplets> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Lsml::fit(const X& rows, const Supervision& supervision,
                                                  const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_lsml(*this, detail::Rows(rows), &known, control);
}

}  // namespace mensura
