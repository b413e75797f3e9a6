#pragma once

#include <array>

#include <mensura/core/types.hpp>

// The only file that touches Eigen's packet layer, which gives the widest vectors that the
// compiler flags allow on every processor that Eigen supports.

namespace mensura::detail {

/// One vector register of `S`. A comparison gives a mask, which is also a `Lanes`.
template <Real S>
class Lanes {
 public:
  using Packet = typename Eigen::internal::packet_traits<S>::type;
  static constexpr Index size = Eigen::internal::packet_traits<S>::size;

  Lanes() = default;
  Lanes(S value) : packet_(Eigen::internal::pset1<Packet>(value)) {}  // NOLINT(*-explicit-*)

  static Lanes load(const S* from) { return wrap(Eigen::internal::ploadu<Packet>(from)); }
  void store(S* to) const { Eigen::internal::pstoreu(to, packet_); }

  /// start, start + 1, ...
  static Lanes counting_from(S start) { return wrap(Eigen::internal::plset<Packet>(start)); }

#define MENSURA_LANEWISE(name, operation)                          \
  friend Lanes name(Lanes a, Lanes b) {                            \
    return wrap(Eigen::internal::operation(a.packet_, b.packet_)); \
  }
  MENSURA_LANEWISE(operator+, padd)
  MENSURA_LANEWISE(operator-, psub)
  MENSURA_LANEWISE(operator*, pmul)
  MENSURA_LANEWISE(operator/, pdiv)
  MENSURA_LANEWISE(operator<, pcmp_lt)
  MENSURA_LANEWISE(operator<=, pcmp_le)
  MENSURA_LANEWISE(operator==, pcmp_eq)
  MENSURA_LANEWISE(operator&, pand)
  MENSURA_LANEWISE(operator|, por)
  MENSURA_LANEWISE(and_not, pandnot)
  MENSURA_LANEWISE(min, pmin)
  MENSURA_LANEWISE(max, pmax)
#undef MENSURA_LANEWISE

  Lanes& operator+=(Lanes other) { return *this = *this + other; }
  friend Lanes operator-(Lanes a) { return wrap(Eigen::internal::pnegate(a.packet_)); }
  friend Lanes operator~(Lanes mask) { return and_not(all_set(), mask); }
  friend Lanes abs(Lanes a) { return wrap(Eigen::internal::pabs(a.packet_)); }
  friend Lanes sqrt(Lanes a) { return wrap(Eigen::internal::psqrt(a.packet_)); }
  friend Lanes exp(Lanes a) { return wrap(Eigen::internal::pexp(a.packet_)); }

  /// a * b + c.
  friend Lanes fma(Lanes a, Lanes b, Lanes c) {
    return wrap(Eigen::internal::pmadd(a.packet_, b.packet_, c.packet_));
  }

  friend Lanes select(Lanes mask, Lanes if_set, Lanes otherwise) {
    return (mask & if_set) | and_not(otherwise, mask);
  }

  friend bool any(Lanes mask) {
    if constexpr (std::same_as<S, float> && size > 1) {
      return Eigen::internal::predux_any(mask.packet_);
    } else {  // Eigen's fallback sums the mask, whose bits spell NaN: wrong under -ffast-math.
      return sum(mask & Lanes(1)) > 0;
    }
  }

  friend S sum(Lanes a) { return Eigen::internal::predux(a.packet_); }
  friend S smallest(Lanes a) { return Eigen::internal::predux_min(a.packet_); }

  static Lanes all_set() { return wrap(Eigen::internal::ptrue(Lanes(0).packet_)); }

 private:
  static Lanes wrap(Packet packet) {
    Lanes lanes;
    lanes.packet_ = packet;
    return lanes;
  }

  Packet packet_;
};

/// `count` rounded up to whole vectors.
template <Real S>
constexpr Index padded(Index count) {
  return round_up(count, Lanes<S>::size);
}

/// Replaces each value by `f` of it. The last few go through the same lanes, for the same bits.
template <Real S, std::invocable<Lanes<S>> F>
void transform_lanes(std::span<S> values, const F& f) {
  constexpr std::size_t size = Lanes<S>::size;
  for (; values.size() >= size; values = values.subspan(size))
    f(Lanes<S>::load(values.data())).store(values.data());
  if (values.empty()) return;
  std::array<S, size> rest{};
  std::ranges::copy(values, rest.begin());
  f(Lanes<S>::load(rest.data())).store(rest.data());
  std::copy_n(rest.begin(), values.size(), values.begin());
}

/// The sum of squares, for a model's own arithmetic. In Eigen's, the compiler may fuse products
/// and sums in one copy of the code and not in another, and a loaded model would differ in its
/// bits.
template <Real S>
S squared_length(std::span<const S> values) {
  constexpr std::size_t size = Lanes<S>::size;
  Lanes<S> total = 0;
  const auto add = [&](Lanes<S> x) { total = fma(x, x, total); };
  for (; values.size() >= size; values = values.subspan(size)) add(Lanes<S>::load(values.data()));
  std::array<S, size> rest{};
  std::ranges::copy(values, rest.begin());
  add(Lanes<S>::load(rest.data()));
  return sum(total);
}

}  // namespace mensura::detail

/// Unrolls the short loop that follows, which is what keeps arrays of `Lanes` in registers.
#ifdef __GNUC__
#define MENSURA_UNROLL _Pragma("GCC unroll 32")
#else
#define MENSURA_UNROLL
#endif
