#include <mensura/prepare/principal_axes.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Means and spreads keep their digits at any offset and size, dense or sparse") {
  const double offset = GENERATE(0, 3, 30, 1e9);
  const double unit = GENERATE(0x1p-900, 0x1p-320, 1.0, 0x1p320, 0x1p900);
  // One value in four is 4 more than the others, so the variance is 3.
  Matrix<double> x = Matrix<double>::Constant(1000, 3, offset * unit);
  for (Index i = 0; i < x.rows(); i += 4) x(i, 0) += 4 * unit;
  for (Index i = 1; i < x.rows(); i += 4) x(i, 1) -= 4 * unit;
  const detail::Rows<double> dense(x);
  for (const detail::Rows<double>& rows : {dense, dense.as_sparse()}) {
    const auto [mean, spread] = detail::column_statistics<double>(rows, 2);
    CHECK(mean[0] / unit == Approx(offset + 1).epsilon(1e-12));
    CHECK(mean[1] / unit == Approx(offset - 1).epsilon(1e-12));
    CHECK(spread[0] / unit == Approx(std::sqrt(3)).epsilon(1e-11));
    CHECK(spread[1] / unit == Approx(std::sqrt(3)).epsilon(1e-11));
    CHECK(mean[2] == offset * unit);
    CHECK(spread[2] == 0);
  }
}

TEST_CASE("Training rows are centred and of unit length under every scaling") {
  const Scaling scaling = GENERATE(Scaling::standardize, Scaling::uniform, Scaling::none);
  Matrix<double> x = random_matrix<double>(500, 3).array() + 50;
  x.col(1) *= 1e3;
  Report report;
  const detail::TrainingRows<double> rows(detail::Rows<double>(x, "x"), scaling, 2, report);
  const Matrix<double> seen = rows.gather(detail::first_indices(500));
  CHECK(seen.colwise().sum().norm() < 1e-9);
  CHECK(seen.squaredNorm() == Approx(500));
  CHECK((seen.col(1).norm() < 2 * seen.col(0).norm()) == (scaling == Scaling::standardize));
  CHECK(rows.scaler().scale().isOnes(0) == (scaling == Scaling::none));
}

TEST_CASE("Subspace iteration and the Gram matrix both find the axes of the covariance") {
  const Index count = GENERATE(80, 30);
  const Matrix<double> x =
      plain_product(random_matrix<double>(count, 5, 1), random_matrix<double>(5, 120, 2));
  Report report;
  const detail::TrainingRows<double> rows(detail::Rows<double>(x, "x"), Scaling::uniform, 1,
                                          report);
  detail::Random random(1);
  const detail::Eigenpairs found = detail::principal_axes(rows, 8, 3, random, 2);
  REQUIRE(found.values.size() == 5);
  CHECK(relative_error(
            found.scaled_vectors(1),
            detail::symmetric_eigen(detail::covariance(rows, 1)).top(5).scaled_vectors(1)) < 1e-9);
  const Matrix<double> frame = detail::spanning_rows(found.vectors, 9, random);
  CHECK(relative_error(plain_product<double>(frame.transpose(), frame),
                       plain_product<double>(found.vectors.transpose(), found.vectors)) < 1e-12);
}

}  // namespace mensura::test
