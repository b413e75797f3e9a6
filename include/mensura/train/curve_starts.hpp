#pragma once

#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/train/curve_map.hpp>
#include <mensura/train/training_rows.hpp>

namespace mensura::detail {

/// The curve with these `coefficients` and this `weight`, brought to `degree` with rows of tiny
/// random bends, which let the vector path prove its results.
inline WeightedCurve weighted_curve(const Matrix<double>& coefficients, double weight, Index degree,
                                    Random& random) {
  constexpr double tiny = 1e-3;
  const Index inputs = coefficients.cols();
  Matrix<double> shape = random.normal_matrix<double>(degree, inputs) / std::sqrt(inputs);
  for (Index k = 1; k < degree; ++k) shape.row(k) *= std::pow(tiny, k);
  Matrix<double> given = coefficients;
  const double size = given.norm();
  if (size > 0) {
    if (given.row(0).norm() == 0) given.row(0) = tiny * size * shape.row(0);  // A cusp at t = 0.
    shape.topRows(given.rows()) = reparametrized(given, 1 / given.row(0).norm());
  }
  shape.row(0).normalize();
  return {shape, size > 0 ? weight : tiny};
}

/// Almost straight curves, one along each row of a Mahalanobis `factor`.
inline std::vector<WeightedCurve> straight_curves(const Matrix<double>& factor, Index degree,
                                                  Random& random) {
  std::vector<WeightedCurve> curves;
  for (Index j = 0; j < factor.rows(); ++j) {
    curves.push_back(weighted_curve(factor.row(j), factor.row(j).norm(), degree, random));
  }
  return curves;
}

/// Sets the curve's reach from where `points` calibrate.
inline void measure_reach(WeightedCurve& curve, const Matrix<double>& points) {
  const CurveGeometry geometry(curve.shape);
  for (Index i = 0; i < points.rows(); ++i) {
    curve.reach = std::max(curve.reach, std::abs(geometry.calibration_point(row_span(points, i))));
  }
}

/// The least-squares polynomial along the straight path from the origin through `stops`, with t
/// the share of that path's length.
inline Matrix<double> curve_along(const Matrix<double>& stops, Index degree) {
  const Index samples_per_leg = ceil_divide(2 * degree, stops.rows());
  Matrix<double> samples(stops.rows() * samples_per_leg, stops.cols());
  Matrix<double> powers(degree, samples.rows());
  RowVector<double> at = RowVector<double>::Zero(stops.cols());
  double length = 0;
  for (Index i = 0; i < samples.rows(); ++i) {
    const auto samples_left = static_cast<double>(samples_per_leg - i % samples_per_leg);
    const RowVector<double> step = (stops.row(i / samples_per_leg) - at) / samples_left;
    samples.row(i) = at += step;
    powers(0, i) = length += step.norm();
  }
  if (length > 0) powers.row(0) /= length;
  for (Index k = 1; k < degree; ++k) powers.row(k) = powers.row(k - 1).cwiseProduct(powers.row(0));

  // By QR, since the normal equations of monomials lose every digit by degree 10.
  Matrix<double> basis = powers;
  orthonormalize_rows(basis);
  const Matrix<double> triangle = product(basis, powers.transpose());
  Matrix<double> coefficients = product(basis, samples);
  for (Index k = degree - 1; k >= 0; --k) {
    for (Index l = k + 1; l < degree; ++l)
      coefficients.row(k) -= triangle(k, l) * coefficients.row(l);
    coefficients.row(k) *= triangle(k, k) > 0 ? 1 / triangle(k, k) : 0;
  }
  return coefficients;
}

/// k-means centres of each class, in the order of a walk from the origin that takes the classes in
/// random turn and always goes to the nearest centre not yet visited.
inline Matrix<double> tour_of_classes(const Matrix<double>& points, const Labels& labels,
                                      Random& random) {
  constexpr Index centres_per_class = 8;
  const auto members = labels.rows_by_class();
  Matrix<double> stops(centres_per_class * labels.class_count(), points.cols());
  RowVector<double> at = RowVector<double>::Zero(points.cols());
  Index visited = 0;
  for (const Index c : random.sample(labels.class_count(), labels.class_count())) {
    Matrix<double> centres = kmeans(Rows(points).gather(members[c]),
                                    std::min(centres_per_class, std::ssize(members[c])), random, 1);
    for (Index left = centres.rows(); left > 0; --left) {
      Index nearest = 0;
      (centres.topRows(left).rowwise() - at).rowwise().squaredNorm().minCoeff(&nearest);
      stops.row(visited++) = at = centres.row(nearest);
      centres.row(nearest) = centres.row(left - 1);
    }
  }
  return stops.topRows(visited);
}

/// How often the class changes from one point to the next along the curve.
inline Index class_changes(const Matrix<double>& shape, const Matrix<double>& points,
                           const Labels& labels) {
  const CurveGeometry geometry(shape);
  std::vector<std::pair<double, Index>> along;
  for (Index i = 0; i < points.rows(); ++i) {
    along.emplace_back(geometry.calibration_point(row_span(points, i)), i);
  }
  std::ranges::sort(along);
  Index changes = 0;
  for (std::size_t i = 1; i < along.size(); ++i) {
    changes += labels.codes()[along[i].second] == labels.codes()[along[i - 1].second] ? 0 : 1;
  }
  return changes;
}

/// Curves that each pass through the classes in turn, as in the proof of the paper's Theorem 2.
/// Each is the best of several tours at keeping the classes of `points` apart.
inline std::vector<WeightedCurve> threaded_curves(const Matrix<double>& points,
                                                  const Labels& labels, Index count, Index degree,
                                                  Random& random, int threads) {
  const Index tours = std::max<Index>(8, 64 / count);
  std::vector<WeightedCurve> curves;
  for (Index j = 0; j < count; ++j) {
    std::vector<WeightedCurve> candidates(tours);
    std::vector<Index> changes(tours);
    const std::uint64_t seed = random.bits();
    for_each_block(tours, 1, threads, [&](Block tour) {
      Random own(seed + tour.index);
      const Matrix<double> coefficients = curve_along(tour_of_classes(points, labels, own), degree);
      candidates[tour.index] = weighted_curve(coefficients, 2.5 / std::sqrt(count), degree, own);
      changes[tour.index] = class_changes(candidates[tour.index].shape, points, labels);
    });
    curves.push_back(candidates[std::ranges::min_element(changes) - changes.begin()]);
    measure_reach(curves.back(), points);
  }
  return curves;
}

}  // namespace mensura::detail
