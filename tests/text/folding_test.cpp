#include "text/folding.hpp"

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Folding gives Unicode's caseless compatibility form") {
  using detail::folded;
  CHECK(folded("  Stra\u00DFe\u00A0\tNo\u200B 1 ") == "strasse no 1");
  CHECK(folded("\u1EC6") == "e\u0323\u0302");
  CHECK(folded("e\u0302\u0323") == "e\u0323\u0302");
  CHECK(folded("\u039F\u0394\u039F\u03A3") == folded("\u03BF\u03B4\u03BF\u03C2"));
  CHECK(folded("\uD55C") == "\u1112\u1161\u11AB");
  CHECK(folded("\uFF21\uFB01\u2013\u2019") == "afi-'");
  CHECK(folded("\u00E9") != "e");
}

TEST_CASE("What is folded stays as it is") {
  Index changed = 0;
  for (char32_t c = 1; c < 0x1F000; ++c) {
    std::string text = "a";
    detail::append_utf8(text, c);
    const std::string once = detail::folded(text);
    changed += detail::folded(once) == once ? 0 : 1;
  }
  CHECK(changed == 0);
}

}  // namespace mensura::test
