// One curve of degree 4 to 15, in double, with a point in each lane. With f as in low_degree.inc:
//
// 1. Newton's method goes from the best of a few samples to a local minimum T.
// 2. Dividing twice by t - T gives f(t) - f(T) = (t - T)^2 q(t), so T is the only global minimiser
//    if q is positive. Mostly its even terms outweigh the odd ones, which shows that at once.
// 3. Else t = +-s u / (1 - u) maps each half of the real line to 0 <= u <= 1. Where none of q's
//    Bernstein coefficients is negative, neither is q. Otherwise de Casteljau's algorithm halves
//    the interval, and each half is tried.
// 4. A t at which q is negative is nearer to the point than T is, so Newton starts again there.
//
// Here t is measured from the curve's centre. What a lane does never depends on the others, so a
// point has one result in any block of points.

using Coefficients = LongPolynomial<double>;
using PointPolynomial = LongPolynomial<PointLanes>;

/// What stays the same from one group of points to the next.
struct HighCurveTables {
  static constexpr Size grid_size = 6;
  static constexpr std::array<double, grid_size> grid{0.15, 0.32, 0.52, 0.75, 1.05, 1.5};

  double newton_tolerance;  ///< A step below this share of t leaves an error of about its square.
  double arc_tolerance;
  std::span<const QuadratureNode<double>> rule;
  double scale;
  double centre;
  Coefficients squared_speed;
  Coefficients speed_sizes;   ///< The magnitudes of its terms.
  Coefficients to_bernstein;  ///< s^k / (n choose k), for q's degree n.

  HighCurveTables(const HighCurve& curve, Size degree, bool in_float)
      : newton_tolerance(in_float ? 1e-4 : 1e-8),
        arc_tolerance(in_float ? HighDegreeFloatQuadrature::tolerance
                               : Quadrature<double>::tolerance),
        rule(Quadrature<double>::rule),
        scale(curve.bend_scale),
        centre(curve.centre) {
    const Size size = squared_speed.size = speed_sizes.size = to_bernstein.size = 2 * degree - 1;
    if (in_float) rule = HighDegreeFloatQuadrature::rule;
    double factor = 1;
    for (Size k = 0; k < size; ++k) {
      squared_speed.terms[k] = curve.squared_speed[k];
      speed_sizes.terms[k] = std::abs(curve.squared_speed[k]);
      if (k > 0) factor *= scale * static_cast<double>(k) / static_cast<double>(size - k);
      to_bernstein.terms[k] = factor;
    }
  }
};

/// The lowest of f at 0, where a straight line would put the point, and on a grid.
inline PointLanes best_sample(const PointPolynomial& f, const HighCurveTables& curve) {
  const double speed = curve.squared_speed.terms[0];
  const PointLanes on_line = f.terms[1] * (speed > 0 ? -0.5 / speed : 0);
  PointLanes lowest = min(evaluate(f, on_line), 0.0);
  PointLanes best = select(lowest < 0.0, on_line, 0.0);
  for (const double place : HighCurveTables::grid) {
    const double t = curve.scale * place;
    PointLanes even = f.terms[f.size - 1];
    PointLanes odd = 0.0;
    for (Size k = f.size - 3; k >= 0; k -= 2) {
      even = fma(even, t * t, f.terms[k]);
      odd = fma(odd, t * t, f.terms[k + 1]);
    }
    const PointLanes value = even - abs(odd) * t;  // The lower of f(t) and f(-t).
    best = select(value < lowest, select(odd < 0.0, t, -t), best);
    lowest = min(value, lowest);
  }
  return best;
}

/// f' and f'', each with an odd size.
struct Derivatives {
  PointPolynomial first;
  PointPolynomial second;

