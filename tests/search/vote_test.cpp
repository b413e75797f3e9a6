#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/regression.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/annotator.hpp>
#include <mensura/search/regressor.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Votes weigh neighbours by their formula") {
  const Matrix<double> x{{0}, {1}, {1.5}, {9}};
  const Euclidean<double> metric(1);
  const std::vector query{0.25};
  const Vote soft{Vote::Rule::soft, 3, 0.5, 0.2};
  const Vector<double> weights =
      Vector<double>{{1, std::exp(-1), std::exp(-2)}} / (1 + std::exp(-1) + std::exp(-2));

  const Labels labels{"a", "b", "b", "c"};
  const ClassProbabilities by_count = KnnClassifier(metric, x, labels, 3).probabilities(query);
  CHECK(by_count.predicted[0] == "b");
  CHECK(relative_error(by_count.values, Matrix<double>{{1.0 / 3, 2.0 / 3, 0}}) < 1e-15);
  const ClassProbabilities by_weight = KnnClassifier(metric, x, labels, soft).probabilities(query);
  CHECK(by_weight.predicted[0] == "a");
  CHECK(by_weight.confidence(0) == Approx(0.8 * weights[0] + 0.2 / 3));
  CHECK(by_weight.values(0, 2) == Approx(0.2 / 3));
  CHECK(by_weight.values.sum() == Approx(1));

  const Vector<double> values{{1, 2, 6, 100}};
  CHECK(KnnRegressor(metric, x, Targets(values), 3).predict(query)(0) == Approx(3));
  const Estimates estimates = KnnRegressor(metric, x, Targets(values), soft).estimates(query);
  const double mean = weights.dot(values.head(3));
  CHECK(estimates.values(0) == Approx(mean));
  CHECK(estimates.spreads(0) ==
        Approx(std::sqrt(weights.dot(values.head(3).cwiseAbs2()) - mean * mean)));

  CHECK_ERROR(OptionError, KnnClassifier(metric, x, labels, Vote::soft(0)), "temperature");
  CHECK_ERROR(OptionError, KnnClassifier(metric, x, labels, Vote{.temperature = 1}), "soft");
  CHECK_ERROR(DataError, KnnRegressor(metric, x.topRows(2), Targets(values)), "4 entries for 2");
  CHECK(KnnClassifier(metric, x.topRows(1), Labels{"a"}, Vote::soft()).predict(query)[0] == "a");
}

TEST_CASE("The automatic temperature gives probabilities near the true ones, in any unit") {
  // Two unit Gaussians at -1 and 1, for which the odds are exp(2 x).
  Matrix<double> x = random_matrix<double>(3000, 1);
  Labels y;
  for (Index i = 0; i < x.rows(); ++i) {
    y.push_back(i % 2);
    x(i) += i % 2 == 0 ? -1 : 1;
  }
  const Matrix<double> queries = Vector<double>::LinSpaced(41, -2, 2);
  const auto second_class = [&](double unit) -> Vector<double> {
    return KnnClassifier(Euclidean<double>(1), unit * x, y, Vote::soft())
        .probabilities(Matrix<double>(unit * queries))
        .values.col(1);
  };
  const Vector<double> truth = 1 / (1 + (-2 * queries.array()).exp());
  CHECK((second_class(1) - truth).cwiseAbs().mean() < 0.05);
  CHECK((second_class(1) - second_class(1e-20)).norm() < 1e-9);
}

TEST_CASE("The smoothing is that of the least log loss") {
  // With 9 sure and right answers to each that is sure and wrong, 0.1 is the right probability.
  std::vector<double> shares(99, 1);
  std::fill_n(shares.begin(), 9, 0);
  CHECK(detail::best_smoothing(shares, 2) == Approx(0.2));
}

