#include <sstream>

#include <mensura/mensura.hpp>

#include "learners/all.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Integers teach what their Labels do") {
  const Sample<float> data = blobs<float>(90, 4, 3, 2, 4);
  const Matrix<float>& x = data.x;
  Eigen::VectorXi y(90);
  for (Index i = 0; i < y.size(); ++i) y[i] = 10 * data.y.codes()[i] - 7;
  const std::vector<long> listed(y.begin(), y.end());
  const Labels labels(y);
  const auto check = [&](const auto& learner) {
    const Bundle expected = learner.fit(x, labels).metric.to_bundle();
    CHECK(learner.fit(x, y).metric.to_bundle() == expected);
    CHECK(learner.fit(x, listed).metric.to_bundle() == expected);
  };
  std::apply([&](const auto&... each) { (check(each), ...); },
             std::tuple{Cdml{.steps = 20}, Rkml{}, AdaptiveRkml{}, Auto{.effort = 0.1}, Adapter{},
                        ColumnWeights{}, Nca{.steps = 20}, Lmnn{.steps = 20}, Lfda{}, Rca{},
                        Kissme{}, Itml{.steps = 3}, Mmc{}, Sdml{}, Lsml{}, Scml{}});

  RkmlAccumulator<float> sums = Rkml{}.accumulator(x, y);
  sums.add(x.topRows(50), y.head(50));
  CHECK(sums.size() == 50);
  const std::vector<Split> folds = Splitter{}.split(x, y);
  CHECK(cross_validate(Lfda{}, x, y, folds).error ==
        cross_validate(Lfda{}, x, labels, folds).error);
  CHECK(evaluate_retrieval(Euclidean<float>(4), x, y).map ==
        evaluate_retrieval(Euclidean<float>(4), x, labels).map);
  CHECK(fit_table(Lfda{}, DataFrame(x), y).metric.to_bundle() ==
        fit_table(Lfda{}, DataFrame(x), labels).metric.to_bundle());
  STATIC_REQUIRE(!IntegerRange<Eigen::MatrixXi>);
  STATIC_REQUIRE(!std::convertible_to<std::string, Labels>);
  STATIC_REQUIRE(!LearnerFrom<Rkml, Eigen::VectorXf, float>);
}

TEST_CASE("A classifier that is given integers predicts integers") {
  const Matrix<float> x{{0, 0}, {0, 1}, {5, 5}, {9, 0}};
  const Matrix<float> queries{{5, 6}, {0, 0.4F}, {99, 0}};
  const Euclidean<float> metric(2);
  KnnClassifier classifier(metric, x, Eigen::Vector4i(-1, -1, 7, 30), 1);
  const auto predicted = classifier.predict(queries);
  CHECK(predicted[0] == 7);
  const Eigen::VectorXi as_vector = predicted;
  CHECK(as_vector == Eigen::Vector3i(7, -1, 30));
  const std::vector<long> as_list = predicted;
  CHECK(as_list == std::vector<long>{7, -1, 30});
  CHECK(error_rate(predicted, std::vector{7, -1, 7}) == Approx(1.0 / 3));

  const auto narrowed = [&]() -> std::vector<std::uint8_t> { return predicted; };
  CHECK_ERROR(DataError, narrowed(), "row 1", "-1");

  const std::vector truths{false, false, true, false};
  CHECK(KnnClassifier(NeighbourIndex(metric, x), truths, Vote::majority(1)).predict(queries)[0] ==
        1);
  const std::vector<std::uint64_t> wide{1, 1, ~std::uint64_t{0}, 2};
  CHECK(KnnClassifier(metric, x, wide, Vote::majority(1)).predict(queries)[0] == wide[2]);
  CHECK(KnnClassifier(metric, x, Labels(wide), 1).predict(queries)[1] == "1");

  classifier.set_threshold(10);
  CHECK(classifier.predict(queries)[1] == -1);
  CHECK_ERROR(DataError, classifier.predict(queries)[2], "row 2", "rejected");
  std::stringstream file;
  save(classifier, file);
  CHECK(load_index<float>(file).classifier().predict(queries) == Labels{"7", "-1", ""});
}

}  // namespace mensura::test
