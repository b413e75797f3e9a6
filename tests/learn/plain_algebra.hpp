#pragma once

#include <mensura/mensura.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

/// Of a symmetric matrix.
inline Matrix<double> plain_inverse(const Matrix<double>& m) {
  const detail::Eigenpairs pairs = detail::symmetric_eigen(m);
  return plain_product<double>(pairs.vectors.transpose(), pairs.scaled_vectors(-1));
}

}  // namespace mensura::test
