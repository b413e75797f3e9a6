// Two vectors of doubles that act as one. Polynomials of high degree are long chains of dependent
// steps, and the processor runs two such chains in the time of one.

struct PointLanes {
  Doubles low;
  Doubles high;

  PointLanes() = default;
  MENSURA_INLINE PointLanes(Doubles first, Doubles second) : low(first), high(second) {}
  MENSURA_INLINE PointLanes(
      double value)  // NOLINT(*-explicit-*): a number stands for a vector of it
      : low(splat(value)), high(low) {}

  static constexpr Size size = 2 * lanes<double>;
};

struct PointMask {
  Mask<Doubles> low;
  Mask<Doubles> high;
};

// NOLINTBEGIN(bugprone-macro-parentheses)
#define MENSURA_BOTH_HALVES(Result, Operand, op)                          \
  MENSURA_INLINE Result operator op(const Operand& a, const Operand& b) { \
    using Half = decltype(Result::low);                                   \
    return {Half(a.low op b.low), Half(a.high op b.high)};                \
  }
MENSURA_BOTH_HALVES(PointLanes, PointLanes, +)
MENSURA_BOTH_HALVES(PointLanes, PointLanes, -)
MENSURA_BOTH_HALVES(PointLanes, PointLanes, *)
MENSURA_BOTH_HALVES(PointLanes, PointLanes, /)
MENSURA_BOTH_HALVES(PointMask, PointLanes, <)
MENSURA_BOTH_HALVES(PointMask, PointLanes, <=)
MENSURA_BOTH_HALVES(PointMask, PointMask, &)
MENSURA_BOTH_HALVES(PointMask, PointMask, |)
#undef MENSURA_BOTH_HALVES
// NOLINTEND(bugprone-macro-parentheses)

MENSURA_INLINE PointMask operator!(const PointMask& mask) { return {!mask.low, !mask.high}; }
MENSURA_INLINE PointLanes abs(const PointLanes& a) { return {abs(a.low), abs(a.high)}; }
MENSURA_INLINE PointLanes sqrt(const PointLanes& a) { return {sqrt(a.low), sqrt(a.high)}; }

MENSURA_INLINE PointLanes min(const PointLanes& a, const PointLanes& b) {
  return {min(a.low, b.low), min(a.high, b.high)};
}

MENSURA_INLINE PointLanes max(const PointLanes& a, const PointLanes& b) {
  return {max(a.low, b.low), max(a.high, b.high)};
}

MENSURA_INLINE PointLanes fma(const PointLanes& a, const PointLanes& b, const PointLanes& c) {
  return {fma(a.low, b.low, c.low), fma(a.high, b.high, c.high)};
}

MENSURA_INLINE PointLanes select(const PointMask& mask, const PointLanes& if_set,
                                 const PointLanes& otherwise) {
  return {select(mask.low, if_set.low, otherwise.low),
          select(mask.high, if_set.high, otherwise.high)};
}

MENSURA_INLINE unsigned mask_bits(const PointMask& mask) {
  return mask_bits(mask.low) | mask_bits(mask.high) << lanes<double>;
}

MENSURA_INLINE bool any(const PointMask& mask) { return mask_bits(mask) != 0; }

/// A polynomial for each point, of a size that is known only at run time.
template <class Term>
struct LongPolynomial {
  std::array<Term, 2 * highest_degree + 1> terms;
  Size size;
};

/// For an odd size. The even and the odd terms are two more chains.
template <class Term>
MENSURA_INLINE PointLanes evaluate(const LongPolynomial<Term>& p, const PointLanes& t) {
  const PointLanes square = t * t;
  PointLanes even = p.terms[p.size - 1];
  PointLanes odd = 0.0;
  for (Size k = p.size - 3; k >= 0; k -= 2) {
    even = fma(even, square, p.terms[k]);
    odd = fma(odd, square, p.terms[k + 1]);
  }
  return fma(odd, t, even);
}
