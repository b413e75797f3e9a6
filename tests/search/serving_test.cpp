#include <map>
#include <thread>

#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/annotator.hpp>
#include <mensura/search/classifier.hpp>

#include "support/helpers.hpp"
#include "support/user_types.hpp"

namespace mensura::test {
namespace {

/// Adds and removes at random, and after each round checks a limited search against a plain list.
template <Metric M>
void check_under_change(const M& metric) {
  detail::Random random(4);
  NeighbourIndex index(metric);
  std::map<Index, RowVector<float>> kept;
  Index next_id = 0;
  for (int round = 0; round < 12; ++round) {
    // The rows drift, so that the index's frame falls behind.
    const Matrix<float> rows =
        (random.normal_matrix<float>(1 + random.below(400), 3) * 2).array().round() +
        static_cast<float>(round * round);
    REQUIRE(index.add(rows) == next_id);
    for (Index i = 0; i < rows.rows(); ++i) kept[next_id++] = rows.row(i);
    for (Index left = round == 6 ? index.size() : random.below(index.size() / 3 + 1); left > 0;
         --left) {
      const auto doomed = std::next(kept.begin(), random.below(std::ssize(kept)));
      index.remove(doomed->first);
      REQUIRE_FALSE(index.contains(doomed->first));
      kept.erase(doomed);
    }
    REQUIRE(index.size() == std::ssize(kept));

    const RowVector<float> query = rows.row(0);
    std::vector<Neighbour<float>> expected;
    for (const auto& [id, row] : kept) {
      const float distance = metric.distance(detail::row_span(query, 0), detail::row_span(row, 0));
      if (id % 3 != 0 && distance <= 3) expected.push_back({distance, id});
    }
    std::ranges::sort(expected, std::less{});
    SearchLimits limits{.radius = 3, .filter = [](Index id) { return id % 3 != 0; }};
    CHECK(index.search_within(query, limits)[0] == expected);
    limits.k = 4;
    expected.resize(std::min<std::size_t>(expected.size(), 4));
    CHECK(index.search_within(query, limits)[0] == expected);
  }
}

}  // namespace

TEST_CASE("An index stays exact as rows come and go, under a filter and a radius") {
  check_under_change(Euclidean<float>(3));
  check_under_change(Manhattan{3});
}

TEST_CASE("A refused change leaves an index as it was") {
  NeighbourIndex index(Euclidean<float>(1), Matrix<float>{{1}, {2}});
  CHECK_ERROR(DataError, index.add(Matrix<float>{{3}, {std::nanf("")}}), "row 1");
  CHECK_ERROR(DataError, index.remove(2), "id 2");
  CHECK_ERROR(OptionError, index.search_within(Matrix<float>{{1.0F}}, {.radius = -1}), "radius");
  CHECK(index.add(Matrix<float>{{3.0F}}) == 2);
  CHECK(index.size() == 3);
}

TEST_CASE("One sample may be a standard vector or a span") {
  const Euclidean<float> metric(2);
  const Matrix<float> rows{{0, 0}, {3, 4}};
  const std::vector<float> probe{3, 3};
  NeighbourIndex index(metric, rows);
  CHECK(index.search(probe, 2).ids == Matrix<Index>{{1, 0}});
  CHECK(index.add(std::span(probe)) == 2);
  CHECK(index.search_within(probe, {.radius = 1})[0].size() == 2);
  CHECK(metric.embed(probe) == Matrix<float>{{3, 3}});
  Matrix<float> buffer(1, 2);
  metric.embed(probe, buffer, {.threads = 1});
  CHECK(buffer == Matrix<float>{{3, 3}});
  const auto line = Curvilinear<float>::from_coefficients({Matrix<float>{{2, 0}}});
  CHECK(line.calibration_points(probe)(0, 0) == Approx(1.5));
  CHECK(line.arc_lengths(probe)(0, 0) == Approx(3));
  CHECK(KnnClassifier(metric, rows, {"near", "far"}, 1).predict(probe)[0] == "far");
  const Annotator annotator(metric, rows, Tags::from_names({{"near"}, {"far"}}), 1);
  CHECK(annotator.annotate(probe)[0][0].tag == 1);
  CHECK_ERROR(DataError, index.search(std::vector<float>(3), 1), "queries", "3 columns");
}

TEST_CASE("An index answers many threads at once", "[threads]") {
  const Matrix<float> rows = random_matrix<float>(1500, 6);
  const NeighbourIndex index(Euclidean<float>(6), rows);
  std::vector<Matrix<Index>> found(4);
  {
    std::vector<JoiningThread> threads;
    for (Matrix<Index>& ids : found) threads.emplace_back([&] { ids = index.search(rows, 3).ids; });
  }
  for (const Matrix<Index>& ids : found) CHECK(same_bits(ids, index.search(rows, 3).ids));
}

}  // namespace mensura::test
