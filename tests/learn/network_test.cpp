#include <mensura/evaluate/classification.hpp>
#include <mensura/learn/network.hpp>
#include <mensura/search/classifier.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

/// The class follows thresholds in two columns, one of them heavy-tailed. Three more are noise.
std::pair<Matrix<float>, Labels> thresholds(Index rows, std::uint64_t seed) {
  Matrix<float> x = random_matrix<float>(rows, 5, seed);
  Labels y;
  for (Index i = 0; i < rows; ++i) {
    y.push_back((std::abs(x(i, 0)) > 0.7F ? 1 : 0) + (x(i, 1) > 0.3F ? 1 : 0));
    x(i, 1) = std::exp(5 * x(i, 1));
  }
  return {x, y};
}

double plain_silu(double x) { return x / (1 + std::exp(-x)); }

RowVector<double> through(const Matrix<double>& layer, const RowVector<double>& sums) {
  return sums.unaryExpr(&plain_silu) * layer.topRows(sums.size()) + layer.bottomRows(1);
}

/// Before the link, from the arrays of a file as the manual describes them.
RowVector<double> plain_outputs(const Bundle& bundle, const RowVector<double>& row) {
  const RowVector<double> knots = bundle.vector<double>("knots");
  const Matrix<double> curves = bundle.numbers<double>("curves");
  RowVector<double> sums = curves.bottomRows(1);
  Index first = 0;
  for (Index j = 0; j < row.size(); ++j) {
    const auto end = static_cast<Index>(bundle.integers("knot_ends")[j]);
    for (Index k = first + 1; k < end; ++k) {
      const double passed = (row[j] - knots[k - 1]) / (knots[k] - knots[k - 1]);
      sums += std::clamp(passed, 0.0, 1.0) * (curves.row(k) - curves.row(k - 1));
    }
    first = end;
  }
  return through(bundle.numbers<double>("head"), through(bundle.numbers<double>("hidden"), sums));
}

}  // namespace

TEST_CASE("Knots are a column's few values, or quantiles that no common value uses up") {
  Matrix<double> x = Matrix<double>::Zero(100, 2);
  for (Index i = 0; i < 100; ++i) x(i, 0) = static_cast<double>(i % 3);
  for (Index i = 1; i <= 16; ++i) x(i, 1) = static_cast<double>(i);
  const detail::Knots knots(x, 4);
  CHECK(std::ranges::equal(knots.of(0), std::array{0.0, 1.0, 2.0}));
  CHECK(std::ranges::equal(knots.of(1), std::array{0.0, 6.0, 16.0}));  // Of 25 zeros, and 16 more.
  Matrix<double> rows{{-5, 3}, {1.25, 99}};
  knots.locate<double>(rows);
  CHECK(rows == Matrix<double>{{0, 0.5}, {1.25, 2}});
}

TEST_CASE("A network's gradient is that of finite differences, under each link") {
  using detail::LinkFunction;
  const LinkFunction link =
      GENERATE(LinkFunction::identity, LinkFunction::logistic, LinkFunction::softmax);
  const std::vector<double> masks =
      GENERATE(std::vector<double>{}, std::vector<double>{2, 0, 2, 2, 0, 2, 0, 2, 2});
  Matrix<double> x = random_matrix<double>(30, 3);
  x.col(2) = x.col(2).array().sign();
  const detail::Knots knots(x, 4);
  knots.locate<double>(x);
  Matrix<double> outcomes = Matrix<double>::Zero(30, 3);
  for (Index i = 0; i < 30; ++i) outcomes(i, i % 3) = 1;
  const detail::NetworkLoss<double> loss(knots, x, outcomes, link, 5);
  detail::Random random(1);
  const Vector<double> start = 3 * loss.start(random);

  detail::NetworkLoss<double>::Pass pass;
  const auto value_at = [&](const Vector<double>& parameters) {
    loss.forward(loss.weights_at(parameters), detail::first_indices(30), pass, 1, masks);
    return pass.loss;
  };
  value_at(start);
  Vector<double> gradient(start.size());
  loss.backward(loss.weights_at(start), pass, gradient, 1);
  for (Index j = 0; j < start.size(); ++j) {
    const Vector<double> step = 1e-6 * Vector<double>::Unit(start.size(), j);
    const double rise = value_at(start + step) - value_at(start - step);
    REQUIRE(gradient[j] == Approx(rise / 2e-6).margin(1e-7));
  }
}

