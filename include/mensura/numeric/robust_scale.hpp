#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include <mensura/core/check.hpp>

namespace mensura::detail {

/// The standard deviation over the mean absolute deviation is 1.25 for a Gaussian. From the first
/// of these on tails count as heavy in part, and the second further on, in full.
inline constexpr double heavy_tail_ratio = 1.35;
inline constexpr double heavy_tail_range = 0.25;
/// Ranks are estimated well from many values. From so many on they weigh more, until at twice as
/// many they weigh `most_rank_weight` times the clipped value.
inline constexpr double values_for_ranks = 4000;
inline constexpr double most_rank_weight = 3;
/// The greatest range of a scaled column, so that one column cannot rule a distance.
inline constexpr double widest_scaled_range = 8;

/// A monotone and bounded map of one column, which gives it a variance of 1 whatever its outliers:
///
///     f(v) = a u / sqrt(1 + (u / 3)^2) + b rank(v) - c,   u = (v - median) / spread.
///
/// The rank is the mid-rank, interpolated between quantiles. The first term keeps the size of
/// differences, and the second opens up where values crowd. Under heavy tails they have the same
/// variance, and the spread is the interquartile range over 1.349, or where that is 0 the mean
/// deviation of the other values. Light tails need no such cure: b goes to 0 and the spread to two
/// standard deviations, so that f is nearly linear. From 4,000 to 8,000 values on, where neighbours
/// are so near that only the order counts, the rank comes to weigh three times the first term.
class RobustScale {
 public:
  static constexpr Index quantiles = 33;
  /// Median, spread, a, b and c; then the quantiles; then their ranks.
  static constexpr Index first_quantile = 5;
  static constexpr Index parameter_count = first_quantile + 2 * quantiles;

  /// Maps everything to 0.
  RobustScale() { parameters_[spread] = 1; }

  /// From finite values. Those that differ only by rounding count as constant.
  static RobustScale fit(std::vector<double> values) {
    RobustScale scale;
    std::sort(values.begin(), values.end());
    if (values.empty() || values.back() / 2 - values.front() / 2 <= 1e-12 * std::abs(values.back()))
      return scale;
    scale.locate(values);
    auto& p = scale.parameters_;
    const auto [deviation_in_spreads, tails] = scale.measure_tails(values);
    p[spread] =
        std::min(p[spread] * std::pow(2 * deviation_in_spreads, 1 - tails), largest<double>);

    const auto of_clip = moments(values, [&](double v) { return scale.clipped(v); });
    const auto of_rank = moments(values, [&](double v) { return scale.rank(v); });
    p[clip_gain] = 1 / of_clip.deviation;
    const double many =
        std::clamp(static_cast<double>(values.size()) / values_for_ranks - 1, 0.0, 1.0);
    p[rank_gain] = std::lerp(tails, most_rank_weight, many) / of_rank.deviation;
    const auto [mean, deviation] = moments(values, scale);

    // At variance 1, a few values that differ from all others would lie very far out. Two values
    // are as far apart as two categories.
    const double range = scale(values.back()) - scale(values.front());
    const bool is_two_valued =
        *std::upper_bound(values.begin(), values.end(), values.front()) == values.back();
    const double gain = is_two_valued ? std::numbers::sqrt2 / range
                                      : std::min(1 / deviation, widest_scaled_range / range);
    p[clip_gain] *= gain;
    p[rank_gain] *= gain;
    p[offset] = gain * mean;
    return scale;
  }

  /// Throws DataError for numbers that `parameters` cannot have given.
  static RobustScale from_parameters(std::span<const double> parameters) {
    RobustScale scale;
    check_columns(std::ssize(parameters), parameter_count, "a column's scale");
    std::copy(parameters.begin(), parameters.end(), scale.parameters_.begin());
    if (parameters[spread] <= 0 || !std::is_sorted(scale.knots(), scale.knots() + quantiles))
      fail<DataError>("a column's scale has no spread, or quantiles out of order");
    return scale;
  }

  [[nodiscard]] std::span<const double> parameters() const { return parameters_; }
  [[nodiscard]] bool is_constant() const { return parameters_[clip_gain] == 0; }
  [[nodiscard]] double centre() const { return parameters_[median]; }
  /// The spread: a change of value that moves f by 1 or 2. It is 0 for a constant.
  [[nodiscard]] double unit() const { return is_constant() ? 0 : parameters_[spread]; }

