#include <mensura/evaluate/classification.hpp>
#include <mensura/learn/auto.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/table/fit_table.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"
#include "table/mean_targets.hpp"

namespace mensura::test {
namespace {

/// The class follows column 0, at three scales. The other three columns are noise.
std::pair<Matrix<float>, Labels> stripes(Index rows, std::uint64_t seed) {
  detail::Random random(seed);
  Matrix<float> x(rows, 4);
  Labels y;
  for (Index i = 0; i < rows; ++i) {
    for (float& value : detail::row_span(x, i)) value = static_cast<float>(random.uniform());
    y.push_back(std::sin(6 * x(i, 0)) + std::sin(30 * x(i, 0)) + std::sin(150 * x(i, 0)) > 0);
  }
  return {x, y};
}

template <class Supervision>
void check_gradient(const Supervision& supervision) {
  const Matrix<double> x = random_matrix<double>(supervision.size(), 3);
  const detail::Ballots ballots(supervision);
  const detail::Relations unrelated;
  const detail::NeighbourLoss<double> loss{x, ballots, unrelated, 7};
  const std::vector<Index> queries = detail::first_indices(x.rows());
  const RowVector<double> logs{{0.3, -0.5, 1.0}};
  const auto lists = loss.find(queries, loss.weighted_by(logs), 1);
  for (Index j = 0; j < 3; ++j) {
    const RowVector<double> step = 1e-6 * RowVector<double>::Unit(3, j);
    const double rise = loss.at(queries, lists, loss.weighted_by(logs + step), 1).error -
                        loss.at(queries, lists, loss.weighted_by(logs - step), 1).error;
    CHECK(loss.at(queries, lists, loss.weighted_by(logs), 1).gradient[j] ==
          Approx(rise / 2e-6).margin(1e-7));
  }
}

}  // namespace

TEST_CASE("The gradient of the true neighbours' loss is that of finite differences") {
  check_gradient(stripes(40, 1).second);
  check_gradient(Targets(random_matrix<double>(40, 2)));
}

TEST_CASE("Column weights find a scale that is finer than any batch's", "[slow]") {
  const auto [x, y] = stripes(6000, 1);
  const auto [queries, truth] = stripes(500, 2);
  const auto error_of = [&, rows = x, labels = y, fresh = queries,
                         right = truth](const auto& metric) {
    return error_rate(KnnClassifier(metric, rows, labels).predict(fresh), right);
  };
  const auto weights = ColumnWeights{}.fit(x, y, {.threads = 1}).metric;
  CHECK(weights.scaler().scale()[0] > 30 * weights.scaler().scale().tail(3).maxCoeff());
  CHECK(same_bits(weights.embed(queries),
                  ColumnWeights{}.fit(x, y, {.threads = 2}).metric.embed(queries)));
  CHECK(error_of(Euclidean<float>(4)) > 0.15);
  CHECK(error_of(weights) < 0.03);
  CHECK(error_of(Auto{.effort = 0.1}.fit(x, y).metric) < 0.03);
}

TEST_CASE("A large fit that is stopped keeps the parts that it has finished", "[slow]") {
  const auto [x, y] = stripes(6000, 1);
  const auto [queries, truth] = stripes(500, 2);
  StopSource source;
  Index calls = 0;
  const auto stop_after_the_weights = [&](const Progress& progress) {
    if (progress.stage == "fitting the parts" && ++calls > ColumnWeights{}.steps + 2)
      source.request_stop();
  };
  const auto [metric, report] =
      Auto{}.fit(x, y, {.progress = stop_after_the_weights, .stop = source.get_token()});
  CHECK(report.stop_reason == StopReason::stopped);
  CHECK(error_rate(KnnClassifier(metric, x, y).predict(queries), truth) < 0.05);
}

TEST_CASE("Column weights learn nothing from a row's own group") {
  // Column 0 names a group, and so its class. Column 1 is a noisy sign of the class.
  Matrix<float> x = random_matrix<float>(1200, 2);
  Labels y;
  detail::Relations relations;
  for (Index i = 0; i < x.rows(); ++i) {
    relations.groups.push_back(i % 120);
    y.push_back(detail::mixed_bits(i % 120) % 2);
    x(i, 0) = static_cast<float>(i % 120);
    x(i, 1) += y[i] == "1" ? 1.5F : 0;
  }
  const auto ratio = [&](const detail::Rows<float>& rows) {
    const RowVector<float> weights = ColumnWeights{}.fit(rows, y).metric.scaler().scale();
    return 35 * weights[0] / weights[1];  // In standard deviations.
  };
  CHECK(ratio(detail::Rows<float>(x)) > 10);
  CHECK(ratio(detail::with_relations(detail::Rows<float>(x), relations)) < 1);
}

TEST_CASE("Auto is no wider than its dimensions, and narrowing keeps what the outputs span") {
  const auto [x, y] = stripes(120, 1);
  CHECK(Auto{.dimensions = 3}.fit(x, y).metric.output_dimension() == 3);
  CHECK(Auto{.scaling = Scaling::standardize}
            .fit(random_matrix<float>(120, 150), y)
            .metric.output_dimension() <= 96);
  CHECK_ERROR(OptionError, Auto{.dimensions = 0}.fit(x, y), "dimensions");

  const AnyMetric<float> once = Euclidean<float>(4);
  const AnyMetric<float> twice = Joined<float>({{once, 1}, {once, 3}});
  const Matrix<float> narrow = detail::narrowed(twice, 4, detail::Rows<float>(x), {}).embed(x);
  CHECK((narrow.row(0) - narrow.row(1)).norm() ==
        Approx(2 * (x.row(0) - x.row(1)).norm()).epsilon(1e-4));
}

TEST_CASE("Many categories become their mean targets, which a learner sees out of fold") {
  std::vector<std::string> shops;
  Labels y;
  for (Index i = 0; i < 2000; ++i) {
    shops.push_back(detail::concat("shop", i % 400));
    y.push_back(detail::mixed_bits(i) % 2);  // Pure noise.
  }
  DataFrame table;
  table.add("shop", shops);
  CHECK(TableEncoder::fit(table, y).encoder.output_dimension() == 64);
  const TableEncoder encoder = TableEncoder::fit(table, y, {.mean_targets = true}).encoder;
  REQUIRE(encoder.output_dimension() == 1);
  CHECK(TableEncoder::from_bundle(encoder.to_bundle()).encode(table) == encoder.encode(table));

  const Matrix<double> first_class = detail::outcomes_of(detail::Ballots(y)).array() - 0.5;
  const auto correlation = [&](const Matrix<double>& codes) {
    return codes.col(0).normalized().dot(first_class.col(0).normalized());
  };
  // A row is one of its shop's five, so its own mean correlates by 1 / sqrt 5.
  CHECK(correlation(encoder.encode<double>(table)) == Approx(0.447).margin(0.05));
  const auto rows =
      detail::encoded_table<double>(encoder, detail::borrow_or_own(table), &y, {}, {}, {});
  CHECK(std::abs(correlation(rows.read_all())) < 0.08);
}

}  // namespace mensura::test
