#include <mensura/metric/euclidean.hpp>
#include <mensura/model.hpp>
#include <mensura/store/index_file.hpp>

#include "instances/store.hpp"
#include "support/helpers.hpp"
#include "support/people.hpp"

namespace mensura::test {
namespace {

Model plain_model(Index width) { return Model(AnyMetric<float>(Euclidean<float>(width)), {}); }

std::string file_of(const Model& model) {
  std::ostringstream bytes;
  model.save(bytes);
  return bytes.str();
}

Model saved_and_loaded(const Model& model) {
  return Model::load(InputFile::from_bytes(file_of(model), "index"));
}

/// A model of tenants' rows, beside a plain list of them.
struct Tenants {
  struct Row {
    std::string id;
    std::string tenant;
    Matrix<float> point;
  };

  detail::Random random;
  Model model = plain_model(3);
  std::vector<Row> rows{};
  Index added = 0;

  void add(Index count) {
    const Matrix<float> points =
        (3 * random.normal_matrix<float>(count, 3)).array().round();  // With ties.
    AddOptions options{.ids = std::vector<std::string>()};
    for (Index i = 0; i < count; ++i) {
      rows.push_back({detail::concat('r', added++),
                      detail::concat('t', random.below(4) / 2 + random.below(2)), points.row(i)});
      options.ids->push_back(rows.back().id);
      options.partitions.push_back(rows.back().tenant);
    }
    options.supervision = Labels(options.partitions);
    model.add(points, options);
  }

  std::vector<std::string> some_ids(Index count) {
    std::vector<std::string> ids;
    for (const Row& row : detail::thinned(rows, count, random)) ids.push_back(row.id);
    return ids;
  }

  void change() {
    const Index kind = rows.empty() ? 0 : random.below(8);
    if (kind < 4) {
      add(1 + random.below(kind == 0 ? 900 : 30));
      return;
    }
    if (kind == 4) {
      model = saved_and_loaded(model);
      return;
    }
    const std::string tenant = kind == 5 ? rows[0].tenant : "";
    const Labels ids(some_ids(kind == 5 ? 0 : random.below(200)));
    kind == 5 ? model.remove_partition(tenant) : model.remove(ids.classes());
    std::erase_if(rows, [&](const Row& row) { return row.tenant == tenant || ids.find(row.id); });
  }

  /// `listed` is null for no list.
  void check(const Model& asked, const std::string& tenant, const Labels* listed) {
    const Matrix<float> query = random.normal_matrix<float>(1, 3).array().round();
    std::vector<std::pair<float, std::size_t>> all;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (rows[i].tenant == tenant && (listed == nullptr || listed->find(rows[i].id)))
        all.emplace_back((rows[i].point - query).squaredNorm(), i);
    }
    std::ranges::sort(all);
    const std::vector<NearRow> found = asked.search(query, {.k = 7, .partitions = {tenant}})[0];
    REQUIRE(found.size() == std::min<std::size_t>(7, all.size()));
    for (std::size_t n = 0; n < found.size(); ++n) REQUIRE(found[n].id == rows[all[n].second].id);
    REQUIRE(asked.predict(query, {.partitions = {tenant}})[0].label == (all.empty() ? "" : tenant));
  }
};

}  // namespace

TEST_CASE(
    "After any changes, saves and loads, a filtered search is brute force on that filter's rows") {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Tenants tenants{detail::Random(seed)};
    for (int step = 0; step < 40; ++step) {
      Tenants before = tenants;
      tenants.change();
      REQUIRE(tenants.model.size() == std::ssize(tenants.rows));
      const Labels listed(tenants.some_ids(60));
      const Model within = tenants.model.within(listed.classes());
      for (const char* const tenant : {"t0", "t1", "t2", "stranger"}) {
        tenants.check(tenants.model, tenant, nullptr);
        tenants.check(within, tenant, &listed);
        if (step > 0) before.check(before.model, tenant, nullptr);
      }
    }
  }
}

