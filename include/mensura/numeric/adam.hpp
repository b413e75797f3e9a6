#pragma once

#include <cmath>
#include <numbers>
#include <optional>
#include <utility>

#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// The share of its running means that Adam keeps at each step.
struct AdamBetas {
  double of_mean = 0.9;
  double of_square = 0.99;
};

/// Adam. Over a planned number of steps it has a short warm-up and a cosine decay to 0; without
/// one, constant rates.
template <Real S>
class Adam {
 public:
  /// `rates` holds the peak step size of each parameter.
  Adam(Vector<S> rates, std::optional<Index> planned_steps, AdamBetas betas = {})
      : rates_(std::move(rates)),
        mean_(Vector<S>::Zero(rates_.size())),
        mean_square_(mean_),
        planned_steps_(planned_steps),
        betas_(betas) {}

  /// Without planned steps, the rates are times `schedule`.
  void step(Vector<S>& parameters, const Vector<S>& gradient, double schedule = 1) {
    const auto [beta1, beta2] = betas_;
    if (planned_steps_) {
      const double decay =
          (1 + std::cos(std::numbers::pi * steps_ / static_cast<double>(*planned_steps_))) / 2;
      schedule = decay * std::min(1.0, (steps_ + 1) / warm_up_steps);
    }
    steps_ += 1;
    const double unbias = std::sqrt(1 - std::pow(beta2, steps_)) / (1 - std::pow(beta1, steps_));
    kernels<S>().adam_step({parameters.data(), gradient.data(), mean_.data(), mean_square_.data(),
                            rates_.data(), parameters.size(), S(1 - beta1), S(1 - beta2),
                            static_cast<S>(schedule * unbias)});
  }

 private:
  static constexpr double warm_up_steps = 10;

  Vector<S> rates_;
  Vector<S> mean_;
  Vector<S> mean_square_;
  std::optional<Index> planned_steps_;
  AdamBetas betas_;
  double steps_ = 0;
};

}  // namespace mensura::detail
