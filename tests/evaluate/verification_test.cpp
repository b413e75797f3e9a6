#include <mensura/evaluate/verification.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/prepare/samplers.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Verification on a worked case with a tie, in any order") {
  // Similar pairs at 1, 2 and 4; dissimilar ones at 2, 3, 5 and 6.
  std::vector<std::pair<double, bool>> given{{1, true},  {2, true},  {4, true}, {2, false},
                                             {3, false}, {5, false}, {6, false}};
  if (GENERATE(false, true)) std::ranges::reverse(given);
  std::vector<double> distances;
  Pairs pairs;
  for (const auto& [distance, similar] : given) {
    distances.push_back(distance);
    pairs.push_back({0, 1, similar});
  }
  const Verification result(distances, pairs);
  CHECK(result.roc_curve().size() == 7);
  CHECK(result.auc() == Approx((4 + 3.5 + 2) / 12));
  CHECK(result.equal_error_rate() == Approx(1.0 / 3));
  CHECK(result.best_accuracy().threshold == 1.5);
  CHECK(result.best_accuracy().accuracy == Approx(5.0 / 7));
  CHECK(result.best_f_beta().threshold == 4.5);
  CHECK(result.best_f_beta(0.1).threshold == 1.5);
  CHECK(result.at_false_accept_rate(0.2).threshold == 1.5);
  CHECK(result.at_false_accept_rate(0.25).true_accept_rate == Approx(2.0 / 3));
  CHECK_ERROR(OptionError, result.at_false_accept_rate(2), "between 0 and 1");
}

TEST_CASE("The AUC is the weighted share of comparisons won, and thresholds give their rates") {
  Sample<float> data = blobs<float>(24, 2, 3, 2, 1);
  data.x = data.x.array().round();
  const Euclidean<float> metric(2);
  Pairs pairs;
  for (const Pair& pair : all_pairs(data.y))
    pairs.push_back({pair.first, pair.second, pair.similar, pair.first % 3 + 0.5});
  const Matrix<float> d = distance_table(metric, data.x);
  const Verification result = evaluate_verification(metric, data.x, pairs);
  const OperatingPoint point = result.best_accuracy();
  double won = 0;
  double all = 0;
  double right = 0;
  double total = 0;
  for (const Pair& one : pairs) {
    total += one.weight;
    right += (d(one.first, one.second) <= point.threshold) == one.similar ? one.weight : 0;
    for (const Pair& other : pairs) {
      if (!one.similar || other.similar) continue;
      const float gap = d(other.first, other.second) - d(one.first, one.second);
      won += one.weight * other.weight * ((gap > 0 ? 0.5 : 0) + (gap >= 0 ? 0.5 : 0));
      all += one.weight * other.weight;
    }
  }
  CHECK(result.auc() == Approx(won / all));
  CHECK(point.accuracy == Approx(right / total));
  CHECK_ERROR(DataError, evaluate_verification(metric, data.x, Pairs{{0, 1, true}}),
              "none is dissimilar");
  CHECK_ERROR(DataError, evaluate_verification(metric, data.x, Pairs{{0, 24, true}}), "index 24");
}

}  // namespace mensura::test
