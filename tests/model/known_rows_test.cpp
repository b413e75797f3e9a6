#include <mensura/metric/euclidean.hpp>
#include <mensura/store/npz.hpp>

#include "instances/store.hpp"
#include "model/customers.hpp"
#include "support/tables.hpp"

namespace mensura::test {

using Ids = std::vector<std::string>;
namespace {

Model plain_model(const std::vector<std::string>& columns) {
  return Model(AnyMetric<float>(Euclidean<float>(std::ssize(columns))), {.columns = columns});
}

Bundle arrays_of(const InputFile& file) {
  return detail::read_arrays(file, detail::read_zip_directory(file));
}

}  // namespace

TEST_CASE("A model refuses a file that could be read in two ways") {
  const TemporaryFolder folder;
  const auto path = folder.write("q.csv", "x;y\n23.900;1\n28.500;0\n");
  Model model = plain_model({"x", "y"});
  CHECK_ERROR(FileError, model.embed(path), "the decimal option");
  CHECK_ERROR(FileError, model.add(path), "the decimal option");
  CHECK(model.embed(DataFile(path, {.decimal = ','}))(0, 0) == 23900);
}

TEST_CASE("Random adds, removals, saves and loads of a model agree with a plain list") {
  struct Row {
    double x;
    std::string id;
    std::string label;
  };
  detail::Random random(3);
  std::vector<Row> list;
  Model model = plain_model({"x"});
  model.set_vote(Vote::majority(1));
  for (int round = 0; round < 150; ++round) {
    const Index action = list.size() < 3 ? 0 : random.below(4);
    if (action < 2) {
      const Row& row = list.emplace_back(
          Row{static_cast<double>(random.below(100000)), detail::concat('r', round),
              round % 5 == 4 ? "" : std::to_string(random.below(round + 1))});
      model.add({{"kind", row.label}, {"name", row.id}, {"x", row.x}},
                {.label = "kind", .id = "name"});
    } else if (action == 2) {
      const auto doomed = list.begin() + random.below(std::ssize(list));
      model.remove({doomed->id});
      list.erase(doomed);
    } else {
      model = reloaded(model);
    }
    const double query = static_cast<double>(random.below(100000)) + 0.25;
    std::vector<Row> sorted = list;
    std::ranges::sort(sorted, {}, [&](const Row& row) { return std::abs(row.x - query); });
    const std::vector<NearRow> found = model.search({{"x", query}}, {.k = 1000})[0];
    REQUIRE(std::ranges::equal(found, sorted, [](const NearRow& a, const Row& b) {
      return a.id == b.id && a.label == b.label;
    }));
    std::erase_if(sorted, [](const Row& row) { return row.label.empty(); });
    if (!sorted.empty()) REQUIRE(model.predict({{"x", query}}).label == sorted[0].label);
  }
}

TEST_CASE("A change that fails leaves a model as it was, and no change reaches a copy") {
  Model model = plain_model({"x"});
  model.add(Matrix<float>{{0}, {10}}, {.supervision = Labels{"a", "b"}, .ids = Ids{"7", "8"}});
  const Model copy = model;
  const std::string before = bytes_of(model);
  CHECK_ERROR(DataError, model.add({{"x", 1}}, {.ids = Ids{"7"}}), "\"7\"");
  CHECK_ERROR(DataError, model.add({{"x", 1}}), "no ids");
  CHECK_ERROR(DataError, model.add({{"x", {}}}, {.ids = Ids{"9"}}), "gap");
  CHECK_ERROR(DataError, model.add({{"x", 1}}, {.supervision = Labels{1, 2}}), "2 entries");
  CHECK_ERROR(DataError, model.remove({"7", "9"}), "\"9\"");
  CHECK_ERROR(OptionError, model.set_vote(Vote::majority(0)), "k");
  CHECK(bytes_of(model) == before);

  model.set_threshold(2);
  CHECK(reloaded(model).predict({{"x", 5}}).is_rejected);
  model.remove({"7", "8"});
  CHECK((model.size() == 0 && reloaded(model).search({{"x", 1}})[0].empty()));
  CHECK(bytes_of(copy) == before);
}

TEST_CASE("New rows may bring new tags") {
  Model model = plain_model({"x"});
  model.add({{"x", 0}}, {.supervision = Tags::from_names({{"sky", "sea"}})});
  model.add({{"x", 9}}, {.supervision = Tags::from_names({{"sand", "sea"}})});
  model.add({{"x", 99}});
  const auto tags = reloaded(model).predict({{"x", 8}}).tags;
  CHECK(std::ranges::equal(tags, std::array{"sea", "sand", "sky"}, {},
                           &decltype(tags)::value_type::first));
}

TEST_CASE("A model opens every stored model and index, and saves all that it held") {
  Index files = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(MENSURA_FIXTURES)) {
    const std::filesystem::path& path = entry.path();
    if (path.extension() != ".npz" || path.parent_path().filename() == "accumulator-1") continue;
    CAPTURE(path);
    const Bundle again = arrays_of(InputFile::from_bytes(bytes_of(Model::load(path)), "again"));
    for (const auto& [name, array] : arrays_of(path).arrays()) {
      CAPTURE(name);
      CHECK((name.ends_with("format_version") || again.at(name, array.shape.size()) == array));
    }
    ++files;
  }
  CHECK(files == 21);
  const Matrix<float> query{{1, 1}};
  const std::filesystem::path folder = MENSURA_FIXTURES "/index-1";
  CHECK(Model::load(folder / "classifier.npz").predict(query)[0].label == "b");
  CHECK(Model::load(folder / "regressor.npz").predict(query)[0].values[0] == 15);
  CHECK(Model::load(folder / "annotator.npz").predict(query)[0].tags[0].first == "sea");
}

}  // namespace mensura::test
