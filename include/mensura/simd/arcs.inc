// Polynomials in lanes, where entry k multiplies t^k, and the arc lengths of curves.

template <Packet V, std::size_t Terms>
MENSURA_INLINE V evaluate(const std::array<V, Terms>& p, V t) {
  V value = p[Terms - 1];
  MENSURA_UNROLL
  for (std::size_t k = 2; k <= Terms; ++k) value = fma(value, t, p[Terms - k]);
  return value;
}

/// Adds `term` t^k to each entry k.
template <Packet V, std::size_t Terms>
MENSURA_INLINE void add_powers(std::array<V, Terms>& sums, V term, V t) {
  MENSURA_UNROLL
  for (std::size_t k = 0; k < Terms; ++k, term *= t) sums[k] += term;
}

template <Lane S, class Polynomial, class V>
MENSURA_INLINE V speed_at(const Polynomial& squared_speed, const V& t) {
  return sqrt(max(evaluate(squared_speed, t), static_cast<S>(least_squared_speed) - V{}));
}

template <class V>
struct ArcEstimate {
  V length;  ///< The signed integral of the speed.
  V error;   ///< An estimate, not negative.
};

/// From 0 to `t` in equal pieces, for a `squared_speed` in powers of the distance from `centre`. If
/// asked, adds the integrals of s^k / speed(s) to `moments`.
template <Lane S, class Polynomial, class V, class Moments>
MENSURA_INLINE ArcEstimate<V> integrate_speed(std::span<const QuadratureNode<S>> rule,
                                              const Polynomial& squared_speed, S centre, const V& t,
                                              int pieces, bool with_moments, Moments& moments) {
  const V width = t * (1 / static_cast<S>(pieces));
  V total{};
  V total_error{};
  for (int piece = 0; piece < pieces; ++piece) {
    const V start = static_cast<S>(piece) * width;
    V error{};
    for (const auto& [position, weight, error_weight] : rule) {
      const V s = fma(position - V{}, width, start);
      const V speed = speed_at<S>(squared_speed, s - centre);
      total = fma(weight - V{}, speed, total);
      error = fma(error_weight - V{}, speed, error);
      if (with_moments) add_powers(moments, weight * width / speed, s);
    }
    total_error = total_error + abs(error);
  }
  return {total * width, total_error * abs(width)};
}

template <Lane S>
void back_through_arcs(const Trace<S>& trace, const S* arc_slopes, S* product_slopes, S* sums) {
  using V = Lanes<S>;
  const Size width = trace.width;
  const Size degree = trace.degree;
  const Size moments = 2 * degree - 1;
  for (Size i = 0; i < trace.points; ++i) {
    for (Size j = 0; j < width; j += lanes<S>) {
      if (j >= trace.curves) {
        for (Size k = 0; k < degree; ++k) store(product_slopes + (i * degree + k) * width + j, V{});
        continue;
      }
      const S* const fields = trace.out + i * trace.stride + j;
      const V slope = load(arc_slopes + i * width + j);
      const V t = load(fields + Field::calibration * width);
      store(sums + j, fma(slope, load(fields + Field::arc * width), load(sums + j)));
      V pulled = slope * load(fields + Field::arc_derivative * width);
      for (Size k = 0; k < moments; ++k) {
        if (k < degree)
          store(product_slopes + (i * degree + k) * width + j, static_cast<S>(k + 1) * pulled);
        pulled *= t;
        S* const pulls = sums + (1 + k) * width + j;
        store(pulls, load(pulls) + pulled);
        S* const weighted = pulls + moments * width;
        store(weighted, fma(slope, load(fields + (Field::moments + k) * width), load(weighted)));
      }
    }
  }
}
