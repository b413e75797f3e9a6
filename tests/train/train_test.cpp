#include <set>

#include <mensura/learn/cdml.hpp>

#include "train/gradient_check.hpp"

namespace mensura::test {

TEST_CASE("The gradient through curves matches finite differences for every loss") {
  const Index degree = GENERATE(1, 2, 3, 5);
  CAPTURE(degree);
  const auto [x, y] = blobs<double>(30, 3, 3, 2, 1);
  Report report;
  const detail::TrainingRows<double> rows(detail::Rows<double>(x, "x"), Scaling::standardize, 1,
                                          report);
  detail::Random random(2);
  std::vector<detail::WeightedCurve> curves;
  for (int j = 0; j < 3; ++j) {
    curves.push_back(
        detail::weighted_curve(random.normal_matrix<double>(degree, 3), 1.5, degree, random));
  }
  detail::CurveMap<double> map(
      curves,
      {.dropout = 0.3, .bend_penalty = 0.01, .lambda = 0.05, .unit = 1.3, .least_stiffness = 0});
  const auto check = [&](detail::Objective<double>&& objective) {
    check_gradient(map, objective, rows);
  };
  std::vector<Pair> pairs = detail::usable_comparisons(nearby_pairs(y, 3), rows, report);
  pairs[0].weight = 3;
  const std::vector<Triplet> triplets =
      detail::usable_comparisons(nearby_triplets(y), rows, report);

  SECTION("neighbourhood") {
    check(detail::NeighbourhoodObjective<double>(y, 27, detail::MassLoss::log));
  }
  SECTION("expected misses") {
    check(detail::NeighbourhoodObjective<double>(y, 27, detail::MassLoss::miss));
  }
  SECTION("hinge on labels") { check(detail::LabelHingeObjective<double>(y, 27, {})); }
  SECTION("hinge on pairs") {
    check(detail::ComparisonObjective<double, Pair, detail::PairHinge>(pairs, 200, {}));
  }
  SECTION("hinge on triplets") {
    check(detail::ComparisonObjective<double, Triplet, detail::TripletHinge>(triplets, 45, {}));
  }
  SECTION("softmax on triplets") {
    check(detail::ComparisonObjective<double, Triplet, detail::TripletSoftmax>(triplets, 45, {}));
  }
}

TEMPLATE_TEST_CASE("The batch losses equal their definitions", "", float, double) {
  using S = TestType;
  const auto [x, y] = blobs<S>(50, 4, 3, 2, 1);
  const auto batch_loss = [&, &rows = x](detail::Objective<S>&& objective) {
    detail::Random random(1);
    Matrix<S> gradient;
    return objective.evaluate(select_rows(rows, objective.draw(random)), gradient, 2).value;
  };
  double log_loss = 0;
  double misses = 0;
  std::array<double, 2> hinges{};
  std::array<double, 2> pairs{};
  for (Index i = 0; i < 50; ++i) {
    std::array<double, 2> mass{};
    for (Index j = 0; j < 50; ++j) {
      if (j == i) continue;
      const double d = (x.row(i) - x.row(j)).squaredNorm();
      const std::size_t same = y[i] == y[j] ? 1 : 0;
      mass[same] += std::exp(-d);
      hinges[same] += std::pow(std::max(0.0, same == 1 ? d - 2 : 8 - d), 2);
      pairs[same] += 1;
    }
    log_loss -= std::log(mass[1] / (mass[0] + mass[1])) / 50;
    misses += mass[0] / (mass[0] + mass[1]) / 50;
  }
  CHECK(batch_loss(detail::NeighbourhoodObjective<S>(y, 50, detail::MassLoss::log)) ==
        Approx(log_loss));
  CHECK(batch_loss(detail::NeighbourhoodObjective<S>(y, 50, detail::MassLoss::miss)) ==
        Approx(misses));
  CHECK(batch_loss(detail::LabelHingeObjective<S>(y, 50, {})) ==
        Approx((hinges[0] / pairs[0] + hinges[1] / pairs[1]) / 2));
}

TEST_CASE("Batches hold distinct rows that have class-mates, and reach every row") {
  const Index classes = GENERATE(3, 200, 1000);
  const Labels labels = blobs<float>(2000, 1, classes, 1, 1).y;
  detail::ClassBatches batches(labels, 101);
  detail::Random random(1);
  std::set<Index> seen;
  for (int b = 0; b < 100; ++b) {
    const std::span<const Index> batch = batches.draw(random);
    REQUIRE(std::set(batch.begin(), batch.end()).size() == 101);
    const auto members = labels.select(batch).rows_by_class();
    REQUIRE(std::ranges::count(members, 1U, &std::vector<Index>::size) <= 1);
    seen.insert(batch.begin(), batch.end());
  }
  CHECK(seen.size() == 2000);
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

TEST_CASE("Subspace iteration finds the axes of the covariance") {
  const Matrix<double> x =
      plain_product(random_matrix<double>(80, 5, 1), random_matrix<double>(5, 120, 2));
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
