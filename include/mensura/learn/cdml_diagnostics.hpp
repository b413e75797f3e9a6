#pragma once

#include <cmath>
#include <optional>

#include <mensura/data/comparisons.hpp>
#include <mensura/learn/cdml.hpp>

namespace mensura {

/// The quantities in the CDML paper's Lemma 3 and Theorem 3, for the squared hinge.
struct CdmlBounds {
  /// The mean loss of the pairs.
  double mean_loss = 0;
  /// The largest loss of one pair.
  double largest_loss = 0;
  double loss_at_zero = 0;  ///< The mean loss with every coefficient 0.
  double squared_norm = 0;  ///< Of all coefficients.
  double objective = 0;     ///< mean_loss + lambda squared_norm.
  /// loss_at_zero / lambda, which `squared_norm` cannot exceed. Empty unless lambda is above 0 and
  /// the objective is at most `loss_at_zero`.
  std::optional<double> squared_norm_bound{};
  /// largest_loss sqrt(2 ln(1 / delta) / pairs): one of the two terms that bound the gap between
  /// training and expected loss. The other, a Rademacher complexity, is not computed.
  double sampling_term = 0;
};

/// Judges `metric` on `pairs` under the margins and lambda of `learner`; the bound holds with
/// probability 1 - `delta`. Throws as `fit` does.
template <Real S, RowDataOf<S> X>
CdmlBounds cdml_bounds(const Cdml& learner, const Curvilinear<S>& metric, const X& rows,
                       const Pairs& pairs, double delta = 0.05, const Control& control = {}) {
  detail::check_options(learner, pairs);
  detail::check_positive(delta, "delta");
  detail::check_between(delta, 0, 1, "delta");
  const Matrix<S> embedded = metric.embed(rows, control);
  detail::check_comparisons(pairs, embedded.rows());

  CdmlBounds bounds;
  double total_weight = 0;
  for (const auto& [first, second, similar, weight] : pairs) {
    const double distance = detail::squared_difference(embedded.row(first), embedded.row(second));
    const double loss = detail::square(detail::hinge_excess(learner.margins, distance, similar));
    bounds.mean_loss += weight * loss;
    bounds.largest_loss = std::max(bounds.largest_loss, loss);
    bounds.loss_at_zero +=
        weight * detail::square(detail::hinge_excess(learner.margins, 0, similar));
    total_weight += weight;
  }
  if (total_weight == 0) detail::fail<DataError>("pairs: each has weight 0");
  bounds.mean_loss /= total_weight;
  bounds.loss_at_zero /= total_weight;
  for (const Matrix<S>& curve : metric.coefficients()) {
    bounds.squared_norm += curve.template cast<double>().squaredNorm();
  }
  bounds.objective = bounds.mean_loss + learner.lambda * bounds.squared_norm;
  if (learner.lambda > 0 && bounds.objective <= bounds.loss_at_zero) {
    bounds.squared_norm_bound = bounds.loss_at_zero / learner.lambda;
  }
  bounds.sampling_term =
      bounds.largest_loss * std::sqrt(-2 * std::log(delta) / static_cast<double>(pairs.size()));
  return bounds;
}

/// The rank of the curves' tangents at the calibration points of `row`: the paper's Theorem 4, at
/// one place. Below the input dimension, it warns that distinct rows may be at distance 0.
template <Real S, detail::RowOf<S> V>
Index tangent_rank(const Curvilinear<S>& metric, const V& row) {
  const Matrix<S> points = metric.calibration_points(
      detail::Rows<S>::single(row, metric.input_dimension(), "row").read_all());
  Matrix<double> tangents(metric.output_dimension(), metric.input_dimension());
  for (Index j = 0; j < tangents.rows(); ++j) {
    tangents.row(j) = metric.curve(j).tangent(points(0, j)).template cast<double>().normalized();
  }
  return detail::symmetric_eigen(detail::product(tangents, tangents.transpose()), 1, 0).rank();
}

}  // namespace mensura
