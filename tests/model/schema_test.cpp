#include <mensura/mensura.hpp>

#include "model/customers.hpp"
#include "support/tables.hpp"

namespace mensura::test {

TEST_CASE("A file's columns are matched to a model's") {
  const auto matched = [](const std::string& trained, const std::string& used,
                          const CsvOptions& options = {}, std::optional<bool> zero_based = {}) {
    const Model model = Model::fit(table_of(trained, options), {.method = "euclidean"}).model;
    DataFile second = table_of(used, {.zero_based = zero_based});
    second.match(model.metadata(), model.input_dimension());
    return select_rows(second.rows<double>(), detail::first_indices(second.size()));
  };
  const Matrix<double> expected{{1, 2}};
  CHECK(matched("a,b,kind\n5,6,x\n7,9,y\n", "note,b,a\nfine,2,1\n") == expected);
  CHECK(matched("a,b,kind\n5,6,x\n7,9,y\n", "1,2,0\n") == expected);
  CHECK(matched("column 1,column 2,kind\n5,6,x\n7,9,y\n", "column 2,column 1\n2,1\n") == expected);
  CHECK(matched("a,b,kind\n5,6,x\n7,9,y\n", "# two numbers\n1 2\n") == expected);
  CHECK(matched("0,5,6\n1,7,9\n", "1,1,2\n", {.label = "column 1"}) == expected);
  CHECK(matched("0,5,6\n1,7,9\n", "1,2\n", {.label = "column 1"}) == expected);
  CHECK(matched("1 0:5 2:6\n2 0:7\n", "1 1:2\n") == Matrix<double>{{0, 2, 0}});
  CHECK_ERROR(FileError, matched("5,6,7,x\n8,3,1,y\n", "1 2:2\n"), "zero_based option");
  CHECK(matched("5,6,7,x\n8,3,1,y\n", "1 2:2\n", {}, false) == Matrix<double>{{0, 2, 0}});
  CHECK(matched("5,6,7,x\n8,3,1,y\n", "1 2:2\n", {}, true) == Matrix<double>{{0, 0, 2}});
  CHECK(matched("5,6,7,x\n8,3,1,y\n", "1 3:2\n") == Matrix<double>{{0, 0, 2}});
  CHECK_ERROR(FileError, matched("5,6,x\n7,9,y\n", "1 3:2\n"), "index 3");
}

TEST_CASE("A model of format 3 reads text, zones, years and currencies as it did") {
  const std::filesystem::path folder = MENSURA_FIXTURES "/format-3";
  const Model model = Model::load(folder / "adverts.npz");
  const Matrix<float> expected = read_matrix<float>(folder / "adverts.npy").value;
  for (const Model& each : {model, reloaded(model)})
    CHECK(relative_error(each.embed(folder / "adverts.csv"), expected) < 1e-5);
  CHECK(model.schema().name(ColumnRole::label) == "label");
}

TEST_CASE("A model of records in index format 2 gives the links that it did") {
  const std::filesystem::path folder = MENSURA_FIXTURES "/index-2";
  const Model model = Model::load(folder / "staff.npz");
  const DataFrame expected =
      DataFile(folder / "staff_links.csv").frame({"query_id", "id", "probability"});
  for (const Model& each : {model, reloaded(model)}) {
    const std::vector<RecordLink> links = each.link(folder / "staff.csv", {.threshold = 0.05});
    REQUIRE(std::ssize(links) == expected.rows());
    for (Index row = 0; const RecordLink& link : links) {
      const Record line = expected.record(row++);
      CHECK((link.query_id == line.at("query_id").text() && link.id == line.at("id").text()));
      CHECK(link.probability == Approx(line.at("probability").number().value_or(0)).margin(1e-5));
    }
  }
}

TEST_CASE("The schema has a reason for each column, and is saved") {
  const auto [model, report] =
      Model::fit(customer_frame(60, 1), {.label = "left", .method = "lfda"});
  CHECK(report.schema.names(ColumnRole::input) ==
        std::vector<std::string>{"age", "income", "plan"});
  CHECK(report.schema.name(ColumnRole::left_out) == "customer");
  CHECK(std::ranges::count(report.notes, "category (its texts repeat): \"plan\"") == 1);
  CHECK(reloaded(model).schema() == report.schema);
  for (const Bundle whole = report.schema.to_bundle(); const auto& [name, array] : whole.arrays()) {
    Bundle damaged = whole;
    damaged.set(name, {{2}, std::vector<double>{1, 2}});
    CHECK_THROWS_AS(Schema::from_bundle(damaged), DataError);
  }
}

TEST_CASE("A new group is equally far from all known ones, and a known one is recognised") {
  detail::Random random(3);
  std::vector<Record> visits;
  const Matrix<double> places = random_matrix<double>(60, 2);
  for (Index visit = 0; visit < 360; ++visit) {
    const Index who = visit < 60 ? visit : random.below(60);
    visits.push_back({{"who", detail::concat('P', who)},
                      {"x", places(who, 0) + random.normal()},
                      {"y", places(who, 1) + random.normal()},
                      {"ill", who % 2 == 0}});
  }
  const DataFrame table = DataFrame::from_records(visits);
  const FitOptions options{.label = "ill", .method = "lfda"};
  const Model model = Model::fit(table, options).model;
  const auto at_origin = [&](const Value& who) {
    return model.embed({{"who", who}, {"x", 0}, {"y", 0}});
  };
  CHECK(same_bits(at_origin("Q1"), at_origin("Q2")));
  CHECK(same_bits(at_origin("Q1"), model.embed({{"x", 0}, {"y", 0}})));
  for (const char* const who : {"P1", "P2", "P59"})
    CHECK((at_origin(who) - at_origin("Q1")).norm() ==
          Approx((at_origin("P0") - at_origin("Q1")).norm()));
  const MethodScore score = Model::compare(table, options).methods.back();
  CHECK(score.score > 0.35);  // The label is a coin's toss for each person.
  CHECK(score.known.value_or(1) < 0.15);
}

}  // namespace mensura::test
