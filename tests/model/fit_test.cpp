#include <mensura/mensura.hpp>

#include "learners/all.hpp"
#include "model/customers.hpp"
#include "support/tables.hpp"

namespace mensura::test {

TEST_CASE("A model answers as the parts do that it is made of, from a file or a frame") {
  const DataFrame train = customer_frame(200, 1);
  const DataFrame fresh = customer_frame(100, 2);
  const TemporaryFolder folder;
  const FitOptions options{.label = "left", .id = "customer"};
  const auto [model, report] = Model::fit(folder.write("t.csv", as_csv(train)), options);
  CHECK(same_bits(model.embed(fresh), Model::fit(train, options).model.embed(fresh)));
  CHECK((report.rows == 200 && report.columns.size() == 3));

  const DataFrame inputs = train.with_columns({"age", "income", "plan"});
  const Labels labels = table_of(as_csv(train)).labels("left");
  const auto [encoder, metric, found] = fit_table(Auto{}, inputs, labels);
  const KnnClassifier classifier(metric, encoder.encode(inputs), labels,
                                 found.vote.value_or(Vote{}));
  const auto expected = classifier.answers(encoder.encode(fresh));

  model.save(folder / "m.npz");
  const Model served = Model::load(folder / "m.npz");
  const std::string reordered = as_csv(fresh.with_columns({"plan", "income", "age"}));
  const std::vector<Prediction> answers = served.predict(folder.write("q.csv", reordered));
  for (Index i = 0; i < fresh.rows(); ++i) {
    for (const Prediction& answer : {answers[i], served.predict(fresh.record(i))}) {
      REQUIRE(answer.label == expected[i].label);
      REQUIRE(answer.probability == Approx(expected[i].probability).margin(1e-4));
      REQUIRE(answer.neighbours[0].id == detail::concat("C1-", expected[i].neighbours[0].id));
    }
  }
  CHECK(error_rate(classes_of(answers, model).predicted, table_of(as_csv(fresh)).labels("left")) <
        0.1);
  const Explanation why =
      served.explain(fresh.record(0), train.record(answers[0].neighbours[0].row));
  CHECK(why.distance == Approx(answers[0].neighbours[0].distance).margin(1e-3));
  CHECK(served.explain(train).shares.back().column == "income");
}

TEST_CASE("A column that is missing or unknown is named") {
  const DataFrame train = customer_frame(60, 1);
  const Model model =
      Model::fit(train, {.label = "left", .id = "customer", .method = "lfda"}).model;
  CHECK(model.predict({{"age", 20}, {"plan", "basic"}, {"income", {}}}).neighbours.size() == 5);
  CHECK_ERROR(DataError, model.predict({{"income", 1}}), "\"age\"", "\"plan\"");
  CHECK_ERROR(DataError, model.predict(Record{}), "\"age\"");
  CHECK_ERROR(DataError, model.search({{"age", 20}, {"plan", "max"}, {"income", 1}, {"Age", 20}}),
              "no column \"Age\"");
  CHECK_ERROR(DataError, model.predict({{"age", "old"}, {"plan", "max"}, {"income", 1}}), "\"age\"",
              "\"old\"");
  CHECK_ERROR(FileError, model.predict(table_of("age,plan\n3,max\n")), "\"income\"");
  CHECK(mentions(model.check({{"age", 20}, {"plan", "gold"}, {"income", 1}}), "\"plan\""));

  const TemporaryFolder folder;
  const std::filesystem::path path = folder.write("t.csv", as_csv(train));
  for (const Data& data : {Data(train), Data(path), Data(DataFile(path))}) {
    CHECK_ERROR(Error, Model::fit(data, {.label = "gone"}), "no column \"gone\"");
    CHECK_ERROR(Error, Model::fit(data, {.target = "gone"}), "no column \"gone\"");
    CHECK_ERROR(Error, Model::fit(data, {.id = "gone"}), "no column \"gone\"");
    CHECK_ERROR(Error, Model::fit(data, {.ignore = {"gone"}}), "no column \"gone\"");
    const auto narrow = Model::fit(
        data, {.label = "left", .ignore = {"customer", "plan", "income"}, .method = "lfda"});
    CHECK(narrow.model.contents().metadata.columns == std::vector<std::string>{"age"});
    CHECK(narrow.model.predict(train.record(3)).neighbours[0].distance == 0);
    CHECK_ERROR(DataError, narrow.model.predict({{"age", {}}}), "\"age\"", "gap");
  }
}

TEST_CASE("A model learns from each kind of supervision what its learner does") {
  const auto sample = blobs<float>(90, 4, 3, 2, 3);
  const Matrix<float>& x = sample.x;
  const Labels& y = sample.y;
  const auto check = [&](const auto& learner, const char* name, const auto& supervision) {
    CAPTURE(name);
    Model model = reloaded(Model::fit(x, {.supervision = supervision, .method = name}).model);
    CHECK(same_bits(model.embed(x), learner.fit(x, supervision).metric.embed(x)));
    CHECK(model.search(x.row(7), {.k = 1})[0][0].id == "7");
    return model;
  };
  const Model of_classes = check(Nca{}, "nca", y);
  CHECK(classes_of(of_classes.predict(x), of_classes).predicted ==
        KnnClassifier(of_classes.metric<float>(), x, y).predict(x));
  const Targets targets(x.col(0));
  const Model of_targets = check(Mlkr{}, "mlkr", targets);
  CHECK(same_bits(targets_of(of_targets.predict(x)),
                  KnnRegressor(of_targets.metric<float>(), x, targets).predict(x)));
  std::vector<std::vector<std::string>> names;
  for (Index i = 0; i < y.size(); ++i) names.push_back({"all", y[i]});
  const Tags tags = Tags::from_names(names);
  const Model of_tags = check(Rkml{}, "rkml", tags);
  CHECK(tags_of(of_tags.predict(x), of_tags) ==
        Annotator(of_tags.metric<float>(), x, tags).annotate(x, 5));
  CHECK_ERROR(DataError, tags_of({}, of_classes), "no known rows with tags");
  CHECK_ERROR(DataError, check(Itml{}, "itml", sample_pairs(y)).predict(x), "no known rows with");
  check(Scml{}, "scml", sample_triplets(y, {.count = 200}));
  check(Lsml{}, "lsml", sample_quadruplets(y, {.count = 200}));

  const Matrix<float> queries = x + random_matrix<float>(90, 4) / 10;
  const Model adapted = Model::fit(x, {.queries = queries,
                                       .method = {"adapter", {{"steps", 9}, {"query_only", true}}}})
                            .model;
  const auto adapter =
      Adapter{.query_only = true, .steps = 9}.fit(queries, x, Matches::one_to_one(90, 90)).metric;
  CHECK(same_bits(adapted.embed_queries(queries), adapter.embed_queries(queries)));
}

TEST_CASE("Refining a model keeps its columns, and chooses on held-out classes") {
  const auto sample = blobs<float>(120, 4, 6, 2, 3);
  const std::vector<std::string> columns{"a", "b", "c", "d"};
  const auto metric = Mahalanobis<float>::from_factor(random_matrix<float>(4, 4));
  const Model model(AnyMetric<float>(metric), {.columns = columns});
  const Model half = refine(model, {.rule = Refinement::Rule::identity}).metric;
  CHECK(same_bits(half.embed(sample.x), Refinement{}.apply(metric).metric.embed(sample.x)));
  CHECK(half.contents().metadata.columns == columns);

  const auto chosen = refine(model, {.rows = sample.x, .labels = sample.y});
  CHECK(chosen.best == choose_refinement(metric, sample.x, sample.y).best);
  CHECK_ERROR(OptionError, refine(model, {}), "held-out classes");
}

TEST_CASE("Real targets may have gaps, and a model remembers that they are targets") {
  DataFrame frame = customer_frame(70, 1).with_columns({"age", "income"});
  const auto [model, report] =
      Model::fit(frame, {.target = "income", .method = "euclidean", .keep_rows = false});
  CHECK(report.rows == 60);
  Model served = reloaded(model);
  CHECK_ERROR(DataError, served.search(frame), "no known rows");
  served.set_vote(Vote::majority(1));
  served.add(frame);
  CHECK(served.size() == 60);
  const Prediction answer = served.predict(frame.record(1));
  std::vector<double> incomes;  // Of all who are as old.
  for (Index row = 0; row < 70; ++row) {
    const std::optional<double> income = frame.column("income")[row].number();
    if (income && frame.column("age")[row] == frame.column("age")[1]) incomes.push_back(*income);
  }
  CHECK(answer.neighbours[0].row == 1);
  CHECK(answer.values[0] == Approx(Targets(incomes).values().mean()));
}

TEST_CASE("Rows that float would blur are kept apart, whatever the method") {
  const auto sample = blobs<double>(120, 3, 2, 3, 4);
  const Matrix<double> x = sample.x.array() + 1e10;
  for (const Method& method : {Method(), Method("lfda")}) {
    const Model model = reloaded(Model::fit(x, {.supervision = sample.y, .method = method}).model);
    CHECK(error_rate(classes_of(model.predict(x), model).predicted, sample.y) < 0.1);
  }
  const Model wide = Model::fit(sample.x, {.method = {"pca", {}, Precision::float64}}).model;
  CHECK(wide.metric<double>().input_dimension() == 3);
  CHECK_ERROR(OptionError, wide.metric<float>(), "precision");
  CHECK(wide.search(Matrix<float>(sample.x.cast<float>()))[9][0].row == 9);
}

TEST_CASE("Integers are a model's labels") {
  const Matrix<float> x{{0, 1}, {1, 1}, {8, 0}, {9, 2}};
  const Model model =
      Model::fit(x, {.supervision = Eigen::Vector4i(7, 7, -3, -3), .method = "euclidean"}).model;
  CHECK(model.contents().labels == Labels{7, 7, -3, -3});
}

TEST_CASE("A method's names and settings are checked") {
  const auto fit = [frame = customer_frame(40, 1)](const Method& method) {
    return Model::fit(frame, {.label = "left", .method = method});
  };
  CHECK(fit({"lfda", {{"dimensions", 2}}}).model.output_dimension() == 2);
  CHECK_ERROR(OptionError, fit("magic"), "\"magic\"", "cdml");
  CHECK_ERROR(OptionError, fit("lfda,nca"), "tune");
  CHECK_ERROR(OptionError, fit({"lfda", {{"gamma", 2}}}), "gamma");
  CHECK_ERROR(OptionError, fit({"lfda", {{"dimensions", 1.5}}}), "dimensions", "whole");
  CHECK_ERROR(OptionError, fit({"lfda", {{"scaling", "some"}}}), "scaling", "uniform");
}

TEST_CASE("Options that are matrices or models reach the learner") {
  const auto sample = blobs<float>(90, 3, 3, 2, 5);
  const auto embedded = [&](const Method& method) {
    return Model::fit(sample.x, {.supervision = sample.y, .method = method}).model.embed(sample.x);
  };
  const auto prior = Mahalanobis<float>::from_factor(random_matrix<float>(3, 3));
  CHECK(same_bits(embedded(Method("itml", {{"pairs", 50}})
                               .with("prior", Model(AnyMetric<float>(prior), {}))
                               .with("margins", Matrix<double>{{1, 9}})),
                  Itml{.prior = prior, .margins = Margins{1, 9}, .pairs = 50}
                      .fit(sample.x, sample.y)
                      .metric.embed(sample.x)));
  const Matrix<double> landmarks = sample.x.topRows(7).cast<double>();
  CHECK(embedded(Method("nystrom").with("landmark_rows", landmarks)).cols() == 7);
  CHECK_ERROR(OptionError, embedded({"scml", {{"basis", 3}}}), "basis", "matrix");
  CHECK_ERROR(OptionError, embedded(Method("itml").with("margins", landmarks)), "two numbers");
  CHECK_ERROR(OptionError, embedded(Method("rca").with("basis", landmarks)), "basis");
}

TEST_CASE("Beside given labels, a column called class is an input") {
  const auto sample = blobs<float>(60, 3, 2, 2, 5);
  const DataFrame frame(sample.x, {"a", "class", "c"});
  const auto [model, report] = Model::fit(frame, {.supervision = sample.y, .method = "lfda"});
  CHECK(report.warnings.empty());
  CHECK(model.input_dimension() == 3);
  CHECK(model.search(frame)[4][0].label == sample.y[4]);
}

TEST_CASE("A model's retrieval is that of its embeddings, and its notes are saved") {
  const DataFrame frame = customer_frame(60, 1);
  Model model = Model::fit(frame, {.label = "left", .method = "lfda"}).model;
  const Labels labels = model.contents().labels.value_or(Labels());
  const Matrix<float> points = model.embed(frame);
  const Euclidean<float> plain(points.cols());
  CHECK(evaluate_retrieval(model, frame, labels).map ==
        Approx(evaluate_retrieval(plain, points, labels).map));
  CHECK(evaluate_retrieval(model, frame, labels, frame, labels).map ==
        Approx(evaluate_retrieval(plain, points, labels, points, labels).map));
  CHECK(evaluate_retrieval(model, frame, frame, Matches::one_to_one(60, 60)).recall_at.at(10) == 1);
  model.set_note("owner", "billing");
  CHECK(reloaded(model).metadata().note("owner") == "billing");
}

TEST_CASE("Comparing gives the error of each method's cross-validation") {
  const auto sample = blobs<float>(150, 6, 3, 2, 2);
  const ModelReport report = Model::compare(sample.x, {.supervision = sample.y, .method = "lfda"});
  const std::vector<Split> folds = Splitter{}.split(sample.x, sample.y);
  REQUIRE(report.methods.size() == 2);
  CHECK(report.methods[0].score ==
        cross_validate(ScaledEuclidean{}, sample.x, sample.y, folds).error);
  CHECK(report.methods[1].score == cross_validate(Lfda{}, sample.x, sample.y, folds).error);
  CHECK(detail::concat(report).find("rank") == std::string::npos);
}

TEST_CASE("Auto gives a vote whatever it learns from") {
  const auto sample = blobs<float>(8, 3, 2, 2, 3);
  const Matrix<float>& x = sample.x;
  const Labels& y = sample.y;
  CHECK(Auto{}.fit(x, y).report.vote);
  CHECK(Auto{}.fit(x, sample_pairs(y)).report.vote);
  CHECK(Auto{}.fit(x, sample_triplets(y)).report.vote);
  CHECK(Auto{}.fit(x, x, Matches::one_to_one(8, 8)).report.vote);
  CHECK_ERROR(OptionError, Auto{.effort = -5}.fit(x, x, Matches::one_to_one(8, 8)), "effort");
}

}  // namespace mensura::test
