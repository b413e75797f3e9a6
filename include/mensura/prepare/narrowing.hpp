#pragma once

#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/prepare/principal_axes.hpp>
#include <mensura/prepare/spread.hpp>

namespace mensura::detail {

/// `metric`; and if it has more than `most` outputs, then their leading principal axes on `rows`.
/// It cannot be stopped, and so takes only a sample of those.
template <Real S>
AnyMetric<S> narrowed(const AnyMetric<S>& metric, Index most, const Rows<S>& rows,
                      const Control& control) {
  if (metric.output_dimension() <= most) return metric;
  const Workers workers = Workers(control).unstoppable();
  Random random(control.seed);
  const Index count = std::clamp<Index>((Index{1} << 21) / metric.output_dimension(), 2000, 8000);
  const Points<S> sample = embed_points(
      metric, Rows<S>::owning(rows.hold(random.sample(rows.rows(), std::min(rows.rows(), count)))),
      workers);
  if (unit_weight(sample) == 0)
    return Chain(metric,
                 AnyMetric<S>(Mahalanobis<S>(
                     Scaler<S>(sample.cols()),
                     untrained_axes(most, sample.cols(), control.seed).template cast<S>())));
  Report unused;
  const TrainingRows<S> centred(Rows<S>(sample), Scaling::none, workers, unused);
  const Eigenpairs axes = principal_axes(centred, most, 2, random, workers);
  // The centre changes no distance. This one keeps a row without a direction at zero.
  const Scaler<S> scaler(BlockMapper::direction_width(metric) > 0
                             ? RowVector<S>(metric.embed(Matrix<S>::Zero(1, rows.cols())))
                             : centred.scaler().centre(),
                         centred.scaler().scale());
  return Chain(metric, AnyMetric<S>(Mahalanobis<S>(scaler, axes.vectors.cast<S>())));
}

/// Up to `count` principal axes of `points`, which have one length, for comparing by cosine. As
/// outputs x inputs, with no offset: a point's part along their mean c is nearly constant, and so
/// stands in for the centring, as x - c (c.x) / mean((c.x)^2 / |c|^2).
template <Real S>
Matrix<S> axes_of_directions(const Matrix<S>& points, Index count, const Control& control) {
  const Workers workers = Workers(control).unstoppable();
  Random random(control.seed);
  Report unused;
  const TrainingRows<S> centred(Rows<S>(points), Scaling::none, workers, unused);
  Matrix<S> axes =
      principal_axes(centred, std::min<Index>(count, points.cols()), 4, random, workers)
          .vectors.template cast<S>();
  const std::span<const S> mean = values_of(centred.scaler().centre());
  double squares = 0;
  for (Index i = 0; i < points.rows(); ++i) squares += square(dot<S>(mean, row_span(points, i)));
  const double factor = squares > 0 ? squared_length<S>(mean) * points.rows() / squares : 0;
  for (Index k = 0; k < axes.rows(); ++k)
    add_scaled(row_span(axes, k), static_cast<S>(-factor * dot<S>(mean, row_span(axes, k))), mean);
  return axes;
}

}  // namespace mensura::detail
