#include <Eigen/SparseCore>

#include <mensura/evaluate/annotation.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/annotator.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Tags are the same from dense, sparse and named forms") {
  const Matrix<int> dense{{1, 0, 0}, {0, 0, 0}, {0, 2, 1}};
  const std::vector<std::string> names{"sky", "sea", "sun"};
  const Tags tags(dense, names);
  CHECK(tags == Tags(Eigen::SparseMatrix<int>(dense.sparseView()), names));
  CHECK(tags == Tags::from_names({{"sky"}, {}, {"sea", "sun", "sea"}}));
  CHECK(Tags(dense.array() > 1)[2].size() == 1);
  CHECK_ERROR(DataError, Tags(Matrix<float>{{0, -1}}), "row 0, column 1", "negative");
  CHECK_ERROR(DataError, Tags(dense, {"one"}), "1 names for 3 tags");
  CHECK_ERROR(DataError, Tags(2).push_back(std::vector<Tags::Entry>{{2}}), "tag 2");
}

TEST_CASE("The annotator weighs the j-th neighbour by 1 / sqrt(j)") {
  const Matrix<float> rows{{1}, {2}, {3}, {4}};
  const Tags tags = Tags::from_names({{"a", "b"}, {"c"}, {"c"}, {"d"}});
  const Tags found =
      Annotator(Euclidean<float>(1), rows, tags, 3).annotate(Matrix<float>{{0.0F}}, 9);
  const double second_and_third = std::pow(2, -0.5) + std::pow(3, -0.5);
  REQUIRE(found[0].size() == 3);
  CHECK(found.name(found[0][0].tag) + found.name(found[0][1].tag) + found.name(found[0][2].tag) ==
        "cab");
  CHECK(found[0][0].value == Approx(second_and_third / (1 + second_and_third)));
}

TEST_CASE("Precision, recall and F1 at t on a worked case") {
  const Tags predicted = Tags::from_names({{"a", "b", "c"}, {"c"}, {"a"}});
  const Tags truth = Tags::from_names({{"c", "b", "x", "y"}, {"c"}, {}});
  const AnnotationScores scores = evaluate_annotation(predicted, truth, 2);
  CHECK(scores.precision == 0.5);
  CHECK(scores.recall == (0.25 + 1) / 2);
  CHECK(scores.f1 == Approx(2 * 0.5 * 0.625 / 1.125));
  CHECK(scores.untagged_rows == 1);
  CHECK_ERROR(DataError, evaluate_annotation(predicted, Tags::from_names({{}, {}, {}})), "truth");
}

}  // namespace mensura::test
