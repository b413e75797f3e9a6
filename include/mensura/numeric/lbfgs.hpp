#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <span>
#include <utility>
#include <vector>

#include <mensura/numeric/linear_algebra.hpp>

namespace mensura::detail {

/// Limited-memory BFGS (Nocedal, 1980) with a backtracking line search, for a smooth function that
/// is cheap to evaluate in full.
class Lbfgs {
 public:
  /// Returns the value at a point, and writes the gradient. Outside the domain it is not finite.
  using Function = std::function<double(std::span<const double> x, std::span<double> gradient)>;

  Lbfgs(Function function, std::vector<double> start)
      : function_(std::move(function)),
        x_(std::move(start)),
        gradient_(x_.size()),
        value_(function_(x_, gradient_)) {}

  [[nodiscard]] const std::vector<double>& point() const { return x_; }
  [[nodiscard]] double value() const { return value_; }

  /// Takes a step downhill, and returns how far the value fell: 0 if rounding leaves no such step.
  double step() {
    const std::vector<double> descent = direction();
    const double slope = dot<double>(descent, gradient_);
    std::vector<double> x(x_.size());
    std::vector<double> gradient(x_.size());
    double size = 1;
    for (int attempt = 0; attempt < 40 && slope < 0; ++attempt, size *= 0.4) {
      x = x_;
      add_scaled<double>(x, size, descent);
      const double value = function_(x, gradient);
      if (!is_finite(value) || value > value_ + 1e-4 * size * slope) continue;
      Change change{x, gradient};
      add_scaled<double>(change.of_point, -1, x_);
      add_scaled<double>(change.of_gradient, -1, gradient_);
      change.curvature = dot<double>(change.of_point, change.of_gradient);
      // Only a positive curvature keeps the inverse Hessian's estimate positive definite.
      if (change.curvature > 1e-10 * squared_length<double>(change.of_gradient))
        changes_.push_front(std::move(change));
      if (changes_.size() > memory) changes_.pop_back();
      x_.swap(x);
      gradient_.swap(gradient);
      return std::exchange(value_, value) - value;
    }
    return 0;
  }

 private:
  static constexpr std::size_t memory = 8;

  struct Change {
    std::vector<double> of_point;
    std::vector<double> of_gradient;
    double curvature = 0;  ///< Their inner product.
  };

  /// Minus the inverse Hessian times the gradient, by the two-loop recursion.
  [[nodiscard]] std::vector<double> direction() const {
    std::vector<double> descent = gradient_;
    std::vector<double> shares;
    for (const auto& [s, y, curvature] : changes_)
      add_scaled<double>(descent, -shares.emplace_back(dot<double>(s, descent) / curvature), y);
    scale(descent, changes_.empty()
                       ? 0.3 * length(x_) / std::max(length(gradient_), 1e-300)
                       : changes_[0].curvature / squared_length<double>(changes_[0].of_gradient));
    for (std::size_t i = changes_.size(); i-- > 0;) {
      const auto& [s, y, curvature] = changes_[i];
      add_scaled<double>(descent, shares[i] - dot<double>(y, descent) / curvature, s);
    }
    scale(descent, -1);
    return descent;
  }

  Function function_;
  std::vector<double> x_;
  std::vector<double> gradient_;
  double value_;
  std::deque<Change> changes_;  // The newest first.
};

}  // namespace mensura::detail
