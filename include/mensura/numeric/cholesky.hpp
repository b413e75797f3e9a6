#pragma once

#include <cmath>

#include <mensura/numeric/product.hpp>

// Cholesky factors of thousands of rows, in place. Nearly all the work is in the product kernel,
// in blocks that do not depend on the thread count.

namespace mensura::detail {

inline constexpr Index cholesky_block = 96;

/// The plain algorithm, on the lower triangle. False if `a` is not positive definite.
inline bool factor_block(View<double> a) {
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      const double rest = a(i, j) - a.row(i).head(j).dot(a.row(j).head(j));
      if (i == j && (!is_finite(rest) || rest <= 0)) return false;
      a(i, j) = i == j ? std::sqrt(rest) : rest / a(j, j);
    }
  }
  return true;
}

inline Matrix<double> inverse_of_block(const ConstView<double>& lower) {
  Matrix<double> inverse = Matrix<double>::Identity(lower.rows(), lower.rows());
  for (Index i = 0; i < lower.rows(); ++i) {
    for (Index k = 0; k < i; ++k) inverse.row(i) -= lower(i, k) * inverse.row(k);
    inverse.row(i) /= lower(i, i);
  }
  return inverse;
}

/// Replaces `a`, of which the lower triangle is read, by the lower triangular L with L L' = a.
/// False, with `a` spoiled, if it is not positive definite.
inline bool cholesky(Matrix<double>& a, int threads) {
  const Index size = a.rows();
  for (Index j = 0; j < size; j += cholesky_block) {
    const Index width = std::min(cholesky_block, size - j);
    const Packed<double> done(Matrix<double>(-a.block(j, 0, width, j)).transpose());
    for_each_block(size - j, cholesky_block, threads, [&](Block rows) {
      multiply(a.block(j + rows.first, 0, rows.size, j), done,
               a.block(j + rows.first, j, rows.size, width), Write::add);
    });
    if (!factor_block(a.block(j, j, width, width))) return false;
    const Packed<double> inverse(inverse_of_block(a.block(j, j, width, width)).transpose());
    for_each_block(size - j - width, cholesky_block, threads, [&](Block rows) {
      auto below = a.block(j + width + rows.first, j, rows.size, width);
      multiply(Matrix<double>(below), inverse, below);
    });
  }
  for (Index i = 0; i < size; ++i) a.row(i).tail(size - 1 - i).setZero();
  return true;
}

/// Replaces a lower triangular matrix by its inverse.
inline void invert_lower(Matrix<double>& a, int threads) {
  for (Index i = 0; i < a.rows(); i += cholesky_block) {
    const Index height = std::min(cholesky_block, a.rows() - i);
    const Matrix<double> inverse = inverse_of_block(a.block(i, i, height, height));
    const Matrix<double> left = -product(inverse, a.block(i, 0, height, i));
    for_each_block(i, cached_width<double>, threads, [&](Block cols) {
      const Index depth = i - cols.first;  // The rows above these hold zeros.
      multiply<double>(left.rightCols(depth), a.block(cols.first, cols.first, depth, cols.size),
                       a.block(i, cols.first, height, cols.size));
    });
    a.block(i, i, height, height) = inverse;
  }
}

/// The factor of `make()` + `shift` I. If rounding has left that indefinite, `shift` is raised, up
/// to a thousandth of the mean diagonal entry; past that, the result is empty.
template <std::invocable Make>
Matrix<double> shifted_cholesky(const Make& make, double& shift, int threads) {
  while (true) {
    Matrix<double> a = make();
    const double size = a.diagonal().cwiseAbs().mean();
    shift = std::max(shift, 1e-14 * size + 1e-300);
    a.diagonal().array() += shift;
    if (cholesky(a, threads)) return a;
    if (!is_finite(size) || shift > 1e-3 * size) return {};
    shift *= 30;
  }
}

}  // namespace mensura::detail
