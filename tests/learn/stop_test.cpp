#include <atomic>

#include "support/learners.hpp"
#include "support/user_types.hpp"

// Requests to stop, with no grace, so that short calls answer them as long ones do.

namespace mensura::test {
namespace {

StopToken stopped_token() {
  StopSource source;
  source.request_stop();
  return source.get_token();
}

/// Stops a fit after a growing share of the rows that it reads, and expects a model that parts
/// well-separated classes each time.
template <class Learner, class Supervision>
void check_stops_anywhere(const Learner& learner, const Holdout<float>& data,
                          const Supervision& supervision) {
  std::atomic<Index> in_all = 0;
  static_cast<void>(
      learner.fit(ObservedRows{&data.train.x, [&](Index n) { in_all += n; }}, supervision));
  for (Index allowed = 0; allowed < in_all - 1000; allowed = 2 * allowed + 300) {
    CAPTURE(typeid(Learner).name(), allowed, in_all.load());
    StopSource source;
    std::atomic<Index> read = 0;
    const ObservedRows rows{&data.train.x, [&](Index n) {
                              read += n;
                              if (read > allowed) source.request_stop();
                            }};
    const auto [metric, report] = learner.fit(rows, supervision, {.stop = source.get_token()});
    CHECK(report.stop_reason == StopReason::stopped);
    CHECK(data.error(metric) < 0.05);
  }
}

}  // namespace

TEST_CASE("Every learner gives a usable model, wherever it is stopped", "[threads]") {
  const StopGrace grace(std::chrono::milliseconds(0));
  const Holdout data(blobs<float>(2100, 6, 3, 6, 8), 2000);
  const Labels& y = data.train.y;
  check_stops_anywhere(ScaledEuclidean{}, data, y);
  check_stops_anywhere(Cdml{.steps = 30}, data, y);
  check_stops_anywhere(Cdml{.steps = 30}, data, sample_pairs(y, {.count = 500}));
  check_stops_anywhere(Cdml{.curves = 2, .degree = 4, .steps = 10}, data, y);
  check_stops_anywhere(Nca{.dimensions = 5, .steps = 30}, data, y);
  check_stops_anywhere(Lmnn{.rounds = 3, .steps = 10}, data, y);
  check_stops_anywhere(Mlkr{.steps = 30}, data,
                       Targets(std::vector<double>(y.codes().begin(), y.codes().end())));
  check_stops_anywhere(Itml{}, data, y);
  check_stops_anywhere(Mmc{}, data, y);
  check_stops_anywhere(Sdml{}, data, y);
  check_stops_anywhere(Lsml{}, data, y);
  check_stops_anywhere(Scml{}, data, y);
  check_stops_anywhere(Lfda{}, data, y);
  check_stops_anywhere(Rca{}, data, y);
  check_stops_anywhere(Kissme{}, data, y);
  check_stops_anywhere(Whitening{.whiten = false}, data, y);
  check_stops_anywhere(Nystrom{.landmarks = 300}, data, y);
  check_stops_anywhere(Rkml{.landmarks = 300}, data, y);
  check_stops_anywhere(Pipeline{Nystrom{.landmarks = 50}, Rca{.scaling = Scaling::uniform}}, data,
                       y);
}

TEST_CASE("A stopped fit does not read its rows through, and needs no matrix of columns squared") {
  const StopGrace grace(std::chrono::milliseconds(0));
  const Sample<float> tall = blobs<float>(20000, 3, 2, 3, 8);
  std::atomic<Index> read = 0;
  const ObservedRows rows{&tall.x, [&](Index n) { read += n; }};
  const Control stopped{.stop = stopped_token()};
  CHECK(Lfda{}.fit(rows, tall.y, stopped).report.count(Warning::Kind::metric_unchanged) == 1);
  CHECK(read < 1000);

  const Sample<float> wide = blobs<float>(20, 20000, 2, 20000, 1);
  const auto metric = Whitening{}.fit(wide.x, stopped).metric;
  CHECK(metric.output_dimension() < 300);
  CHECK(metric.distance(wide.x.row(0), wide.x.row(1)) ==
        Approx(ScaledEuclidean{}.fit(wide.x).metric.distance(wide.x.row(0), wide.x.row(1)))
            .epsilon(0.2));

  const Tags tags(Matrix<float>(random_matrix<float>(20000, 5).cwiseMax(0)));
  const Report report = Rkml{}.fit(tall.x, tags, stopped).report;
  CHECK(report.stop_reason == StopReason::stopped);
  CHECK_FALSE(report.chosen.contains("tag_form"));
  CHECK(report.choices.at("tag_form") == "raw");
  CHECK(report.chosen.at("landmarks") <= 256);
}

TEST_CASE("Calls with no partial result throw Stopped, and change nothing") {
  const Sample<float> data = blobs<float>(600, 4, 3, 2, 2);
  const Matrix<float>& x = data.x;
  const auto metric = Mahalanobis<float>::from_factor(random_matrix<float>(3, 4));
  NeighbourIndex index(metric, x);
  const Matrix<Index> nearest = index.search(x, 2).ids;
  const Control stopped{.stop = stopped_token()};
  {
    const StopGrace grace(std::chrono::hours(1));
    CHECK(index.search(x, 2, stopped).ids == nearest);
  }
  const StopGrace grace(std::chrono::milliseconds(0));
  CHECK_ERROR(Stopped, metric.embed(x, stopped), "stopped");
  CHECK_ERROR(Stopped, index.search(x, 2, stopped), "stopped");
  CHECK_ERROR(Stopped, index.search_self(2, stopped), "stopped");
  CHECK_ERROR(Stopped, NeighbourIndex(Manhattan{4}, x).search(x, 2, stopped), "stopped");
  CHECK_ERROR(Stopped, NeighbourIndex(Manhattan{4}).add(x, stopped), "stopped");
  CHECK_ERROR(Stopped, index.add(x, stopped), "stopped");
  CHECK_ERROR(Stopped, evaluate_retrieval(metric, x, data.y, {}, stopped), "stopped");
  CHECK_ERROR(Stopped, evaluate_verification(metric, x, sample_pairs(data.y), stopped), "stopped");
  CHECK_ERROR(Stopped, cross_validate(Rca{}, x, data.y, stopped), "stopped");
  CHECK_ERROR(Stopped, Refinement{}.apply(metric, stopped), "stopped");
  CHECK_ERROR(Stopped, KMeans{}.cluster(metric, x, stopped), "stopped");
  CHECK_ERROR(Stopped, pairs_within(metric, x, 1, stopped), "stopped");
  CHECK(index.size() == 600);
  CHECK(index.search(x, 2).ids == nearest);
  CHECK(choose_learner(std::vector{Rca{}}, x, data.y, {}, stopped).report.stop_reason ==
        StopReason::stopped);
}

TEST_CASE("A stopped choice of refinement gives the best so far") {
  const StopGrace grace(std::chrono::milliseconds(0));
  const auto [x, y] = blobs<float>(200, 8, 10, 4, 3);
  StopSource source;
  const auto stop_at_two = [&](const Progress& progress) {
    if (progress.done == 2) source.request_stop();
  };
  const auto blind = Mahalanobis<float>::from_factor(Matrix<float>::Identity(2, 8));
  const auto choice =
      choose_refinement(blind, x, y, {}, {.progress = stop_at_two, .stop = source.get_token()});
  REQUIRE(choice.trials.size() == 3);
  CHECK(choice.best == 2);
  CHECK(choice.metric.to_bundle() == choice.trials[2].refinement.apply(blind).metric.to_bundle());
}

}  // namespace mensura::test