  MENSURA_INLINE explicit Derivatives(const PointPolynomial& f) {
    first.size = f.size;
    second.size = f.size - 2;
    first.terms[f.size - 1] = 0.0;
    for (Size k = 1; k < f.size; ++k) first.terms[k - 1] = static_cast<double>(k) * f.terms[k];
    for (Size k = 1; k < f.size - 1; ++k)
      second.terms[k - 1] = static_cast<double>(k) * first.terms[k];
  }
};

/// Moves `t`, in the `moving` lanes, to a root of f'. Steps are limited, and give way to bisection
/// when they leave the bracket. Returns the lanes that did not get there.
inline PointMask descend(const Derivatives& derivatives, const PointPolynomial& sizes, double limit,
                         double tolerance, PointLanes& result, PointMask moving) {
  PointLanes t = result;
  PointLanes low = std::numeric_limits<double>::lowest();
  PointLanes high = std::numeric_limits<double>::max();
  for (int i = 0; i < 48 && any(moving); ++i, limit *= 1.5) {
    const PointLanes slope = evaluate(derivatives.first, t);
    const PointLanes newton = slope / max(evaluate(derivatives.second, t), 1e-150);
    PointLanes next = t - max(min(newton, limit), -limit);
    PointMask settled = abs(newton) <= tolerance * abs(t);
    if (i >= 4) {
      // Cancellation in f' may allow no such step.
      const double rounding =
          4 * std::numeric_limits<double>::epsilon() * static_cast<double>(sizes.size);
      settled = settled | (abs(slope * t) < rounding * evaluate(sizes, abs(t)));
      low = select(slope < 0.0, t, low);
      high = select(0.0 < slope, t, high);
      next = select(settled | ((low < next) & (next < high)), next, 0.5 * low + 0.5 * high);
    }
    t = select(moving, next, t);
    moving = moving & !settled;
  }
  result = t;
  return moving;
}

/// Divides p twice by t - `root`, and drops the remainders.
MENSURA_INLINE void deflate(const PointPolynomial& p, const PointLanes& root,
                            PointPolynomial& quotient) {
  quotient.size = p.size - 2;
  PointLanes once = 0.0;
  PointLanes twice = 0.0;
  for (Size k = p.size - 1; k >= 2; --k) {
    once = fma(once, root, p.terms[k]);
    twice = fma(twice, root, once);
    quotient.terms[k - 2] = twice;
  }
}

/// q(t) = v' H v for v = (1, t, t^2, ...) and a tridiagonal H, with the even terms on its diagonal
/// and half the odd ones beside it. So q is positive if the pivots of H are.
MENSURA_INLINE PointMask is_plainly_positive(const PointPolynomial& q,
                                             const PointPolynomial& rounding) {
  PointLanes pivot = q.terms[0] - rounding.terms[0];
  PointMask positive = 0.0 < pivot;
  for (Size k = 2; k < q.size; k += 2) {
    const PointLanes odd = abs(q.terms[k - 1]) + rounding.terms[k - 1];
    pivot = q.terms[k] - rounding.terms[k] - 0.25 * odd * odd / pivot;
    positive = positive & (0.0 < pivot);
  }
  return positive;
}

/// What the subdivision of both half-lines has found.
struct Disproof {
  PointMask refuted;    ///< q is not clearly positive at `witness`.
  PointMask undecided;  ///< The intervals became too short to go on.
  PointLanes witness;
};

