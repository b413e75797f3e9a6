// Curves of degree 1 to 3, one in each lane. For a point x, the calibration point T minimises
//
//   f(t) = |theta(t) - x|^2 - |x|^2 = |theta(t)|^2 - 2 sum over k of p_k t^k,
//
// where p_k is the product of x with the curve's row k. Newton's method finds a local minimum.
// Where f'(T) = 0, f(T + u) - f(T) = u^2 q(u), so T is the only global minimiser if q is positive:
// for these degrees, a closed form. `CurveGeometry`, the plain twin, takes what is not proved.

template <Packet V, std::size_t Terms>
MENSURA_INLINE std::array<V, Terms - 1> derivative(const std::array<V, Terms>& p) {
  std::array<V, Terms - 1> slope;
  MENSURA_UNROLL
  for (std::size_t k = 1; k < Terms; ++k) slope[k - 1] = static_cast<LaneOf<V>>(k) * p[k];
  return slope;
}

/// Turns the coefficients of p into those of u -> p(t + u).
template <Packet V, std::size_t Terms>
MENSURA_INLINE void taylor_shift(std::array<V, Terms>& p, V t) {
  MENSURA_UNROLL
  for (std::size_t done = 0; done + 1 < Terms; ++done) {
    MENSURA_UNROLL
    for (std::size_t k = Terms - 1; k > done; --k) p[k - 1] = fma(p[k], t, p[k - 1]);
  }
}

/// Whether q is positive, for `around` the coefficients of u -> f(t + u). It must be so by about
/// the cube root of the rounding error, which keeps the proof sound even next to a centre of
/// curvature. Closer calls, ties among them, are not proved.
template <Packet V, std::size_t Terms>
MENSURA_INLINE Mask<V> is_only_minimum(const std::array<V, Terms>& f,
                                       const std::array<V, Terms>& around, V t) {
  using S = LaneOf<V>;
  constexpr S margin = static_cast<S>(std::same_as<S, float> ? 1e-2 : 1e-4);
  std::array<V, Terms - 2> sizes;
  MENSURA_UNROLL
  for (std::size_t k = 0; k < Terms - 2; ++k) sizes[k] = abs(f[k + 2]);
  const V q0 = around[2] - margin * evaluate(sizes, abs(t));
  const V q1 = around[3];
  const V q2 = around[4] - margin * abs(around[4]);
  if constexpr (Terms == 5) {
    return (S(0) < q0) & (q1 * q1 <= S(4) * q0 * q2);
  } else {
    // q(u) = (1, u, u^2) H (1, u, u^2)' for a family of matrices H with a free corner entry. q is
    // positive just if the one of largest determinant is positive definite.
    const V q3 = around[5];
    const V q4 = (1 - margin) * around[6];
    const V invariant = q2 * q2 - S(3) * q1 * q3 + S(12) * q0 * q4;
    const V corner = (q2 - sqrt(max(invariant, V{}))) * S(1.0 / 6);
    const V ratio = S(0.5) * q1 / q0;
    const V pivot = q2 - S(2) * corner - S(0.5) * q1 * ratio;
    const V coupling = S(0.5) * q3 - corner * ratio;
    return (S(0) < q0) & (S(0) < pivot) &
           (coupling * coupling <= pivot * (q4 - corner * corner / q0));
  }
}

template <Packet V>
struct Calibration {
  V t;
  V half_hessian;   ///< f''(t) / 2.
  unsigned proven;  ///< The bits of the lanes in which t is the one global minimiser.
};

/// For a point whose product with row k is at `products[k * stride]`.
template <Lane S, std::size_t Terms, Packet V>
MENSURA_INLINE Calibration<V> calibrate(const std::array<V, Terms>& squared_norm, const S* products,
                                        Size stride) {
  std::array<V, Terms> f = squared_norm;
  MENSURA_UNROLL
  for (std::size_t k = 0; k < Terms / 2; ++k)
    f[k + 1] = fma(splat(S(-2)), load(products + k * stride), f[k + 1]);
  V t = S(-0.5) * f[1] / squared_norm[2];  // Where a straight line would put it.
  if constexpr (Terms == 3) {
    return {t, f[2], mask_bits(abs(t) < std::numeric_limits<S>::max())};
  } else {
    const auto slope = derivative(f);
    const auto hessian = derivative(slope);
    if constexpr (Terms == 5) {
      // A quartic is an even function about `axis`, tilted by a line. Its deeper minimum is on the
      // downhill side, so a guess on the other side is mirrored.
      const V axis = S(-0.25) * f[3] / f[4];
      t = select(S(0) < (t - axis) * evaluate(slope, axis), axis + axis - t, t);
    }
    // A step below this share of t leaves an error of about its square.
    constexpr S tolerance = static_cast<S>(std::same_as<S, float> ? 3e-4 : 1e-8);
    const V least_hessian = squared_norm[2] * S(0.0625);
    unsigned settled = 0;
    for (int i = 0; i < 16 && (i < 3 || settled != first_lanes<S>(lanes<S>)); ++i) {
      const V step = evaluate(slope, t) / max(evaluate(hessian, t), least_hessian);
      t -= step;
      settled = mask_bits(abs(step) <= tolerance * abs(t));
    }
    std::array<V, Terms> around = f;
    taylor_shift(around, t);
    const Mask<V> was_newton =
        least_hessian <= S(2) * around[2];  // Else a small step proves little.
    return {t, around[2], settled & mask_bits(was_newton & is_only_minimum(f, around, t))};
  }
}

