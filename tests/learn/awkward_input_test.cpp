#include "support/learners.hpp"

// Input that has broken other libraries, tried on every learner.

namespace mensura::test {
namespace {

template <Real S>
void check_usable(const Fitted<AnyMetric<S>>& fitted, const Matrix<S>& x) {
  const Matrix<S> embedded = fitted.metric.embed(x);
  CHECK(embedded.allFinite());
  CHECK((embedded.rowwise() - embedded.row(0)).norm() > 0);
}

}  // namespace

TEST_CASE("Units and origin do not change any learner's accuracy") {
  const Sample<double> plain = blobs<double>(500, 6, 3, 3, 2.5);
  std::vector<Sample<double>> changed(5, plain);
  changed[0].x *= 1e8;
  changed[1].x *= 1e-8;
  changed[2].x.col(1) *= 1e8;
  changed[3].x.array() += 1e8;
  changed[4].x *= 1e200;
  for (const TestedLearner<double>& learner : all_learners<double>()) {
    INFO(learner.name);
    const auto error = [&](const Sample<double>& sample) {
      const Holdout data(sample, 200);
      return data.error(learner.fit(data.train.x, data.train.y).metric);
    };
    const double expected = error(plain);
    CHECK(expected < 0.3);
    for (const Sample<double>& sample : changed)
      CHECK(error(sample) == Approx(expected).margin(0.011));
  }
}

TEST_CASE("The rounding of rows that are far from 0 adds no rank, and takes none") {
  const double offset = GENERATE(0, 100, 1000, 30000);
  const Scaling scaling = GENERATE(Scaling::standardize, Scaling::none);
  const auto rank_of = [&](const Matrix<double>& x) {
    const Matrix<float> rounded = (x.array() + offset).cast<float>();
    const Whitening whitening{.scaling = scaling};
    const Index rank = whitening.fit(rounded).metric.output_dimension();
    CHECK(whitening.fit(Matrix<double>(rounded.cast<double>())).metric.output_dimension() == rank);
    return rank;
  };
  Matrix<double> tall = random_matrix<double>(500, 4);
  CHECK(rank_of(tall) == 4);
  tall.col(3) = tall.leftCols(3).rowwise().sum();
  CHECK(rank_of(tall) == 3);
  CHECK(rank_of(random_matrix<double>(50, 200)) == 49);
}

TEST_CASE("Whole numbers in double count as exact, though float could hold them") {
  const Matrix<double> x = (random_matrix<double>(500, 3).array() > 0).cast<double>() + 1.6e7;
  CHECK(Whitening{}.fit(x).metric.output_dimension() == 3);
}

TEMPLATE_TEST_CASE("Every learner gives a finite model and the rank for degenerate rows", "", float,
                   double) {
  using S = TestType;
  Sample<S> data = blobs<S>(60, 4, 3, 2, 2);
  Index rank = 3;
  Index constant = 0;
  SECTION("one feature") {
    data = blobs<S>(60, 1, 3, 1, 2);
    rank = 1;
  }
  SECTION("a constant column") {
    data.x.col(2).setConstant(S(0.1));
    constant = 1;
  }
  SECTION("a column that is a sum of others") { data.x.col(3) = data.x.col(0) + data.x.col(1); }
  SECTION("duplicate rows") {
    data.x = data.x.topRows(6).replicate(10, 1).eval();
    rank = 4;
  }
  SECTION("12 rows of 200 columns") {
    data = blobs<S>(12, 200, 3, 50, 1);
    rank = 11;
  }
  for (const TestedLearner<S>& learner : all_learners<S>()) {
    INFO(learner.name);
    const auto fitted = learner.fit(data.x, data.y);
    check_usable(fitted, data.x);
    if (learner.name == "Auto") {  // It counts the columns that vary.
      CHECK(fitted.report.rank == std::min<Index>(data.x.cols() - constant, data.x.rows() - 1));
    } else if (learner.name == "Network") {
      CHECK(fitted.report.rank == std::min(fitted.metric.output_dimension(), data.x.rows() - 1));
    } else if (const Bundle bundle = fitted.metric.to_bundle();
               bundle.contains("kernel.name") || bundle.contains("first.kind")) {
      // A kernel that is not linear tells more directions apart than one.
      CHECK(fitted.report.rank >= std::min<Index>(fitted.metric.output_dimension(), 2));
      CHECK(fitted.report.rank <= detail::distinct_points(detail::Points(data.x)).rows());
    } else {
      CHECK(fitted.report.rank == std::min(rank, fitted.metric.output_dimension()));
    }
    CHECK(fitted.report.count(Warning::Kind::constant_columns) == constant);
  }
}

TEST_CASE("Every learner copes with tiny classes and with many of them") {
  const Matrix<float> x = blobs<float>(30, 4, 2, 2, 3).x;
  std::vector<int> classes(30, 0);
  for (int i = 1; i < 30; i += 2) classes[i] = 1;
  classes[0] = 2;
  classes[1] = classes[3] = classes[5] = 3;
  const Sample<float> couples = blobs<float>(2000, 8, 1000, 4, 10);
  const auto mates_found = [&](const AnyMetric<float>& metric) {
    const Matrix<Index> nearest = NeighbourIndex(metric, couples.x).search_self(1).ids;
    return 1 - error_rate(couples.y.select(std::span(nearest.data(), nearest.size())), couples.y);
  };
  const double baseline = mates_found(ScaledEuclidean{}.fit(couples.x).metric);
  for (const TestedLearner<float>& learner : all_learners<float>()) {
    if (!learner.uses_labels) continue;
    INFO(learner.name);
    const auto fitted = learner.fit(x, Labels(classes));
    check_usable(fitted, x);
    CHECK(fitted.report.count(Warning::Kind::singleton_classes) == 1);
    CHECK(mates_found(learner.fit(couples.x, couples.y).metric) > baseline);
  }
}

TEST_CASE("No learner cares what the classes are called") {
  const auto [x, y] = blobs<float>(60, 3, 2, 2, 2);
  const auto renamed = [&codes = y.codes()](const auto& first, const auto& second) {
    Labels labels;
    for (const Index code : codes) labels.push_back(code == 0 ? first : second);
    return labels;
  };
  for (const TestedLearner<float>& learner : all_learners<float>()) {
    INFO(learner.name);
    const Bundle expected = learner.fit(x, y).metric.to_bundle();
    for (const Labels& labels :
         {renamed("hid", "hId"), renamed(1, -1), renamed(1 << 24, (1 << 24) + 1)}) {
      CHECK(learner.fit(x, labels).metric.to_bundle() == expected);
    }
  }
}

TEST_CASE("Every learner succeeds on classes that are already apart") {
  const Holdout data(blobs<float>(90, 3, 3, 3, 100), 60);
  for (const TestedLearner<float>& learner : all_learners<float>()) {
    INFO(learner.name);
    const auto [metric, report] = learner.fit(data.train.x, data.train.y);
    CHECK(data.error(metric) == 0);
    if (learner.name == "Network") continue;  // A log loss always has more to gain.
    CHECK(report.stop_reason ==
          (report.steps > 0 ? StopReason::nothing_violated : StopReason::solved));
  }
}

TEST_CASE("Every learner names what is wrong with its input") {
  const Sample<float> data = blobs<float>(300, 3, 2, 2, 2);
  Matrix<float> with_nan = data.x;
  with_nan(217, 1) = std::numeric_limits<float>::quiet_NaN();
  Matrix<float> with_infinity = data.x;
  with_infinity(5, 2) = std::numeric_limits<float>::infinity();
  for (const TestedLearner<float>& learner : all_learners<float>()) {
    INFO(learner.name);
    CHECK_ERROR(DataError, learner.fit(Matrix<float>(0, 3), Labels()), "there are none");
    CHECK_ERROR(DataError, learner.fit(Matrix<float>(300, 0), data.y), "no columns");
    CHECK_ERROR(DataError, learner.fit(Matrix<float>::Constant(300, 3, 0.1F), data.y),
                "all are equal");
    CHECK_ERROR(DataError, learner.fit(data.x.topRows(20), data.y), "300 entries for 20 rows");
    CHECK_ERROR(DataError, learner.fit(with_nan, data.y), "row 217, column 1", "NaN");
    CHECK_ERROR(DataError, learner.fit(with_infinity, data.y), "row 5, column 2", "infinite");
    CHECK_ERROR(OptionError, learner.fit(data.x, data.y, {.threads = -1}), "threads");
    if (learner.uses_labels) {
      CHECK_ERROR(DataError, learner.fit(data.x, Labels(std::vector<int>(300, 7))), "one class");
    }
  }
}

TEMPLATE_TEST_CASE("Every learner gives the same bits at any thread count", "[threads][slow]",
                   float, double) {
  const auto [x, y] = blobs<TestType>(700, 60, 4, 5, 1);
  for (const auto& learner : all_learners<TestType>()) {
    INFO(learner.name);
    const Bundle expected = learner.fit(x, y, {.seed = 5, .threads = 1}).metric.to_bundle();
    for (const int threads : {2, 3, 13}) {
      CHECK(learner.fit(x, y, {.seed = 5, .threads = threads}).metric.to_bundle() == expected);
    }
  }
}

}  // namespace mensura::test
