#pragma once

#include <cmath>

#include <mensura/numeric/product.hpp>

// Cholesky factors of thousands of rows, in place. Nearly all the work is in the product kernel,
// in blocks that do not depend on the thread count.

namespace mensura::detail {

inline constexpr Index cholesky_block = 96;

/// The plain algorithm, on the lower triangle of the diagonal block from `first` on. False if that
/// is not positive definite.
template <Real S>
bool factor_block(Matrix<S>& a, Index first, Index size) {
  for (Index i = first; i < first + size; ++i) {
    for (Index j = first; j <= i; ++j) {
      const S rest = a(i, j) - linear_kernels<S>().dot(&a(i, first), &a(j, first), j - first);
      if (i == j && (!is_finite(rest) || rest <= 0)) return false;
      a(i, j) = i == j ? std::sqrt(rest) : rest / a(j, j);
    }
  }
  return true;
}

/// Of the lower triangular diagonal block from `first` on, by forward substitution.
template <Real S>
Matrix<S> inverse_of_block(const Matrix<S>& a, Index first, Index size) {
  Matrix<S> inverse = Matrix<S>::Identity(size, size);
  for (Index i = 0; i < size; ++i) {
    const std::span<S> row = row_span(inverse, i);
    for (Index k = 0; k < i; ++k)
      add_scaled(row.first(k + 1), -a(first + i, first + k), row_span(inverse, k));
    for (S& x : row.first(i + 1)) x /= a(first + i, first + i);
  }
  return inverse;
}

/// Replaces `a`, of which the lower triangle is read, by the lower triangular L with L L' = a.
/// False, with `a` spoiled, if it is not positive definite.
template <Real S>
bool cholesky(Matrix<S>& a, const Workers& workers) {
  const Index size = a.rows();
  for (Index j = 0; j < size; j += cholesky_block) {
    const Index width = std::min(cholesky_block, size - j);
    const Packed<S> done(Matrix<S>(-a.block(j, 0, width, j)).transpose());
    for_each_block(size - j, cholesky_block, workers, [&](Block rows) {
      multiply(a.block(j + rows.first, 0, rows.size, j), done,
               a.block(j + rows.first, j, rows.size, width), Write::add);
    });
    if (!factor_block(a, j, width)) return false;
    const Packed<S> inverse(inverse_of_block(a, j, width).transpose());
    for_each_block(size - j - width, cholesky_block, workers, [&](Block rows) {
      auto below = a.block(j + width + rows.first, j, rows.size, width);
      multiply(Matrix<S>(below), inverse, below);
    });
  }
  for (Index i = 0; i < size; ++i) std::ranges::fill(row_span(a, i).subspan(i + 1), S(0));
  return true;
}

/// Replaces a lower triangular matrix by its inverse.
template <Real S>
void invert_lower(Matrix<S>& a, const Workers& workers) {
  for (Index i = 0; i < a.rows(); i += cholesky_block) {
    const Index height = std::min(cholesky_block, a.rows() - i);
    const Matrix<S> inverse = inverse_of_block(a, i, height);
    const Matrix<S> left = product(Matrix<S>(-inverse), a.block(i, 0, height, i), workers);
    for_each_block(i, cached_width<S>, workers, [&](Block cols) {
      const Index depth = i - cols.first;  // The rows above these hold zeros.
      multiply<S>(left.rightCols(depth), a.block(cols.first, cols.first, depth, cols.size),
                  a.block(i, cols.first, height, cols.size));
    });
    a.block(i, i, height, height) = inverse;
  }
}

/// The factor of `make()` + `shift` I. If rounding has left that indefinite, `shift` is raised, up
/// to a thousandth of the mean diagonal entry; past that, the result is empty.
template <std::invocable Make>
std::invoke_result_t<Make> shifted_cholesky(const Make& make, double& shift,
                                            const Workers& workers) {
  while (true) {
    auto a = make();
    const double size = a.diagonal().cwiseAbs().mean();
    shift = std::max(shift, 1e-14 * size + 1e-300);
    a.diagonal().array() += static_cast<typename decltype(a)::Scalar>(shift);
    if (cholesky(a, workers)) return a;
    if (!is_finite(size) || shift > 1e-3 * size) return {};
    shift *= 30;
  }
}

}  // namespace mensura::detail
