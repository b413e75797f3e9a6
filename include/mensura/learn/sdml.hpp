#pragma once

#include <array>
#include <cmath>
#include <optional>

#include <mensura/learn/comparison_fit.hpp>
#include <mensura/numeric/graphical_lasso.hpp>

namespace mensura {

/// Sparse determinant metric learning (Qi, Tang, Zha, Chua and Zhang, 2009): a matrix with few
/// entries off its diagonal. On the scaled columns, at a mean variance of 1, it minimises
///
///   tr(C M) - log det M + sparsity sum_{i != j} |M_ij|,   C = P + eta (C_similar - C_dissimilar).
///
/// P is the inverse of the prior, and the last two are the mean outer products of the pairs'
/// differences.
struct Sdml {
  /// Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
  std::optional<Index> dimensions{};
  /// The weight of the L1 penalty on the entries off the diagonal.
  double sparsity = 0.01;
  /// The pairs' weight eta, as a share of the largest value, up to 1/2, that keeps C positive
  /// definite. Beyond that value there is no minimum.
  double balance = 0.95;
  /// From 0 to 1: how far P moves from the rows' covariance to the identity, which are the paper's
  /// two priors.
  double shrinkage = 0.2;
  /// Pairs to draw from `Labels`. Automatic: two for each row, and from 1,000 to 20,000.
  std::optional<Index> pairs{};
  /// The most sweeps over the columns.
  Index steps = 100;
  /// It has converged when a sweep changes no entry of the inverse of M by more than this.
  double tolerance = 1e-4;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// It takes inputs^2 of memory, and a sweep inputs^3. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

namespace detail {

/// C_dissimilar - C_similar.
inline Matrix<double> pair_contrast(const Matrix<double>& differences, std::span<const Pair> pairs,
                                    const Workers& workers) {
  std::array<double, 2> totals{};
  for (const Pair& pair : pairs) totals[pair.similar ? 1 : 0] += pair.weight;
  Matrix<double> weighted = differences;
  for (Index i = 0; i < weighted.rows(); ++i)
    scale(row_span(weighted, i),
          pairs[i].similar ? -pairs[i].weight / totals[1] : pairs[i].weight / totals[0]);
  return product(weighted.transpose(), differences, workers);
}

template <Real S>
Fitted<Mahalanobis<S>> fit_sdml(const Sdml& options, const Rows<S>& rows,
                                LabelsOr<Pair> supervision, const Control& control) {
  check_at_least(options.sparsity, 0, "Sdml::sparsity");
  check_between(options.balance, 0, 0.9999, "Sdml::balance");
  check_between(options.shrinkage, 0, 1, "Sdml::shrinkage");
  check_at_least(options.pairs, 2, "Sdml::pairs");
  check_at_least(options.steps, 1, "Sdml::steps");
  check_at_least(options.tolerance, 0, "Sdml::tolerance");
  LinearFit<S> fit(options, rows, control);
  const std::vector<Pair> pairs = comparisons_for<Pair>(
      supervision, options.pairs, std::clamp<Index>(2 * rows.rows(), 1000, 20000), "pairs", fit);
  return fit.run([&] {
    Matrix<double> directions = fit.column_directions();
    scale(values_of(directions), std::sqrt(directions.rows()));
    const Matrix<double> points = fit.points_along(directions);
    const Matrix<double> differences = differences_of(points, pairs);
    const Matrix<double> contrast = pair_contrast(differences, pairs, fit.workers());
    Matrix<double> c = product(points.transpose(), points, fit.workers());
    scale(values_of(c), 1 / static_cast<double>(points.rows()));
    c = fit.shrunk(std::move(c), std::max(options.shrinkage, 1e-6));

    const double eta = options.balance / std::max(fit.discriminants({contrast, c}).values[0], 2.0);
    fit.report().chosen["eta"] = eta;
    add_scaled(values_of(c), -eta, values_of(contrast));
    GraphicalLasso lasso(std::move(c), options.sparsity);
    fit.iterate(options.steps, "sweeping",
                [&] { return lasso.sweep(options.tolerance, fit.workers()) <= options.tolerance; });

    fit.renew_grace();
    const Matrix<double> root = positive_factor(symmetric_eigen(lasso.solution(), fit.workers()));
    if (are_separated(pairs, lengths_after(root, differences))) note_nothing_violated(fit.report());
    return fit.finish_rotated(root, points, directions);
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Sdml::fit(const X& rows, const Supervision& supervision,
                                                  const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_sdml(*this, detail::Rows(rows), &known, control);
}

}  // namespace mensura
