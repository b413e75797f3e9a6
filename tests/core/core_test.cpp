#include <cstdint>
#include <set>

#include <mensura/core/bundle.hpp>
#include <mensura/core/scratch.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("The check for an error fails unless that error is thrown") {
  std::string message;
  CHECK_FALSE(throws_with<DataError>([] {}, {}, message));
  CHECK_FALSE(throws_with<DataError>([] {}, {"nothing", ""}, message));
  CHECK_FALSE(throws_with<DataError>([] { throw DataError("one"); }, {"one", "two"}, message));
  CHECK(throws_with<DataError>([] { throw DataError("one"); }, {}, message));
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
