#include <set>

#include <mensura/learn/cdml.hpp>

#include "train/gradient_check.hpp"

namespace mensura::test {

TEST_CASE("Where the pairs bound the steps, those are longer, unless their count is given") {
  struct Options {
    std::optional<Index> steps{};
    std::optional<Index> batch_size = 1000;
    double learning_rate = 1;
    double noise = 0;
  };
  const auto plan = [](Options options, double most_pairs) {
    Report report;
    return detail::plan_training(
        options, 9000, 8, {.passes = 100, .most_steps = 2000, .most_pairs = most_pairs}, report);
  };
  CHECK(plan({}, 1e12).steps == 900);
  CHECK(plan({}, 1e12).learning_rate == 1);
  CHECK(plan({}, 625e6).steps == 625);
  CHECK(plan({}, 625e6).learning_rate == Approx(1.2));
  CHECK(plan({.steps = 50}, 625e6).learning_rate == 1);
}

TEST_CASE("The gradient through curves matches finite differences for every loss", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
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
  const AnyPairLoss own = [](double d, bool similar) {
    return similar ? std::log1p(d) : std::exp(-d);
  };
  SECTION("a user's loss") {
    check(detail::LabelPairObjective<double>(y, 27, own));
    check(detail::ComparisonObjective<double, Pair, detail::OwnLoss>(pairs, 200, {&own}));
    check(detail::ComparisonObjective<double, Triplet, detail::OwnLoss>(triplets, 45, {&own}));
  }
  SECTION("softmax on triplets") {
    check(detail::ComparisonObjective<double, Triplet, detail::TripletSoftmax>(triplets, 45, {}));
  }
}

TEMPLATE_TEST_CASE("The batch losses equal their definitions", "[simd]", float, double) {
  ON_EACH_INSTRUCTION_SET();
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

TEMPLATE_TEST_CASE("The slopes are right whether anchors feel few rows or many", "[simd]", float,
                   double) {
  using S = TestType;
  ON_EACH_INSTRUCTION_SET();
  const double spread = GENERATE(0.1, 0.6, 3.0);  // From all anchors dense to all sparse.
  const Sample<S> data = blobs<S>(130, 19, 3, 2, 1);
  detail::NeighbourhoodObjective<S> objective(data.y, 130, detail::MassLoss::log);
  detail::Random random(1);
  const std::span<const Index> batch = objective.draw(random);
  const Matrix<S> e = select_rows(data.x, batch) * static_cast<S>(spread / 2);
  const Labels y = data.y.select(batch);
  Matrix<double> expected = Matrix<double>::Zero(130, 19);
  for (Index i = 0; i < 130; ++i) {
    const Matrix<double> offsets = (e.rowwise() - e.row(i)).template cast<double>();
    Vector<double> weights = offsets.rowwise().squaredNorm();
    weights[i] = 1e9;
    weights = (weights.minCoeff() - weights.array()).max(-50).exp();
    weights[i] = 0;
    double own = 0;
    for (Index j = 0; j < 130; ++j) own += y[i] == y[j] ? weights[j] : 0;
    for (Index j = 0; j < 130; ++j) {
      const double slope = weights[j] * ((y[i] == y[j] ? 1 / own : 0) - 1 / weights.sum()) / 130;
      expected.row(j) += 2 * slope * offsets.row(j);
      expected.row(i) -= 2 * slope * offsets.row(j);
    }
  }
  Matrix<S> gradient;
  objective.evaluate(e, gradient, 2);
  CHECK(relative_error(Matrix<double>(gradient.template cast<double>()), expected) <
        tolerance<S>(2e-3, 1e-7));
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

}  // namespace mensura::test
