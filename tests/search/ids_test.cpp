#include <mensura/metric/euclidean.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Rows take ids of the caller's choice, and ties go by order of adding") {
  const Euclidean<float> line(1);
  const Matrix<float> rows{{0}, {2}, {2}};
  const std::vector<float> query{2};
  NeighbourIndex texts(line, std::vector<std::string>{"", "z", "a"}, rows);
  CHECK(texts.search(query, 2).ids == Matrix<std::string>{{"z", "a"}});
  texts.replace("", query);
  texts.remove("z");
  texts.add("z", query);
  CHECK(texts.search(query, 3).ids == Matrix<std::string>{{"", "a", "z"}});
  CHECK(texts.numbered().ids() == std::vector<Index>{0, 2, 3});
  CHECK(texts.search_self(1).ids == Matrix<std::string>{{"a"}, {""}, {""}});
  const auto not_a = [](const std::string& id) { return id != "a"; };
  CHECK(texts.search_within(query, {.filter = not_a})[0][1].id == "z");

  constexpr std::uint64_t top = std::numeric_limits<std::uint64_t>::max();
  const auto wide = texts.with_ids(std::array<std::uint64_t, 3>{top, 0, top - 1});
  CHECK(wide.search(query, 3).ids == Matrix<std::uint64_t>{{top, 0, top - 1}});
  CHECK_ERROR(DataError, wide.embeddings(top - 2), "id 18446744073709551613");
  const NeighbourIndex negative(line, std::vector{-5, 7, -1}, rows);
  CHECK(negative.embeddings({-1, -5}) == Matrix<float>{{2}, {0}});
}

TEST_CASE("A bad id or a bad row is named, and changes nothing") {
  const Matrix<float> two{{1}, {2}};
  const Matrix<float> bad{{3}, {std::nanf("")}};
  NeighbourIndex index(Euclidean<float>(1), std::array{"a", "b"}, two);
  CHECK_ERROR(DataError, index.add({"c", "a"}, two), "already has a row with id \"a\"");
  CHECK_ERROR(DataError, index.add({"c", "c"}, two), "\"c\" is given more than once");
  CHECK_ERROR(DataError, index.add("c", two), "ids", "1 entries for 2 rows");
  CHECK_ERROR(DataError, index.add({"c", "d"}, bad), "row 1");
  CHECK_ERROR(DataError, index.add("c", two.transpose()), "2 columns");
  CHECK_ERROR(DataError, index.replace({"b", "x"}, two), "no row with id \"x\"");
  CHECK_ERROR(DataError, index.replace({"b", "b"}, two), "more than once");
  CHECK_ERROR(DataError, index.replace({"a", "b"}, bad), "row 1");
  CHECK_ERROR(DataError, index.remove({"a", "x"}), "no row with id \"x\"");
  CHECK_ERROR(DataError, index.remove({"a", "a"}), "more than once");
  CHECK_ERROR(DataError, index.with_ids(std::vector{1, 1}), "more than once");
  CHECK(index.ids() == std::vector<std::string>{"a", "b"});
  CHECK(index.embeddings(index.ids()) == two);
  CHECK_FALSE(index.contains("c"));

  NeighbourIndex numbered = index.numbered();
  CHECK_ERROR(DataError, numbered.add({7, 8}, two), "numbers its rows");
  NeighbourIndex chosen = index.with_ids(std::vector{7, 8});
  CHECK_ERROR(DataError, chosen.add(two), "need ids");
}

TEST_CASE("A copy of an index keeps its rows while the original changes") {
  const Matrix<float> rows = random_matrix<float>(1200, 4);
  NeighbourIndex index(Euclidean<float>(4), rows);
  const NeighbourIndex copy = index;
  index.replace(600, rows.row(0));
  index.remove({3, 1100});
  index.add(rows);
  CHECK(same_bits(copy.embeddings(copy.ids()), rows));
  CHECK(copy.search(rows.row(600), 1).ids(0) == 600);
}

}  // namespace mensura::test
