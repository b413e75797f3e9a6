#pragma once

#include <array>
#include <cmath>

#include <mensura/core/check.hpp>

namespace mensura::detail {

struct QuadratureNode {
  double position;      ///< In [0, 1].
  double weight;        ///< Sums to the integral.
  double error_weight;  ///< Sums to an estimate of the error.
};

struct Legendre {
  double value;
  double slope;
};

constexpr Legendre legendre(int degree, double x) {
  double previous = 0;
  Legendre p{1, 0};
  for (int k = 1; k <= degree; ++k) {
    const Legendre next{((2 * k - 1) * x * p.value - (k - 1) * previous) / k,
                        k * p.value + x * p.slope};
    previous = p.value;
    p = next;
  }
  return p;
}

/// The N-point Gauss-Legendre rule, interleaved with the (N + 1)-point Gauss-Lobatto rule.
///
/// Both are exact to degree 2N - 1 and err to opposite sides. So their difference estimates the
/// error, and their weighted mean cancels its leading term. Unlike a Kronrod pair, this one samples
/// the interval's ends, so a kink cannot hide between the last node and the end.
template <int N>
constexpr std::array<QuadratureNode, 2 * N + 1> make_quadrature_rule() {
  constexpr double gauss_share = (N + 1.0) / (2 * N + 1);
  std::array<QuadratureNode, 2 * N + 1> rule{};
  int count = 0;
  const auto add_node = [&](double x) {
    const auto [p, slope] = legendre(N, x);
    if (count % 2 == 1) {
      const double gauss = 1 / ((1 - x * x) * slope * slope);
      rule[count++] = {(x + 1) / 2, gauss_share * gauss, gauss};
    } else {
      const double lobatto = 1 / (N * (N + 1) * p * p);
      rule[count++] = {(x + 1) / 2, (1 - gauss_share) * lobatto, -lobatto};
    }
  };
  // The inner nodes are the roots of P and of P', which alternate.
  const auto is_negative = [](double x) {
    const auto [p, slope] = legendre(N, x);
    return p * slope < 0;
  };
  constexpr int cells = 4 * N * N + 1;
  add_node(-1);
  for (int cell = 0; cell < cells; ++cell) {
    double low = -1 + 2.0 * cell / cells;
    double high = -1 + 2.0 * (cell + 1) / cells;
    if (is_negative(low) == is_negative(high)) continue;
    for (int halving = 0; halving < 60; ++halving) {
      const double middle = (low + high) / 2;
      (is_negative(middle) == is_negative(low) ? low : high) = middle;
    }
    add_node(low);
  }
  add_node(1);
  return rule;
}

/// The rule for a precision, and the relative error estimate that it must meet. The estimate is
/// that of the two halves of the rule; their mean is better than that.
template <Real S>
struct Quadrature {
  static constexpr bool is_float = std::same_as<S, float>;
  static constexpr auto rule = make_quadrature_rule<(is_float ? 4 : 9)>();
  static constexpr S tolerance = static_cast<S>(is_float ? 3e-5 : 1e-11);
};

/// The integral of `f` from `a` to `b`, by halving until each piece's error estimate is below the
/// tolerance or below `noise(low, high, integral)`, the rounding error of that piece.
/// `on_piece(low, high)` sees each piece that was accepted.
template <class F, class Noise, class OnPiece>
double integrate(  // NOLINT(misc-no-recursion): bounded by `halvings_left`
    const F& f, double a, double b, const Noise& noise, const OnPiece& on_piece,
    int halvings_left = 48) {
  double integral = 0;
  double error = 0;
  for (const QuadratureNode& node : Quadrature<double>::rule) {
    const double value = (b - a) * f(a + (b - a) * node.position);
    integral += node.weight * value;
    error += node.error_weight * value;
  }
  const double allowed = Quadrature<double>::tolerance * std::abs(integral) + noise(a, b, integral);
  if (halvings_left > 0 && is_finite(integral) && std::abs(error) > allowed) {
    const double middle = a / 2 + b / 2;
    const double first_half = integrate(f, a, middle, noise, on_piece, halvings_left - 1);
    return first_half + integrate(f, middle, b, noise, on_piece, halvings_left - 1);
  }
  on_piece(a, b);
  return integral;
}

}  // namespace mensura::detail
