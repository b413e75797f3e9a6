#pragma once

#include <array>

#include <mensura/numeric/curve_geometry.hpp>
#include <mensura/numeric/lanes.hpp>

// The vector path: one point against a curve in each lane. A lane's result counts only when it
// comes with a proof; `CurveGeometry`, the plain twin, takes the others.

namespace mensura::detail {

inline constexpr int highest_vector_degree = 3;

template <Real S, std::size_t Size>
Lanes<S> evaluate(const std::array<Lanes<S>, Size>& p, Lanes<S> t) {
  Lanes<S> value = p.back();
  MENSURA_UNROLL
  for (std::size_t k = 2; k <= Size; ++k) value = fma(value, t, p[Size - k]);
  return value;
}

template <Real S, std::size_t Size>
std::array<Lanes<S>, Size - 1> derivative(const std::array<Lanes<S>, Size>& p) {
  std::array<Lanes<S>, Size - 1> slope;
  MENSURA_UNROLL
  for (std::size_t k = 1; k < Size; ++k) slope[k - 1] = static_cast<S>(k) * p[k];
  return slope;
}

/// The coefficients of u -> p(t + u).
template <Real S, std::size_t Size>
std::array<Lanes<S>, Size> shifted(std::array<Lanes<S>, Size> p, Lanes<S> t) {
  MENSURA_UNROLL
  for (std::size_t done = 0; done + 1 < Size; ++done) {
    MENSURA_UNROLL
    for (std::size_t k = Size - 1; k > done; --k) p[k - 1] = fma(p[k], t, p[k - 1]);
  }
  return p;
}

/// As many curves of one degree as a vector has lanes, each in the units of its shape.
template <Real S, Index Degree>
class CurveLanes {
 public:
  using V = Lanes<S>;
  using Distance = std::array<V, 2 * Degree + 1>;
  using Speed = std::array<V, 2 * Degree - 1>;

  /// Row k of `table` holds coefficient k of the squared norms, then of the squared speeds.
  CurveLanes(const S* table, Index stride) {
    for (V& c : squared_norm_) c = V::load(std::exchange(table, table + stride));
    for (V& c : squared_speed_) c = V::load(std::exchange(table, table + stride));
  }

  struct Calibration {
    V t;
    V stiffness;  ///< As in `CurveGeometry`.
    V proven;     ///< The lanes in which t is the one global minimiser.
  };

  /// For a point x whose product with coefficient row k is at `products[k * stride]`.
  [[nodiscard]] Calibration calibrate(const S* products, Index stride) const {
    Distance f = squared_norm_;  // |theta(t) - x|^2 - |x|^2
    MENSURA_UNROLL
    for (int k = 0; k < Degree; ++k) f[k + 1] = fma(-2, V::load(products + k * stride), f[k + 1]);
    V t = S(-0.5) * f[1] / squared_norm_[2];  // Where a straight line would put it.
    if constexpr (Degree == 1) {
      return {t, 1, abs(t) < largest<S>};
    } else {
      const auto slope = derivative(f);
      const auto bend = derivative(slope);
      if constexpr (Degree == 2) t = on_deeper_side(f, slope, t);
      const V least_bend = squared_norm_[2] * S(0.0625);
      V settled = 0;
      for (int i = 0; i < most_newton_steps; ++i) {
        const V step = evaluate(slope, t) / max(evaluate(bend, t), least_bend);
        t = t - step;
        settled = abs(step) <= newton_tolerance * abs(t);
        if (i >= 2 && !any(~settled)) break;
      }
      const Distance around = shifted(f, t);
      const V was_newton = least_bend <= S(2) * around[2];  // Else a small step proves little.
      return {t, around[2] / evaluate(squared_speed_, t),
              settled & was_newton & is_only_minimum(f, around, t)};
    }
  }

  struct Arc {
    V length;
    Speed moments;  ///< As in `CurveGeometry`; 0 unless asked for.
    V accurate;
  };

