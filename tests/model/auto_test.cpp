#include <mensura/evaluate/classification.hpp>
#include <mensura/store/metadata.hpp>

#include "customers.hpp"

// What `Auto` and its votes answer, in a model.

namespace mensura::test {
namespace {

/// Only the first two columns matter, and the first by a step.
double score_of(const Matrix<float>& x, Index i) { return (x(i, 0) > 0.3 ? 2 : -1) + x(i, 1); }

}  // namespace

TEST_CASE("A large table's probabilities are near the true ones, and a new class wins", "[slow]") {
  const Matrix<float> x = random_matrix<float>(6000, 4);
  const auto chance = [](double score) { return 1 / (1 + std::exp(-score)); };
  detail::Random random(3);
  Labels y;
  for (Index i = 0; i < x.rows(); ++i)
    y.push_back(random.uniform() < chance(score_of(x, i)) ? "yes" : "no");
  const auto [fitted, report] = Model::fit(x, {.supervision = y});
  CHECK(has_note(report, "tried: no learning, network, weighted columns"));
  Model model = reloaded(fitted);
  REQUIRE(model.vote().wide);
  CHECK(model.vote() == fitted.vote());

  const Matrix<float> queries = random_matrix<float>(300, 4, 2);
  const auto probabilities = [&] {
    std::vector<double> all;
    for (const Prediction& each : model.predict(queries))
      all.push_back(each.label == "yes" ? each.probability : 1 - each.probability);
    return all;
  };
  const std::vector<double> before = probabilities();
  double gap = 0;
  for (Index i = 0; i < queries.rows(); ++i)
    gap += std::abs(before[i] - chance(score_of(queries, i)));
  CHECK(gap / 300 < 0.045);

  const Matrix<float> strangers = random_matrix<float>(6, 4, 4).array() / 20 + 8;
  model.add(Matrix<float>(strangers.topRows(5)),
            {.supervision = Labels(std::vector<std::string>(5, "new"))});
  CHECK(model.predict(Matrix<float>(strangers.bottomRows(1)))[0].label == "new");
  model.remove({"6000", "6001", "6002", "6003", "6004"});
  CHECK(probabilities() == before);

  model.set_vote(Vote::majority());
  model.set_vote(Vote::soft());
  CHECK(model.vote() == fitted.vote());
  model.set_vote(Vote::soft(1));
  CHECK(!model.vote().wide);
}

TEST_CASE("A large table's estimates are near the truth, and their intervals cover", "[slow]") {
  const auto targets_of = [](const Matrix<float>& x, std::uint64_t seed) {
    Matrix<double> y = 0.2 * random_matrix<double>(x.rows(), 1, seed);
    for (Index i = 0; i < x.rows(); ++i) y(i) += score_of(x, i);
    return y;
  };
  const Matrix<float> x = random_matrix<float>(6000, 4);
  const auto [fitted, report] = Model::fit(x, {.supervision = Targets(targets_of(x, 7))});
  REQUIRE(fitted.vote().wide);
  const Matrix<float> queries = random_matrix<float>(1000, 4, 2);
  const Matrix<double> truth = targets_of(queries, 8);
  double error = 0;
  double covered = 0;
  for (Index i = 0; const Prediction& each : reloaded(fitted).predict(queries, {.coverage = 0.9})) {
    const double value = truth(i++);
    error += std::abs(each.values.at(0) - value) / 1000;
    covered += each.intervals.at(0).first <= value && value <= each.intervals[0].second ? 1e-3 : 0;
  }
  CHECK(error < 0.18);  // The noise alone gives 0.16.
  CHECK(covered == Approx(0.9).margin(0.035));
}

TEST_CASE("Classes that validation lacks leave the predictions as the first outputs", "[slow]") {
  const Matrix<float> x = random_matrix<float>(6000, 14);
  Labels y;
  for (Index i = 0; i < 10; ++i) y.push_back(detail::concat("alone ", i));
  for (Index i = 10; i < x.rows(); ++i) y.push_back(score_of(x, i) > 0 ? "yes" : "no");
  const Model model =
      Model::fit(x, {.supervision = y, .method = Method{"auto", {{"dimensions", "30"}}}}).model;
  CHECK(model.vote().wide.value_or(Vote::Wide{}).predictions == 12);
  const Matrix<double> points = model.embed(Matrix<float>(x.topRows(50))).cast<double>();
  CHECK(points.cols() == 30);
  const Vector<double> totals = points.leftCols(12).rowwise().sum();
  CHECK(totals.minCoeff() == Approx(totals.maxCoeff()).epsilon(1e-4));
}

TEST_CASE("The report says so where the columns predict nothing", "[slow]") {
  const Matrix<float> x = random_matrix<float>(GENERATE(600, 6000), 4);
  Labels noise;
  Labels signal;
  for (Index i = 0; i < x.rows(); ++i) {
    noise.push_back(i % 4 == 0 ? "yes" : "no");
    signal.push_back(score_of(x, i) > 0 ? "yes" : "no");
  }
  // The Brier score of the shares 1/4 and 3/4 is 0.375.
  CHECK(
      has_note(Model::fit(x, {.supervision = noise}).report, "constant guess has a loss of 0.37"));
  CHECK(!has_note(Model::fit(x, {.supervision = signal}).report, "constant guess"));
}

TEST_CASE("Ten rows of a class among thousands are not lost", "[slow]") {
  Matrix<float> x = random_matrix<float>(6000, 8);
  std::vector<std::string> y(6000, "usual");
  for (Index i = 0; i < x.rows(); i += 600) {
    x(i, 0) += 6;
    y[i] = "rare";
  }
  const auto [model, report] =
      Model::fit(x, {.supervision = Labels(y), .method = Method{"auto", {{"effort", "0.1"}}}});
  CHECK(!has_note(report, "network"));
  Matrix<float> queries = random_matrix<float>(50, 8, 2);
  queries.col(0).array() += 6;
  CHECK(std::ranges::count(model.predict(queries), "rare", &Prediction::label) >= 42);
}

TEST_CASE("Several targets are learned alike, whatever their units") {
  const Matrix<float> x = random_matrix<float>(300, 4);
  const std::string method = GENERATE("auto", "network");
  const auto second_of = [&](double unit) {
    Matrix<double> y = x.leftCols(2).cast<double>();
    y.col(0) *= unit;
    return Model::fit(x, {.supervision = Targets(y), .method = method})
        .model.predict(Matrix<float>{{0, 1, 0, 0}})[0]
        .values.at(1);
  };
  CHECK(second_of(1) == Approx(1).margin(0.2));
  CHECK(second_of(4096) == Approx(second_of(1)));
}

TEST_CASE("Far targets vote as they are where their neighbours agree with them") {
  Matrix<float> x = random_matrix<float>(1000, 2);
  Matrix<double> y = x.col(1).cast<double>();
  x.col(0).head(8).array() += 20;
  y.topRows(8).array() += 1000;
  y(500) = 1e6;
  const Model model = Model::fit(x, {.supervision = Targets(y), .method = "column-weights"}).model;
  CHECK(model.predict(Matrix<float>{{20, 0}})[0].values.at(0) == Approx(1000).margin(50));
  CHECK(model.predict(Matrix<float>(x.row(500)))[0].values.at(0) < 1010);
}

}  // namespace mensura::test
