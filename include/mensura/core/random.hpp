#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <random>
#include <unordered_map>
#include <utility>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura::detail {

/// 0, 1, ..., count - 1.
inline std::vector<Index> first_indices(Index count) {
  std::vector<Index> indices(count);
  std::iota(indices.begin(), indices.end(), Index{0});
  return indices;
}

/// SplitMix64's finaliser. Saved encoders rely on it, so it never changes.
constexpr std::uint64_t mixed_bits(std::uint64_t bits) {
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EBU;
  return bits ^ bits >> 31U;
}

/// Seeded draws. The standard fixes its engines but not its distributions, so those are here.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  std::uint64_t bits() { return engine_(); }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  /// In [0, bound).
  Index below(Index bound) {
    return std::min(static_cast<Index>(uniform() * static_cast<double>(bound)), bound - 1);
  }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

  template <Real S>
  Matrix<S> normal_matrix(Index rows, Index cols) {
    Matrix<S> values(rows, cols);
    std::generate_n(values.data(), values.size(), [&] { return static_cast<S>(normal()); });
    return values;
  }

  /// Moves a uniform sample of `count` items, in random order, to the front.
  void sample_to_front(std::span<Index> items, Index count) {
    for (Index i = 0; i < count; ++i) std::swap(items[i], items[i + below(std::ssize(items) - i)]);
  }

  /// `count` distinct numbers below `bound`, in random order.
  std::vector<Index> sample(Index bound, Index count) {
    std::vector<Index> drawn(count);
    std::unordered_map<Index, Index> moved;  // A shuffle of 0 ... bound - 1, where it differs.
    const auto at = [&](Index i) { return moved.contains(i) ? moved[i] : i; };
    for (Index i = 0; i < count; ++i) {
      const Index j = i + below(bound - i);
      drawn[i] = at(j);
      const Index displaced = at(i);
      moved[j] = displaced;
    }
    return drawn;
  }

 private:
  std::mt19937_64 engine_;
};

/// At most `count` of `items`, drawn at random, in their order.
template <class T>
std::vector<T> thinned(const std::vector<T>& items, Index count, Random& random) {
  if (std::ssize(items) <= count) return items;
  std::vector<Index> places = random.sample(std::ssize(items), count);
  std::sort(places.begin(), places.end());
  std::vector<T> kept;
  for (const Index place : places) kept.push_back(items[place]);
  return kept;
}

}  // namespace mensura::detail
