#include <mensura/evaluate/retrieval.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/prepare/narrowing.hpp>
#include <mensura/search/classifier.hpp>

#include "instances/search.hpp"
#include "support/helpers.hpp"

// An answer is no more confident than its evidence.

namespace mensura::test {

TEST_CASE("Under a cosine a row of zeros ranks last, also once the metric is narrowed") {
  const Index count = GENERATE(20, 600);
  Matrix<float> rows = random_matrix<float>(count, 16);
  rows.row(3).setZero();
  const Matrix<float> queries = random_matrix<float>(8, 16, 2);
  const AnyMetric<float> cosine = plain_cosine<float>(16);
  for (const AnyMetric<float>& metric :
       {cosine, detail::narrowed(cosine, 6, detail::Rows<float>(rows), {})}) {
    const NeighbourIndex index(metric, rows);
    CHECK((index.search(queries, count).ids.col(count - 1).array() == 3).all());
    CHECK((index.search(queries, 5).ids.array() != 3).all());
  }
  const Eigen::SparseMatrix<float, Eigen::RowMajor> sparse = rows.sparseView();
  CHECK(NeighbourIndex(cosine, sparse).search(queries, count).ids(0, count - 1) == 3);
}

TEST_CASE("A row of zeros takes no true match's place in an evaluation") {
  const Matrix<double> rows{{1, 0}, {0.1, 1}, {0, 0}};
  const Labels labels(std::vector<std::string>{"a", "a", "b"});
  CHECK(evaluate_retrieval(plain_cosine<double>(2), rows, labels).precision_at_1 == 1);
}

TEST_CASE("A rejected query has the prior's probabilities") {
  const Matrix<double> rows{{0}, {1}, {2}, {10}};
  KnnClassifier classifier(Euclidean<double>(1), rows, std::vector{0, 0, 0, 1}, 1);
  classifier.set_threshold(3);
  const Matrix<double> queries{{11}, {50}};
  CHECK(classifier.probabilities(queries).values == Matrix<double>{{0, 1}, {0.75, 0.25}});
  CHECK(classifier.answers(queries)[1].probability == 0.75);
  classifier.set_vote({.k = 1, .balanced = true});
  CHECK(classifier.probabilities(queries).values(1, 1) == 0.5);
}

TEST_CASE("In a tie, the predicted class has the largest probability") {
  const Matrix<double> rows{{0}, {3}};
  const KnnClassifier classifier(Euclidean<double>(1), rows, std::vector{0, 1}, 2);
  const Matrix<double> shares = classifier.probabilities(Matrix<double>{{1}, {2}}).values;
  CHECK(shares(0, 0) > shares(0, 1));
  CHECK(shares(1, 1) > shares(1, 0));
  CHECK(shares(0, 0) == Approx(0.5));
}

}  // namespace mensura::test
