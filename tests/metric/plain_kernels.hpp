#pragma once

#include <mensura/metric/kernel.hpp>

namespace mensura::test {

/// The kernel between each row of `a` and of `b`, by its formula.
inline Matrix<double> plain_kernel(const Kernel& kernel, const Matrix<double>& a,
                                   const Matrix<double>& b) {
  using Kind = Kernel::Kind;
  const auto term = [&](double x, double y) {
    switch (kernel.kind()) {
      case Kind::exponential:
      case Kind::rbf: return (x - y) * (x - y);
      case Kind::laplacian: return std::abs(x - y);
      case Kind::chi_squared: return x + y > 0 ? (x - y) * (x - y) / (x + y) : 0;
      case Kind::hellinger: return std::pow(std::sqrt(x) - std::sqrt(y), 2);
      default: return x * y;
    }
  };
  Matrix<double> values(a.rows(), b.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j < b.rows(); ++j) {
      double sum = 0;
      for (Index k = 0; k < a.cols(); ++k) sum += term(a(i, k), b(j, k));
      if (kernel.kind() == Kind::exponential) sum = std::sqrt(sum);
      const std::optional<double> h = kernel.bandwidth();
      values(i, j) = h ? std::exp(-sum / *h) : std::pow(sum + kernel.offset(), kernel.degree());
    }
  }
  return values;
}

}  // namespace mensura::test
