#pragma once

#include <cmath>
#include <functional>

#include <mensura/core/check.hpp>

namespace mensura {

/// The loss L(D, y) of a pair, from its squared distance D and whether it is similar, as in
///
///     [](double squared, bool similar) { return similar ? squared : std::exp(-squared); }
///
/// It must be continuous in D, and safe to call from several threads at once.
template <class F>
concept PairLoss = requires(const F& loss, double squared_distance, bool similar) {
  { loss(squared_distance, similar) } -> std::floating_point;
};

/// Holds any `PairLoss`, and finds its slope by central differences.
class AnyPairLoss {
 public:
  /// The loss at one squared distance.
  struct Tangent {
    double value;  ///< The loss.
    double slope;  ///< Its derivative in the squared distance.
  };

  /// Keeps a copy of `loss`. Throws OptionError if it is flat, as a step is, since nothing could be
  /// learned.
  template <PairLoss F>
  AnyPairLoss(F loss)  // NOLINT(*-explicit-*): converts as std::function does
      : at_([loss](double squared_distance, bool similar) {
          const auto value = loss(squared_distance, similar);
          // The cube root of the loss's precision balances its rounding against its curvature.
          const double share = sizeof value < sizeof(double) ? 5e-3 : 6e-6;
          const double step = share * std::max(squared_distance, share);
          const double low = std::max(squared_distance - step, squared_distance / 2);
          const double high = squared_distance + step;
          const auto rise = static_cast<double>(loss(high, similar) - loss(low, similar));
          return Tangent{static_cast<double>(value), rise / (high - low)};
        }) {
    if (!has_slope())
      detail::fail<OptionError>(
          "pair_loss: has no slope; it must take the squared distance first, and change "
          "continuously with it");
  }

  /// Throws OptionError where the loss or its slope is NaN. An infinite loss is left to the
  /// learner.
  [[nodiscard]] Tangent at(double squared_distance, bool similar) const {
    const Tangent tangent = at_(squared_distance, similar);
    const bool is_nan =
        detail::is_nan(detail::is_finite(tangent.value) ? tangent.slope : tangent.value);
    if (is_nan && detail::is_finite(squared_distance)) {
      detail::fail<OptionError>("pair_loss: is NaN for a ", similar ? "similar" : "dissimilar",
                                " pair at or beside the squared distance ", squared_distance);
    }
    return tangent;
  }

 private:
  /// Whether it has one at any of some 300 squared distances, from about 1e-6 to 1e6.
  [[nodiscard]] bool has_slope() const {
    for (int i = -150; i < 150; ++i) {
      const double squared_distance =
          std::pow(1.1, i + 0.5);  // Never a round number, where a step may lie.
      if (at_(squared_distance, true).slope != 0 || at_(squared_distance, false).slope != 0)
        return true;
    }
    return false;
  }

  std::function<Tangent(double, bool)> at_;
};

}  // namespace mensura
