#include <sstream>

#include "support/learners.hpp"
#include "support/user_types.hpp"
#include "train/gradient_check.hpp"

namespace mensura::test {
namespace {

/// Query i and document i are two rows of one class.
struct Corpus {
  Matrix<float> queries;
  Matrix<float> documents;
  Matches matches;

  Corpus(Index count, std::uint64_t seed) : matches(Matches::one_to_one(count, count)) {
    const Matrix<float> both = embeddings<float>(2 * count, 48, count, 0.8, seed).x;
    queries = both.topRows(count);
    documents = both.bottomRows(count);
  }

  [[nodiscard]] double reciprocal_rank(const AnyMetric<float>& metric) const {
    return evaluate_retrieval(metric, queries, documents, matches).mean_reciprocal_rank;
  }
};

double map_at_r(const AnyMetric<float>& metric, const Sample<float>& data) {
  return evaluate_retrieval(metric, data.x, data.y).map_at_r;
}

}  // namespace

TEST_CASE("An adapter's gradients are those of finite differences") {
  const Sample<double> data = blobs<double>(24, 5, 4, 5, 1);
  Report report;
  const detail::TrainingRows<double> rows(detail::Rows(data.x), Scaling::none, 1, report);
  const Matrix<double> down = GENERATE(Matrix<double>(), random_matrix<double>(2, 5));
  detail::AdapterMap<double> map(5, down, 1.5);
  detail::NeighbourhoodObjective<double> of_labels(data.y, 16, detail::MassLoss::log);
  check_gradient(map, of_labels, rows);
  const detail::Links links = detail::links_of(nearby_pairs(data.y, 4), detail::first_indices(24));
  detail::LinkObjective<double> of_links(links, rows, 6, 2, 0, 1);
  check_gradient(map, of_links, rows);
  detail::QueryObjective<double> of_queries(of_links, rows, 1.5);
  check_gradient(map, of_queries, rows);
}

TEST_CASE("A query's other matches, and their copies, are not set against it") {
  const Matrix<double> queries = random_matrix<double>(3, 4, 1);
  Matrix<double> documents = random_matrix<double>(5, 4, 2);
  documents.row(3) = documents.row(0);
  const Matches matches{{0, 0}, {0, 1}, {1, 2}, {1, 4, 0}, {2, 3}};
  const Matrix<double> logits =
      20 * queries.rowwise().normalized() * documents.rowwise().normalized().transpose();
  const auto loss = [&](Index query, Index match, std::initializer_list<Index> others) {
    double sum = 1;
    for (const Index other : others) sum += std::exp(logits(query, other) - logits(query, match));
    return std::log(sum);
  };
  const double expected =
      (loss(0, 0, {2, 4}) + loss(0, 1, {2, 4}) + loss(1, 2, {0, 1, 4}) + loss(2, 0, {1, 2, 4})) / 4;
  for (const bool query_only : {false, true}) {
    const Adapter adapter{.query_only = query_only, .steps = 1, .temperature = 0.05};
    CHECK(adapter.fit(queries, documents, matches).report.first_loss.value_or(0) ==
          Approx(expected).epsilon(1e-5));
  }
}

TEST_CASE("An adapter helps on new classes, from each kind of supervision") {
  const Sample<float> seen = embeddings<float>(480, 48, 40, 1, 1);
  const Sample<float> unseen = embeddings<float>(300, 48, 30, 1, 2);
  const double plain = map_at_r(plain_cosine<float>(48), unseen);
  const auto check = [&](const auto& fitted, const std::string& measure) {
    CAPTURE(fitted.report);
    CHECK(map_at_r(fitted.metric, unseen) > plain + 0.15);
    CHECK(score_in(fitted.report).measure == measure);
    CHECK(score_in(fitted.report).learned < score_in(fitted.report).untrained);
    CHECK(fitted.report.warnings.empty());
    CHECK(fitted.report.vote.has_value() == (measure == "Brier score"));
  };
  Pairs similar;
  for (Index i = 0; i + 40 < 480; ++i) similar.push_back({i, i + 40});
  const Adapter adapter{.batch_size = 128};
  check(adapter.fit(seen.x, seen.y), "Brier score");
  check(Adapter{.goal = Goal::new_classes, .rank = 8, .batch_size = 128}.fit(seen.x, seen.y),
        "1 - MAP@R");
  check(adapter.fit(seen.x, similar), "1 - reciprocal rank");
  check(adapter.fit(seen.x, sample_pairs(seen.y, {.count = 1500})), "1 - AUC");
  check(adapter.fit(seen.x, sample_triplets(seen.y, {.count = 1500})),
        "share of triplets violated");

  const auto narrow = Adapter{.dimensions = 32, .steps = 60}.fit(seen.x, seen.y).metric;
  CHECK(narrow.output_dimension() == 32);
  CHECK(map_at_r(narrow, unseen) > plain + 0.1);
}

TEST_CASE("An adapter stays the identity where nothing beats it") {
  const Sample<float> data = embeddings<float>(400, 48, 40, 0);
  const Matrix<float> unit = data.x.rowwise().normalized();
  const auto [metric, report] = Adapter{.goal = Goal::new_classes}.fit(data.x, data.y);
  CHECK(relative_error(metric.embed(data.x), unit) < 1e-6);
  CHECK((report.steps == 0 && has_note(report, "plain cosine")));
  const auto few = Adapter{}.fit(data.x, Pairs{{0, 40}, {1, 41}});
  CHECK(relative_error(few.metric.embed(data.x), unit) < 1e-6);
  CHECK(mentions(few.report.warnings, "too little supervision"));
}

TEST_CASE("A query-only adapter leaves the documents, through search, wrappers and files") {
  const Corpus seen(400, 1);
  const Corpus unseen(300, 2);
  const auto [metric, report] = Adapter{.query_only = true, .batch_size = 128}.fit(
      seen.queries, seen.documents, seen.matches);
  CHECK(unseen.reciprocal_rank(metric) > unseen.reciprocal_rank(plain_cosine<float>(48)) + 0.1);
  const Matrix<float> points = plain_cosine<float>(48).embed(unseen.documents);
  CHECK(same_bits(metric.embed(unseen.documents), points));

  const Matrix<float> asked = metric.embed_queries(unseen.queries);
  const Matrix<Index> expected = NeighbourIndex(Euclidean<float>(48), points).search(asked, 1).ids;
  std::stringstream file;
  save(Joined<float>({{Chain(Euclidean<float>(48), metric), 4}}), file);
  const ModelFile<float> loaded = load_with_metadata<float>(file);
  CHECK(loaded.format_version == 4);
  CHECK(NeighbourIndex(loaded.metric, unseen.documents).search(unseen.queries, 1).ids == expected);
  CHECK(NeighbourIndex(InnerProduct(metric), unseen.documents).search(unseen.queries, 1).ids ==
        expected);
  CHECK(same_bits(QuerySide(metric).embed(unseen.queries), asked));
}

TEST_CASE("An adapter's bits do not depend on threads, sources, saving, or the rows' lengths") {
  const Sample<float> data = embeddings<float>(300, 48, 30, 1);
  for (const Index rank : {48, 5}) {
    const Adapter adapter{.rank = rank, .hard_negatives = 1, .steps = 8};
    const auto metric = adapter.fit(data.x, data.y, {.threads = 1}).metric;
    const Matrix<float> points = metric.embed(data.x);
    CHECK(same_bits(adapter.fit(ObservedRows{&data.x, [](Index) {}}, data.y, {.threads = 3})
                        .metric.embed(data.x),
                    points));
    CHECK(same_bits(adapter.fit(data.x * 0x1p70F, data.y).metric.embed(data.x), points));
    std::stringstream file;
    save(metric, file);
    CHECK(same_bits(load<float>(file).embed(data.x), points));
  }
  const Matrix<double> down = random_matrix<double>(2, 6, 1);
  const Matrix<double> up = random_matrix<double>(2, 6, 2);
  const Matrix<double> x = random_matrix<double>(9, 6, 3);
  CHECK(relative_error(LowRankUpdate(down, up).embed(x),
                       x + plain_product<double>(plain_product<double>(x, down.transpose()), up)) <
        1e-12);
}

TEST_CASE("Wide rows get a change of low rank") {
  const Sample<float> data = embeddings<float>(60, 4096, 6, 1);
  const auto [metric, report] = Adapter{.steps = 5}.fit(data.x, data.y);
  CHECK(metric.inner().get_if<LowRankUpdate<float>>() != nullptr);
  CHECK(report.last_loss < report.first_loss);
}

TEST_CASE("An adapter names bad input, and can be stopped") {
  Corpus data(40, 1);
  const auto fit = [&](const Adapter& adapter, const Matches& matches) {
    return adapter.fit(data.queries, data.documents, matches);
  };
  CHECK_ERROR(DataError, Adapter{}.fit(data.queries.leftCols(9), data.documents, data.matches),
              "9 columns", "48");
  CHECK_ERROR(DataError, Matches::one_to_one(3, 4), "3 queries and 4 documents");
  CHECK_ERROR(DataError, fit({}, {{0, 40}}), "document", "40");
  CHECK_ERROR(DataError, fit({}, {{0, 1, 0}}), "grade above 0");
  CHECK_ERROR(DataError, fit({}, {{0, 1, 1}, {0, 1, 2}}), "two different grades");
  CHECK_ERROR(DataError, fit({}, data.matches.with_groups(Labels{1, 2})), "groups");
  CHECK_ERROR(OptionError, fit({.query_only = true, .dimensions = 4}, data.matches), "cannot cut");
  CHECK_ERROR(OptionError, Adapter{.query_only = true}.fit(data.queries, Pairs{{0, 1}}),
              "query_only");
  data.documents.row(3).setZero();
  const auto [metric, report] = fit({.steps = 5}, data.matches);
  CHECK(report.count(Warning::Kind::zero_rows) == 1);
  CHECK(metric.embed(data.documents).allFinite());
  data.queries(7, 2) = std::nanf("");
  CHECK_ERROR(DataError, fit({}, data.matches), "queries", "row 7");

  const Sample<float> rows = embeddings<float>(200, 48, 10, 1);
  for (const std::string_view stage : {"choosing the steps", "training"}) {
    StopSource source;
    const auto watch = [&](const Progress& progress) {
      if (progress.stage == stage) source.request_stop();
    };
    const auto stopped =
        Adapter{}.fit(rows.x, rows.y, {.progress = watch, .stop = source.get_token()});
    CHECK(stopped.report.stop_reason == StopReason::stopped);
    CHECK(stopped.metric.embed(rows.x).allFinite());
  }
}

TEST_CASE("Similar pairs alone are enough for every learner from pairs") {
  const Holdout data(blobs<float>(600, 12, 3, 2, 3), 300);
  Pairs similar;
  for (Index i = 0; i + 3 < 300; i += 2) similar.push_back({i, i + 3});
  const double plain = data.error(ScaledEuclidean{}.fit(data.train.x).metric);
  const auto check = [&](const auto& learner) {
    const auto [metric, report] = learner.fit(data.train.x, similar);
    CHECK(data.error(metric) < plain - 0.03);
    CHECK(has_note(report, "all pairs are similar"));
  };
  check(Cdml{.degree = 1, .steps = 100});
  check(Itml{});
  check(Kissme{});
  check(Auto{.effort = 0.2});

  Report report;
  const Pairs chains{{0, 1}, {1, 2}, {3, 4}, {4, 5}};
  for (const Pair& pair : detail::with_negatives(chains, 6, report))
    CHECK(pair.similar == (pair.first / 3 == pair.second / 3));
}

TEST_CASE("Embeddings are told from tables; Auto adapts them, and the others warn") {
  const Sample<float> seen = embeddings<float>(300, 48, 30, 1, 1);
  CHECK(looks_like_embeddings(seen.x));
  Matrix<float> table = seen.x;
  table.col(0) *= 1000;
  CHECK(!looks_like_embeddings(table));
  CHECK(!looks_like_embeddings(seen.x.leftCols(20)));
  const RowVector<float> gains = random_matrix<float>(1, 512, 2).array().exp();
  CHECK(looks_like_embeddings((random_matrix<float>(100, 512).array() - 0.7F).max(0).rowwise() *
                              gains.array()));
  CHECK(!looks_like_embeddings(seen.x.cwiseSign()));
  CHECK(!looks_like_embeddings(ScaledEuclidean{}.fit(seen.x).metric.embed(seen.x)));
  for (const AnyLearner<float>& learner :
       std::vector<AnyLearner<float>>{Cdml{.steps = 1}, Lfda{}, Rkml{.landmarks = 20}}) {
    CHECK(mentions(learner.fit(seen.x, seen.y).report.warnings, "auto or adapter is safer"));
    CHECK(learner.fit(table, seen.y).report.count(Warning::Kind::embeddings) == 0);
  }

  const Sample<float> unseen = embeddings<float>(300, 48, 30, 1, 2);
  const auto [metric, report] = Auto{.effort = 0.1, .goal = Goal::new_classes}.fit(seen.x, seen.y);
  CHECK(map_at_r(metric, unseen) > map_at_r(plain_cosine<float>(48), unseen) + 0.15);
  CHECK((has_note(report, "look like embeddings") && has_note(report, "adapter") &&
         !has_note(report, "predictions")));
  CHECK(report.warnings.empty());

  // Columns may share a unit where only the rows' lengths tell the classes apart.
  Sample<float> shells = blobs<float>(500, 48, 2, 0, 0);
  for (Index i = 0; i < 500; i += 2) shells.x.row(i) *= 2;
  const Holdout data(shells, 300);
  REQUIRE(looks_like_embeddings(data.train.x));
  CHECK(data.error(Auto{.effort = 0.2}.fit(data.train.x, data.train.y).metric) < 0.1);

  // Or where just two of them do.
  const Matrix<float> noise = random_matrix<float>(600, 48);
  const Labels quadrants(
      Eigen::VectorXi((noise.col(0).array() * noise.col(1).array() > 0).cast<int>()));
  CHECK(detail::does_better_as_table(detail::Rows<float>(noise), quadrants, {}));
  CHECK(!detail::does_better_as_table(detail::Rows<float>(seen.x), seen.y, {}));
}

TEST_CASE("Cross-validated retrieval holds out classes or groups, beside the cosine") {
  const Sample<float> data = embeddings<float>(400, 48, 40, 1);
  const RetrievalValidation by_class =
      cross_validate_retrieval(Adapter{.steps = 40}, data.x, data.y, class_folds(data.y, 2));
  CHECK(by_class.scores.queries == 400);
  CHECK(by_class.gain.learned == Approx(by_class.scores.map_at_r));
  CHECK(by_class.gain.low > 0.05);

  Corpus corpus(200, 1);
  std::vector<Index> groups = detail::first_indices(200);
  for (Index& group : groups) group /= 10;
  const Matches matches = corpus.matches.with_groups(Labels(groups));
  const std::vector<Split> folds = match_folds(matches, 2);
  for (const Index query : folds[0].test)
    CHECK(std::ranges::binary_search(folds[0].test, query / 10 * 10));
  const RetrievalValidation by_group =
      cross_validate_retrieval(Kissme{}, corpus.queries, corpus.documents, matches, folds);
  CHECK(by_group.cosine.mean_reciprocal_rank ==
        Approx(corpus.reciprocal_rank(plain_cosine<float>(48))));
  CHECK(by_group.gain.baseline == Approx(by_group.cosine.mean_reciprocal_rank));
}

}  // namespace mensura::test
