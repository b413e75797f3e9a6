#include <mensura/numeric/cholesky.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("The blocked Cholesky factor and its inverse satisfy their equations") {
  const Index size = GENERATE(1, 96, 250);
  const Matrix<double> root = random_matrix<double>(size, size + 20);
  const Matrix<double> a = plain_product<double>(root, root.transpose());
  Matrix<double> factor = a;
  REQUIRE(detail::cholesky(factor, 3));
  CHECK(factor.isLowerTriangular(0));
  CHECK(relative_error(plain_product<double>(factor, factor.transpose()), a) < 1e-13);
  Matrix<double> inverse = factor;
  detail::invert_lower(inverse, 3);
  CHECK(relative_error(plain_product(inverse, factor), Matrix<double>::Identity(size, size)) <
        1e-12);
}

TEST_CASE("A shift mends a singular matrix, and not an indefinite one") {
  double shift = 0;
  CHECK(detail::shifted_cholesky([] { return Matrix<double>{{1, 1}, {1, 1 - 1e-10}}; }, shift, 1)
            .size() == 4);
  CHECK(shift < 1e-8);
  CHECK(detail::shifted_cholesky([] { return Matrix<double>{{1, 2}, {2, 1}}; }, shift, 1).size() ==
        0);
}

}  // namespace mensura::test
