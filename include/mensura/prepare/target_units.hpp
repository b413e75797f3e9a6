#pragma once

#include <mensura/data/wild_targets.hpp>
#include <mensura/prepare/column_statistics.hpp>

namespace mensura::detail {

/// Several targets, each in its own standard deviation, so that no choice of units favours one.
/// Those that are measured from zero stand for inner products, and so share a unit.
inline Targets in_own_units(const Targets& targets) {
  if (targets.values().cols() == 1 || targets.size() == 0 ||
      targets.origin() == Targets::Origin::zero)
    return targets;
  Matrix<double> values = targets.values();
  const RowVector<double> spreads = column_statistics<double>(Rows(values), 1).spread;
  for (Index i = 0; i < values.rows(); ++i) {
    for (Index t = 0; t < values.cols(); ++t) values(i, t) /= spreads[t] > 0 ? spreads[t] : 1;
  }
  return Targets(values);
}

/// `fit(supervision)`, where targets are first tamed and put in their own units.
template <class Supervision, std::invocable<const Supervision&> Fit>
auto fit_in_own_units(const Supervision& supervision, const Fit& fit) {
  if constexpr (std::same_as<Supervision, Targets>) {
    return fit_tamed(supervision, [&](const Targets& tame) { return fit(in_own_units(tame)); });
  } else {
    return fit(supervision);
  }
}

}  // namespace mensura::detail
