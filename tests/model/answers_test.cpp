#include <mensura/metric/euclidean.hpp>
#include <mensura/store/metadata.hpp>

#include "customers.hpp"

// Intervals, cases with their cells and reasons, and what is left of a removed tenant.

namespace mensura::test {
namespace {

/// Shops whose sales are noisier the larger they are. Each of 60 owners has a level of their own.
DataFrame shop_frame(Index count, std::uint64_t seed, double owner_effect = 0) {
  detail::Random random(seed);
  const Matrix<double> levels = random.normal_matrix<double>(60, 2);
  std::vector<Record> records;
  for (Index i = 0; i < count; ++i) {
    const Index owner = random.below(60);
    const double size = 0.1 + 0.9 * random.uniform();
    records.push_back({{"owner", detail::concat("owner ", seed, '-', owner)},
                       {"rent", owner_effect > 0 ? levels(owner, 1) : random.normal()},
                       {"sales", size * (5 + random.normal()) + owner_effect * levels(owner, 0)},
                       {"size", size}});
  }
  return DataFrame::from_records(records);
}

double share_covered(const Model& model, const DataFrame& rows, double coverage) {
  double covered = 0;
  for (Index row = 0; const Prediction& each : model.predict(rows, {.coverage = coverage})) {
    const double sales = rows.column("sales").number(row++).value_or(0);
    covered += each.intervals.at(0).first <= sales && sales <= each.intervals[0].second ? 1 : 0;
  }
  return covered / static_cast<double>(rows.rows());
}

}  // namespace

TEST_CASE("Intervals cover their share under every method and vote, also after a load") {
  const std::string method =
      GENERATE("auto", "mlkr", "rkml", "column-weights", "network", "euclidean");
  CAPTURE(method);
  const DataFrame later = shop_frame(2000, 2);
  Model model = reloaded(
      Model::fit(shop_frame(1500, 1), {.target = "sales", .ignore = {"owner"}, .method = method})
          .model);
  CHECK(share_covered(model, later, 0.9) == Approx(0.9).margin(0.045));
  CHECK(share_covered(model, later, 0.5) == Approx(0.5).margin(0.09));
  model.set_vote(Vote::majority(1));
  CHECK(share_covered(model, later, 0.9) == Approx(0.91).margin(0.05));
  CHECK_THROWS_AS(share_covered(model, later, 1), OptionError);
  CHECK_ERROR(DataError, share_covered(model, later, 0.9999), "takes at least");
}

TEST_CASE("Intervals widen when most known rows are removed") {
  const auto waves = [](Index count, std::uint64_t seed) {
    const Matrix<double> x = random_matrix<double>(count, 2, seed);
    std::vector<Record> records;
    for (Index i = 0; i < count; ++i)
      records.push_back({{"a", x(i, 0)},
                         {"b", x(i, 1)},
                         {"sales", std::sin(5 * x(i, 0)) + std::sin(5 * x(i, 1))}});
    return DataFrame::from_records(records);
  };
  Model model = Model::fit(waves(3000, 1), {.target = "sales", .method = "column-weights"}).model;
  std::vector<std::string> most;
  for (Index row = 0; row < 2850; ++row) most.push_back(std::to_string(row));
  model.remove(most);
  CHECK(share_covered(reloaded(model), waves(2000, 2), 0.9) == Approx(0.9).margin(0.06));
}

TEST_CASE("An interval is the conformal one, by hand") {
  // Left out, the ends miss by 1 and 4, and the others, whose nearest row is before them, by 1,
  // 2, 3.
  const Matrix<double> rows{{0}, {1}, {3}, {6}, {10}};
  Model model(AnyMetric<double>(Euclidean<double>(1)), {.vote = Vote::majority(1)});
  model.add(rows, {.supervision = Targets(rows)});
  const auto interval = [&](double coverage) {
    return model.predict(Matrix<double>{{6.5}}, {.coverage = coverage})[0].intervals.at(0);
  };
  CHECK(interval(0.5) == std::pair(4.0, 8.0));
  CHECK(interval(0.8) == std::pair(2.0, 10.0));
}

TEST_CASE("Intervals hold for new groups, and within a partition") {
  const DataFrame known = shop_frame(1200, 1, 2);
  const Model by_groups = Model::fit(known, {.target = "sales", .groups = "owner"}).model;
  double covered = 0;
  for (const std::uint64_t seed : {2, 3, 4, 5})
    covered += share_covered(by_groups, shop_frame(500, seed, 2), 0.9) / 4;
  CHECK(covered > 0.8);

  const DataFrame all = shop_frame(1500, 1);
  const std::vector<Index> rows = detail::first_indices(all.rows());
  const DataFrame first = all.select(std::span(rows).first(500));
  const Model by_tenants = Model::fit(first, {.target = "sales", .partition = "owner"}).model;
  CHECK(share_covered(by_tenants, all.select(std::span(rows).subspan(500)), 0.9) ==
        Approx(0.9).margin(0.05));

  Model pooled =
      Model::fit(first, {.target = "sales", .ignore = {"owner"}, .keep_rows = false}).model;
  pooled.add(first, {.partition = "owner"});
  CHECK_ERROR(DataError, share_covered(pooled, first, 0.9), "the fit needs them too");
  const FitOptions quick{
      .target = "sales", .ignore = {"owner"}, .method = "mlkr", .intervals = false};
  CHECK_ERROR(DataError, share_covered(Model::fit(first, quick).model, first, 0.9),
              "rows that the fit held out");
}

TEST_CASE("Neighbours come with their kept cells through every change, and by default with none") {
  const DataFrame table = customer_frame(300, 1);
  const DataFrame more = customer_frame(20, 2);
  FitOptions options{.label = "left", .id = "customer", .method = "column-weights"};
  CHECK(Model::fit(table, options).model.search(more)[0][0].cells.empty());
  options.keep_columns = {"income", "plan"};
  Model model = Model::fit(table, options).model;
  model.add(more);
  model.remove({"C1-0", "C2-3"});
  Record changed = more.record(5);
  changed["income"] = 12345;
  model.add(changed, {.replace = true});

  std::map<std::string, Record> expected;
  for (const DataFrame& each : {table, more}) {
    for (Index row = 0; row < each.rows(); ++row)
      expected[each.column("customer")[row].text()] = each.record(row);
  }
  expected["C2-5"] = changed;
  for (const Model& each : {model, reloaded(model), model.within(model.ids())}) {
    const std::vector<NearRow> found = each.search(changed, {.k = 1000})[0];
    REQUIRE(found.size() == 318);
    for (const NearRow& row : found) {
      Record& whole = expected.at(row.id);
      REQUIRE(row.cells == Record{{"income", whole["income"]}, {"plan", whole["plan"]}});
      REQUIRE(row.label == whole["left"].text());
    }
  }
  CHECK_ERROR(OptionError, model.predict(changed, {.reasons = 2}), "keep all inputs");
  options.keep_columns = {"wage"};
  CHECK_ERROR(DataError, Model::fit(table, options), "no column \"wage\" to keep");
}

TEST_CASE("A neighbour's reasons are the shares of its distance, as explain gives them") {
  DataFrame table;
  table.add("a", {0, 50, 100, 150}).add("b", {0, 9, 4, 1}).add("c", {0, 3, 1, 7});
  Model model(AnyMetric<double>(Euclidean<double>(3)), {.columns = {"a", "b", "c"}});
  model.add(table, {.supervision = std::vector{0, 1, 0, 1}, .keep_columns = {"*"}});
  const Record query{{"a", 0}, {"b", 3}, {"c", 4}};
  const NearRow nearest =
      reloaded(model).predict(query, {.neighbours = 1, .reasons = 2}).neighbours.at(0);
  REQUIRE(nearest.agree.size() == 1);
  CHECK(nearest.agree[0].column == "a");
  REQUIRE(nearest.differ.size() == 2);
  CHECK(nearest.differ[0].column == "c");
  CHECK(nearest.differ[0].share == Approx(16.0 / 25));
  const Explanation whole = model.explain(query, model.known_rows({"0"}));
  CHECK(whole.distance == Approx(5));
  CHECK(whole.shares[0].share == Approx(16.0 / 25));
}

TEST_CASE("A record with no value is rejected, with the classes' shares") {
  const DataFrame table = customer_frame(200, 1);
  const Model model =
      Model::fit(table, {.label = "left", .id = "customer", .method = "lfda"}).model;
  const Record empty{{"age", {}}, {"income", {}}, {"plan", ""}};
  const Prediction answer = model.predict(empty, {.probabilities = true, .classes = 1});
  const auto share = static_cast<double>(std::ranges::count(
                         model.contents().labels.value_or(Labels()).codes(), 0)) /
                     200;
  CHECK(answer.is_rejected);
  CHECK(answer.label.empty());
  CHECK(answer.probabilities.at(0) == Approx(share));
  CHECK(answer.classes.at(0).second == Approx(std::max(share, 1 - share)));
  CHECK(mentions(model.check(empty), "no value"));
  CHECK_FALSE(model.predict({{"age", 30}, {"income", {}}, {"plan", {}}}).is_rejected);
}

TEST_CASE(
    "Nothing that was only a removed tenant's stays in the file, and the others' answers stay") {
  std::vector<Record> records;
  for (Index i = 0; i < 240; ++i) {
    const std::string own = i % 2 == 0 ? "kept" : "zqx";
    records.push_back({{"id", detail::concat(own, "-row", i)},
                       {"kind", detail::concat(own, "-kind", i % 6)},
                       {"label", detail::concat(own, "-class", i % 6 / 4)},
                       {"note", detail::concat(own, " note ", i)},
                       {"size", i % 11},
                       {"tenant", own}});
  }
  Model model =
      Model::fit(
          DataFrame::from_records(records),
          {.id = "id", .ignore = {"note"}, .partition = "tenant", .keep_columns = {"*", "note"}})
          .model;
  const Prediction before = model.predict(records[4], {.classes = 10});
  CHECK(before.classes.size() == 2);
  CHECK(before.label == "kept-class1");
  const auto has = [](const Model& each, std::string_view text) {
    std::string bytes = bytes_of(each);
    std::erase(bytes, '\0');  // NumPy's texts take four bytes for a letter.
    return bytes.find(text) != std::string::npos;
  };
  CHECK(has(model, "zqx-kind"));
  model.remove_partition("zqx");
  CHECK_FALSE(has(model, "zqx"));
  CHECK_FALSE(has(model.without_rows(), "zqx"));
  CHECK(reloaded(model).predict(records[4], {.classes = 10}).classes == before.classes);
}

TEST_CASE("A fit can be stopped while it reads and encodes") {
  const StopGrace at_once(std::chrono::milliseconds(0));
  const TemporaryFolder folder;
  StopSource stop;
  stop.request_stop();
  const DataFrame table = customer_frame(3000, 1);
  const FitOptions options{.label = "left", .id = "customer", .method = "lfda"};
  CHECK_THROWS_AS(Model::fit(table, options, {.stop = stop.get_token()}), Stopped);
  const Model model = Model::fit(table, options).model;
  CHECK_THROWS_AS(model.check(folder.write("t.csv", as_csv(table)), {.stop = stop.get_token()}),
                  Stopped);
}

}  // namespace mensura::test
