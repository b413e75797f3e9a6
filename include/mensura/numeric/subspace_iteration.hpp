#pragma once

#include <mensura/core/random.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// Below this many dimensions per tracked vector, the full eigensolver is the faster.
inline constexpr Index dimensions_per_tracked_vector = 4;

/// About the top `count` eigenpairs of a positive semi-definite A of `size` rows, which is known
/// only through `times(B)` = B A. The last of them are the least accurate.
template <std::invocable<const Matrix<double>&> Times>
Eigenpairs subspace_iteration(const Times& times, Index size, Index count, int passes,
                              Random& random, const Workers& workers) {
  Matrix<double> basis;
  Matrix<double> image = random.normal_matrix<double>(count, size);
  for (int pass = 0; pass < passes; ++pass) {
    basis = std::move(image);
    orthonormalize_rows(basis, workers);
    image = times(basis);
  }
  Eigenpairs pairs = symmetric_eigen(product(image, basis.transpose(), workers), workers);
  pairs.vectors = product(pairs.vectors, basis, workers);
  fix_signs(pairs.vectors);
  return pairs;
}

}  // namespace mensura::detail
