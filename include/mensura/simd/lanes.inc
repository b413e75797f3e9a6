// Vectors as GCC and Clang have them: arithmetic works lane by lane, with a number standing for a
// vector of it, and a comparison gives a mask. With one lane they are plain numbers and bools.

template <Lane S>
using Lanes = std::conditional_t<std::same_as<S, float>, Floats, Doubles>;

template <Lane S>
inline constexpr Size lanes = sizeof(Lanes<S>) / sizeof(S);

template <class V>
concept Packet = std::same_as<V, Floats> || std::same_as<V, Doubles>;

template <Packet V>
using LaneOf = std::conditional_t<std::same_as<V, Floats>, float, double>;

template <Packet V>
using Mask = decltype(V{} < V{});

template <Lane S>
MENSURA_INLINE Lanes<S> splat(S value) {
  return value - Lanes<S>{};  // Unlike adding 0, this changes no number, so it costs nothing.
}

template <Lane S>
MENSURA_INLINE Lanes<S> load(const S* from) {
  Lanes<S> value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <Lane S>
MENSURA_INLINE void store(S* to, Lanes<S> value) {
  std::memcpy(to, &value, sizeof value);
}

/// At most `count` lanes, with 0 in the others.
template <Lane S>
MENSURA_INLINE Lanes<S> load_first(const S* from, Size count) {
  if (count >= lanes<S>) [[likely]]
    return load(from);
  std::array<S, lanes<S>> values{};
  std::memcpy(values.data(), from, count * sizeof(S));
  return load(values.data());
}

template <Lane S>
MENSURA_INLINE void store_first(S* to, Lanes<S> value, Size count) {
  if (count >= lanes<S>) [[likely]]
    return store(to, value);
  const Lanes<S> copy = value;  // So that only this path needs it in memory.
  std::memcpy(to, &copy, count * sizeof(S));
}

#ifdef MENSURA_ONE_LANE

template <Packet V>
MENSURA_INLINE V select(bool mask, V if_set, V otherwise) {
  return mask ? if_set : otherwise;
}

MENSURA_INLINE unsigned mask_bits(bool mask) { return mask ? 1 : 0; }

template <Packet V>
MENSURA_INLINE V lane(V value, Size /*index*/) {
  return value;
}

using std::abs;
using std::exp;

#else

template <Packet V>
MENSURA_INLINE V select(Mask<V> mask, V if_set, V otherwise) {
  return V((Mask<V>(if_set) & mask) | (Mask<V>(otherwise) & ~mask));
}

MENSURA_INLINE unsigned mask_bits(Mask<Floats> mask) { return lane_bits(Floats(mask)); }
MENSURA_INLINE unsigned mask_bits(Mask<Doubles> mask) { return lane_bits(Doubles(mask)); }

template <Packet V>
MENSURA_INLINE LaneOf<V> lane(V value, Size index) {
  return value[index];
}

template <Packet V>
MENSURA_INLINE V abs(V value) {
  using Integer = std::conditional_t<std::same_as<V, Floats>, std::int32_t, std::int64_t>;
  return V(Mask<V>(value) & std::numeric_limits<Integer>::max());
}

using FloatExponents = Mask<Floats>;
using DoubleExponents [[gnu::vector_size(sizeof(Doubles) / 2)]] = std::int32_t;

/// 1 / k!
inline constexpr std::array<double, 14> exp_series{1.0,
                                                   1.0,
                                                   1.0 / 2,
                                                   1.0 / 6,
                                                   1.0 / 24,
                                                   1.0 / 120,
                                                   1.0 / 720,
                                                   1.0 / 5040,
                                                   1.0 / 40320,
                                                   1.0 / 362880,
                                                   1.0 / 3628800,
                                                   1.0 / 39916800,
                                                   1.0 / 479001600,
                                                   1.0 / 6227020800};

/// For x <= 0 whose result is a normal number: e^x = 2^n e^r, with n the integer nearest to
/// x / ln 2, and Taylor's series for |r| <= ln 2 / 2. It errs by about |x| + 2 rounding errors,
/// which is no more than the rounding of x itself causes.
template <Packet V>
MENSURA_INLINE V exp(V x) {
  using S = LaneOf<V>;
  constexpr bool is_float = std::same_as<S, float>;
  using Exponents = std::conditional_t<is_float, FloatExponents, DoubleExponents>;
  const Exponents n =
      __builtin_convertvector(fma(x, splat(std::numbers::log2e_v<S>), splat(S(-0.5))), Exponents);
  const V r = fma(__builtin_convertvector(n, V), splat(-std::numbers::ln2_v<S>), x);
  constexpr int last = is_float ? 7 : 13;
  V series = splat(S(exp_series[last]));
  MENSURA_UNROLL
  for (int k = last - 1; k >= 0; --k) series = fma(series, r, splat(S(exp_series[k])));
  constexpr int fraction_bits = std::numeric_limits<S>::digits - 1;
  return V(Mask<V>(series) + (__builtin_convertvector(n, Mask<V>) << fraction_bits));
}

#endif

/// `value` where the mask is set, and 0 elsewhere.
template <Packet V>
MENSURA_INLINE V keep(Mask<V> mask, V value) {
  return select(mask, value, V{});
}

// Of a NaN and a number, these give `b`. So do the x86 instructions that take their place.

template <Packet V>
MENSURA_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <Packet V>
MENSURA_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

template <class M>
MENSURA_INLINE bool any(M mask) {
  return mask_bits(mask) != 0;
}

/// The bits of the first `count` lanes, or of all if there are no more.
template <Lane S>
MENSURA_INLINE unsigned first_lanes(Size count) {
  return ~(~0U << (count < lanes<S> ? count : lanes<S>));
}

template <Packet V>
MENSURA_INLINE LaneOf<V> sum(V value) {
  LaneOf<V> total = 0;
  MENSURA_UNROLL
  for (Size i = 0; i < lanes<LaneOf<V>>; ++i) total += lane(value, i);
  return total;
}

/// The sum by halves, whose chain of dependent steps is far shorter.
template <Lane S, class V>
MENSURA_INLINE S sum_by_halves(V value) {
  if constexpr (sizeof(V) == sizeof(S)) {
    return value;
  } else if constexpr (sizeof(V) == 2 * sizeof(S)) {
    return value[0] + value[1];
  } else {
    using Half [[gnu::vector_size(sizeof(V) / 2)]] = S;
    Half low;
    Half high;
    std::memcpy(&low, &value, sizeof low);
    std::memcpy(&high, reinterpret_cast<const char*>(&value) + sizeof low, sizeof high);
    return sum_by_halves<S>(low + high);
  }
}

template <Packet V>
MENSURA_INLINE LaneOf<V> least(V value) {
  LaneOf<V> result = lane(value, 0);
  MENSURA_UNROLL
  for (Size i = 1; i < lanes<LaneOf<V>>; ++i)
    result = lane(value, i) < result ? lane(value, i) : result;
  return result;
}
