#include <mensura/mensura.hpp>

#include "model/customers.hpp"
#include "support/tables.hpp"

// The five laws of docs/tables.md, on random tables.

namespace mensura::test {
namespace {

using detail::concat;

/// Cells as a file has them. The last column is the class.
struct MixedTable {
  std::vector<std::string> names{"c0", "c1", "c2", "c3", "c4", "c5", "c6"};
  std::vector<std::vector<std::string>> rows{};
  std::string unit;

  explicit MixedTable(std::uint64_t seed) {
    detail::Random random(seed);
    const auto one_of = [&](std::initializer_list<const char*> texts) {
      return std::string(texts.begin()[random.below(std::ssize(texts))]);
    };
    unit = one_of({" kg", "%", " EUR"});
    for (Index row = 0, count = 60 + random.below(60); row < count; ++row) {
      const Index level = random.below(12);
      rows.push_back(
          {random.below(8) == 0 ? "" : concat(random.below(500), ".25"), concat(level),
           one_of({"v1.1", "v1.10", "007", "7", "x"}), concat(1 + random.below(90), unit),
           concat("2025-03-", 10 + random.below(18), 'T', 10 + random.below(4), ":30:00Z"),
           concat(1 + random.below(9), "h ", random.below(60), 'm'),
           level + random.below(4) > 7 ? "total" : one_of({"1.1", "1.10"})});
    }
  }

  [[nodiscard]] DataFile file(bool as_json = false) const {
    std::string text;
    for (std::size_t j = 0; j < names.size() && !as_json; ++j)
      text += names[j] + (j + 1 < names.size() ? ',' : '\n');
    for (const std::vector<std::string>& row : rows) {
      for (std::size_t j = 0; j < names.size(); ++j) {
        const std::string value = j < 2 ? row[j] : '"' + row[j] + '"';
        if (!as_json) text += row[j] + (j + 1 < names.size() ? ',' : '\n');
        if (as_json && !row[j].empty())
          text +=
              concat(text.empty() || text.back() == '\n' ? "{\"" : ",\"", names[j], "\":", value);
      }
      text += as_json ? "}\n" : "";
    }
    return table_of(text);
  }

  [[nodiscard]] DataFrame frame() const {
    DataFrame table;
    for (std::size_t j = 0; j < names.size(); ++j) {
      DataFrame::Column column;
      for (const std::vector<std::string>& row : rows)
        column.push_back(j < 2 ? Value(Value(row[j]).number()) : Value::verbatim(row[j]));
      table.add(names[j], std::move(column));
    }
    return table;
  }

  [[nodiscard]] FittedModel fit(const Data& data) const {
    return Model::fit(data, {.label = names.back(), .method = "lfda"});
  }
};

/// Between all rows, whatever the order of their columns.
Matrix<float> inner_products(const Matrix<float>& points) { return points * points.transpose(); }

}  // namespace

TEST_CASE("Form changes nothing") {
  const MixedTable table(GENERATE(range(0, 6)));
  const Model model = table.fit(table.file()).model;
  const Matrix<float> expected = model.embed(table.file());
  for (const Data& form : {Data(table.file(true)), Data(table.frame())}) {
    CHECK(same_bits(reloaded(model).embed(form), expected));
    CHECK(relative_error(inner_products(table.fit(form).model.embed(form)),
                         inner_products(expected)) < 1e-3);
  }
  for (Index row = 0; row < expected.rows(); ++row) {
    MixedTable alone = table;
    alone.rows = {table.rows[row]};
    for (const Data& form :
         {Data(alone.file()), Data(alone.file(true)), Data(alone.frame().record(0))})
      REQUIRE((model.embed(form) - expected.row(row)).norm() < 1e-4);
  }
}

TEST_CASE("A name is no evidence") {
  const int seed = GENERATE(range(0, 6));
  const MixedTable table(seed);
  MixedTable renamed = table;
  const std::array names{"label",    "class",        "target",  "uv_index", "item_id",
                         "zip_code", "phone_number", "patient", "total",    "key"};
  for (std::size_t j = 0; const Index place : detail::Random(seed).sample(names.size(), 7))
    renamed.names[j++] = names[place];
  CHECK(same_bits(renamed.fit(renamed.file()).model.embed(renamed.file()),
                  table.fit(table.file()).model.embed(table.file())));
}

TEST_CASE("Nothing is dropped on a guess") {
  MixedTable table(GENERATE(range(0, 6)));
  table.rows.back()[0] = "";
  table.rows.back()[2] = "Total";
  table.rows.back()[6] = "total";
  const auto [model, report] = table.fit(table.file());
  CHECK(model.size() == std::ssize(table.rows));
  CHECK(report.schema.names(ColumnRole::input).size() == 6);
  table.rows[0][4] = "2025-03-10T10:30:00";
  CHECK_ERROR(DataError, table.fit(table.file()), "line 2", "\"c4\"", "time zone");
}

TEST_CASE("A value keeps its identity") {
  const MixedTable table(GENERATE(range(0, 6)));
  for (const Data& form : {Data(table.file()), Data(table.file(true)), Data(table.frame())}) {
    Model model = Model::fit(form, {.label = "c6", .method = "lfda", .partition = "c2"}).model;
    const std::vector<std::string> classes = model.classes();
    CHECK(std::set(classes.begin(), classes.end()) ==
          std::set<std::string>{"1.1", "1.10", "total"});
    for (const char* const name : {"007", "v1.10"}) {
      const Index before = model.size();
      model.remove_partition(name);
      CHECK(before - model.size() ==
            std::ranges::count(table.rows, name, [](const auto& row) { return row[2]; }));
    }
  }
}

TEST_CASE("Units travel with the model") {
  const MixedTable table(GENERATE(range(0, 6)));
  const Model model = reloaded(table.fit(table.file()).model);
  MixedTable other = table;
  for (std::vector<std::string>& row : other.rows) {
    row[3].resize(row[3].size() - table.unit.size());
    row[4] = concat(row[4].substr(0, 11), std::stoi(row[4].substr(11)) + 6, ":00:00+05:30");
    row[5] = concat("PT", 3600 * std::stoi(row[5]) + 60 * std::stoi(row[5].substr(3)), 'S');
  }
  CHECK(same_bits(model.embed(other.file()), model.embed(table.file())));
  other.rows[1][3] += " lb";
  CHECK_ERROR(DataError, model.embed(other.file()), "line 3", "\"c3\"", "one unit");
}

}  // namespace mensura::test
