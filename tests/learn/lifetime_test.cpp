#include <mensura/mensura.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"
#include "support/tables.hpp"

// What AddressSanitizer would stop, were any of this to dangle.

namespace mensura::test {

// NOLINTBEGIN(bugprone-use-after-move, performance-move-const-arg)
TEST_CASE("What a temporary gives outlives it") {
  const auto [x, y] = blobs<float>(60, 3, 2, 2, 4);
  const Euclidean<float> metric(3);
  STATIC_REQUIRE(std::same_as<decltype(Labels()[0]), std::string>);
  STATIC_REQUIRE(std::same_as<decltype(y[0]), const std::string&>);
  const auto& label = KnnClassifier(metric, x, y, 1).predict(x.row(1))[0];
  CHECK(label == y[1]);
  Index count = 0;
  for (const auto entry :
       Annotator(metric, x, Tags(Matrix<float>::Ones(60, 2))).annotate(x.row(0))[0])
    CHECK(entry.tag == count++);
  CHECK(count == 2);
  for (const std::string& name : table_of("a\n1\n").columns()) CHECK(name == "a");
  const auto held = AnyMetric<float>(metric).get_if<Euclidean<float>>();
  CHECK(held->input_dimension() == 3);
  CHECK(AnyMetric<float>(metric).get_if<Mahalanobis<float>>() == nullptr);

  const Matrix<float> factor = random_matrix<float>(2, 3);
  const EmbeddedRows embedded(Mahalanobis<float>::from_factor(factor), Matrix<float>(x));
  const SelectedRows selected(EmbeddedRows(metric, x.topRows(9)), {8, 2});
  const std::vector<Index> some{59, 0, 1};
  CHECK(same_bits(select_rows(embedded, some),
                  select_rows(Mahalanobis<float>::from_factor(factor).embed(x), some)));
  CHECK(select_rows(selected, std::vector<Index>{1}) == x.row(2));
}

TEST_CASE("A row of tags can be added to its own tags") {
  Tags tags(Matrix<float>{{1, 2, 3}});
  for (int i = 0; i < 40; ++i) tags.push_back(tags[0]);
  CHECK(tags == Tags(Matrix<float>{{1, 2, 3}}.replicate(41, 1)));
}

TEST_CASE("What was moved from works, is empty, or says so") {
  const auto [x, y] = blobs<float>(60, 3, 2, 2, 4);
  const auto move_from = [](auto& object) { const auto taken = std::move(object); };
  AnyMetric<float> any = Euclidean<float>(3);
  move_from(any);
  CHECK(any.embed(x) == x);

  Tags tags(Matrix<float>{{1, 2}});
  move_from(tags);
  tags.push_back(std::vector<Tags::Entry>{{1}});
  CHECK(tags.size() == 1);

  NeighbourIndex index(any, x);
  move_from(index);
  CHECK(index.size() == 0);
  CHECK(index.add(x.topRows(2)) == 0);
  CHECK(index.search(x.row(1), 5).ids == Matrix<Index>{{1, 0}});

  KnnClassifier classifier(any, x, y);
  move_from(classifier);
  CHECK_ERROR(DataError, classifier.predict(x), "none");

  auto accumulator = Rkml{.landmarks = 5}.accumulator(x, y);
  move_from(accumulator);
  accumulator.add(x, y);
  CHECK(accumulator.size() == 60);

  auto curves = Cdml{.steps = 1}.fit(x, y).metric;
  auto kernel = accumulator.solve().metric;
  auto linear = Rca{}.fit(x, y).metric;
  move_from(curves);
  move_from(kernel);
  move_from(linear);
  CHECK_THROWS_AS(curves.embed(x), DataError);
  CHECK_THROWS_AS(kernel.embed(x), DataError);
  CHECK_THROWS_AS(linear.embed(x), DataError);
}
// NOLINTEND(bugprone-use-after-move, performance-move-const-arg)

TEST_CASE("Rows may be any of Eigen's slices") {
  const Matrix<float> x = random_matrix<float>(5, 2);
  const auto all = Eigen::seq(0, 1);
  CHECK(Euclidean<float>(2).embed(x(Eigen::seq(0, 4, 2), all)) ==
        select_rows(x, std::vector<Index>{0, 2, 4}));
  CHECK(Euclidean<float>(2).embed(x(std::vector{3, 1}, all)) ==
        select_rows(x, std::vector<Index>{3, 1}));
}

}  // namespace mensura::test