/// Fills one point's fields, given its calibration. Returns the bits of the lanes that are right.
template <Lane S, std::size_t Terms, Packet V>
MENSURA_INLINE unsigned measure_arcs(const Trace<S>& trace,
                                     const std::array<V, Terms>& squared_speed, V unit,
                                     const Calibration<V>& found, S* fields) {
  const Size width = trace.width;
  std::array<V, Terms> moments{};
  unsigned accurate = found.proven;
  V length = found.t * sqrt(squared_speed[0]);
  if constexpr (Terms == 1) {
    moments[0] = length / squared_speed[0];
  } else {
    for (int pieces = 1; pieces == 1 || (pieces <= 4 && accurate != found.proven); pieces *= 2) {
      moments = {};
      const ArcEstimate<V> arc = integrate_speed<S>(Quadrature<S>::rule, squared_speed, S(0),
                                                    found.t, pieces, trace.with_slopes, moments);
      length = arc.length;
      accurate = found.proven & mask_bits(arc.error <= Quadrature<S>::tolerance * abs(length));
    }
  }
  store(fields + Field::arc * width, length * unit);
  store(fields + Field::calibration * width, found.t);
  if (trace.with_slopes) {
    // The arc's end moves with p_1 by speed(T) dT/dp_1 = speed(T) / (f''(T) / 2).
    const V speed = speed_at<S>(squared_speed, found.t);
    const V half_hessian =
        max(found.half_hessian, static_cast<S>(trace.least_stiffness) * speed * speed);
    store(fields + Field::arc_derivative * width, speed / (half_hessian * unit));
    const V inverse_unit = S(1) / unit;
    MENSURA_UNROLL
    for (std::size_t k = 0; k < Terms; ++k)
      store(fields + (Field::moments + k) * width, moments[k] * inverse_unit);
  }
  return accurate;
}

template <int Degree, Lane S>
Size trace_degree(const Trace<S>& given, const S* table, const S* products, Unfinished* left) {
  using V = Lanes<S>;
  constexpr Size run = 12;
  const Trace<S> trace = given;  // A copy, which stores to the fields cannot change.
  const Size width = trace.width;
  Size count = 0;
  for (Size curve = 0; curve < trace.curves; curve += lanes<S>) {
    std::array<V, 2 * Degree + 1> squared_norm;
    std::array<V, 2 * Degree - 1> squared_speed;
    for (Size k = 0; k <= 2 * Degree; ++k) squared_norm[k] = load(table + k * width + curve);
    for (Size k = 0; k < 2 * Degree - 1; ++k)
      squared_speed[k] = load(table + (2 * Degree + 1 + k) * width + curve);
    const V unit = load(table + 4 * Degree * width + curve);
    const unsigned wanted = first_lanes<S>(trace.curves - curve);

    // Two loops over a run of points: short bodies let the processor overlap successive points.
    for (Size first = 0; first < trace.points; first += run) {
      const Size end = first + run < trace.points ? first + run : trace.points;
      std::array<Calibration<V>, run> found;
      for (Size i = first; i < end; ++i)
        found[i - first] = calibrate(squared_norm, products + i * Degree * width + curve, width);
      for (Size i = first; i < end; ++i) {
        S* const fields = trace.out + i * trace.stride + curve;
        const unsigned right = measure_arcs(trace, squared_speed, unit, found[i - first], fields);
        for (unsigned bits = wanted & ~right; bits != 0; bits &= bits - 1) {
          const int j = std::countr_zero(bits);
          left[count++] = {i, curve + j, (found[i - first].proven >> j & 1U) != 0};
        }
      }
    }
  }
  return count;
}

template <Lane S>
Size trace_low_degree(const Trace<S>& trace, const S* table, const S* products, Unfinished* left) {
  switch (trace.degree) {
    case 1: return trace_degree<1>(trace, table, products, left);
    case 2: return trace_degree<2>(trace, table, products, left);
    default: return trace_degree<3>(trace, table, products, left);
  }
}
