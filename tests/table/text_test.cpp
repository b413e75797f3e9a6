#include <mensura/table/fit_table.hpp>

#include "support/helpers.hpp"
#include "support/people.hpp"
#include "table/coder_bundle.hpp"
#include "table/mean_targets.hpp"

namespace mensura::test {

TEST_CASE("Names and prose are text, and codes are ids") {
  detail::Random random(0);
  std::array<std::vector<std::string>, 4> columns;
  for (Index row = 0; row < 300; ++row) {
    columns[0].push_back(made_up_word(random));
    columns[1].push_back(detail::concat("AB-", 7 * row));
    columns[2].push_back(detail::concat("\u5317\u4EAC", row));
    columns[3].push_back(detail::concat("senior clerk ", row % 70));
  }
  DataFrame table;
  table.add("name", columns[0])
      .add("part", columns[1])
      .add("place", columns[2])
      .add("job", columns[3]);
  const TableEncoder encoder = TableEncoder::fit(table).encoder;
  const std::vector<EncodedColumn> found = encoder.columns();
  CHECK((found[0].type == ColumnType::text && found[0].width == 32));
  CHECK((found[1].type == ColumnType::id && found[1].width == 0));
  CHECK(found[2].type == ColumnType::text);
  CHECK((found[3].type == ColumnType::category && found[3].width == 64 + 32));
  CHECK(TableEncoder::from_bundle(encoder.to_bundle()).encode(table) == encoder.encode(table));
  CHECK(encoder.encode(table.record(3)) == encoder.encode(table).row(3));
  CHECK(encoder.encode<double>(table).leftCols(32).squaredNorm() == Approx(300).epsilon(1e-4));

  // Each name stands in one row only.
  for (const std::string& name : columns[0])
    REQUIRE(encoder.coders().columns[0].text->vocabulary.find(
                detail::Token::of(std::u32string(name.begin(), name.end()), true)) < 0);
}

TEST_CASE("A learner sees the predictions from text out of fold") {
  detail::Random random(0);
  std::vector<std::string> texts;
  Labels y;
  for (Index row = 0; row < 1000; ++row) {
    texts.push_back(made_up_word(random, 30));
    y.push_back(random.below(2));  // Pure noise.
  }
  DataFrame table;
  table.add("note", texts);
  const TableEncoder encoder = TableEncoder::fit(table, y, {.mean_targets = true}).encoder;
  REQUIRE(encoder.output_dimension() == 8 + 1);
  const Vector<double> first_class = detail::outcomes_of(detail::Ballots(y)).array() - 0.5;
  const auto correlation = [&](const Matrix<double>& rows) {
    return rows.col(8).normalized().dot(first_class.normalized());
  };
  CHECK(correlation(encoder.encode<double>(table)) > 0.7);
  const auto rows =
      detail::encoded_table<double>(encoder, detail::borrow_or_own(table), &y, {}, {}, {});
  CHECK(std::abs(correlation(rows.read_all())) < 0.12);

  // A fold's voters are as its model would embed them, and the others are new to it either way.
  const std::vector<Index> train = detail::first_indices(500);
  const auto seen = detail::refit_on(rows, train);
  const auto& to_learn_from = seen.to_learn_from;
  const auto& to_embed = seen.to_embed();
  const auto of_half = [&](const Matrix<double>& all) {
    return all.col(8).head(500).normalized().dot(first_class.head(500).normalized());
  };
  CHECK(std::abs(of_half(to_learn_from.read_all())) < 0.15);
  CHECK(of_half(to_embed.read_all()) > 0.7);
  CHECK(to_embed.read_all().bottomRows(500) == to_learn_from.read_all().bottomRows(500));
}

}  // namespace mensura::test
