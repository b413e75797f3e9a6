#include <Eigen/Eigenvalues>

#include <mensura/numeric/cholesky.hpp>
#include <mensura/numeric/linear_algebra.hpp>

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

TEST_CASE("Eigenpairs satisfy their equation, and the values are Eigen's", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  const Index size = GENERATE(1, 2, 3, 21, 70);
  const Matrix<double> noise = random_matrix<double>(size, size, size);
  const Matrix<double> few = noise.topRows(size / 3 + 1);
  std::vector<Matrix<double>> matrices{noise + noise.transpose(),
                                       plain_product<double>(few.transpose(), few)};
  matrices.insert(matrices.end(),
                  {matrices[0] * 1e-200, matrices[0] * 1e200, matrices[0] * 0,
                   Matrix<double>::Identity(size, size), Matrix<double>::Ones(size, size)});
  Matrix<double> wilkinson = matrices[0] * 0;  // Its eigenvalues come in close pairs.
  Matrix<double> graded = matrices[0];
  for (Index i = 0; i < size; ++i) {
    wilkinson(i, i) = static_cast<double>(std::abs(i - size / 2));
    if (i > 0) wilkinson(i, i - 1) = wilkinson(i - 1, i) = 1;
    graded.row(i) *= std::pow(0.1, i);
    graded.col(i) *= std::pow(0.1, i);
  }
  matrices.insert(matrices.end(), {wilkinson, graded});

  for (const Matrix<double>& m : matrices) {
    CAPTURE(size, &m - matrices.data());
    const detail::Eigenpairs pairs = detail::symmetric_eigen(m, 3);
    const Matrix<double> rebuilt =
        plain_product<double>(pairs.vectors.transpose(), pairs.values.asDiagonal() * pairs.vectors);
    CHECK(relative_error(rebuilt, m) < 1e-13);
    CHECK(plain_product<double>(pairs.vectors, pairs.vectors.transpose()).isIdentity(1e-13));
    const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> theirs(m, Eigen::EigenvaluesOnly);
    CHECK(relative_error(Matrix<double>(pairs.values),
                         Matrix<double>(theirs.eigenvalues().reverse())) < 1e-13);
    CHECK((pairs.vectors.rowwise().maxCoeff() + pairs.vectors.rowwise().minCoeff()).minCoeff() >=
          0);
    CHECK(same_bits<double>(detail::symmetric_eigen(m, 1, 1).vectors, pairs.vectors.topRows(1)));
  }
  CHECK(detail::symmetric_eigen(matrices[1]).rank() == few.rows());
  CHECK_ERROR(DataError, detail::symmetric_eigen(matrices[0] / 0.0), "overflows");
}

TEST_CASE("Orthonormal rows span what the given ones did, in order") {
  Matrix<double> given = random_matrix<double>(120, 110);
  given.row(7) = given.row(2) - 3 * given.row(5);
  given.row(60) = given.row(1) + given.row(55);
  Matrix<double> rows = given;
  detail::orthonormalize_rows(rows, 2);
  Vector<double> kept = Vector<double>::Ones(120);
  kept[7] = kept[60] = 0;
  kept.tail(8).setZero();
  CHECK(relative_error(plain_product<double>(rows, rows.transpose()),
                       Matrix<double>(kept.asDiagonal())) < 1e-13);
  const Matrix<double> along = plain_product<double>(given, rows.transpose());
  CHECK(along.isLowerTriangular(1e-12));
  CHECK(relative_error(plain_product(along, rows), given) < 1e-12);
}

}  // namespace mensura::test
