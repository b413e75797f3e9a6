#include <mensura/learn/auto.hpp>
#include <mensura/learn/itml.hpp>
#include <mensura/learn/lsml.hpp>
#include <mensura/learn/nystrom.hpp>
#include <mensura/table/fit_table.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("No landmark is a training row") {
  const Matrix<double> distinct = random_matrix<double>(150, 4);
  const Matrix<double> x = distinct.replicate(3, 1);
  const LandmarkChoice choice = GENERATE(LandmarkChoice::random, LandmarkChoice::kmeans);
  const Index count = GENERATE(20, 100, 450);
  const auto metric = Nystrom{.landmarks = count, .landmark_choice = choice}.fit(x).metric;
  Matrix<double> scaled = distinct;
  metric.scaler().apply(scaled);
  const Neighbours<double> nearest =
      NeighbourIndex(Euclidean<double>(4), scaled).search(metric.landmarks(), 1);
  CHECK(nearest.distances.minCoeff() > 1e-3);
  CHECK(nearest.distances.mean() < 0.4);  // The rows have a length of 1.
}

TEST_CASE("A kernel model in float is accurate, even if its weights cancel") {
  Sample<float> data = blobs<float>(300, 5, 3, 3, 1);
  data.x = (data.x.array() + 10).rowwise() * RowVector<float>{{1, 3, 10, 30, 300}}.array();
  const char* const name = GENERATE("hellinger", "chi_squared", "rbf", "polynomial");
  const auto narrow =
      Rkml{.kernel = Kernel::from_name(name), .ridge = 1e-7}.fit(data.x, data.y).metric;
  const auto wide = KernelMetric<double>::from_bundle(narrow.to_bundle());
  const Matrix<double> expected =
      distance_table(Euclidean<double>(3), wide.embed(Matrix<double>(data.x.cast<double>())));
  const Matrix<double> found =
      distance_table(Euclidean<double>(3), Matrix<double>(narrow.embed(data.x).cast<double>()));
  CHECK(((found - expected).array().abs() <= 0.005 * expected.array()).all());
}

TEST_CASE("Among rows in groups, the ridge is judged on other groups") {
  const Matrix<double> places = random_matrix<double>(60, 4, 1);
  const Matrix<double> x = places.replicate(8, 1) + 0.05 * random_matrix<double>(480, 4, 2);
  const Targets targets(Matrix<double>(random_matrix<double>(60, 1, 3).replicate(8, 1)));
  detail::Relations relations;
  for (Index row = 0; row < 480; ++row) relations.groups.push_back(row % 60);
  // The targets are noise, so a new row is best predicted by their mean.
  const auto noise = [&](const detail::Rows<double>& rows) {
    return Rkml{.kernel = Kernel::rbf(0.3), .landmarks = 200}
               .fit(rows, targets)
               .metric.embed(random_matrix<double>(200, 4, 4))
               .squaredNorm() /
           200;
  };
  CHECK(noise(detail::Rows(x)) > 0.3);
  CHECK(noise(detail::with_relations(detail::Rows(x), relations)) < 0.15);
}

TEST_CASE("Reversed comparisons are refused, and hard negatives are not") {
  const Index classes = GENERATE(2, 10);
  const Sample<double> data = blobs<double>(200, 6, classes, 6, 4);
  Pairs pairs;
  Triplets triplets;
  Quadruplets quadruplets;
  for (Index i = 0; i + classes < 200; ++i) {
    pairs.push_back({i, i + classes, false});
    pairs.push_back({i, i + 1, true});
    triplets.push_back({i, i + 1, i + classes});
    quadruplets.push_back({i, i + 1, i, i + classes});
  }
  CHECK_ERROR(DataError, Auto{}.fit(data.x, pairs), "reversed", "1 must stand for similar");
  CHECK_ERROR(DataError, Itml{}.fit(data.x, pairs), "reversed");
  CHECK_ERROR(DataError, Adapter{}.fit(data.x, triplets), "reversed", "anchor, positive");
  CHECK_ERROR(DataError, Lsml{}.fit(data.x, quadruplets), "reversed");

  // One column of six tells the classes apart, and each negative is the nearest there is.
  const Sample<double> hard = blobs<double>(200, 6, classes, 1, 4);
  const Matrix<Index> nearest = NeighbourIndex(Euclidean<double>(6), hard.x).search_self(199).ids;
  Pairs mined;
  for (Index i = 0; i + classes < 200; ++i) {
    mined.push_back({i, i + classes, true});
    mined.push_back({i,
                     *std::ranges::find_if(detail::row_span(nearest, i),
                                           [&](Index row) { return hard.y[row] != hard.y[i]; }),
                     false});
  }
  CHECK(Cdml{.steps = 5}.fit(hard.x, mined).report.steps == 5);
}

TEST_CASE("A fold of comparisons trains on no more rows than its plan allows") {
  const Sample<float> data = blobs<float>(3000, 3, 3, 2, 2);
  const detail::HoldOut<Pairs> held_out(detail::Rows(data.x), nearby_pairs(data.y, 3),
                                        {.most_training_rows = 500}, {});
  REQUIRE(held_out.folds().size() == 1);
  CHECK(std::ssize(held_out.folds()[0].train) == Approx(499).margin(1));
  CHECK(held_out.folds()[0].supervision.size() >= 250);
}

TEST_CASE("Every fold has something to learn from, so no error needs to be passed over") {
  const Matrix<float> x = random_matrix<float>(40, 3);
  std::vector<double> values(40, 0);
  values[7] = 1;
  CHECK(score_in(Auto{}.fit(x, Targets(values)).report).count == 32);
  Matrix<float> one_differs = Matrix<float>::Zero(40, 3);
  one_differs(7, 1) = 1;
  CHECK(score_in(Auto{}.fit(one_differs, blobs<float>(40, 3, 2, 2, 1).y).report).count == 32);
}

TEST_CASE("For new classes, a column of their names promises no more than it keeps") {
  const auto records = [](Index first) {
    detail::Random random(first);
    std::vector<Record> all;
    Labels labels;
    for (Index i = 0; i < 300; ++i) {
      labels.push_back(first + i / 6);
      all.push_back({{"name", detail::concat("name ", first + i / 6)},
                     {"a", random.normal()},
                     {"b", random.normal()}});
    }
    return std::pair(DataFrame::from_records(all), labels);
  };
  const auto [known, labels] = records(0);
  const auto [others, new_labels] = records(1000);
  const auto [encoder, metric, report] = fit_table(Auto{.goal = Goal::new_classes}, known, labels);
  const double kept = evaluate_retrieval(metric, encoder.encode(others), new_labels).map_at_r;
  CHECK(kept == Approx(1 - score_in(report).learned).margin(0.2));
  CHECK(kept > 0.5);
}

}  // namespace mensura::test
