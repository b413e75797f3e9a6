#include <mensura/core/random.hpp>
#include <mensura/numeric/selection.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("The places that are sorted hold what a whole sort puts there") {
  detail::Random random(1);
  const Index size = GENERATE(1, 8, 9, 50, 700);
  const auto distinct = static_cast<std::uint64_t>(GENERATE(1, 3, 1000));
  std::vector<std::uint64_t> items(size);
  for (std::uint64_t& item : items) item = random.bits() % distinct;
  std::vector<std::uint64_t> sorted = items;
  std::ranges::sort(sorted);
  for (const auto& [first, end] : {std::pair<Index, Index>{0, size}, {size / 3, size / 3 + 1}}) {
    std::vector<std::uint64_t> some = items;
    detail::sort_places(std::span(some), first, end, std::less());
    std::sort(some.begin(), some.begin() + first);
    std::sort(some.begin() + end, some.end());
    CHECK(some == sorted);
  }
}

}  // namespace mensura::test
