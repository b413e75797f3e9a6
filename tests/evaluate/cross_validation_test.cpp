#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/learn/scaled_euclidean.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Folds test each row once, and stratified folds share out each class") {
  CHECK(interleaved_folds(7, 3)[1].test == std::vector<Index>{1, 4});
  CHECK(interleaved_folds(7, 3)[1].train == std::vector<Index>{0, 2, 3, 5, 6});
  const Labels labels = blobs<float>(100, 1, 5, 1, 1).y;
  std::vector<int> times_tested(100, 0);
  for (const Split& split : stratified_folds(labels, 5, 7)) {
    CHECK(split.train.size() == 80);
    for (const Index row : split.test) ++times_tested[row];
    for (const auto& members : labels.select(split.test).rows_by_class())
      CHECK(members.size() == 4);
  }
  CHECK(times_tested == std::vector<int>(100, 1));
  CHECK_ERROR(DataError, interleaved_folds(3, 5), "5 folds");
  CHECK_ERROR(OptionError, stratified_folds(labels, 1), "folds");
}

TEST_CASE("Cross-validation counts the errors of held-out rows") {
  // Only row 4 has a nearest row of the other class in the other fold.
  const Matrix<double> x{{0}, {1}, {10}, {11}, {3}, {12}};
  const Labels y{0, 0, 1, 1, 1, 1};
  const CrossValidation result =
      cross_validate(ScaledEuclidean{}, x, y, interleaved_folds(6, 2), 1);
  CHECK(result.fold_errors == std::vector<double>{1.0 / 3, 0});
  CHECK(result.error == Approx(1.0 / 6));
  CHECK(result.spread == Approx(std::sqrt(2.0) / 6));
}

}  // namespace mensura::test
