#include <mensura/metric/euclidean.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/search/regressor.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

/// For rows whose first column is a prediction.
Vote wide_vote(double share, double adjustment = 0) {
  Vote vote = Vote::soft(1);
  vote.wide = {.share = share, .temperature = 0.5, .adjustment = adjustment};
  return vote;
}

}  // namespace

TEST_CASE("A wide vote mixes two softmaxes, of distances and of predictions") {
  const Matrix<double> x{{3, 0}, {0, 4}, {1, std::sqrt(24.0)}};
  const Vector<double> by_distance = Vector<double>{{-3, -4, -5}}.array().exp();
  const Vector<double> by_prediction = Vector<double>{{-6, 0, -2}}.array().exp();
  const Vector<double> shares =
      0.7 * by_distance / by_distance.sum() + 0.3 * by_prediction / by_prediction.sum();
  const Euclidean<double> metric(2);
  const std::vector query{0.0, 0.0};
  const Vector<double> values{{1, 2, 6}};
  Vote vote = wide_vote(0.3);
  CHECK(KnnRegressor(metric, x, Targets(values), vote).predict(query)(0) ==
        Approx(shares.dot(values)));

  // Without a `k`, the nearest row's small class would win.
  const Labels labels{"a", "b", "c"};
  vote.wide = {.share = 0.9};
  CHECK(KnnClassifier(metric, x, labels, vote).predict(query)[0] == "a");
  vote = wide_vote(0.3);
  vote.k = 3;
  CHECK(relative_error(KnnClassifier(metric, x, labels, vote).probabilities(query).values,
                       shares.transpose()) < 1e-12);

  vote.wide = {.predictions = 3};
  CHECK_ERROR(OptionError, KnnClassifier(metric, x, labels, vote).predict(query),
              "first 3 outputs");
  CHECK_ERROR(OptionError, KnnClassifier(metric, x, labels, wide_vote(2)), "share");
  CHECK_ERROR(OptionError, KnnClassifier(metric, x, labels, Vote{.wide = Vote::Wide{}}), "soft");
}

TEST_CASE("Adjusted targets follow the prediction in any unit, and stay within the known ones") {
  Matrix<double> x = random_matrix<double>(200, 2);
  x.col(0) /= 10;  // So the nearest rows say little of it.
  const Euclidean<double> metric(2);
  const double unit = GENERATE(1e-6, -3.0, 1e9);
  const Targets targets(unit * (x.col(0).array() + 5).matrix());
  const auto predicted = [&](double adjustment, double prediction) {
    const KnnRegressor regressor(metric, x, targets, wide_vote(0, adjustment));
    return regressor.predict(std::vector{prediction, 0.0})(0) / unit - 5;
  };
  CHECK(predicted(0, 0.15) < 0.05);
  CHECK(predicted(1, 0.15) == Approx(0.15).margin(0.003));
  CHECK(predicted(0.5, 0.15) == Approx((predicted(0, 0.15) + predicted(1, 0.15)) / 2));
  CHECK(predicted(1, 1) == Approx(x.col(0).maxCoeff()));

  x.col(0).setZero();
  CHECK(predicted(1, 0) == Approx(predicted(0, 0)));
}

TEST_CASE("The nearest voter does not decide alone, even if it was never wrong") {
  // Close pairs of one class. The classes change every five pairs, so a pair's next is often wrong.
  constexpr Index rows = 200;
  Matrix<double> x(rows, 1);
  Labels labels;
  for (Index i = 0; i < rows; ++i) {
    x(i, 0) = static_cast<double>(i - i % 2) + 0.1 * static_cast<double>(i % 2);
    labels.push_back(i / 10 % 2);
  }
  const detail::HeldOutVotes votes =
      detail::left_out_votes(NeighbourIndex(Euclidean<double>(1), x), labels, {},
                             detail::first_indices(rows), Vote::soft(), 1);
  const Vote chosen = detail::best_near_vote(votes, detail::Ballots(labels), 1).vote;
  // The next voters are about 2 further away. By the error alone they would weigh nothing.
  CHECK(std::exp(-2 / chosen.temperature.value_or(0)) > 0.001);
}

TEST_CASE("The chosen wide vote is about as good as the best of a plain search") {
  constexpr Index rows = 300;
  const Matrix<double> x = random_matrix<double>(rows, 4);
  const Targets targets(x.col(0) + x.col(1).cwiseAbs() + random_matrix<double>(rows, 1, 2));
  const NeighbourIndex index(Euclidean<double>(4), x);
  Vote polled = wide_vote(0, 1);
  polled.k = 60;
  const detail::HeldOutVotes votes =
      detail::left_out_votes(index, targets, {}, detail::first_indices(rows), polled, 1);
  const detail::Ballots ballots(targets);
  double least = detail::largest<double>;
  for (const double temperature : {0.1, 0.3, 1.0}) {
    for (const double share : {0.0, 0.2, 0.45}) {
      for (const double adjustment : {0.0, 0.5, 1.0}) {
        Vote vote = wide_vote(share, adjustment);
        vote.temperature = temperature;
        least = std::min(least, detail::errors_of_vote(votes, vote, ballots, 1).mean());
      }
    }
  }
  CHECK(detail::best_soft_vote(votes, ballots, 1).mean() < 1.002 * least);
  CHECK(least < 0.99 * detail::best_near_vote(votes, ballots, 1).mean());
}

}  // namespace mensura::test
