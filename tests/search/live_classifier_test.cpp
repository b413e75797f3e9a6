#include <mensura/metric/euclidean.hpp>

#include "support/helpers.hpp"
#include "support/user_types.hpp"

namespace mensura::test {

TEST_CASE("The centroid vote follows its formula") {
  const Matrix<double> rows{{0}, {2}, {4}, {10}};
  const KnnClassifier classifier(Euclidean<double>(1), rows, {"a", "a", "a", "b"},
                                 Vote::centroid(2));
  // The pooled variance is 8 / 2. Class a is sqrt(16 + 4 * 2 / 3) away, and b just 4.
  const double odds = std::exp((4 - std::sqrt(16 + 8.0 / 3)) / 2);
  const Answer answer = classifier.answers(std::array{6.0})[0];
  CHECK(answer.label == "b");
  CHECK(answer.probability == Approx(1 / (1 + odds)));
  CHECK(answer.nearest_distance == 2);
  CHECK(classifier.probabilities(std::array{6.0}).values(0, 0) == Approx(odds / (1 + odds)));
  CHECK_ERROR(OptionError,
              KnnClassifier(Manhattan{1}, Matrix<float>{{1}, {2}}, {1, 2}, Vote::centroid()),
              "embeds");
}

TEST_CASE("Balancing divides a row's vote by the size of its class") {
  const Matrix<double> rows{{1}, {2}, {3}, {4}, {50}, {60}, {70}};
  KnnClassifier classifier(Euclidean<double>(1), rows,
                           {"big", "big", "small", "big", "big", "big", "big"}, 4);
  const std::array query{0.0};
  CHECK(classifier.predict(query)[0] == "big");
  classifier.set_vote({.k = 4, .balanced = true});
  const Answer answer = classifier.answers(query)[0];
  CHECK(answer.label == "small");
  CHECK(answer.probability == Approx(1 / (1 + 3.0 / 6)));
  REQUIRE(answer.neighbours.size() == 4);
  const auto [id, distance, label, weight] = answer.neighbours[1];
  CHECK((id == 1 && distance == 2 && label == "big" && weight == Approx(1.0 / 9)));
}

TEST_CASE("A class of three rows can win among large ones") {
  const Holdout data(blobs<float>(3000, 40, 6, 40, 0.5), 2400);
  const std::vector<Index> old = data.train.y.rows_except({"0"});
  const std::vector<Index> asked = data.test.y.rows_by_class()[0];
  const auto error_by = [&](const Vote& vote) {
    KnnClassifier classifier(Euclidean<float>(40), select_rows(data.train.x, old),
                             data.train.y.select(old), vote);
    classifier.add(select_rows(data.train.x, std::vector<Index>{0, 6, 12}), {0, 0, 0});
    return error_rate(classifier.predict(select_rows(data.test.x, asked)),
                      data.test.y.select(asked));
  };
  CHECK(error_by(Vote::majority()) > 0.9);
  CHECK(error_by({.k = 200, .balanced = true}) < 0.5);
  CHECK(error_by(Vote::centroid()) < 0.3);
}

TEST_CASE("A calibrated threshold keeps its share of new rows, and rejects others") {
  const Sample<float> all = blobs<float>(4500, 8, 3, 8, 2);
  KnnClassifier classifier(Euclidean<float>(8), all.x.topRows(1500),
                           all.y.select(detail::first_indices(1500)));
  SECTION("held out") { classifier.calibrate_threshold(all.x.middleRows(1500, 1500), 0.9); }
  SECTION("left out") { classifier.calibrate_threshold(0.9); }
  const auto kept = [&](const Matrix<float>& queries) {
    return std::ssize(classifier.predict(queries).rows_except({""})) / 1500.0;
  };
  CHECK(kept(all.x.bottomRows(1500)) == Approx(0.9).margin(0.03));
  CHECK(kept(all.x.bottomRows(1500).array() + 20) == 0);
}

TEST_CASE("The threshold is an order statistic, and a distance at it is kept") {
  KnnClassifier classifier(Euclidean<double>(1), Matrix<double>{{0.0}}, {"a"});
  const Matrix<double> held_out = Eigen::VectorXd::LinSpaced(19, 1, 19);
  CHECK(classifier.calibrate_threshold(held_out, 0.95) == 19);
  CHECK(classifier.calibrate_threshold(held_out, 0.5) == 10);
  CHECK_ERROR(DataError, classifier.calibrate_threshold(held_out, 0.96), "at least 24 rows");
  CHECK_ERROR(OptionError, classifier.calibrate_threshold(held_out, 95), "share to keep");
  CHECK_ERROR(OptionError, classifier.set_threshold(-1), "threshold");
  const auto answers = classifier.answers(Matrix<double>{{10}, {10.5}});
  CHECK((answers[0].label == "a" && !answers[0].is_rejected));
  CHECK((answers[1].label.empty() && answers[1].is_rejected && answers[1].probability == 1));
}

TEST_CASE("A refused change leaves a classifier as it was, and a class goes with its last row") {
  const Matrix<float> rows{{0}, {5}};
  KnnClassifier classifier(NeighbourIndex(Euclidean<float>(1), std::array{"x", "y"}, rows),
                           {"a", "b"}, Vote::centroid(1));
  CHECK_ERROR(DataError, classifier.add({"z", "x"}, rows, {"c", "d"}), "\"x\"");
  CHECK_ERROR(DataError, classifier.add({"z", "w"}, rows, {"c"}), "labels");
  CHECK_ERROR(DataError, classifier.replace("z", rows.row(0), {"c"}), "\"z\"");
  CHECK(classifier.probabilities(rows).classes == std::vector<std::string>{"a", "b"});
  classifier.remove("x");
  CHECK(classifier.probabilities(rows).classes == std::vector<std::string>{"b"});
  classifier.remove("y");
  CHECK_ERROR(DataError, classifier.predict(rows), "there are none");
  classifier.add("x", rows.row(1), {"c"});
  CHECK(classifier.predict(rows) == Labels{"c", "c"});
}

}  // namespace mensura::test
