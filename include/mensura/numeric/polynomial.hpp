#pragma once

#include <array>
#include <cmath>

#include <mensura/core/types.hpp>

namespace mensura::detail {

/// Up to 32 numbers, without the heap.
class ShortList {
 public:
  static constexpr Index capacity = 32;

  ShortList() = default;
  explicit ShortList(Index zeros) : size_(zeros) { std::fill_n(values_.begin(), zeros, 0.0); }

  void push_back(double value) { values_[size_++] = value; }
  void pop_back() { --size_; }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] double back() const { return values_[size_ - 1]; }
  double& operator[](Index i) { return values_[i]; }
  double operator[](Index i) const { return values_[i]; }
  [[nodiscard]] const double* begin() const { return values_.data(); }
  [[nodiscard]] const double* end() const { return values_.data() + size_; }

 private:
  std::array<double, capacity> values_{};
  Index size_ = 0;
};

/// Entry k multiplies t^k.
using Polynomial = ShortList;

inline double evaluate(const Polynomial& p, double t) {
  double value = 0;
  for (Index k = p.size() - 1; k >= 0; --k) value = value * t + p[k];
  return value;
}

/// The sum of the terms' magnitudes, which `evaluate`'s rounding error is proportional to.
inline double magnitude(const Polynomial& p, double t) {
  double value = 0;
  for (Index k = p.size() - 1; k >= 0; --k) value = value * std::abs(t) + std::abs(p[k]);
  return value;
}

inline Polynomial derivative(const Polynomial& p) {
  Polynomial slope;
  for (Index k = 1; k < p.size(); ++k) slope.push_back(static_cast<double>(k) * p[k]);
  return slope;
}

/// The root between a point where `p` is negative and one where it is not. Newton's method, which
/// gives way to bisection when it leaves the bracket or fails to halve its step.
inline double bracketed_root(const Polynomial& p, const Polynomial& slope, double negative,
                             double positive) {
  double t = negative / 2 + positive / 2;
  double last_step = std::abs(positive - negative);
  constexpr int halvings_in_a_double = 2200;
  for (int i = 0; i < halvings_in_a_double; ++i) {
    const double value = evaluate(p, t);
    if (value == 0) break;
    (value < 0 ? negative : positive) = t;
    const double step = value / evaluate(slope, t);
    if (std::abs(step) <= 2 * epsilon<double> * std::abs(t)) return t - step;
    const bool inside = (t - step < negative) != (t - step < positive);
    const double next =
        inside && std::abs(step) < last_step / 2 ? t - step : negative / 2 + positive / 2;
    if (next == negative || next == positive) break;
    last_step = std::abs(next - t);
    t = next;
  }
  return t;
}

/// Every real point where `p` changes sign, ascending.
///
/// `p` is monotone between the roots of its derivative, so those, found the same way, bracket its
/// own. The two outer brackets grow by doubling until `p` has the sign that it keeps for ever. So
/// a tiny top coefficient, which puts the usual root bounds far out, spoils no other root.
inline ShortList real_roots(Polynomial p) {  // NOLINT(misc-no-recursion): as deep as the degree
  while (p.size() > 0 && p.back() == 0) p.pop_back();
  ShortList roots;
  if (p.size() < 2) return roots;
  constexpr double root_bound = 1e150;  // Beyond it, t^2 is no longer a number.
  if (p.size() == 2) {
    if (std::abs(p[0]) < root_bound * std::abs(p[1])) roots.push_back(-p[0] / p[1]);
    return roots;
  }

  const Polynomial slope = derivative(p);
  ShortList turns = real_roots(slope);
  if (turns.size() == 0) turns.push_back(0);
  const auto is_negative = [&](double t) { return evaluate(p, t) < 0; };
  const auto search = [&](double a, double b) {
    if (is_negative(a) == is_negative(b)) return;
    roots.push_back(is_negative(a) ? bracketed_root(p, slope, a, b)
                                   : bracketed_root(p, slope, b, a));
  };
  const auto search_outwards = [&](double from, double direction, bool ends_negative) {
    if (is_negative(from) == ends_negative) return;
    double step = direction * std::max(1.0, std::abs(from));
    while (is_negative(from + step) != ends_negative && std::abs(step) < root_bound) {
      from += step;
      step *= 2;
    }
    search(from, from + step);
  };

  const bool has_odd_degree = p.size() % 2 == 0;
  search_outwards(turns[0], -1, (p.back() < 0) != has_odd_degree);
  for (Index i = 1; i < turns.size(); ++i) search(turns[i - 1], turns[i]);
  search_outwards(turns.back(), 1, p.back() < 0);
  return roots;
}

}  // namespace mensura::detail