  double operator()(double v) const {
    return parameters_[clip_gain] * clipped(v) + parameters_[rank_gain] * rank(v) -
           parameters_[offset];
  }

 private:
  static constexpr std::size_t median = 0, spread = 1, clip_gain = 2, rank_gain = 3, offset = 4;

  struct Moments {
    double mean;
    double deviation;
  };

  template <class Map>
  static Moments moments(const std::vector<double>& values, const Map& map) {
    double sum = 0;
    double squares = 0;
    for (const double v : values) {
      const double mapped = map(v);
      sum += mapped;
      squares += square(mapped);
    }
    const auto count = static_cast<double>(values.size());
    return {sum / count, std::sqrt(std::max(squares / count - square(sum / count), 1e-30))};
  }

  [[nodiscard]] const double* knots() const { return &parameters_[first_quantile]; }
  [[nodiscard]] const double* ranks() const { return knots() + quantiles; }

  /// Sets the quantiles, the median and the spread.
  void locate(const std::vector<double>& sorted) {
    const Index count = std::ssize(sorted);
    for (Index q = 0; q < quantiles; ++q) {
      const double value = sorted[(q * (count - 1) + quantiles / 2) / (quantiles - 1)];
      const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), value);
      parameters_[first_quantile + q] = value;
      parameters_[first_quantile + quantiles + q] =
          static_cast<double>((first - sorted.begin()) + (end - sorted.begin())) /
          static_cast<double>(2 * count);
    }
    const double middle = parameters_[median] = knots()[quantiles / 2];
    double half_spread = (knots()[3 * quantiles / 4] / 2 - knots()[quantiles / 4] / 2) / 1.349;
    if (half_spread == 0) {
      const auto others =
          static_cast<double>(count - std::count(sorted.begin(), sorted.end(), middle));
      for (const double v : sorted) half_spread += std::abs(v / 2 - middle / 2) / others;
    }
    parameters_[spread] = 2 * std::clamp(half_spread, 1e-300, largest<double> / 2);
  }

  /// The standard deviation, in spreads; and how heavy the tails are, from 0 to 1. That goes by the
  /// standard deviation over the mean absolute one, which is 1.25 for a normal distribution
  /// and 1.41 for Laplace's.
  [[nodiscard]] std::pair<double, double> measure_tails(const std::vector<double>& values) const {
    const auto [mean, deviation] = moments(values, [&](double v) { return in_spreads(v); });
    const double absolute = moments(values, [&, centre = mean](double v) {
                              return std::abs(in_spreads(v) - centre);
                            }).mean;
    return {deviation,
            std::clamp((deviation / absolute - heavy_tail_ratio) / heavy_tail_range, 0.0, 1.0)};
  }

  /// u, computed in halves and within bounds, so that nothing overflows.
  [[nodiscard]] double in_spreads(double v) const {
    return std::clamp((v / 2 - parameters_[median] / 2) / (parameters_[spread] / 2), -1e9, 1e9);
  }

  [[nodiscard]] double clipped(double v) const {
    const double u = in_spreads(v);
    return u / std::sqrt(1 + u * u / 9);
  }

  [[nodiscard]] double rank(double v) const {
    const Index above = std::upper_bound(knots(), knots() + quantiles, v) - knots();
    if (above == 0 || above == quantiles) return ranks()[above == 0 ? 0 : quantiles - 1];
    const double low = knots()[above - 1] / 2;
    const double share = (v / 2 - low) / std::max(knots()[above] / 2 - low, 1e-300);
    return ranks()[above - 1] + share * (ranks()[above] - ranks()[above - 1]);
  }

  std::array<double, parameter_count> parameters_{};
};

/// The parameters of each, as a row.
inline Matrix<double> parameters_of(const std::vector<RobustScale>& scales) {
  Matrix<double> table(std::ssize(scales), RobustScale::parameter_count);
  for (Index j = 0; j < table.rows(); ++j)
    std::copy_n(scales[j].parameters().data(), table.cols(), &table(j, 0));
  return table;
}

}  // namespace mensura::detail
