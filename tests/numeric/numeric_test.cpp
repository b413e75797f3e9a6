#include <numbers>

#include <mensura/numeric/adam.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/numeric/kmeans.hpp>
#include <mensura/numeric/polynomial.hpp>
#include <mensura/numeric/quadrature.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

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

TEMPLATE_TEST_CASE("The quadrature rules integrate polynomials exactly", "",
                   detail::Quadrature<float>, detail::Quadrature<double>,
                   detail::HighDegreeFloatQuadrature) {
  const auto& rule = TestType::rule;
  const double rounding = tolerance<decltype(rule[0].weight)>(1e-7, 1e-14);
  for (std::size_t power = 0; power <= rule.size(); ++power) {
    double integral = 0;
    double error = 0;
    for (const auto& node : rule) {
      integral += node.weight * std::pow(node.position, power);
      error += node.error_weight * std::pow(node.position, power);
    }
    CHECK(std::abs(integral - 1 / static_cast<double>(power + 1)) < rounding);
    CHECK((std::abs(error) < rounding) == (power + 1 < rule.size()));
  }
}

TEST_CASE("Adaptive quadrature finds a kink next to the interval's end") {
  const double integral = detail::integrate(
      [](double t) { return std::abs(t - 0.999); }, 0, 1,
      [](double, double, double piece) { return 1e-11 * piece + 1e-16; }, [](double, double) {});
  CHECK(integral == Approx((0.999 * 0.999 + 0.001 * 0.001) / 2).epsilon(1e-12));
}

TEST_CASE("Each k-means centre is the mean of its points") {
  const Matrix<double> points = blobs<double>(90, 3, 3, 3, 20).x;
  detail::Random random(1);
  const Matrix<double> centres = detail::kmeans<double>(points, 3, random, 1);
  Matrix<double> offsets = Matrix<double>::Zero(3, 3);
  for (const auto& point : points.rowwise()) {
    Index nearest = 0;
    (centres.rowwise() - point).rowwise().squaredNorm().minCoeff(&nearest);
    offsets.row(nearest) += point - centres.row(nearest);
  }
  CHECK(offsets.norm() < 1e-9);
}

TEST_CASE("Each row's first copy is found") {
  CHECK(detail::first_copies(Matrix<float>{{1, 2}, {2, 1}, {1, 2}, {2, 1}, {3, 3}, {1, 2}}) ==
        std::vector<Index>{0, 1, 0, 1, 4, 0});
}

TEST_CASE("Adam finds the bottom of a bowl") {
  const Vector<double> bottom{{1.0, -2.0}};
  Vector<double> at = Vector<double>::Zero(2);
  detail::Adam<double> adam(Vector<double>::Constant(2, 0.1), 300);
  for (int step = 0; step < 300; ++step) adam.step(at, at - bottom);
  CHECK((at - bottom).norm() < 1e-4);
}

}  // namespace mensura::test