TEST_CASE("The measures of predictions have scikit-learn's values") {
  const Labels truth{"a", "a", "a", "b", "b", "c"};
  const ClassProbabilities found{{"c", "b", "a"},
                                 Matrix<double>{{0.1, 0.2, 0.7},
                                                {0.2, 0.5, 0.3},
                                                {0.1, 0.3, 0.6},
                                                {0.2, 0.5, 0.3},
                                                {0.5, 0.25, 0.25},
                                                {0.4, 0.35, 0.25}},
                                 Labels{"a", "b", "a", "b", "c", "c"}};
  CHECK(balanced_accuracy(found.predicted, truth) == Approx(0.72222222));
  CHECK(log_loss(found, truth) == Approx(0.84453427));
  CHECK(roc_auc(found, truth) == Approx(0.76898148));
  const ConfusionTable table = confusion_table(found.predicted, truth);
  CHECK(table.classes == truth.classes());
  CHECK(table.counts == Matrix<Index>{{2, 1, 0}, {0, 1, 1}, {0, 0, 1}});
  CHECK(root_mean_square_error(Matrix<double>{{1}, {5}}, Targets(std::vector{2.0, -2.0})) ==
        Approx(5));

  CHECK(confusion_table(Labels{"1", "2"}, Labels{"1.0", "1.0"}).counts ==
        Matrix<Index>{{1, 1}, {0, 0}});
  CHECK(log_loss({{"a"}, Matrix<double>{{1}}}, Labels{"b"}) == Approx(-std::log(1e-15)));
  CHECK_ERROR(DataError, roc_auc({{"a"}, Matrix<double>{{1}}}, Labels{"a"}), "one class");
  CHECK_ERROR(DataError, log_loss(found, Labels{"a"}), "lengths");
  CHECK_ERROR(DataError, root_mean_square_error(Matrix<double>{{1, 2}}, Targets(std::vector{2.0})),
              "targets");
}

TEST_CASE("All rows that tie with the k-th vote, so their order changes no answer") {
  const std::uint64_t seed = GENERATE(range(0, 6));
  const Index rows = seed < 3 ? 40 : 3000;
  const Matrix<float> x = random_matrix<float>(rows, 2, seed).array().round();
  const Matrix<float> queries = (2 * random_matrix<float>(30, 2, 9)).array().round() / 2;
  std::vector<double> values;
  std::vector<std::vector<std::string>> names;
  Labels labels;
  for (detail::Random random(seed); labels.size() < rows;) {
    labels.push_back(random.below(3));
    values.push_back(random.uniform());
    names.push_back({labels[labels.size() - 1]});
  }
  const Euclidean<float> metric(2);
  const Matrix<double> means = KnnRegressor(metric, x, Targets(values), 4).predict(queries);
  const ClassProbabilities found = KnnClassifier(metric, x, labels, 4).probabilities(queries);
  for (Index i = 0; i < queries.rows(); ++i) {
    const Vector<float> distances = (x.rowwise() - queries.row(i)).rowwise().squaredNorm();
    std::vector<float> sorted(distances.begin(), distances.end());
    std::ranges::sort(sorted);
    const auto voters = static_cast<double>((distances.array() <= sorted[3]).count());
    double mean = 0;
    double share = 0;
    for (Index row = 0; row < rows; ++row) {
      if (distances[row] > sorted[3]) continue;
      mean += values[row] / voters;
      share += labels[row] == found.classes[0] ? 1 / voters : 0;
    }
    CHECK(means(i) == Approx(mean));
    CHECK(found.values(i, 0) == Approx(share));
  }

  const std::vector<Index> order = detail::Random(seed).sample(rows, rows);
  const Matrix<float> shuffled = detail::Rows(x).gather(order);
  for (const Vote& vote : {Vote{}, Vote::majority(2), Vote::soft(0.5), Vote{.balanced = true}}) {
    CHECK(KnnClassifier(metric, x, labels, vote).predict(queries) ==
          KnnClassifier(metric, shuffled, labels.select(order), vote).predict(queries));
  }
  const Tags tags = Tags::from_names(names);
  CHECK(Annotator(metric, x, tags, 3).annotate(queries) ==
        Annotator(metric, shuffled, tags.select(order), 3).annotate(queries));
}

TEST_CASE("A class of one or two rows wins its own neighbourhood, and changes no other") {
  Matrix<double> x(103, 1);
  Labels labels;
  for (Index i = 0; i < 100; ++i) {
    x(i) = static_cast<double>(i) / 100;
    labels.push_back(i % 10 == 0 ? "rare" : "common");
  }
  x.bottomRows(3) << 1.2, -0.2, -0.3;
  for (const char* const label : {"one", "two", "two"}) labels.push_back(label);
  const Matrix<double> queries{{1.15}, {-0.15}, {0.501}};
  for (const Vote& vote : {Vote{}, Vote::soft(), Vote::soft(10)})
    CHECK(KnnClassifier(Euclidean<double>(1), x, labels, vote).predict(queries) ==
          Labels{"one", "two", "common"});
  const KnnClassifier soft(Euclidean<double>(1), x, labels, Vote::soft(10));
  CHECK(soft.probabilities(queries).values(2, 0) == Approx(0.1).margin(0.02));
  CHECK(KnnClassifier(Euclidean<double>(1), x, labels, 5).predict(queries)[0] == "common");
}

}  // namespace mensura::test
