#include <mensura/core/random.hpp>
#include <mensura/core/shared_list.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("A shared list follows a vector through any edits, and its copies never change") {
  using List = detail::SharedList<Index>;
  detail::Random random(0);
  std::vector<std::pair<List, std::vector<Index>>> versions(1);
  for (int step = 0; step < 60; ++step) {
    auto [list, plain] = versions.back();
    if (step % 3 < 2) {
      std::vector<Index> more(random.below(step % 10 == 0 ? 4000 : 60));
      for (Index& item : more) item = random.below(Index{1} << 40);
      list = list.with_sorted(more, std::identity());
      plain.insert(plain.end(), more.begin(), more.end());
      std::ranges::sort(plain);
    } else {
      const std::vector<Index> gone = detail::thinned(
          detail::first_indices(list.size()), random.below(2 * list.size() + 1) * 2 / 3, random);
      list = list.without(gone);
      for (const Index position : gone) plain[position] = -1;
      std::erase(plain, -1);
    }
    versions.emplace_back(list, plain);
  }
  for (const auto& [list, plain] : versions) {
    REQUIRE(list.all() == plain);
    for (Index position = 0; position < list.size(); position += 97) {
      REQUIRE(list[position] == plain[position]);
      REQUIRE(list.find(plain[position]).first == position);
      REQUIRE(list.find(plain[position] + 1).item == nullptr);
    }
  }
}

TEST_CASE("An item of a shared list may take several positions") {
  struct Run {
    Index length;
    [[nodiscard]] Index positions() const { return length; }
  };
  const auto list =
      detail::SharedList<Run>(std::vector<Run>(200, {3})).edited({{300, true, {{1}, {7}}}});
  CHECK(list.size() == 605);
  CHECK(list.locate(307).first == 301);
  CHECK(list.locate(604).first == 602);
}

}  // namespace mensura::test
