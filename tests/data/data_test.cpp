#include <cstdint>
#include <limits>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Labels keep every distinct value apart") {
  const Labels words{"hid", "hId", "hid"};
  CHECK(words.class_count() == 2);
  CHECK(words[1] == "hId");
  const std::vector<std::int64_t> large{(1 << 24) + 1, 1 << 24, -1,
                                        std::numeric_limits<std::int64_t>::max()};
  CHECK(Labels(large).class_count() == 4);
  CHECK(Labels(large).as<std::int64_t>() == large);
  CHECK(Labels(Eigen::Vector3i(7, -1, 7)) == Labels{"7", "-1", "7"});
  CHECK_ERROR(DataError, words.as<int>(), "row 0", "hid");
  CHECK_ERROR(DataError, words.select(std::vector<Index>{3}), "index 3", "3 rows");
}

TEST_CASE("Labels compare by value, not by code") {
  CHECK(error_rate(Labels{"a", "b"}, Labels{"b", "a"}) == 1);
  CHECK(error_rate(Labels{"a", "b", "c", "c"}, Labels{"c", "b", "c", "c"}) == 0.25);
  CHECK_ERROR(DataError, error_rate(Labels{1}, Labels{1, 2}), "2 entries for 1 rows");
}

TEMPLATE_TEST_CASE("A bad value is found at every position of a row", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  for (Index j = 0; j < 37; ++j) {
    Matrix<TestType> x = Matrix<TestType>::Constant(2, 37, -Limits::max());
    CHECK(same_bits(detail::Rows(x).read_all(), x));
    x(1, j) = j % 2 == 0 ? Limits::quiet_NaN() : -Limits::infinity();
    CHECK_ERROR(DataError, detail::Rows(x).read_all(),
                detail::concat("row 1, column ", j, j % 2 == 0 ? " is NaN" : " is infinite"));
  }
}

TEST_CASE("Rows read the same from every layout") {
  const Matrix<double> x = random_matrix<double>(5, 4);
  const Eigen::MatrixXd by_column = x;
  const Matrix<double> transposed = x.transpose();
  CHECK(detail::Rows(by_column).read_all() == x);
  CHECK(detail::Rows(transposed.transpose()).read_all() == x);
  CHECK(detail::Rows(by_column.block(1, 1, 3, 2)).read_all() == x.block(1, 1, 3, 2));
  CHECK(detail::Rows(by_column.row(2)).read_all() == x.row(2));
  CHECK(detail::Rows(x.array() * 2).read_all() == x * 2);
}

}  // namespace mensura::test