/// Looks for a negative value of the polynomial that has the Bernstein coefficients `right`, which
/// it overwrites, for u from `from` to `to`. `scale` carries the half-line's sign.
MENSURA_NO_INLINE inline void subdivide(  // NOLINT(misc-no-recursion): at most 20 deep
    PointPolynomial& right, double from, double to, double scale, PointMask open, Disproof& found) {
  const Size last = right.size - 1;
  while (true) {
    PointLanes lowest = right.terms[0];
    for (Size k = 1; k <= last; ++k) lowest = min(lowest, right.terms[k]);
    open = open & (lowest < 0.0) & !(found.refuted | found.undecided);
    if (!any(open)) return;
    if (to - from < 0x1p-19) {
      found.undecided = found.undecided | open;
      return;
    }
    PointPolynomial left;
    left.size = right.size;
    left.terms[0] = right.terms[0];
    for (Size level = 1; level <= last; ++level) {
      for (Size k = 0; k + level <= last; ++k)
        right.terms[k] = 0.5 * (right.terms[k] + right.terms[k + 1]);
      left.terms[level] = right.terms[0];
    }
    const double middle = (from + to) / 2;
    const PointMask refuted = open & (right.terms[0] < 0.0);
    found.witness = select(refuted, scale * middle / (1 - middle), found.witness);
    found.refuted = found.refuted | refuted;
    subdivide(left, from, middle, scale, open, found);
    from = middle;
  }
}

/// Tries to show, in the `open` lanes, that the local minimum `t` is the only global one. q must
/// clear its own rounding and a share of the squared speed, a larger one at `t`. Closer calls fail:
/// ties, and points next to a centre of curvature.
inline Disproof seek_disproof(const PointPolynomial& f, const PointPolynomial& sizes,
                              const HighCurveTables& curve, const PointLanes& t, PointMask open) {
  PointPolynomial q;
  PointPolynomial rounding;
  deflate(f, t, q);
  deflate(sizes, abs(t), rounding);
  PointLanes size = 0.0;
  for (Size k = 0; k < q.size; ++k) {
    size = fma(rounding.terms[k], curve.to_bernstein.terms[k], size);
    rounding.terms[k] = 1e-13 * rounding.terms[k];
  }
  const PointLanes speed = abs(evaluate(curve.squared_speed, t));
  const PointMask is_flat = evaluate(q, t) < 1e-3 * speed;
  q.terms[0] = q.terms[0] - 1e-6 * speed;
  Disproof found{open & (q.terms[0] <= rounding.terms[0]), open & (is_flat | !(size < 1e300)), 0.0};
  open = open & !is_plainly_positive(q, rounding);
  for (double sign = 1; sign >= -1 && any(open); sign -= 2) {
    PointPolynomial bernstein;
    bernstein.size = q.size;
    for (Size k = 0; k < q.size; ++k) {
      const PointLanes term = q.terms[k] * (k % 2 == 0 ? 1 : sign) - rounding.terms[k];
      bernstein.terms[k] = term * curve.to_bernstein.terms[k];
    }
    subdivide(bernstein, 0, 1, sign * curve.scale, open, found);
  }
  return found;
}

/// Sets `t` to the calibration point, and returns the lanes in which that is proved.
inline PointMask calibrate(const PointPolynomial& f, const Derivatives& derivatives,
                           const HighCurveTables& curve, PointLanes& t) {
  PointPolynomial sizes;
  sizes.size = f.size;
  for (Size k = 0; k < f.size; ++k) sizes.terms[k] = abs(f.terms[k]);
  t = best_sample(f, curve);
  PointMask proven{};
  PointMask open = !proven;
  double first_step = 0.1 * curve.scale;  // Ever shorter, so as not to leave a narrow valley.
  for (int round = 0; round < 6 && any(open); ++round, first_step /= 2) {
    open = open & !descend(derivatives, sizes, first_step, curve.newton_tolerance, t, open);
    const Disproof found = seek_disproof(f, sizes, curve, t, open);
    proven = proven | (open & !(found.refuted | found.undecided));
    open = found.refuted;
    t = select(open, found.witness, t);
  }
  return proven;
}

/// Adds `term` t^k to each entry k.
MENSURA_INLINE void add_powers(PointPolynomial& sums, PointLanes term, const PointLanes& t) {
  for (Size k = 0; k < sums.size; ++k, term = term * t) sums.terms[k] = sums.terms[k] + term;
}

