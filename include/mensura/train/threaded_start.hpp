#pragma once

#include <vector>

#include <mensura/data/labels.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/train/curve_starts.hpp>

namespace mensura::detail {

/// The least-squares polynomial along the straight path from the origin through `stops`, with t
/// the share of that path's length.
inline Matrix<double> curve_along(const Matrix<double>& stops, Index degree) {
  const Index samples_per_leg = ceil_divide(2 * degree, stops.rows());
  Matrix<double> samples(stops.rows() * samples_per_leg, stops.cols());
  Matrix<double> powers(degree, samples.rows());
  std::vector<double> at(stops.cols(), 0);
  std::vector<double> step(stops.cols());
  double travelled = 0;
  for (Index i = 0; i < samples.rows(); ++i) {
    const auto samples_left = static_cast<double>(samples_per_leg - i % samples_per_leg);
    for (Index j = 0; j < stops.cols(); ++j) {
      step[j] = (stops(i / samples_per_leg, j) - at[j]) / samples_left;
      samples(i, j) = at[j] += step[j];
    }
    powers(0, i) = travelled += length(step);
  }
  if (travelled > 0) scale(row_span(powers, 0), 1 / travelled);
  for (Index k = 1; k < degree; ++k) {
    for (Index i = 0; i < powers.cols(); ++i) powers(k, i) = powers(k - 1, i) * powers(0, i);
  }

  // By QR, since the normal equations of monomials lose every digit by degree 10.
  Matrix<double> basis = powers;
  orthonormalize_rows(basis);
  const Matrix<double> triangle = product(basis, powers.transpose());
  Matrix<double> coefficients = product(basis, samples);
  for (Index k = degree - 1; k >= 0; --k) {
    for (Index l = k + 1; l < degree; ++l)
      add_scaled(row_span(coefficients, k), -triangle(k, l), row_span(coefficients, l));
    scale(row_span(coefficients, k), triangle(k, k) > 0 ? 1 / triangle(k, k) : 0);
  }
  return coefficients;
}

/// k-means centres of each class, in the order of a walk from the origin that takes the classes in
/// random turn and always goes to the nearest centre not yet visited.
template <Real T>
Matrix<T> tour_of_classes(const Matrix<T>& points, const Labels& labels, Random& random,
                          const Workers& workers) {
  constexpr Index centres_per_class = 8;
  const auto members = labels.rows_by_class();
  Matrix<T> stops(centres_per_class * labels.class_count(), points.cols());
  Matrix<T> at = Matrix<T>::Zero(1, points.cols());
  Index visited = 0;
  for (const Index c : random.sample(labels.class_count(), labels.class_count())) {
    if (members[c].empty()) continue;
    Matrix<T> centres =
        kmeans(Rows(points).hold(members[c]), std::min(centres_per_class, std::ssize(members[c])),
               random, workers);
    for (Index left = centres.rows(); left > 0; --left) {
      const Index nearest = nearest_centres<T>(at, centres.topRows(left), 1)[0];
      std::ranges::copy(row_span(centres, nearest), at.data());
      std::ranges::copy(values_of(at), &stops(visited++, 0));
      centres.row(nearest) = centres.row(left - 1);
    }
  }
  return stops.topRows(visited);
}

/// How often the class changes from one point to the next along the curve.
template <Real S>
Index class_changes(const Matrix<double>& shape, const Matrix<S>& points, const Labels& labels) {
  const std::vector<S> t = calibration_points(shape, points);
  std::vector<Index> along = first_indices(points.rows());
  std::sort(along.begin(), along.end(),
            [&](Index a, Index b) { return t[a] != t[b] ? t[a] < t[b] : a < b; });
  Index changes = 0;
  for (std::size_t i = 1; i < along.size(); ++i) {
    changes += labels.codes()[along[i]] == labels.codes()[along[i - 1]] ? 0 : 1;
  }
  return changes;
}

/// Curves that each pass through the classes in turn, as in the proof of the paper's Theorem 2.
/// Each is the best of several tours at keeping the classes of `points` apart.
template <Real S>
std::vector<WeightedCurve> threaded_curves(const Matrix<S>& points, const Labels& labels,
                                           Index count, Index degree, Random& random,
                                           const Workers& workers) {
  const Matrix<double> wide = points.template cast<double>();
  const Index tours = std::max<Index>(8, 64 / count);
  std::vector<WeightedCurve> curves;
  for (Index j = 0; j < count; ++j) {
    std::vector<WeightedCurve> candidates(tours);
    std::vector<Index> changes(tours);
    const std::uint64_t seed = random.bits();
    for_each_block(tours, 1, workers, [&](Block tour) {
      Random own(seed + tour.index);
      const Matrix<double> coefficients =
          curve_along(tour_of_classes<double>(wide, labels, own, workers.serial()), degree);
      candidates[tour.index] = weighted_curve(coefficients, 2.5 / std::sqrt(count), degree, own);
      changes[tour.index] = class_changes(candidates[tour.index].shape, points, labels);
    });
    curves.push_back(candidates[std::ranges::min_element(changes) - changes.begin()]);
    measure_reach(curves.back(), points);
  }
  return curves;
}

}  // namespace mensura::detail
