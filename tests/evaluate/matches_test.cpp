#include <mensura/evaluate/retrieval_gain.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Measures from graded matches are trec_eval's") {
  // The values are from pytrec_eval 0.5.11. Document j lies at j.
  const Matrix<double> queries{{0.2}, {7.3}, {8.9}, {3.6}, {5}};
  const Vector<double> documents = Vector<double>::LinSpaced(12, 0, 11);
  const Matches matches{{0, 0, 1}, {0, 3, 2}, {0, 9, 3}, {0, 1, 0}, {1, 5, 1}, {2, 11, 2},
                        {2, 2, 1}, {2, 6, 1}, {2, 7, 3}, {2, 8, 1}, {3, 4, 2}, {3, 3, 1}};
  const RetrievalScores scores =
      evaluate_retrieval(Euclidean<double>(1), queries, documents, matches, {.ks = {1, 3, 5}});
  const auto check = [](const std::map<Index, double>& at, std::array<double, 3> expected) {
    for (Index i = 0; i < 3; ++i) CHECK(at.at(2 * i + 1) == Approx(expected[i]).epsilon(1e-9));
  };
  check(scores.ndcg_at, {0.3333333333, 0.3356246258, 0.565266729});
  check(scores.matches_found_at, {0.2083333333, 0.3833333333, 0.8166666667});
  check(scores.map_over_r_at, {0.2083333333, 0.3583333333, 0.505});
  check(scores.recall_at, {0.5, 0.75, 1});
  CHECK(scores.map == Approx(0.5883333333));
  CHECK(scores.r_precision == Approx(0.4833333333));
  CHECK(scores.mean_reciprocal_rank == Approx(0.675));
  CHECK((scores.queries == 4 && scores.queries_without_match == 1));
}

TEST_CASE("The interval on a gain is Student's, over the groups") {
  // The bounds are from SciPy's ttest_1samp of the six differences.
  RetrievalScores learned;
  RetrievalScores baseline;
  Index group = 0;
  for (const double difference : {0.1, 0.4, 0.2, -0.05, 0.3, 0.25}) {
    for (int copy = 0; copy < 3; ++copy) {  // Copies within a group add no certainty.
      learned.each.push_back(
          {.query = std::ssize(learned.each), .group = group, .map_at_r = 0.5 + difference});
      baseline.each.push_back(
          {.query = std::ssize(baseline.each), .group = group, .map_at_r = 0.5});
    }
    ++group;
  }
  const RetrievalGain gain = retrieval_gain(learned, baseline);
  CHECK(gain.learned - gain.baseline == Approx(0.2));
  CHECK(gain.low == Approx(0.03407).margin(1e-4));
  CHECK(gain.high == Approx(0.36593).margin(1e-4));
  baseline.each.pop_back();
  CHECK_ERROR(DataError, retrieval_gain(learned, baseline), "same queries");
}

}  // namespace mensura::test
