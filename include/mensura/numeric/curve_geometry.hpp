#pragma once

#include <cmath>
#include <utility>

#include <mensura/core/scratch.hpp>
#include <mensura/numeric/polynomial.hpp>
#include <mensura/numeric/product.hpp>
#include <mensura/numeric/quadrature.hpp>
#include <mensura/simd/kernels.hpp>

namespace mensura::detail {

using simd::highest_degree;
using simd::least_squared_speed;

static_assert(2 * highest_degree + 1 <= ShortList::capacity);

/// Adds |theta(t)|^2 and |theta'(t)|^2, for the curve whose row k multiplies t^(k+1).
inline void add_squares(const Matrix<double>& rows, Polynomial& squared_norm,
                        Polynomial& squared_speed) {
  for (Index a = 1; a <= rows.rows(); ++a) {
    for (Index b = a; b <= rows.rows(); ++b) {
      const double gram = (a == b ? 1 : 2) * dot(row_span(rows, a - 1), row_span(rows, b - 1));
      squared_norm[a + b] += gram;
      squared_speed[a + b - 2] += static_cast<double>(a * b) * gram;
    }
  }
}

/// The curve theta(t) = sum over k of row k times t^(k+1), in double: the scalar path, which is
/// right for any degree and any point. It checks nothing; an overflow gives a result that is not
/// finite.
class CurveGeometry {
 public:
  static constexpr double finest = Quadrature<double>::tolerance;

  explicit CurveGeometry(Matrix<double> coefficients)
      : shape_(std::move(coefficients)),
        squared_norm_(2 * degree() + 1),
        squared_speed_(2 * degree() - 1) {
    const std::span values(shape_.data(), shape_.size());
    double magnitude = 0;
    for (const double value : values) magnitude = std::max(magnitude, std::abs(value));
    is_zero_ = magnitude == 0;
    unit_ = !is_zero_ && is_finite(magnitude) ? std::ldexp(1.0, std::ilogb(magnitude)) : 1;
    for (double& value : values) value /= unit_;
    for (Index k = 0; k < degree(); ++k) row_lengths_.push_back(std::sqrt(squared_length(row(k))));
    add_squares(shape_, squared_norm_, squared_speed_);
    speed_turns_ = real_roots(derivative(squared_speed_));
  }

  [[nodiscard]] Index degree() const { return shape_.rows(); }

  /// The curve is held as `unit()` times `shape()`, so that its squares stay in range. The two
  /// polynomials describe the shape.
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] const Matrix<double>& shape() const { return shape_; }
  [[nodiscard]] const Polynomial& squared_norm() const { return squared_norm_; }
  [[nodiscard]] const Polynomial& squared_speed() const { return squared_speed_; }

  [[nodiscard]] double speed(double t) const {
    return unit_ * std::sqrt(std::max(evaluate(squared_speed_, t), 0.0));
  }

  /// The global minimiser of |theta(t) - x|, and the smallest t of those that tie.
  template <Real S>
  [[nodiscard]] double calibration_point(std::span<const S> x) const {
    if (is_zero_) return 0;
    const ShortList turns = real_roots(derivative(squared_distance_to(x)));
    if (turns.size() == 0) return std::numeric_limits<double>::infinity();
    if (turns.size() == 1) return turns[0];

    // Rival minima are compared in space, since the polynomial has lost half their digits.
    ShortList lower_bounds;
    double best = largest<double>;
    for (const double t : turns) {
      const auto [distance, rounding] = distance_at(t, x);
      lower_bounds.push_back(distance - rounding);
      best = std::min(best, distance + rounding);
    }
    Index winner = 0;
    while (winner + 1 < turns.size() && lower_bounds[winner] > best) ++winner;
    return turns[winner];
  }

  /// Half the second derivative of |theta(t) - x|^2, over the squared speed: 1 on a straight
  /// line, and 0 where x is the centre of curvature.
  template <Real S>
  [[nodiscard]] double stiffness(std::span<const S> x, double t) const {
    return evaluate(derivative(derivative(squared_distance_to(x))), t) / 2 /
           std::max(evaluate(squared_speed_, t), least_squared_speed);
  }

  /// The signed length from 0 to `t`, to a relative `tolerance`.
  [[nodiscard]] double arc_length(double t, double tolerance = finest) const {
    return integrate_speed(t, tolerance, [](double, double) {});
  }

