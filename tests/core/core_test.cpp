#include <cstdint>
#include <limits>
#include <set>

#include <mensura/core/bundle.hpp>
#include <mensura/core/scratch.hpp>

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

TEST_CASE("Scratch matrices nest, and are reused") {
  const float* first_address = nullptr;
  {
    detail::Scratch<float> outer(3, 3);
    detail::Scratch<float> inner(3, 3);
    CHECK(outer->data() != inner->data());
    first_address = outer->data();
  }
  detail::Scratch<float> again(2, 2);
  CHECK(again->data() == first_address);
}

TEST_CASE("Random draws have the right distributions") {
  detail::Random random(3);
  const Matrix<double> normal = random.normal_matrix<double>(1, 40000);
  CHECK(normal.mean() == Approx(0).margin(0.02));
  CHECK(normal.squaredNorm() / 40000 == Approx(1).margin(0.03));
  std::vector<int> firsts(5, 0);
  for (int i = 0; i < 5000; ++i) {
    const std::vector<Index> sample = random.sample(5, 3);
    REQUIRE(std::set(sample.begin(), sample.end()).size() == 3);
    ++firsts[sample[2]];
  }
  for (const int count : firsts) CHECK(count == Approx(1000).margin(120));
}

TEST_CASE("A bundle names the array that is wrong") {
  Bundle bundle;
  bundle.set_text("kind", "x");
  bundle.set_matrix("m", Matrix<float>{{1, 2}});
  CHECK(bundle.numbers<double>("m") == Matrix<double>{{1, 2}});
  CHECK_ERROR(DataError, bundle.text("absent"), "absent");
  CHECK_ERROR(DataError, bundle.number("kind"), "kind", "numbers");
  CHECK_ERROR(DataError, bundle.vector<float>("m"), "2 axes");
  Bundle whole;
  whole.set_part("inner", bundle);
  CHECK(whole.part("inner") == bundle);
}

}  // namespace mensura::test
