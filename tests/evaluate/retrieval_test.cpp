#include <mensura/evaluate/retrieval.hpp>
#include <mensura/metric/euclidean.hpp>

#include "support/helpers.hpp"
#include "support/user_types.hpp"

namespace mensura::test {

TEMPLATE_TEST_CASE("Each retrieval measure on a worked case with a tie", "", float, double) {
  using S = TestType;
  // From 0 the order is rows 0 (b), 1 (a, tied with it), 2 (a), 3 (b), 4 (a): ranks 2, 3 and 5.
  const Matrix<S> gallery{{1}, {-1}, {2}, {3}, {4}};
  const Matrix<S> queries{{0}, {9}};
  const RetrievalScores scores =
      evaluate_retrieval(Euclidean<S>(1), queries, Labels{"a", "new"}, gallery,
                         Labels{"b", "a", "a", "b", "a"}, {.ks = {1, 2, 100}});
  CHECK(scores.precision_at_1 == 0);
  CHECK(scores.r_precision == Approx(2.0 / 3));
  CHECK(scores.map_at_r == Approx((1.0 / 2 + 2.0 / 3) / 3));
  CHECK(scores.map == Approx((1.0 / 2 + 2.0 / 3 + 3.0 / 5) / 3));
  CHECK(scores.mean_reciprocal_rank == 0.5);
  CHECK(scores.recall_at == std::map<Index, double>{{1, 0}, {2, 1}, {100, 1}});
  CHECK(scores.map_at.at(2) == 0.25);
  CHECK(scores.map_at.at(100) == scores.map);
  CHECK(scores.queries == 1);
  CHECK(scores.queries_without_match == 1);
}

TEST_CASE("Against itself, a row is left out by index and its duplicate is not") {
  // Row 0 finds its duplicate of another class first, then row 2; row 2 finds row 0 by the tie
  // rule.
  const RetrievalScores scores =
      evaluate_retrieval(Euclidean<float>(1), Matrix<float>{{0}, {0}, {1}}, Labels{1, 2, 1});
  CHECK(scores.precision_at_1 == 0.5);
  CHECK(scores.map == 0.75);
  CHECK(scores.queries_without_match == 1);
}

TEST_CASE("Matches from the query's camera are left out and counted") {
  const Matrix<float> gallery{{1}, {2}, {3}, {4}};
  const Labels people{"ann", "bo", "ann", "cy"};
  const Matrix<float> queries{{0}, {4}};
  const Labels sought{"ann", "cy"};
  const Euclidean<float> metric(1);
  const RetrievalOptions cameras{.gallery_cameras = Labels{7, 7, 8, 9},
                                 .query_cameras = Labels{7, 9}};
  const RetrievalScores scores =
      evaluate_retrieval(metric, queries, sought, gallery, people, cameras);
  CHECK(scores.map == 0.5);  // Bo, of the same camera, stays in the ranking.
  CHECK(scores.excluded_by_camera == 2);
  CHECK(scores.queries_without_match == 1);
  CHECK_ERROR(
      OptionError,
      evaluate_retrieval(metric, queries, sought, gallery, people, {.query_cameras = sought}),
      "both");
  CHECK_ERROR(DataError, evaluate_retrieval(metric, gallery, people, {.gallery_cameras = sought}),
              "cameras", "2 entries");
  CHECK_ERROR(DataError, evaluate_retrieval(metric, queries, sought), "no query has a match");
  CHECK_ERROR(DataError, evaluate_retrieval(metric, gallery, sought), "2 entries for 4 rows");
  CHECK_ERROR(OptionError, evaluate_retrieval(metric, gallery, people, {.ks = {0}}), "ks");
}

TEST_CASE("Retrieval agrees with walking down a full search, at any thread count") {
  Sample<float> data = blobs<float>(400, 3, 7, 3, 1);
  data.x = (data.x.array() * 2).round() + 1e4F;
  const auto check = [&](const auto& model) {
    const Matrix<Index> order = NeighbourIndex(model, data.x).search_self(400).ids;
    double expected = 0;
    for (Index i = 0; i < 400; ++i) {
      double hits = 0;
      double precisions = 0;
      for (Index n = 0; n < 399; ++n) {
        if (data.y[order(i, n)] == data.y[i]) precisions += ++hits / static_cast<double>(n + 1);
      }
      expected += precisions / hits / 400;
    }
    const double found = evaluate_retrieval(model, data.x, data.y, {}, {.threads = 1}).map;
    CHECK(found == Approx(expected).epsilon(1e-12));
    CHECK(evaluate_retrieval(model, data.x, data.y, {}, {.threads = 3}).map == found);
  };
  check(Euclidean<float>(3));
  check(Manhattan{3});
  check(DotProduct{3});
}

TEMPLATE_TEST_CASE("The bucket sort agrees with a plain one, at any range of distances", "", float,
                   double) {
  using S = TestType;
  const S unit = GENERATE(S{0}, std::numeric_limits<S>::denorm_min(), std::numeric_limits<S>::min(),
                          S{0.1F}, std::numeric_limits<S>::max() / 32);
  const Index count = GENERATE(1, 2, 7, 60);
  CAPTURE(unit, count);
  // Whole multiples of the unit, of both signs, so that many are tied.
  const Matrix<S> steps =
      (8 * detail::Random(count).normal_matrix<S>(100, 1)).array().round().min(S{32}).max(S{-32});
  std::vector<Neighbour<S>> all;
  for (Index row = 0; row < steps.rows(); ++row) all.push_back({unit * steps(row, 0), row});

  std::vector<Neighbour<S>> some(all.begin() + 20, all.begin() + 20 + count);
  const detail::SortedNeighbours<S> sorted(some);
  std::sort(some.begin(), some.end());
  CHECK(sorted.items() == some);
  for (const Neighbour<S>& other : all) {
    const auto is_before = [&](const Neighbour<S>& item) { return item < other; };
    CHECK(sorted.count_before(other) == std::ranges::count_if(some, is_before));
  }
}

TEST_CASE("Class folds keep classes apart") {
  const Labels labels = blobs<float>(100, 1, 10, 1, 1).y;
  for (const Split& split : class_folds(labels, 5, 3)) {
    const Labels tested = labels.select(split.test);
    CHECK(tested.class_count() == 2);
    for (const Index row : split.train) CHECK_FALSE(tested.find(labels[row]));
  }
  CHECK_ERROR(DataError, class_folds(labels, 11), "classes");
}

}  // namespace mensura::test