  struct Arc {
    double length;
    /// Entry k is the integral of s^k / speed(s). The length changes with the coefficients
    /// through these alone.
    ShortList moments;
  };

  [[nodiscard]] Arc arc_with_moments(double t, double tolerance = finest) const {
    ShortList moments(squared_speed_.size());
    const double length = integrate_speed(t, tolerance, [&](double a, double b) {
      for (const auto& node : Quadrature<double>::rule) {
        const double s = a + (b - a) * node.position;
        const double squared = std::max(evaluate(squared_speed_, s), least_squared_speed);
        double term = (t < 0 ? a - b : b - a) * node.weight / (unit_ * std::sqrt(squared));
        for (Index k = 0; k < moments.size(); ++k, term *= s) moments[k] += term;
      }
    });
    return {length, moments};
  }

  /// The t > 0 at which the arc length is `length`. The curve must not be 0.
  [[nodiscard]] double parameter_at(double length) const {
    double low = 0;
    double high = 1;
    while (arc_length(high) < length && high < 1e100) high *= 2;
    double t = high;
    for (int i = 0; i < 1000; ++i) {
      const double excess = arc_length(t) - length;
      if (std::abs(excess) <= 1e-14 * length || high - low <= 1e-15 * high) break;
      (excess < 0 ? low : high) = t;
      const double newton = t - excess / speed(t);
      t = newton > low && newton < high ? newton : (low + high) / 2;
    }
    return t;
  }

 private:
  [[nodiscard]] std::span<const double> row(Index k) const { return row_span(shape_, k); }

  /// x in units of the shape.
  template <Real S>
  std::span<double> rescale(std::span<const S> x, ScratchBuffer<double>& storage) const {
    for (Index j = 0; j < shape_.cols(); ++j) storage[j] = x[j] / unit_;
    return {storage.data(), x.size()};
  }

  /// |theta(t) - x|^2 - |x|^2, in units of the shape.
  template <Real S>
  [[nodiscard]] Polynomial squared_distance_to(std::span<const S> x) const {
    ScratchBuffer<double> storage(shape_.cols());
    const std::span<const double> point = rescale(x, storage);
    Polynomial f = squared_norm_;
    for (Index k = 0; k < degree(); ++k) f[k + 1] -= 2 * dot(row(k), point);
    return f;
  }

  struct Bounded {
    double value;
    double rounding;
  };

  template <Real S>
  [[nodiscard]] Bounded distance_at(double t, std::span<const S> x) const {
    constexpr double tie_share = 1e-13;
    ScratchBuffer<double> storage(shape_.cols());
    const std::span<double> offset = rescale(x, storage);
    double size = std::sqrt(squared_length<double>(offset));
    double power = t;
    for (Index k = 0; k < degree(); ++k, power *= t) {
      add_scaled(offset, -power, row(k));
      size += std::abs(power) * row_lengths_[k];
    }
    if (!is_finite(size)) return {largest<double>, 0};
    return {std::sqrt(squared_length<double>(offset)), tie_share * size};
  }

  /// Integrates between the speed's turning points, since it has a kink wherever it is near 0.
  template <class OnPiece>
  [[nodiscard]] double integrate_speed(double t, double tolerance, const OnPiece& on_piece) const {
    const auto allowed = [&](double a, double b, double length) {
      const double in_square = 4 * epsilon<double> * magnitude(squared_speed_, std::max(-a, b));
      const double mean_speed = length / unit_ / (b - a);
      return tolerance * length +
             unit_ * (b - a) * in_square /
                 std::max({mean_speed, std::sqrt(in_square), least_squared_speed});
    };
    const auto speed_at = [&](double s) { return speed(s); };
    double from = std::min(t, 0.0);
    const double to = std::max(t, 0.0);
    if (from == to) return 0;
    double length = 0;
    for (const double turn : speed_turns_) {
      if (turn > from && turn < to) {
        length += integrate(speed_at, std::exchange(from, turn), turn, allowed, on_piece);
      }
    }
    length += integrate(speed_at, from, to, allowed, on_piece);
    return t < 0 ? -length : length;
  }

  double unit_ = 1;
  bool is_zero_ = false;
  Matrix<double> shape_;
  ShortList row_lengths_;
  Polynomial squared_norm_;
  Polynomial squared_speed_;
  ShortList speed_turns_;
};

}  // namespace mensura::detail
