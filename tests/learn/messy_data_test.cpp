#include <mensura/mensura.hpp>

#include "support/helpers.hpp"
#include "support/learners.hpp"

// Copies, offsets, noise and odd labels, which must not change a result unseen.

namespace mensura::test {

TEST_CASE("Copies of rows do not talk Rkml out of its ridge") {
  const Holdout data(blobs<float>(1400, 8, 3, 3, 1.5), 400);
  const auto once = Rkml{}.fit(data.train.x, data.train.y);
  std::vector<Index> rows = detail::first_indices(400);
  for (Index i = 0, extra = GENERATE(120, 400); i < extra; ++i) rows.push_back(i);
  const auto again = Rkml{}.fit(select_rows(data.train.x, rows), data.train.y.select(rows));
  CHECK(again.report.chosen.at("ridge") >= once.report.chosen.at("ridge") / 4);
  CHECK(data.error(again.metric) <= data.error(once.metric) + 0.02);
}

TEST_CASE("Rows hash alike on every platform") {
  // From libstdc++'s own MurmurHash64A.
  const auto hash = [](std::string_view text) {
    return detail::murmur_hash(std::as_bytes(std::span(text)));
  };
  CHECK(hash("") == 0x553E93901E462A6EU);
  CHECK(hash("abc") == 0x32D82BF8ED3DBA39U);
  CHECK(hash("12345678") == 0x8C5B90A33A04DCA5U);
  CHECK(hash("nearest neighbours") == 0xA0ECC02D724CB980U);
}

TEST_CASE("The sketch counts distinct hashes, in any order and across parts") {
  for (const Index count : {1, 50, 5000, 200000}) {
    std::array<detail::DistinctSketch, 2> parts;
    for (Index i = 0; i < 3 * count; ++i) {
      const Index value = i % count;
      parts[i % 2].add(detail::hash_of(std::span(&value, 1)));
    }
    parts[0].merge(parts[1]);
    CHECK(parts[0].count() == Approx(count).epsilon(0.025));
  }
}

TEST_CASE("Cross-validation keeps the copies of a row together") {
  // The labels are random, so only a copy could predict one.
  const Matrix<float> distinct = random_matrix<float>(200, 3);
  std::vector<Index> rows;
  for (Index i = 0; i < 1000; ++i) rows.push_back(i / 5);
  const Matrix<float> x = select_rows(distinct, rows);
  const Labels y = blobs<float>(200, 1, 2, 1, 1).y.select(rows);
  for (const Split& split : keep_copies_together(interleaved_folds(1000), x, y)) {
    REQUIRE(split.test.size() == 200);
    CHECK(split.train.size() == 800);
    for (Index i = 0; i < 200; ++i) CHECK(split.test[i] % 5 == i % 5);
  }
  CHECK(cross_validate(ScaledEuclidean{}, x, y, interleaved_folds(1000)).error == 0);
  CHECK(cross_validate(ScaledEuclidean{}, x, y).error > 0.35);
  CHECK(choose_learner(std::vector{ScaledEuclidean{}}, x, y).trials[0].error > 0.35);
  const std::vector<Index> two_rows{0, 5, 0, 5, 0, 5, 0, 5, 0, 5};
  CHECK(keep_copies_together(interleaved_folds(10), select_rows(x, two_rows), y.select(two_rows)) ==
        interleaved_folds(10));
}

TEST_CASE("An offset of the targets leaves Rkml's distances") {
  const Matrix<double> x = random_matrix<double>(200, 3);
  const Matrix<double> y =
      x.leftCols(2).array().sin().matrix() + 0.1 * random_matrix<double>(200, 2, 4);
  CHECK(relative_error(Rkml{}.fit(x, Targets(y.array() + 2000)).metric.embed(x),
                       Rkml{}.fit(x, Targets(y)).metric.embed(x)) < 1e-6);
}

TEST_CASE("A stopped Rkml has seen a fair sample of sorted rows") {
  const Holdout data(blobs<float>(9000, 4, 5, 4, 5), 8000);
  std::vector<Index> sorted;
  for (const std::vector<Index>& members : data.train.y.rows_by_class())
    sorted.insert(sorted.end(), members.begin(), members.end());
  StopSource source;
  const auto stop_early = [&](const Progress& progress) {
    if (progress.stage == "summing") source.request_stop();
  };
  const Rkml learner{.kernel = Kernel::rbf(2), .landmarks = 50};
  const auto stopped = learner.fit(select_rows(data.train.x, sorted), data.train.y.select(sorted),
                                   {.progress = stop_early, .stop = source.get_token()});
  CHECK(stopped.report.stop_reason == StopReason::stopped);
  CHECK(data.error(stopped.metric) <
        data.error(learner.fit(data.train.x, data.train.y).metric) + 0.02);

  for (const Index count : {1, 8, 9, 100, 1001}) {
    detail::RowSequence dealer(count, detail::RowOrder::scattered);
    std::vector<Index> dealt(count);
    std::ranges::generate(dealt, [&] { return dealer.next(); });
    CHECK(std::ranges::is_permutation(dealt, detail::first_indices(count)));
  }
}

TEMPLATE_TEST_CASE("A column of rounding noise is constant, or is warned of", "", float, double) {
  using S = TestType;
  const auto with_column = [](Index columns, double mean, double spread) {
    Matrix<S> x = random_matrix<S>(200, columns);
    x.col(1) = (mean + spread * x.col(1).template cast<double>().array()).template cast<S>();
    return ScaledEuclidean{}.fit(x);
  };
  const auto is_constant = [](const Fitted<Euclidean<S>>& fitted) {
    return fitted.metric.scaler().scale()[1] == 0;
  };
  CHECK(is_constant(with_column(3, 0.3, tolerance<S>(4e-8, 5e-14))));
  CHECK(is_constant(with_column(64, 0, 1e-8)));
  const auto small_unit = with_column(3, 0, 1e-8);
  CHECK(!is_constant(small_unit));
  CHECK(small_unit.report.count(Warning::Kind::rounding_noise) == 1);
  CHECK(with_column(64, 1000, 0.01).report.warnings.empty());
}

TEST_CASE("A class without rows changes no learner's metric") {
  const auto [x, y] = blobs<double>(30, 4, 3, 2, 2);
  Labels padded = y;
  for (int i = 0; i < 40; ++i) padded.add_class(detail::concat("none ", i));
  std::vector<TestedLearner<double>> learners = all_learners<double>();
  learners.push_back(tested<double>("threaded", Cdml{.curves = 1, .degree = 5, .steps = 0}));
  for (const TestedLearner<double>& learner : learners) {
    INFO(learner.name);
    CHECK(relative_error(distance_table(learner.fit(x, padded).metric, x),
                         distance_table(learner.fit(x, y).metric, x)) < 1e-6);
  }
  for (const Split& split : class_folds(padded, 3)) CHECK(split.test.size() == 10);
}

TEST_CASE("A class that may mean none is warned of") {
  const Matrix<float> x = random_matrix<float>(6, 2);
  const auto doubtful = [&](const Labels& y) {
    return Rca{}.fit(x, y).report.count(Warning::Kind::doubtful_labels);
  };
  CHECK(doubtful({0, 0, 1, 1, -1, -1}) == 2);
  CHECK(doubtful({"a", "a", "b", "b", "b", "NA"}) == 1);
  CHECK(doubtful({1, 1, 1, -1, -1, -1}) == 0);
}

TEST_CASE("Labels keep their text, and numbers match across spellings") {
  CHECK(Labels(std::vector<char>{'A', '7'}) == Labels{"A", "7"});
  CHECK(Labels(std::vector<char>{1, '1'}) == Labels{1, 49});
  CHECK(Labels{'A', 'B'}.as<char>() == std::vector<char>{'A', 'B'});
  CHECK(Labels{"0.000e+00", "True", "2,5", "x"}.spelled_as({"1", "0.0", "2.5"}) ==
        Labels{"0.0", "1", "2,5", "x"});
  CHECK(Labels{"1.10", "007"}.spelled_as({"1.1", "7"}) == Labels{"1.10", "007"});
  CHECK(Labels{"1.1", "1.10"}.spelled_as({"1.1"}).class_count() == 2);
  CHECK(Labels{"9007199254740993"}.spelled_as({"9007199254740992"})[0] == "9007199254740993");
  CHECK(error_rate({"1.0", "1.1"}, {"1", "1.10"}) == 0.5);
  CHECK(Labels{"a", "-1.0", "", "b"}.rows_except({"-1", ""}) == std::vector<Index>{0, 3});
}

TEST_CASE("Selected comparisons go with selected rows") {
  const std::vector<Index> rows{4, 2, 7};
  const Pairs pairs = Pairs{{2, 4, false, 3}, {2, 3}}.select(rows);
  REQUIRE(pairs.size() == 1);
  CHECK(std::tuple(pairs[0].first, pairs[0].second, pairs[0].similar, pairs[0].weight) ==
        std::tuple(1, 0, false, 3.0));
  const Triplets triplets = Triplets{{2, 4, 5}, {7, 2, 4}}.select(rows);
  REQUIRE(triplets.size() == 1);
  CHECK(detail::rows_of(triplets[0]) == std::array<Index, 3>{2, 1, 0});
}

TEST_CASE("Junk, unlabelled rows and outliers leave the other rows' ranking") {
  const auto [x, y] = blobs<float>(90, 3, 3, 2, 2);
  const Euclidean<float> metric(3);
  const RetrievalScores clean = evaluate_retrieval(metric, x, y);
  Matrix<float> more(92, 3);
  more << x, x.topRows(2);
  Labels labels = y;
  for (int i = 0; i < 2; ++i) labels.push_back("-1.0");
  const RetrievalScores without_junk = evaluate_retrieval(metric, more, labels, {.junk = {"-1"}});
  CHECK(without_junk.map == Approx(clean.map));
  CHECK(without_junk.queries + without_junk.queries_without_match == 90);
  CHECK(evaluate_retrieval(metric, more, labels, {.unlabelled = {"-1"}}).map < clean.map);

  more.bottomRows(2).col(0).setConstant(GENERATE(1e30F, 3e38F));
  const RetrievalScores with_strays =
      evaluate_retrieval(metric, more, labels, {.unlabelled = {"-1"}});
  CHECK(with_strays.map == Approx(clean.map));
  CHECK(with_strays.queries_without_match == 2);
  const auto choice = choose_refinement(
      Mahalanobis<float>::from_factor(Matrix<float>::Identity(3, 3) / 4), more, labels,
      {.candidates = {{.strength = 0.5}}, .retrieval = {.unlabelled = {"-1"}}});
  CHECK(choice.trials.back().scores.map == Approx(clean.map));
  CHECK(Normalized(metric).zero_rows(Matrix<float>{{1, 0, 0}, {0, 0, 0}}) == std::vector<Index>{1});
}

}  // namespace mensura::test
