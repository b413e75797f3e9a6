#include "support/learners.hpp"

// What a report promises is what its metric and its vote then get on new rows.

namespace mensura::test {
namespace {

double brier_score(const AnyMetric<float>& metric, const Vote& vote, const Holdout<float>& data) {
  const ClassProbabilities found =
      KnnClassifier(metric, data.train.x, data.train.y, vote).probabilities(data.test.x);
  double sum = 0;
  for (Index i = 0; i < found.values.rows(); ++i) {
    for (std::size_t c = 0; c < found.classes.size(); ++c)
      sum += detail::square(found.values.row(i)[static_cast<Index>(c)] -
                            (found.classes[c] == data.test.y[i] ? 1 : 0));
  }
  return sum / static_cast<double>(found.values.rows());
}

/// Twenty classes with random centres, which two dimensions cannot keep apart.
Sample<float> crowded_classes(Index rows, Index columns, std::uint64_t seed) {
  constexpr Index classes = 20;
  const Matrix<float> centres = random_matrix<float>(classes, columns, seed);
  Sample<float> data{random_matrix<float>(rows, columns, seed + 1), {}};
  for (Index row = 0; row < rows; ++row) {
    data.x.row(row) += 1.2F * centres.row(row % classes);
    data.y.push_back(row % classes);
  }
  return data;
}

}  // namespace

TEST_CASE("Every learner that validates on classes gets the Brier score that it reports") {
  const Index dimensions = GENERATE(2, 4, 12);
  const Holdout<float> data(crowded_classes(2400, 12, dimensions), 1200);
  const auto check = [&](const char* name, const auto& learner) {
    const auto fitted = learner.fit(data.train.x, data.train.y);
    CAPTURE(name, dimensions);
    CHECK(fitted.report.rank <= fitted.metric.output_dimension());
    CHECK(
        score_in(fitted.report).learned ==
        Approx(brier_score(fitted.metric, fitted.report.vote.value_or(Vote{}), data)).margin(0.08));
  };
  check("auto", Auto{.dimensions = dimensions});
  check("auto, uniform",
        Auto{.effort = 0.5, .scaling = Scaling::uniform, .dimensions = dimensions});
  check("adapter", Adapter{.dimensions = dimensions});
  check("adapter of low rank", Adapter{.dimensions = dimensions, .rank = 4, .hard_negatives = 1});
  Cdml curves{.curves = dimensions};
  Nca components{.dimensions = dimensions};
  Lmnn margins{.dimensions = dimensions};
  curves.early_stopping = components.early_stopping = margins.early_stopping = true;
  curves.steps = components.steps = margins.steps = 100;
  check("cdml", curves);
  check("nca", components);
  check("lmnn", margins);
}

TEST_CASE("Every learner that validates on real targets gets the error that it reports") {
  const Index dimensions = GENERATE(1, 6);
  const Matrix<float> x = random_matrix<float>(3000, 6, dimensions);
  const Matrix<double> y = (x.col(0).array().sin() + x.col(1).array() * x.col(2).array() +
                            0.5F * random_matrix<float>(3000, 1, 9).array())
                               .cast<double>();
  const Targets known(y.topRows(1500));
  const auto check = [&](const auto& learner) {
    const auto fitted = learner.fit(x.topRows(1500), known);
    const KnnRegressor regressor(fitted.metric, x.topRows(1500), known,
                                 fitted.report.vote.value_or(Vote{}));
    const double got =
        (regressor.predict(x.bottomRows(1500)) - y.bottomRows(1500)).squaredNorm() / 1500;
    CHECK(score_in(fitted.report).learned == Approx(got).epsilon(0.3));
  };
  check(Auto{.dimensions = dimensions});
  Mlkr regression{.dimensions = dimensions};
  regression.early_stopping = true;
  regression.steps = 100;
  check(regression);
}

TEST_CASE("A report on new classes or on pairs is of the narrowed metric too") {
  const Holdout<float> data(crowded_classes(1200, 12, 5), 600);
  const auto promised = [](const auto& fitted) { return score_in(fitted.report).learned; };
  const Pairs pairs = nearby_pairs(data.train.y, 20);
  const auto on_pairs = Auto{.dimensions = 1}.fit(data.train.x, pairs);
  CHECK(
      promised(on_pairs) ==
      Approx(
          1 -
          evaluate_verification(on_pairs.metric, data.test.x, nearby_pairs(data.test.y, 20)).auc())
          .margin(0.06));
  const auto on_classes = [&](const auto& narrow, const auto& wide) {
    CHECK(promised(narrow.fit(data.train.x, data.train.y)) >
          promised(wide.fit(data.train.x, data.train.y)) + 0.15);
  };
  on_classes(Auto{.goal = Goal::new_classes, .dimensions = 2}, Auto{.goal = Goal::new_classes});
  on_classes(Adapter{.goal = Goal::new_classes, .dimensions = 2},
             Adapter{.goal = Goal::new_classes});
}

TEST_CASE("A wild target becomes the most extreme of the others, and a long tail stays") {
  std::vector<double> values(200);
  std::iota(values.begin(), values.end(), 0.0);
  values[7] = 1e6;
  values[9] = -1e5;
  values[11] = 700;
  Report report;
  const Matrix<double> tamed = detail::tamed(Targets(values), report).values();
  CHECK(tamed(7, 0) == 700);
  CHECK(tamed(9, 0) == 0);
  CHECK(tamed(11, 0) == 700);
  CHECK(report.count(Warning::Kind::wild_targets) == 2);
}

}  // namespace mensura::test
