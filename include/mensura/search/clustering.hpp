#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/search/space.hpp>

namespace mensura {

/// The result of `KMeans`.
template <Real S>
struct Clustering {
  /// Each row's cluster: 0, 1, 2, ... in order of first appearance. There are fewer than were asked
  /// for only if some ended with no row, as when the distinct rows are fewer.
  Labels labels{};
  Matrix<S> centres{};         ///< The mean embedding of each.
  Vector<S> distances{};       ///< Of each row from its centre.
  double inertia = 0;          ///< The sum of their squares.
  bool has_converged = false;  ///< Whether the best run ended before its limit of steps.
};

/// k-means on a metric's embeddings: the best of several runs of Lloyd's iteration from k-means++.
struct KMeans {
  /// The count of clusters.
  Index clusters = 8;
  /// The count of runs from k-means++ starts, of which the best is kept.
  Index restarts = 10;
  /// The most rounds of each run.
  Index steps = 100;

  /// It holds the embeddings, and a round costs rows x clusters x outputs. Throws OptionError,
  /// DataError or Stopped.
  template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
  [[nodiscard]] Clustering<typename M::Scalar> cluster(const M& metric, const X& rows,
                                                       const Control& control = {}) const;
};

namespace detail {

/// Brings points to about the origin and a size of 1. Sparse ones are only scaled.
template <Real S>
Points<S> framed(Points<S> points) {
  if (points.sparse) {
    S size = 0;
    for (const Entry<S>& entry : points.sparse->entries())
      size = std::max(size, std::abs(entry.value));
    for (Entry<S>& entry : points.sparse->entries()) entry.value *= inverse_power_of_two(size);
    return points;
  }
  const Frame<S> frame(Rows<S>(points).gather(frame_sample(points.rows())));
  for (Index i = 0; i < points.rows(); ++i) {
    frame.move(row_span(points.dense, i), row_span(points.dense, i));
    if (!is_finite(4 * squared_length<S>(row_span(points.dense, i))))
      fail<DataError>("rows: row ", i,
                      " lies so far from the others that its squared distance overflows");
  }
  return points;
}

/// The clustering that an assignment of `points` stands for.
template <Real S>
Clustering<S> clustering_of(const Points<S>& points, const Assignment& assignment) {
  Labels by_appearance(assignment.centres);
  const std::vector<Index> codes(by_appearance.codes().begin(), by_appearance.codes().end());
  Clustering<S> result{Labels(codes), Matrix<S>(by_appearance.class_count(), points.cols()),
                       Vector<S>(points.rows()), 0, assignment.has_converged};
  move_to_means(points, codes, result.centres);
  std::vector<double> squared_lengths;
  for (Index c = 0; c < result.centres.rows() && points.sparse; ++c)
    squared_lengths.push_back(result.centres.row(c).template cast<double>().squaredNorm());
  for (Index i = 0; i < points.rows(); ++i) {
    const std::span<const S> centre = row_span(result.centres, codes[i]);
    if (points.sparse) {
      const SparseRow<S> row = points.sparse->row(i);
      const double squared =
          squared_lengths[codes[i]] + sum_of_squares(row) - 2 * sparse_dot(row, centre);
      result.distances[i] = static_cast<S>(std::sqrt(std::max(squared, 0.0)));
    } else {
      result.distances[i] = row_distance(row_span(points.dense, i), centre);
    }
    result.inertia += square(double{result.distances[i]});
  }
  return result;
}

template <Real S>
Clustering<S> cluster_points(const KMeans& options, const Points<S>& points,
                             const Control& control) {
  check_at_least(options.clusters, 1, "KMeans::clusters");
  check_at_least(options.restarts, 1, "KMeans::restarts");
  check_at_least(options.steps, 1, "KMeans::steps");
  if (options.clusters > points.rows())
    fail<DataError>(options.clusters, " clusters need as many rows; there are ", points.rows());
  check_matrix_fits<double>(2 * options.clusters, points.cols(), "the centres");
  const Workers workers(control);
  const Points<S> moved = framed(points);
  Random random(control.seed);
  Assignment best;
  double least = largest<double>;
  for (Index run = 0; run < options.restarts; ++run) {
    Matrix<S> centres = kmeans_plus_plus(moved, options.clusters, random, workers);
    Assignment assignment = lloyd(moved, centres, options.steps, workers);
    if (const double inertia = clustering_of(moved, assignment).inertia;
        run == 0 || inertia < least) {
      least = inertia;
      best = std::move(assignment);
    }
    notify(control, {"clustering", run + 1, options.restarts});
  }
  return clustering_of(points, best);
}

}  // namespace detail

template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
Clustering<typename M::Scalar> KMeans::cluster(const M& metric, const X& rows,
                                               const Control& control) const {
  return detail::cluster_points(
      *this, detail::to_points(metric, rows, "rows", detail::Workers(control)), control);
}

}  // namespace mensura