TEST_CASE("A partition answers as a model of its rows alone, whatever is asked") {
  const Matrix<float> x = random_matrix<float>(90, 4);
  const Matrix<float> queries = random_matrix<float>(6, 4, 2);
  Model all = plain_model(4);
  Model alone = plain_model(4);
  const auto add = [&](Model& model, Index first, const std::vector<std::string>& partitions) {
    Labels labels;
    for (Index row = first; row < first + 45; ++row)
      labels.push_back(row < 45 ? row % 3 : 2 + row % 2);
    model.add(x.middleRows(first, 45), {.supervision = labels, .partitions = partitions});
  };
  add(all, 0, {"own"});
  add(all, 45, {"other"});
  add(alone, 0, {});
  const std::vector<std::string> mixed{"own", "other", "own", "none", "own", "other"};
  for (const Vote& vote : {Vote::soft(0.5), Vote::centroid(1), Vote{.balanced = true}}) {
    all.set_vote(vote);
    alone.set_vote(vote);
    const auto answers = all.predict(queries, {.probabilities = true, .partitions = mixed});
    CHECK(answers[4].probability == alone.predict(queries)[4].probability);
    CHECK(answers[4].probabilities.at(Labels(all.classes()).find("3").value_or(-1)) == 0);
    CHECK((answers[3].is_rejected && answers[3].neighbours.empty()));
  }
  for (SearchOptions options : {SearchOptions{.expand = 3}, SearchOptions{.rerank = true}}) {
    const auto expected =
        alone.search(queries(std::array{0, 2, 4}, std::array{0, 1, 2, 3}), options)[2];
    options.partitions = mixed;
    const auto found = all.search(queries, options)[4];
    CHECK(std::ranges::equal(found, expected, {}, &NearRow::distance, &NearRow::distance));
  }
  CHECK_ERROR(DataError, all.search(queries), "partition");
  CHECK_ERROR(DataError, all.search(queries, {.partitions = {""}}), "no partition");
  CHECK_ERROR(OptionError, alone.search(queries, {.partitions = {"own"}}), "no partitions");
  CHECK_ERROR(OptionError, add(alone, 45, {"other"}), "no partitions");
  CHECK_ERROR(FileError, load_index<float>(InputFile::from_bytes(file_of(all), "index")),
              "partitions");
}

TEST_CASE("Nothing of a removed partition stays in the file") {
  Model model = plain_model(1);
  model.add(
      Matrix<float>{{1}},
      {.supervision = Tags::from_names({{"plain"}}), .ids = {{"a"}}, .partitions = {"stays"}});
  model.add(Matrix<float>{{1234.5}}, {.supervision = Tags::from_names({{"secret tag"}}),
                                      .ids = {{"secret id"}},
                                      .partitions = {"secret tenant"}});
  model = saved_and_loaded(model);
  CHECK(model.predict(Matrix<float>{{0}}, {.partitions = {"secret tenant"}})[0].tags[0].first ==
        "secret tag");
  model.remove_partition("secret tenant");
  const auto number = std::bit_cast<std::array<char, 4>>(1234.5F);
  CHECK(file_of(model).find("secret") == std::string::npos);
  CHECK(file_of(model).find(number.data(), 0, number.size()) == std::string::npos);
  CHECK_ERROR(DataError, model.remove_partition("secret tenant"), "no partition");
}

TEST_CASE("The name of a tag leaves the file with the last row that has it") {
  Model model = plain_model(1);
  model.add(Matrix<float>{{1}, {2}}, {.supervision = Tags::from_names({{"secret", "b"}, {"b"}})});
  CHECK(file_of(model).find("secret") != std::string::npos);
  CHECK(file_of(model.within({"1"})).find("secret") == std::string::npos);
  model.remove({"0"});
  CHECK(file_of(model).find("secret") == std::string::npos);
  CHECK(saved_and_loaded(model).predict(Matrix<float>{{0}})[0].tags[0].first == "b");
}

TEST_CASE("Records match only within their partition") {
  const People people(20, 40, 1);
  std::vector<std::string> shops;
  for (Index row = 0; row < 40; ++row) shops.emplace_back(row < 30 ? "north" : "south");
  DataFrame table = people.table;
  table.add("shop", shops);
  const Model model =
      Model::fit(table, {.supervision = people.entities, .method = "tokens", .partition = "shop"})
          .model;
  const std::vector<Membership> groups = model.duplicates(table);
  CHECK(groups[3].group == groups[23].group);
  CHECK(groups[13].group != groups[33].group);
  Record record = table.record(33);
  CHECK(saved_and_loaded(model).link(record).size() == 1);
  record["shop"] = "north";
  CHECK(model.link(record).at(0).row == 13);
  CHECK(model.within({"14"}).link(record).empty());
  record["shop"] = "west";
  CHECK(model.link(record).empty());
}

TEST_CASE("A classifier within some ids is one of those rows alone") {
  const Matrix<float> rows{{0}, {1}, {2}, {9}};
  const KnnClassifier all(NeighbourIndex(Euclidean<float>(1), std::array{"a", "b", "c", "d"}, rows),
                          {"x", "", "y", "z"}, Vote::majority(1));
  CHECK(all.predict(Matrix<float>{{1.2F}})[0] == "y");  // The nearest has no label.
  const auto some = all.within({"d", "a", "unknown", "a"});
  CHECK(some.index().ids() == std::vector<std::string>{"a", "d"});
  CHECK(some.predict(rows) == Labels{"x", "x", "x", "z"});
}

}  // namespace mensura::test
