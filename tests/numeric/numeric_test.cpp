#include <numbers>

#include <mensura/numeric/adam.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/numeric/polynomial.hpp>
#include <mensura/numeric/quadrature.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEMPLATE_TEST_CASE("The squared length equals the definition at every length", "", float, double) {
  for (Index size = 1; size < 40; ++size) {
    const Matrix<TestType> row = random_matrix<TestType>(1, size);
    CHECK(detail::squared_length<TestType>(detail::row_span(row, 0)) == Approx(row.squaredNorm()));
  }
}

TEMPLATE_TEST_CASE("The product kernel equals the definition for every shape and layout", "", float,
                   double) {
  using S = TestType;
  detail::Random random(1);
  for (int trial = 0; trial < 40; ++trial) {
    const Index limit = trial < 34 ? 70 : 400;
    const Matrix<S> a = random.normal_matrix<S>(1 + random.below(30), 1 + random.below(limit));
    const Matrix<S> b = random.normal_matrix<S>(a.cols(), 1 + random.below(limit));
    const Matrix<S> expected = plain_product(a, b);
    const Matrix<S> plain = detail::product(a, b);
    CHECK(relative_error(plain, expected) < tolerance<S>());
    CHECK(same_bits(detail::product(Eigen::MatrixX<S>(a), Eigen::MatrixX<S>(b)), plain));

    Matrix<S> framed = Matrix<S>::Ones(a.rows() + 1, b.cols() + 1);
    detail::multiply(a, detail::Packed<S>(b), framed.topLeftCorner(a.rows(), b.cols()),
                     detail::Write::add);
    Matrix<S> framed_expected = Matrix<S>::Ones(framed.rows(), framed.cols());
    framed_expected.topLeftCorner(a.rows(), b.cols()) += expected;
    CHECK(relative_error(framed, framed_expected) < tolerance<S>());
  }
}

TEST_CASE("Every real root is found") {
  detail::Random random(2);
  for (int trial = 0; trial < 200; ++trial) {
    detail::Polynomial p(3);  // 1 + t^2, which has no real root, times (t - root) for each root.
    p[0] = p[2] = 1;
    std::vector<double> roots;
    for (double root = -4 + random.uniform(); std::ssize(roots) < trial % 8;
         root += 0.1 + random.uniform()) {
      roots.push_back(root);
      p.push_back(0);
      for (Index k = p.size() - 1; k >= 0; --k) p[k] = (k > 0 ? p[k - 1] : 0) - root * p[k];
    }
    p.push_back(0);  // A vanishing top coefficient.
    const detail::ShortList found = detail::real_roots(p);
    REQUIRE(found.size() == std::ssize(roots));
    for (Index i = 0; i < found.size(); ++i)
      CHECK(found[i] == Approx(roots[i]).epsilon(0).margin(1e-7));
  }
}

TEMPLATE_TEST_CASE("The quadrature rules integrate polynomials exactly", "", float, double) {
  const auto& rule = detail::Quadrature<TestType>::rule;
  for (std::size_t power = 0; power <= rule.size(); ++power) {
    double integral = 0;
    double error = 0;
    for (const detail::QuadratureNode& node : rule) {
      integral += node.weight * std::pow(node.position, power);
      error += node.error_weight * std::pow(node.position, power);
    }
    CHECK(std::abs(integral - 1 / static_cast<double>(power + 1)) < 1e-14);
    CHECK((std::abs(error) < 1e-14) == (power + 1 < rule.size()));
  }
}

TEST_CASE("Adaptive quadrature finds a kink next to the interval's end") {
  const double integral =
      detail::integrate([](double t) { return std::abs(t - 0.999); }, 0, 1,
                        [](double, double, double) { return 1e-16; }, [](double, double) {});
  CHECK(integral == Approx((0.999 * 0.999 + 0.001 * 0.001) / 2).epsilon(1e-12));
}

TEST_CASE("Eigenpairs satisfy their equation, descend, and have fixed signs") {
  const Matrix<double> root = random_matrix<double>(4, 7);
  const Matrix<double> m = plain_product<double>(root.transpose(), root);
  const detail::Eigenpairs pairs = detail::symmetric_eigen(m);
  CHECK(relative_error(plain_product(pairs.vectors, m), pairs.scaled_vectors(1)) < 1e-12);
  CHECK(std::ranges::is_sorted(pairs.values, std::greater{}));
  CHECK(pairs.rank() == 4);
  for (const auto& vector : pairs.vectors.rowwise()) CHECK(vector.maxCoeff() >= -vector.minCoeff());
}

TEST_CASE("Each k-means centre is the mean of its points") {
  const Matrix<double> points = blobs<double>(90, 3, 3, 3, 20).x;
  detail::Random random(1);
  const Matrix<double> centres = detail::kmeans(points, 3, random, 1);
  Matrix<double> offsets = Matrix<double>::Zero(3, 3);
  for (const auto& point : points.rowwise()) {
    Index nearest = 0;
    (centres.rowwise() - point).rowwise().squaredNorm().minCoeff(&nearest);
    offsets.row(nearest) += point - centres.row(nearest);
  }
  CHECK(offsets.norm() < 1e-9);
}

TEST_CASE("Adam finds the bottom of a bowl") {
  const Vector<double> bottom{{1.0, -2.0}};
  Vector<double> at = Vector<double>::Zero(2);
  detail::Adam<double> adam(Vector<double>::Constant(2, 0.1), 300);
  for (int step = 0; step < 300; ++step) adam.step(at, at - bottom);
  CHECK((at - bottom).norm() < 1e-4);
}

}  // namespace mensura::test
