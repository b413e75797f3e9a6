#include <map>

#include <mensura/mensura.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

Vector<double> shares_in_order(const Explanation& explanation) {
  Vector<double> shares(explanation.shares.size());
  for (const auto& [column, share] : explanation.shares)
    shares[std::stoi(column.substr(7)) - 1] = share;
  return shares;
}

}  // namespace

TEST_CASE("A linear metric's shares are the terms of its quadratic form") {
  const auto metric = Mahalanobis<double>::from_factor(random_matrix<double>(3, 5));
  Matrix<double> x = random_matrix<double>(2, 5, 2);
  x(0, 3) = x(1, 3);
  const Vector<double> difference = (x.row(0) - x.row(1)).transpose();
  const Vector<double> terms = difference.cwiseProduct(metric.matrix() * difference);
  const Explanation found = explain(metric, x.row(0), x.row(1));
  CHECK(found.distance == Approx(metric.distance(x.row(0), x.row(1))));
  CHECK((shares_in_order(found) - terms / terms.sum()).norm() < 1e-12);
  CHECK(std::ranges::is_sorted(found.shares, std::greater(), &ColumnShare::share));
  CHECK(shares_in_order(explain(metric, x.row(0), x.row(0))).isZero(0));
  CHECK_ERROR(DataError, explain(metric, x, std::vector<std::string>{"a"}), "columns");
  CHECK_ERROR(DataError, explain(metric, x.topRows(1)), "two");
}

TEST_CASE("With many columns, the fewer orders are still exact for a linear metric") {
  const auto metric = Mahalanobis<double>::from_factor(random_matrix<double>(3, 1500));
  const Matrix<double> x = random_matrix<double>(2, 1500, 2);
  const Vector<double> difference = (x.row(0) - x.row(1)).transpose();
  const Vector<double> terms = difference.cwiseProduct(metric.matrix() * difference);
  CHECK((shares_in_order(explain(metric, x.row(0), x.row(1))) - terms / terms.sum()).norm() < 1e-9);
}

TEST_CASE("A kernel metric's shares are near the Shapley values of all orders") {
  const auto metric = KernelMetric<double>::from_weights(
      Kernel::exponential(2), random_matrix<double>(20, 4), random_matrix<double>(6, 20, 2));
  const Matrix<double> x = random_matrix<double>(2, 4, 3);
  // The worth of a mixed row: how much nearer to b and farther from a it is than a.
  const auto worth = [&](const RowVector<double>& row) {
    return (metric.squared_distance(row, x.row(0)) - metric.squared_distance(row, x.row(1))) / 2;
  };
  Vector<double> exact = Vector<double>::Zero(4);
  std::array order{0, 1, 2, 3};
  do {
    RowVector<double> row = x.row(0);
    for (const int j : order) {
      exact[j] -= worth(row);
      row[j] = x(1, j);
      exact[j] += worth(row);
    }
  } while (std::ranges::next_permutation(order).found);
  CHECK(exact.sum() / 24 == Approx(metric.squared_distance(x.row(0), x.row(1))));
  const Vector<double> found = shares_in_order(explain(metric, x.row(0), x.row(1)));
  CHECK((found - exact / exact.sum()).cwiseAbs().maxCoeff() < 0.02);
  CHECK(found == shares_in_order(explain(metric, x.row(0), x.row(1), {}, {.threads = 1})));
}

TEST_CASE("Overall, planted columns take the distance and noise does not") {
  const auto [x, y] = blobs<float>(400, 8, 4, 2, 3);
  const auto signal_share = [&rows = x](const AnyMetric<float>& metric) {
    return shares_in_order(explain(metric, rows)).head(2).sum();
  };
  CHECK(signal_share(ScaledEuclidean{}.fit(x).metric) == Approx(0.25).margin(0.04));
  CHECK(signal_share(Lfda{}.fit(x, y).metric) > 0.8);
  CHECK(signal_share(Cdml{}.fit(x, y).metric) > 0.8);
  CHECK(signal_share(Rkml{}.fit(x, y).metric) > 0.8);
  CHECK(signal_share(AdaptiveRkml{}.fit(x, y).metric) > 0.9);
}

}  // namespace mensura::test