  /// From 0 to `t`, in ever more pieces until the `wanted` lanes meet the tolerance.
  template <bool WithMoments>
  [[nodiscard]] Arc arc(V t, V wanted) const {
    if constexpr (Degree == 1) {
      const V speed = sqrt(squared_speed_[0]);
      return {t * speed, {t / speed}, V::all_set()};
    } else {
      Arc result = arc_in_pieces<WithMoments>(t, 1);
      for (int pieces = 2; pieces <= 16 && any(and_not(wanted, result.accurate)); pieces *= 2) {
        result = arc_in_pieces<WithMoments>(t, pieces);
      }
      return result;
    }
  }

  [[nodiscard]] V speed(V t) const { return sqrt(max(evaluate(squared_speed_, t), least_square)); }

 private:
  static constexpr bool is_float = std::same_as<S, float>;
  static constexpr int most_newton_steps = 16;
  // A step below this leaves an error of about its square.
  static constexpr S newton_tolerance = static_cast<S>(is_float ? 3e-4 : 1e-8);
  // How clearly a minimum must win: about the cube root of the rounding error, which keeps a proof
  // sound even next to a centre of curvature. Closer calls, ties among them, go to the scalar path.
  static constexpr S margin = static_cast<S>(is_float ? 1e-2 : 1e-4);
  static constexpr S least_square = static_cast<S>(CurveGeometry::least_squared_speed);

  /// A quartic is an even function about `axis`, tilted by a line. Its deeper minimum is on the
  /// downhill side, so a guess on the other side is mirrored.
  static V on_deeper_side(const Distance& f, const std::array<V, 2 * Degree>& slope, V t) {
    const V axis = S(-0.25) * f[3] / f[4];
    return select(V(0) < (t - axis) * evaluate(slope, axis), axis + axis - t, t);
  }

  /// Where f'(t) = 0, f(t + u) - f(t) = u^2 q(u), so t is the only minimiser if q is positive.
  static V is_only_minimum(const Distance& f, const Distance& around, V t) {
    std::array<V, 2 * Degree - 1> sizes;
    MENSURA_UNROLL
    for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = abs(f[k + 2]);
    const V q0 = around[2] - margin * evaluate(sizes, abs(t));
    const V q1 = around[3];
    const V q2 = around[4] - margin * abs(around[4]);
    if constexpr (Degree == 2) {
      return (V(0) < q0) & (q1 * q1 <= S(4) * q0 * q2);
    } else {
      // q(u) = (1, u, u^2) H (1, u, u^2)' for a family of matrices H with a free corner entry. q is
      // positive just if the one of largest determinant is positive definite.
      const V q3 = around[5];
      const V q4 = (1 - margin) * around[6];
      const V invariant = q2 * q2 - S(3) * q1 * q3 + S(12) * q0 * q4;
      const V corner = (q2 - sqrt(max(invariant, 0))) * S(1.0 / 6);
      const V ratio = S(0.5) * q1 / q0;
      const V pivot = q2 - S(2) * corner - S(0.5) * q1 * ratio;
      const V coupling = S(0.5) * q3 - corner * ratio;
      return (V(0) < q0) & (V(0) < pivot) &
             (coupling * coupling <= pivot * (q4 - corner * corner / q0));
    }
  }

  template <bool WithMoments>
  [[nodiscard]] Arc arc_in_pieces(V t, int pieces) const {
    const V width = t * (1 / static_cast<S>(pieces));
    V total = 0;
    V total_error = 0;
    Speed moments;
    moments.fill(0);
    for (int piece = 0; piece < pieces; ++piece) {
      const V start = static_cast<S>(piece) * width;
      V error = 0;
      MENSURA_UNROLL
      for (const QuadratureNode& node : Quadrature<S>::rule) {
        const V s = fma(static_cast<S>(node.position), width, start);
        const V speed_at_s = speed(s);
        total = fma(static_cast<S>(node.weight), speed_at_s, total);
        error = fma(static_cast<S>(node.error_weight), speed_at_s, error);
        if constexpr (WithMoments) {
          V term = static_cast<S>(node.weight) * width / speed_at_s;
          MENSURA_UNROLL
          for (V& moment : moments) moment += std::exchange(term, term * s);
        }
      }
      total_error += abs(error);
    }
    return {total * width, moments, total_error < Quadrature<S>::tolerance * total};
  }

  Distance squared_norm_;
  Speed squared_speed_;
};

}  // namespace mensura::detail
