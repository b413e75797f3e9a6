#include <charconv>

#include <mensura/core/numerals.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Both readers of decimals round as the compiler does, and refuse the same texts") {
  const auto read = GENERATE(&detail::read_decimal, &detail::read_decimal_by_strtod);
  CHECK(read("0.1") == 0.1);
  CHECK(read("-.5E+1") == -5);
  CHECK(read("7.") == 7);
  CHECK(read("9007199254740993") == 9007199254740992.0);
  CHECK(read("9007199254740993.0000000000000000001") == 9007199254740994.0);
  CHECK(read("1.7976931348623157e308") == std::numeric_limits<double>::max());
  CHECK(read("0e99999999999999999999") == 0);
  CHECK(std::signbit(read("-0.0").value_or(1)));
  for (const char* const text : {"", "-", ".", "+1", "--1", "1e", "1e+", "e5", "1e5x", "1e-+5",
                                 "1 ", "1,5", "1.2.3", "0x10", "inf", "nan", "1e309", "1e-400"}) {
    CAPTURE(text);
    CHECK_FALSE(read(text));
  }

  detail::Random random(1);
  for (int trial = 0; trial < 2000; ++trial) {
    const double value = std::ldexp(random.normal(), static_cast<int>(random.below(2000)) - 1000);
    std::array<char, 32> text{};
    const char* const end = std::to_chars(text.data(), text.data() + text.size(), value).ptr;
    REQUIRE(read({text.data(), end}) == value);
  }
}

}  // namespace mensura::test
