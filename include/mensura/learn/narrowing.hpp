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
  return Chain(metric, AnyMetric<S>(Mahalanobis<S>(centred.scaler(), axes.vectors.cast<S>())));
}

}  // namespace mensura::detail
