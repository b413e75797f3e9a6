#include "support/learners.hpp"

// The hold-out, and the two things that rest on it: early stopping, and Auto.

namespace mensura::test {

TEST_CASE(
    "Held-out rows and their copies are never trained on, and their score is the Brier score") {
  Sample<double> data = blobs<double>(120, 2, 3, 2, 1);
  data.x.bottomRows(60) = data.x.topRows(60).eval();
  const detail::HoldOut<Labels> held_out(detail::Rows(data.x), data.y, {.tested = 1000}, {});
  REQUIRE(held_out.folds().size() == 5);
  for (const auto& fold : held_out.folds()) {
    for (const Index row : std::span(fold.judged).subspan(fold.voters))
      REQUIRE(std::ranges::count(fold.train, row) +
                  std::ranges::count(fold.train, (row + 60) % 120) ==
              0);
  }

  const auto& fold = held_out.folds()[0];
  const Matrix<double> points = select_rows(data.x, fold.judged);
  const detail::VoteErrors errors = held_out.errors<double>(std::array{detail::Points(points)}, {});
  const KnnClassifier classifier(Euclidean<double>(2), points.topRows(fold.voters),
                                 fold.supervision, Vote::soft(errors.vote.temperature));
  double sum = 0;
  for (Index i = fold.voters; i < points.rows(); ++i) {
    const ClassProbabilities found = classifier.probabilities(points.row(i));
    RowVector<double> shares = found.values;
    shares[std::ranges::find(found.classes, data.y[fold.judged[i]]) - found.classes.begin()] -= 1;
    sum += shares.squaredNorm();
  }
  CHECK(errors.mean() ==
        Approx(sum / static_cast<double>(points.rows() - fold.voters)).margin(1e-12));
  CHECK(std::ssize(errors.each) == (points.rows() - fold.voters) / 2);
}

TEST_CASE("Held-out pairs have a row that training never compares, and their score is 1 - AUC") {
  const auto [x, y] = blobs<double>(200, 2, 2, 2, 1);
  const detail::HoldOut<Pairs> held_out(detail::Rows<double>(x), nearby_pairs(y, 2), {}, {});
  const auto& fold = held_out.folds().at(0);
  for (const Pair& pair : fold.tested)
    REQUIRE(std::ranges::count(fold.train, pair.first) +
                std::ranges::count(fold.train, pair.second) <
            2);
  const Matrix<double> points = select_rows(x, fold.judged);
  CHECK(held_out.errors<double>(std::array{detail::Points(points)}, {}).mean() ==
        Approx(1 - evaluate_verification(Euclidean<double>(2), x, Pairs(fold.tested)).auc()));
}

TEST_CASE("With a quarter of the labels wrong, early stopping and Auto do no harm") {
  const Holdout clean(blobs<float>(1400, 60, 10, 60, 0.6), 400);
  Holdout data = clean;
  data.train.y = {};
  detail::Random random(3);
  for (const Index code : clean.train.y.codes())
    data.train.y.push_back(random.uniform() < 0.25 ? (code + 1 + random.below(9)) % 10 : code);
  const auto error = [&](const AnyLearner<float>& learner) {
    return data.error(learner.fit(data.train.x, data.train.y).metric);
  };
  const double plain = error(ScaledEuclidean{});
  CHECK(error(Cdml{}) > plain + 0.05);
  for (const AnyLearner<float>& learner :
       std::vector<AnyLearner<float>>{Cdml{.early_stopping = true}, Nca{.early_stopping = true},
                                      Lmnn{.early_stopping = true}, Auto{}})
    CHECK(error(learner) < plain + 0.02);
}

TEST_CASE("Early stopping keeps what helps, from each kind of supervision") {
  const auto [x, y] = blobs<float>(300, 12, 3, 2, 3);
  const auto check = [](const Report& report) {
    CHECK(score_in(report).learned < 0.9 * score_in(report).untrained);
    CHECK(has_note(report, "kept the model of step"));
  };
  constexpr Lmnn other{.early_stopping = true};
  const Cdml curves{.steps = 100, .early_stopping = other.early_stopping};
  check(curves.fit(x, y).report);
  check(curves.fit(x, nearby_pairs(y, 3)).report);
  check(curves.fit(x, nearby_triplets(y)).report);
  check(Mlkr{.steps = 100, .early_stopping = true}.fit(x, Targets(x.col(5))).report);
  CHECK(curves.fit(x, y, {.threads = 1}).metric.to_bundle() ==
        curves.fit(x, y, {.threads = 3}).metric.to_bundle());

  // The score is that of the model returned, also where training runs within the rows' span.
  const Sample<float> wide = blobs<float>(60, 200, 3, 40, 0.7);
  const auto [metric, report] = Nca{.steps = 50, .early_stopping = true}.fit(wide.x, wide.y);
  const detail::HoldOut<Labels> held_out(detail::Rows(wide.x), wide.y, {}, {});
  const Matrix<float> points = metric.embed(select_rows(wide.x, held_out.folds()[0].judged));
  CHECK(held_out.errors<float>(std::array{detail::Points(points)}, {}).mean() ==
        Approx(score_in(report).learned).margin(1e-4));

  const Sample<float> tiny = blobs<float>(8, 2, 2, 2, 3);
  CHECK(mentions(curves.fit(tiny.x, tiny.y).report.warnings, "too little"));
}

TEST_CASE("Auto learns from each kind of supervision, and says what it did") {
  const Holdout data(blobs<float>(600, 12, 3, 2, 3), 300);
  const auto& [x, y] = data.train;
  const double plain = data.error(ScaledEuclidean{}.fit(x).metric);
  Tags tags(3);
  for (const Labels::Code code : y.codes()) tags.push_back(std::array{Tags::Entry{code}});
  const auto check = [&](const Fitted<AnyMetric<float>>& fitted) {
    CHECK(data.error(fitted.metric) < 0.8 * plain);
    CHECK(score_in(fitted.report).learned < score_in(fitted.report).untrained);
    CHECK((has_note(fitted.report, "tried: no learning") && has_note(fitted.report, "chose")));
    CHECK(fitted.report.vote.has_value());
  };
  const Auto learner{.effort = 0.2};
  check(learner.fit(x, y));
  check(learner.fit(x, tags));
  check(learner.fit(x, Targets(std::vector<double>(y.codes().begin(), y.codes().end()))));
  check(learner.fit(x, nearby_pairs(y, 3)));
  check(learner.fit(x, nearby_triplets(y)));
  CHECK_ERROR(OptionError, Auto{.effort = 0}.fit(x, y), "effort");
}

TEST_CASE("Auto falls back where there is nothing to learn, and is not misled by an outlier") {
  const Auto learner{.effort = 0.3};
  const Sample<float> apart = blobs<float>(200, 30, 10, 30, 2);
  const auto [metric, report] = learner.fit(apart.x, sample_pairs(apart.y, {.count = 40}));
  CHECK(has_note(report, "falls back"));
  CHECK(evaluate_verification(metric, apart.x, all_pairs(apart.y)).auc() > 0.99);

  Holdout data(blobs<float>(700, 6, 3, 3, 2), 200);
  const double before = data.error(learner.fit(data.train.x, data.train.y).metric);
  data.train.x.row(7).setConstant(-9999);
  CHECK(data.error(learner.fit(data.train.x, data.train.y).metric) < before + 0.02);

  // Whichever fold holds the one target that differs leaves the others nothing to learn.
  std::vector<double> rare(200, 0);
  for (const Index row : {0, 1, 2, 3, 4}) {
    rare[row] = 1;
    CHECK(learner.fit(apart.x, Targets(rare)).metric.embed(apart.x).allFinite());
    rare[row] = 0;
  }
}

TEST_CASE("Auto shows steady progress, and stops with the best model that it has finished") {
  const Holdout data(blobs<float>(600, 12, 3, 2, 3), 300);
  const double plain = data.error(ScaledEuclidean{}.fit(data.train.x).metric);
  for (const std::string_view last_stage :
       {"trying the parts", "weighing the parts", "fitting all rows", ""}) {
    StopSource source;
    std::vector<double> shares;
    const auto watch = [&](const Progress& progress) {
      shares.push_back(static_cast<double>(progress.done) / static_cast<double>(progress.total));
      if (progress.stage == last_stage) source.request_stop();
    };
    const auto [metric, report] = Auto{.effort = 0.1}.fit(
        data.train.x, data.train.y, {.progress = watch, .stop = source.get_token()});
    CHECK(std::ranges::is_sorted(shares));
    CHECK((shares.back() == 1) == last_stage.empty());
    CHECK((report.stop_reason == StopReason::stopped) == !last_stage.empty());
    CHECK(data.error(metric) < (last_stage == "trying the parts" ? plain + 0.05 : 0.7 * plain));
  }
}

}  // namespace mensura::test
