#pragma once

#include <vector>

#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/train/curve_map.hpp>

namespace mensura::detail {

/// The curve with these `coefficients` and this `weight`, brought to `degree` with rows of tiny
/// random bends, which let the vector path prove its results.
inline WeightedCurve weighted_curve(const Matrix<double>& coefficients, double weight, Index degree,
                                    Random& random) {
  constexpr double tiny = 1e-3;
  const Index inputs = coefficients.cols();
  Matrix<double> shape = random.normal_matrix<double>(degree, inputs);
  for (Index k = 0; k < degree; ++k)
    scale(row_span(shape, k), std::pow(tiny, k) / std::sqrt(inputs));
  Matrix<double> given = coefficients;
  const double size = length(values_of(given));
  if (size > 0) {
    if (length(row_span(given, 0)) == 0)  // A cusp at t = 0.
      add_scaled(row_span(given, 0), tiny * size, row_span(shape, 0));
    given = reparametrized(given, 1 / length(row_span(given, 0)));
    std::ranges::copy(values_of(given), shape.data());
  }
  scale(row_span(shape, 0), 1 / length(row_span(shape, 0)));
  return {shape, size > 0 ? weight : tiny};
}

/// Almost straight curves, one along each row of a Mahalanobis `factor`.
template <Real S>
std::vector<WeightedCurve> straight_curves(const Matrix<S>& factor, Index degree, Random& random) {
  std::vector<WeightedCurve> curves;
  for (Index j = 0; j < factor.rows(); ++j) {
    curves.push_back(weighted_curve(factor.row(j), length(row_span(factor, j)), degree, random));
  }
  return curves;
}

/// T(x) for each point.
template <Real S>
std::vector<S> calibration_points(const Matrix<double>& shape, const Matrix<S>& points) {
  std::vector<CurveGeometry> curve;
  curve.emplace_back(shape);
  const CurveBank<S> bank(std::move(curve));
  Matrix<S> trace(points.rows(), bank.trace_columns(false));
  bank.trace(points, trace);
  std::vector<S> found(points.rows());
  for (Index i = 0; i < points.rows(); ++i) found[i] = trace(i, Field::calibration * bank.width());
  return found;
}

/// Sets the curve's reach from where `points` calibrate.
template <Real S>
void measure_reach(WeightedCurve& curve, const Matrix<S>& points) {
  for (const double t : calibration_points(curve.shape, points))
    curve.reach = std::max(curve.reach, std::abs(t));
}

}  // namespace mensura::detail
