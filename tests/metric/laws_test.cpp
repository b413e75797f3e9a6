#include <sstream>
#include <thread>

#include "support/learners.hpp"

// What every model promises, checked on each kind of model and on what each learner returns.

namespace mensura::test {
namespace {

constexpr Index law_inputs = 5;

template <Real S>
struct NamedModel {
  std::string name;
  AnyMetric<S> metric;
};

template <Real S>
const std::vector<NamedModel<S>>& all_models() {
  static const std::vector<NamedModel<S>> models = [] {
    const auto curves = [](Index degree) {
      return Curvilinear<S>::from_coefficients(
          {random_matrix<S>(degree, law_inputs, 1), random_matrix<S>(degree, law_inputs, 2)});
    };
    const auto linear = Mahalanobis<S>::from_factor(random_matrix<S>(3, law_inputs));
    std::vector<NamedModel<S>> made{
        {"Euclidean", Euclidean<S>(law_inputs)},
        {"Mahalanobis", linear},
        {"Normalized", Normalized(linear)},
        {"Refined", Refinement{}.apply(linear).metric},
        {"Curvilinear, degree 2", curves(2)},
        {"Curvilinear, degree 6", curves(6)},
        {"Joined", Joined<S>({{linear, 2}, {curves(2), 0.5}})},
    };
    const auto [x, y] = blobs<S>(90, law_inputs, 3, 2, 2);
    for (const TestedLearner<S>& learner : all_learners<S>())
      made.push_back({learner.name, learner.fit(x, y).metric});
    return made;
  }();
  return models;
}

}  // namespace

static_assert(EmbeddingMetric<Euclidean<float>> && EmbeddingMetric<Mahalanobis<double>> &&
              EmbeddingMetric<Curvilinear<float>> && EmbeddingMetric<AnyMetric<double>>);

TEMPLATE_TEST_CASE("Every model obeys the laws of a pseudo-metric, and embeds them", "", float,
                   double) {
  using S = TestType;
  const Matrix<S> x = random_matrix<S>(12, law_inputs, 4);
  for (const auto& [name, metric] : all_models<S>()) {
    INFO(name);
    const Matrix<S> d = distance_table(metric, x);
    const Matrix<S> embedded = metric.embed(x);
    CHECK(d.diagonal().isZero(0));
    CHECK(d == d.transpose());
    CHECK(d.minCoeff() >= 0);
    CHECK(d.maxCoeff() > 0);
    const double rounding = d.maxCoeff() * tolerance<S>(1e-5, 1e-13);
    for (Index i = 0; i < x.rows(); ++i) {
      for (Index j = 0; j < x.rows(); ++j) {
        REQUIRE(d(i, j) <= (d.row(i) + d.row(j)).minCoeff() + rounding);
        REQUIRE(d(i, j) == Approx((embedded.row(i) - embedded.row(j)).norm()).margin(rounding));
      }
    }
    CHECK(metric.squared_distance(x.row(0), x.row(1)) == Approx(d(0, 1) * d(0, 1)));
  }
}

TEMPLATE_TEST_CASE("Every model gives one answer, however the rows arrive", "", float, double) {
  using S = TestType;
  const Matrix<S> x = random_matrix<S>(250, law_inputs, 4);
  const Eigen::MatrixX<S> by_column = x;
  for (const auto& [name, metric] : all_models<S>()) {
    INFO(name);
    const Matrix<S> expected = metric.embed(x, {.threads = 1});
    for (const int threads : {2, 3})
      CHECK(same_bits(metric.embed(by_column, {.threads = threads}), expected));
    Matrix<S> alone(1, metric.output_dimension());
    metric.embed(detail::row_span(x, 101), detail::row_span(alone, 0));
    CHECK(same_bits<S>(alone, expected.row(101)));
    CHECK(same_bits(metric.embed(Vector<S>(x.row(101).transpose())), alone));
    CHECK(metric.distance(by_column.row(0), x.row(1).transpose()) ==
          metric.distance(x.row(0), x.row(1)));
    CHECK(metric.embed(x.topRows(0)).rows() == 0);
  }
}

TEST_CASE("Every model can be shared between threads", "[threads]") {
  const Matrix<float> x = random_matrix<float>(200, law_inputs, 4);
  for (const NamedModel<float>& model : all_models<float>()) {
    INFO(model.name);
    std::vector<Matrix<float>> results(3);
    {
      std::vector<JoiningThread> threads;
      threads.reserve(results.size());
      for (Matrix<float>& result : results)
        threads.emplace_back([&] { result = model.metric.embed(x); });
    }
    for (const Matrix<float>& result : results) CHECK(same_bits(result, model.metric.embed(x)));
  }
}

TEMPLATE_TEST_CASE("Every model gives the same bits after saving and loading", "", float, double) {
  using S = TestType;
  const Matrix<S> x = random_matrix<S>(40, law_inputs, 4);
  for (const auto& [name, metric] : all_models<S>()) {
    INFO(name);
    std::stringstream file;
    save(metric, file);
    const AnyMetric<S> again = load<S>(file);
    CHECK(again.to_bundle() == metric.to_bundle());
    CHECK(same_bits(again.embed(x), metric.embed(x)));
  }
}

TEST_CASE("Every model refuses rows of the wrong length, and values that are not finite") {
  const Matrix<float> x = random_matrix<float>(200, law_inputs);
  Matrix<float> spoiled = x;
  spoiled(150, 2) = std::numeric_limits<float>::quiet_NaN();
  Matrix<float> too_small(3, 1);
  for (const NamedModel<float>& model : all_models<float>()) {
    INFO(model.name);
    CHECK_ERROR(DataError, model.metric.embed(x.leftCols(4)), "4 columns", "takes 5");
    CHECK_ERROR(DataError, model.metric.embed(spoiled), "row 150, column 2", "NaN");
    CHECK_ERROR(DataError, model.metric.embed(x, too_small), "out");
    CHECK_ERROR(DataError, model.metric.distance(x.row(0), x.row(1).head(4)), "b:", "length 5");
    CHECK_ERROR(DataError, model.metric.distance(spoiled.row(150), x.row(1)), "a:", "column 2");
  }
}

}  // namespace mensura::test