TEST_CASE("A network embeds as its formula says, and is constant beyond its knots") {
  const Matrix<double> x = random_matrix<double>(200, 3);
  const Targets y(Matrix<double>(x.leftCols(2).cwiseAbs()));
  const auto metric = Network{.width = 9, .axes = 3, .epochs = 2}.fit(x, y).metric;
  REQUIRE(metric.prediction_count() == 2);
  REQUIRE(metric.output_dimension() == 5);
  const Matrix<double> queries = 3 * random_matrix<double>(20, 3, 2);
  const Matrix<double> embedded = metric.embed(queries);
  for (Index i = 0; i < queries.rows(); ++i)
    CHECK((embedded.row(i) - plain_outputs(metric.to_bundle(), queries.row(i))).norm() < 1e-9);
  CHECK(metric.distance(RowVector<double>{{9, 0, 0}}, RowVector<double>{{1e300, 0, 0}}) == 0);
}

TEST_CASE("A network follows thresholds, on any count of threads") {
  const auto [x, y] = thresholds(2000, 1);
  const auto [queries, truth] = thresholds(500, 2);
  const Network learner{.width = 32, .epochs = 15, .batch_size = 200};
  const auto [metric, report] = learner.fit(x, y, {.threads = 1});
  CHECK(error_rate(KnnClassifier(metric, x, y).predict(queries), truth) < 0.06);
  CHECK(error_rate(KnnClassifier(Euclidean<float>(5), x, y).predict(queries), truth) > 0.2);
  CHECK(score_in(report).learned < score_in(report).untrained / 4);
  const Matrix<float> embedded = metric.embed(queries);
  CHECK((embedded.leftCols(3).rowwise().sum().array() - 1).abs().maxCoeff() < 1e-5);
  CHECK(same_bits(embedded, learner.fit(x, y, {.threads = 2}).metric.embed(queries)));
}

TEST_CASE("A network predicts tags, and keeps its best epoch") {
  const Matrix<float> x = random_matrix<float>(600, 2);
  std::vector<std::vector<std::string>> names;
  for (Index i = 0; i < x.rows(); ++i) names.push_back({x(i, 0) > 0 ? "east" : "west", "all"});
  const Tags tags = Tags::from_names(names);
  const Matrix<float> embedded =
      Network{.width = 16, .epochs = 10}.fit(x, tags).metric.embed(Matrix<float>{{2, 0}, {-2, 0}});
  const auto east = std::ranges::find(tags.names(), "east") - tags.names().begin();
  CHECK(embedded(0, east) > 0.9);
  CHECK(embedded(1, east) < 0.1);

  const Targets noise(random_matrix<double>(600, 1, 7));
  const auto [metric, report] = Network{.width = 32}.fit(x, noise);
  CHECK(report.stop_reason == StopReason::stopped_early);
  const Network shorter{.width = 32, .epochs = std::lround(report.chosen.at("epochs"))};
  CHECK(same_bits(metric.embed(x), shorter.fit(x, noise).metric.embed(x)));
}

TEST_CASE("A network refuses bad options and damaged arrays") {
  const auto [x, y] = thresholds(60, 1);
  const auto fit = [rows = x, labels = y](const Network& learner) {
    return learner.fit(rows, labels).metric;
  };
  CHECK_ERROR(OptionError, fit({.width = 0}), "Network::width");
  CHECK_ERROR(OptionError, fit({.dropout = 1}), "Network::dropout");
  const Bundle whole = fit({.width = 4, .epochs = 1}).to_bundle();
  const auto load_with = [&](const std::string& name, const Array& array) {
    Bundle bundle = whole;
    bundle.set(name, array);
    return NetworkMetric<float>::from_bundle(bundle);
  };
  using Integers = std::vector<std::int64_t>;
  const std::int64_t knots = whole.integers("knot_ends").back();
  CHECK_ERROR(DataError, load_with("knot_ends", {{2}, Integers{-3, knots}}), "knots");
  CHECK_ERROR(DataError, load_with("knot_ends", {{1}, Integers{knots}}), "ascending");
  CHECK_ERROR(DataError, load_with("link", {{}, Integers{3}}), "link");
  CHECK_ERROR(DataError, load_with("predictions", {{}, Integers{99}}), "predictions");
  CHECK_ERROR(DataError, load_with("head", whole.at("curves", 2)), "head");
}

}  // namespace mensura::test
