// Two vectors of doubles that act as one. Polynomials of high degree are long chains of dependent
// steps, and the processor runs two such chains in the time of one.

struct Points {
  Doubles low;
  Doubles high;

  Points() = default;
  MENSURA_INLINE Points(Doubles first, Doubles second) : low(first), high(second) {}
  MENSURA_INLINE Points(double value)  // NOLINT(*-explicit-*): a number stands for a vector of it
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
MENSURA_BOTH_HALVES(Points, Points, +)
MENSURA_BOTH_HALVES(Points, Points, -)
MENSURA_BOTH_HALVES(Points, Points, *)
MENSURA_BOTH_HALVES(Points, Points, /)
MENSURA_BOTH_HALVES(PointMask, Points, <)
MENSURA_BOTH_HALVES(PointMask, Points, <=)
MENSURA_BOTH_HALVES(PointMask, PointMask, &)
MENSURA_BOTH_HALVES(PointMask, PointMask, |)
#undef MENSURA_BOTH_HALVES
// NOLINTEND(bugprone-macro-parentheses)

MENSURA_INLINE PointMask operator!(const PointMask& mask) { return {!mask.low, !mask.high}; }
MENSURA_INLINE Points abs(const Points& a) { return {abs(a.low), abs(a.high)}; }
MENSURA_INLINE Points sqrt(const Points& a) { return {sqrt(a.low), sqrt(a.high)}; }

MENSURA_INLINE Points min(const Points& a, const Points& b) {
  return {min(a.low, b.low), min(a.high, b.high)};
}

MENSURA_INLINE Points max(const Points& a, const Points& b) {
  return {max(a.low, b.low), max(a.high, b.high)};
}

MENSURA_INLINE Points fma(const Points& a, const Points& b, const Points& c) {
  return {fma(a.low, b.low, c.low), fma(a.high, b.high, c.high)};
}

MENSURA_INLINE Points select(const PointMask& mask, const Points& if_set, const Points& otherwise) {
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
MENSURA_INLINE Points evaluate(const LongPolynomial<Term>& p, const Points& t) {
  const Points square = t * t;
  Points even = p.terms[p.size - 1];
  Points odd = 0.0;
  for (Size k = p.size - 3; k >= 0; k -= 2) {
    even = fma(even, square, p.terms[k]);
    odd = fma(odd, square, p.terms[k + 1]);
  }
  return fma(odd, t, even);
}
