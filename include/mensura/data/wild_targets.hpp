#pragma once

#include <mensura/core/report.hpp>
#include <mensura/data/targets.hpp>

namespace mensura::detail {

/// `targets` for a learner to train on. A squared error is ruled by one value that is far too
/// large, as after a slip of units, so each such value becomes the most extreme of the others.
inline Targets tamed(const Targets& targets, Report& report) {
  // The bulk is all but this share of the rows at each end, and at least one.
  constexpr Index rows_per_outsider = 100;
  // In widths of the bulk. A normal variable would be 25 standard deviations from its mean there.
  constexpr double wild_gap = 5;
  constexpr Index fewest_rows = 20;
  if (targets.size() < fewest_rows) return targets;

  Matrix<double> values = targets.values();
  const Index outsiders = std::max<Index>(values.rows() / rows_per_outsider, 1);
  std::vector<double> wild;
  for (Index t = 0; t < values.cols(); ++t) {
    std::vector<double> sorted(values.col(t).begin(), values.col(t).end());
    std::ranges::sort(sorted);
    const double low = sorted[outsiders];
    const double high = sorted[sorted.size() - 1 - outsiders];
    if (low == high) continue;  // The few others are all that there is to learn.
    const double least = *std::ranges::lower_bound(sorted, low - wild_gap * (high - low));
    const double most = *(std::ranges::upper_bound(sorted, high + wild_gap * (high - low)) - 1);
    for (Index row = 0; row < values.rows(); ++row) {
      if (values(row, t) < least || values(row, t) > most) wild.push_back(values(row, t));
      values(row, t) = std::clamp(values(row, t), least, most);
    }
  }
  if (wild.empty()) return targets;
  report.warnings.push_back(
      {Warning::Kind::wild_targets, std::ssize(wild),
       concat("targets far beyond all others, such as ", wild[0], ": ", wild.size(),
              "; training and its figures take the nearest other value in their place")});
  return Targets(values, targets.origin());
}

/// `fit(the tamed targets)`, with the warning in its report.
template <std::invocable<const Targets&> Fit>
auto fit_tamed(const Targets& targets, const Fit& fit) {
  Report taming;
  auto fitted = fit(tamed(targets, taming));
  std::ranges::copy(taming.warnings, std::back_inserter(fitted.report.warnings));
  return fitted;
}

}  // namespace mensura::detail
