#pragma once

#include <cmath>

#include <mensura/core/check.hpp>
#include <mensura/simd/quadrature_rule.hpp>

namespace mensura::detail {

/// The integral of `f` from `a` to `b`, by halving until each piece's error estimate is below
/// `allowed(low, high, integral)`.
/// `on_piece(low, high)` sees each piece that was accepted.
template <class F, class Allowed, class OnPiece>
double integrate(  // NOLINT(misc-no-recursion): bounded by `halvings_left`
    const F& f, double a, double b, const Allowed& allowed, const OnPiece& on_piece,
    int halvings_left = 48) {
  double integral = 0;
  double error = 0;
  for (const auto& node : Quadrature<double>::rule) {
    const double value = (b - a) * f(a + (b - a) * node.position);
    integral += node.weight * value;
    error += node.error_weight * value;
  }

  if (halvings_left > 0 && is_finite(integral) && std::abs(error) > allowed(a, b, integral)) {
    const double middle = a / 2 + b / 2;
    const double first_half = integrate(f, a, middle, allowed, on_piece, halvings_left - 1);
    return first_half + integrate(f, middle, b, allowed, on_piece, halvings_left - 1);
  }
  on_piece(a, b);
  return integral;
}

}  // namespace mensura::detail
