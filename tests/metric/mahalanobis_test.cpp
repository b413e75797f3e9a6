#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/mahalanobis.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEMPLATE_TEST_CASE("Known distances", "", float, double) {
  using S = TestType;
  const std::vector<S> a{1, 2};
  const std::vector<S> b{4, 6};
  CHECK(Euclidean<S>(2).distance(a, b) == 5);
  const auto metric = Mahalanobis<S>::from_matrix(Matrix<S>{{2, 1}, {1, 3}});
  CHECK(metric.squared_distance(a, b) == Approx(2 * 9 + 2 * 12 + 3 * 16));
  CHECK(Euclidean<S>(2).distance(std::vector<S>{S(3e-30), 0}, std::vector<S>{0, S(4e-30)}) ==
        Approx(5e-30));
  CHECK(Euclidean<S>(2).distance(std::vector<S>{S(3e30), 0}, std::vector<S>{0, S(4e30)}) ==
        Approx(5e30));
}

TEMPLATE_TEST_CASE("from_matrix factors singular and badly scaled matrices", "", float, double) {
  using S = TestType;
  const auto size = static_cast<S>(GENERATE(1e-9, 1.0, 1e9));
  const Matrix<S> root = random_matrix<S>(3, 6);
  const Matrix<S> m = plain_product<S>(root.transpose(), root) * size;
  CHECK(relative_error(Mahalanobis<S>::from_matrix(m).matrix(), m) < tolerance<S>(1e-5, 1e-13));
}

TEST_CASE("from_matrix keeps a column whose units are tiny beside another's") {
  const auto metric = Mahalanobis<double>::from_matrix(Matrix<double>{{1e16, 0.5}, {0.5, 1e-16}});
  CHECK(metric.distance(Eigen::Vector2d(0, 1e8), Eigen::Vector2d(0, 0)) == Approx(1));
}

TEST_CASE("from_matrix says what is wrong with a matrix") {
  using Model = Mahalanobis<double>;
  const Matrix<double> indefinite{{1, 2}, {2, 1}};
  CHECK_ERROR(DataError, Model::from_matrix(Matrix<double>::Ones(2, 3)), "square");
  CHECK_ERROR(DataError, Model::from_matrix(Matrix<double>{{1e-9, 1e-9}, {0, 1e-9}}),
              "not symmetric");
  CHECK_ERROR(DataError, Model::from_matrix(indefinite * 1e-9), "indefinite");
  CHECK_ERROR(DataError, Model::from_matrix(Matrix<double>{{0, 1}, {1, 0}}), "indefinite");
  CHECK_ERROR(DataError, Model::from_factor(Matrix<double>()), "empty");
  CHECK(relative_error(Model::from_matrix(indefinite, Indefinite::clip).matrix(),
                       Matrix<double>::Constant(2, 2, 1.5)) < 1e-14);
  CHECK(Model::from_matrix(Matrix<double>{{1, 0}, {0, -1e-12}}).output_dimension() == 1);
  CHECK(Model::from_matrix(Matrix<double>::Zero(2, 2)).matrix().isZero(0));
}

TEST_CASE("An embedding that overflows is an error, not a NaN") {
  const auto metric = Mahalanobis<float>::from_factor(Matrix<float>{{1e30F, -1e30F}});
  CHECK_ERROR(DataError, metric.embed(Matrix<float>{{1, 1}, {1e30F, 1e30F}}), "row 1", "overflows");
}

TEST_CASE("AnyMetric gives back what it holds") {
  const AnyMetric<float> any = Euclidean<float>(3);
  REQUIRE(any.get_if<Euclidean<float>>() != nullptr);
  CHECK(any.get_if<Euclidean<float>>()->input_dimension() == 3);
  CHECK(any.get_if<Mahalanobis<float>>() == nullptr);
}

}  // namespace mensura::test