/// Integrates from the curve's origin to `t`, in ever more pieces until the error is within the
/// tolerance or the speed's own rounding. Returns the lanes of `open` where it never is.
inline PointMask measure_arcs(const HighCurveTables& curve, const PointLanes& t, PointMask open,
                              PointLanes& length, PointPolynomial& moments) {
  const PointLanes end = t + curve.centre;
  const PointLanes rounding = 4 * std::numeric_limits<double>::epsilon() * end * end *
                              evaluate(curve.speed_sizes, max(abs(t), std::abs(curve.centre)));
  PointPolynomial attempt;
  attempt.size = moments.size;
  for (Size k = 0; k < moments.size; ++k) moments.terms[k] = 0.0;
  for (int pieces = 1; pieces <= 16 && any(open); pieces *= 2) {
    for (Size k = 0; k < moments.size; ++k) attempt.terms[k] = 0.0;
    const ArcEstimate<PointLanes> arc = integrate_speed(
        curve.rule, curve.squared_speed, curve.centre, end, pieces, moments.size > 0, attempt);
    length = select(open, arc.length, length);
    for (Size k = 0; k < moments.size; ++k)
      moments.terms[k] = select(open, attempt.terms[k], moments.terms[k]);
    open =
        open & !((arc.error - curve.arc_tolerance * abs(arc.length)) * abs(arc.length) <= rounding);
  }
  return open;
}

template <Lane S>
MENSURA_NO_INLINE void store_field(const Trace<S>& trace, Size first, Size field,
                                   const PointLanes& values) {
  std::array<double, PointLanes::size> numbers{};
  std::memcpy(numbers.data(), &values, sizeof numbers);
  S* const to = trace.out + first * trace.stride + field * trace.width;
  for (Size i = 0; i < std::min(PointLanes::size, trace.points - first); ++i)
    to[i * trace.stride] = static_cast<S>(numbers[i]);
}

template <Lane S>
Size trace_high_degree(const Trace<S>& trace, const HighCurve& curve, const double* products,
                       Unfinished* left) {
  const HighCurveTables tables(curve, trace.degree, std::same_as<S, float>);
  const Size stride = padded<float>(trace.points);
  PointPolynomial f;
  f.size = 2 * trace.degree + 1;
  for (Size k = 0; k < f.size; ++k) f.terms[k] = curve.squared_norm[k];
  PointPolynomial moments;
  moments.size = trace.with_slopes ? tables.squared_speed.size : 0;
  Size count = 0;
  for (Size first = 0; first < trace.points; first += PointLanes::size) {
    for (Size k = 1; k <= trace.degree; ++k) {
      const double* const row = products + (k - 1) * stride + first;
      f.terms[k] =
          fma({load(row), load(row + lanes<double>)}, -2 / curve.unit, curve.squared_norm[k]);
    }
    PointLanes t = 0.0;
    PointLanes length = 0.0;
    const Derivatives derivatives(f);
    const PointMask proven = calibrate(f, derivatives, tables, t);
    const PointMask right = proven & !measure_arcs(tables, t, proven, length, moments);
    store_field(trace, first, Field::arc, length * curve.unit);
    store_field(trace, first, Field::calibration, t + curve.centre);
    if (trace.with_slopes) {
      const PointLanes speed = speed_at<double>(tables.squared_speed, t);
      const PointLanes half_hessian =
          max(0.5 * evaluate(derivatives.second, t), trace.least_stiffness * speed * speed);
      store_field(trace, first, Field::arc_derivative, speed / (half_hessian * curve.unit));
      for (Size k = 0; k < moments.size; ++k)
        store_field(trace, first, Field::moments + k, moments.terms[k] * (1 / curve.unit));
    }
    const unsigned wanted = ~(~0U << std::min(PointLanes::size, trace.points - first));
    for (unsigned bits = wanted & ~mask_bits(right); bits != 0; bits &= bits - 1) {
      const int i = std::countr_zero(bits);
      left[count++] = {first + i, 0, (mask_bits(proven) >> i & 1U) != 0};
    }
  }
  return count;
}
