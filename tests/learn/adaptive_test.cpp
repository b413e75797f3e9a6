#include <sstream>

#include <Eigen/Cholesky>

#include "metric/plain_kernels.hpp"
#include "support/learners.hpp"

namespace mensura::test {
namespace {

/// A target that changes along one slanted direction of ten.
Targets ridge_function(const Matrix<double>& x) {
  return Targets((x.col(0) + x.col(1)).array().sin().matrix().eval());
}

}  // namespace

TEST_CASE("A joined metric's squared distances add, by their weights") {
  const auto first = Mahalanobis<double>::from_factor(random_matrix<double>(2, 3));
  const Euclidean second(
      Scaler<double>(RowVector<double>{{1, 2, 3}}, RowVector<double>{{2, 0, 5}}));
  const Joined<double> joined({{second, 3}, {first, 0.5}});
  const Matrix<double> x = random_matrix<double>(2, 3, 2);
  CHECK(joined.output_dimension() == 5);
  CHECK(joined.squared_distance(x.row(0), x.row(1)) ==
        Approx(3 * second.squared_distance(x.row(0), x.row(1)) +
               0.5 * first.squared_distance(x.row(0), x.row(1))));
  CHECK_ERROR(DataError, Joined<double>(std::vector<Joined<double>::Part>{}), "at least one");
  CHECK_ERROR(DataError, Joined<double>({{first, -1}, {second, 1}}), "weight is -1");
  CHECK_ERROR(DataError, Joined<double>({{first, 1}, {Euclidean<double>(2), 1}}), "2 columns");
}

TEST_CASE("The gradients' outer products are those of finite differences") {
  const Matrix<double> points = random_matrix<double>(600, 3, 3);
  for (const Index outputs : {2, 20}) {
    const auto fitted =
        KernelMetric<double>::from_weights(Kernel::exponential(3), random_matrix<double>(15, 3),
                                           random_matrix<double>(outputs, 15, 2));
    Matrix<double> slopes(3, points.rows() * outputs);
    for (Index j = 0; j < 3; ++j) {
      const RowVector<double> step = 1e-6 * RowVector<double>::Unit(3, j);
      const Matrix<double> change =
          fitted.embed(points.rowwise() + step) - fitted.embed(points.rowwise() - step);
      slopes.row(j) = detail::as_row(detail::values_of(change));
    }
    const Matrix<double> expected = slopes * slopes.transpose();
    const Matrix<double> found = detail::gradient_outer_products(fitted, points, false, 0, 2);
    CHECK(relative_error(Matrix<double>(found / found.trace()),
                         Matrix<double>(expected / expected.trace())) <
          (outputs == 2 ? 1e-7 : 0.06));
    CHECK(relative_error(detail::gradient_outer_products(fitted, points, true, 0, 1),
                         Matrix<double>(found.diagonal().transpose())) < 1e-12);
  }
}

TEST_CASE("The exponential kernel's regression is the closed form") {
  const Matrix<double> x = random_matrix<double>(40, 10);
  const Vector<double> y = ridge_function(x).values().array() - ridge_function(x).values().mean();
  const Matrix<double> gram = plain_kernel(Kernel::exponential(4), x, x);
  const Rkml learner{.kernel = Kernel::exponential(4),
                     .ridge = 0.1,
                     .method = Rkml::Method::exact,
                     .scaling = Scaling::none};
  const Matrix<double> expected =
      gram * (gram + 0.1 * Matrix<double>::Identity(40, 40)).llt().solve(y);
  CHECK(relative_error(learner.fit(x, ridge_function(x)).metric.embed(x), expected) < 1e-7);
}

TEST_CASE("An adaptive kernel finds the direction that matters") {
  const Matrix<double> x = random_matrix<double>(500, 10);
  const Matrix<double> queries = random_matrix<double>(300, 10, 2);
  const auto error = [&](const AnyMetric<double>& metric) {
    return root_mean_square_error(KnnRegressor(metric, x, ridge_function(x)).predict(queries),
                                  ridge_function(queries));
  };
  const auto adaptive = AdaptiveRkml{}.fit(x, ridge_function(x)).metric;
  CHECK(error(adaptive) <
        0.6 * error(Rkml{.kernel = Kernel::exponential()}.fit(x, ridge_function(x)).metric));
  const auto stretch = [&](const RowVector<double>& direction) {
    return adaptive.first().distance(direction, RowVector<double>::Zero(10));
  };
  const auto unit = [](Index j) -> RowVector<double> { return RowVector<double>::Unit(10, j); };
  CHECK(stretch(unit(0) + unit(1)) > 1.4 * stretch(unit(0) - unit(1)));
  CHECK(stretch(unit(0)) > 3 * stretch(unit(5)));
  CHECK_ERROR(OptionError, AdaptiveRkml{.kernel = Kernel::rbf()}.fit(x, ridge_function(x)),
              "exponential or laplacian");
}

TEST_CASE("An adaptive kernel's accumulators add up to its fit") {
  const auto [x, y] = blobs<double>(200, 4, 3, 2, 2);
  const AdaptiveRkml learner{.landmarks = 60, .ridge = 0.1};
  auto first = learner.accumulator(x, y);
  auto second = first;
  const std::vector<Split> halves = interleaved_folds(200, 2);
  first.add(SelectedRows(x, halves[0].train), y.select(halves[0].train));
  second.add(SelectedRows(x, halves[1].train), y.select(halves[1].train));
  first.merge(second);
  CHECK(first.size() == 200);
  const Matrix<double> some = x.topRows(10);
  CHECK(relative_error(distance_table(first.solve().metric, some),
                       distance_table(learner.fit(x, y).metric, some)) < 1e-8);
}

}  // namespace mensura::test
