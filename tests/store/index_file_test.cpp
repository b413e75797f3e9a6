#include <sstream>

#include <mensura/store/index_file.hpp>

#include "instances/store.hpp"
#include "support/helpers.hpp"

namespace mensura::test {
namespace {

template <class Saved>
InputFile saved(const Saved& what, const Metadata& metadata = {}) {
  std::ostringstream out;
  save(what, out, metadata);
  return InputFile::from_bytes(out.str(), "index");
}

/// What a live classifier must behave as: a list of rows.
struct PlainRow {
  std::string id;
  RowVector<float> values;
  std::string label;
};

/// The ids, values and labels of some rows, as a classifier takes them.
struct RowColumns {
  std::vector<std::string> ids{};
  Matrix<float> values;
  Labels labels{};

  explicit RowColumns(const std::vector<PlainRow>& rows) : values(rows.size(), 5) {
    for (const PlainRow& row : rows) {
      values.row(std::ssize(ids)) = row.values;
      ids.push_back(row.id);
      labels.push_back(row.label);
    }
  }
};

using LiveClassifier = KnnClassifier<AnyMetric<float>, std::string>;

void check_against_list(const LiveClassifier& live, const std::vector<PlainRow>& list,
                        const Matrix<float>& queries) {
  const RowColumns all(list);
  REQUIRE(live.index().ids() == all.ids);
  REQUIRE(live.labels() == all.labels);
  const auto answers = live.answers(queries);
  const auto fresh =
      KnnClassifier(Euclidean<float>(5), all.values, all.labels, live.vote()).answers(queries);
  for (Index i = 0; i < queries.rows(); ++i) {
    std::vector<std::pair<float, std::size_t>> order;  // Squares of small integers are exact.
    for (const PlainRow& row : list)
      order.emplace_back((row.values - queries.row(i)).squaredNorm(), order.size());
    std::ranges::sort(order);
    REQUIRE(answers[i].neighbours.size() == std::min<std::size_t>(list.size(), 5));
    for (std::size_t n = 0; n < answers[i].neighbours.size(); ++n) {
      REQUIRE(answers[i].neighbours[n].id == list[order[n].second].id);
      REQUIRE(answers[i].neighbours[n].distance == std::sqrt(order[n].first));
    }
    REQUIRE(answers[i].label == fresh[i].label);
    REQUIRE(answers[i].probability == Approx(fresh[i].probability));
  }
}

}  // namespace

TEST_CASE("Random adds, replacements, removals, saves and loads agree with a plain list") {
  const Vote vote = GENERATE(Vote::centroid(1), Vote{.balanced = true});
  detail::Random random(vote.balanced ? 1 : 2);
  int round = 0;
  const auto row_for = [&](std::string id) {
    return PlainRow{
        std::move(id),
        (random.normal_matrix<float>(1, 5) * 2).array().round() + static_cast<float>(round),
        std::to_string(round / 4 + random.below(4))};
  };
  std::vector<PlainRow> list{row_for("first")};
  const RowColumns first(list);
  LiveClassifier live({Euclidean<float>(5), first.ids, first.values}, first.labels, vote);
  for (; round < 120; ++round) {
    CAPTURE(round);
    const Index action = random.below(5);
    const Index count =
        random.below(round % 3 == 0 ? std::ssize(list) : std::min<Index>(std::ssize(list), 4));
    const std::vector<Index> picked = random.sample(std::ssize(list), count);
    std::vector<PlainRow> rows;
    if (action < 2) {
      for (Index i = random.below(round % 4 == 0 ? 1200 : 4); i >= 0; --i)
        rows.push_back(list.emplace_back(row_for(detail::concat(round, '/', i))));
      const RowColumns added(rows);
      live.add(added.ids, added.values, added.labels);
    } else if (action == 2) {
      for (const Index i : picked) rows.push_back(list[i] = row_for(list[i].id));
      const RowColumns changed(rows);
      live.replace(changed.ids, changed.values, changed.labels);
    } else if (action == 3) {
      std::vector<std::string> doomed;
      for (const Index i : picked) doomed.push_back(std::exchange(list[i].id, ""));
      std::erase_if(list, [](const PlainRow& row) { return row.id.empty(); });
      live.remove(doomed);
    } else {
      live = load_index<float, std::string>(saved(live)).classifier();
    }
    check_against_list(live, list, RowColumns({row_for(""), row_for(""), list.back()}).values);
  }
}

TEMPLATE_TEST_CASE("What is saved gives the same answers, bit for bit", "", float, double) {
  using S = TestType;
  const auto [x, y] = blobs<S>(700, 6, 4, 3, 2);
  const AnyMetric<S> metric = Mahalanobis<S>::from_factor(random_matrix<S>(4, 6));
  const Matrix<S> queries = random_matrix<S>(30, 6, 2) * 2;
  NeighbourIndex index(metric, x);
  index.remove(699);
  auto again = load_index<S>(saved(index, {.notes = {{"by", "me"}}}));
  CHECK(same_bits(again.index.search(queries, 9).distances, index.search(queries, 9).distances));
  CHECK(again.index.add(x.row(0)) == 700);
  CHECK(again.metadata.notes.at("by") == "me");
  CHECK_ERROR(DataError, again.classifier(), "without labels");

  KnnClassifier classifier(metric, x, y, GENERATE(Vote::soft(), Vote::centroid()));
  classifier.calibrate_threshold(0.5);
  const auto loaded = load_index<S>(saved(classifier)).classifier();
  CHECK(loaded.vote() == classifier.vote());
  CHECK(loaded.predict(queries) == classifier.predict(queries));
  CHECK(same_bits(loaded.probabilities(queries).values, classifier.probabilities(queries).values));

  const KnnRegressor regressor(metric, x, Targets(random_matrix<double>(700, 2)), Vote::soft());
  CHECK(same_bits(load_index<S>(saved(regressor)).regressor().predict(queries),
                  regressor.predict(queries)));

  const Annotator annotator(metric, x.topRows(3), Tags::from_names({{"sky", "sea"}, {}, {"sea"}}),
                            2);
  CHECK(load_index<S>(saved(annotator)).annotator().annotate(queries) ==
        annotator.annotate(queries));
}

TEST_CASE("What was loaded keeps its columns when it is saved again") {
  const auto [x, y] = blobs<float>(20, 2, 2, 2, 2);
  const Metadata metadata{.columns = {"a", "b"}, .notes = {{"by", "me"}}};
  auto classifier =
      load_index<float>(saved(KnnClassifier(Euclidean<float>(2), x, y), metadata)).classifier();
  classifier.add(x, y);
  CHECK(load_index<float>(saved(classifier)).metadata == metadata);
  CHECK(load_index<float>(saved(classifier.index())).metadata == metadata);
  CHECK(load_with_metadata<float>(saved(classifier.index().metric())).metadata == metadata);
}

TEST_CASE("Ids keep every byte, and load as any type that holds them") {
  const Matrix<float> rows{{1}, {2}};
  const NeighbourIndex plain(Euclidean<float>(1), rows);
  const std::vector<std::string> texts{std::string("\xFF\0", 2), ""};
  CHECK(load_index<float, std::string>(saved(plain.with_ids(texts))).index.ids() == texts);
  CHECK_ERROR(FileError, load_index<float>(saved(plain.with_ids(texts))), "ids are text");

  const std::vector<std::uint64_t> wide{std::uint64_t{1} << 63, 5};
  const InputFile file = saved(plain.with_ids(wide));
  CHECK(index_info(file).id_type == IdType::uint64);
  CHECK(load_index<double, std::uint64_t>(file).index.ids() == wide);
  CHECK(load_index<float, std::string>(file).index.ids()[0] == "9223372036854775808");
  CHECK_ERROR(FileError, load_index<float>(file), "9223372036854775808", "uint64");
  CHECK(load_index<float>(saved(NeighbourIndex(Euclidean<float>(1)))).index.add(rows) == 0);
}

TEST_CASE("Every cut and every flipped bit of an index file is refused, or changes nothing") {
  const NeighbourIndex index(Euclidean<float>(2), std::array{"a", "b"}, random_matrix<float>(2, 2));
  std::ostringstream out;
  save(KnnClassifier(index, {1, 2}), out);
  const std::string bytes = out.str();
  const auto load_text = [](const std::string& text) {
    return load_index<float, std::string>(InputFile::from_bytes(text, "index"));
  };
  CHECK(load_text(bytes).index.size() == 2);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    CAPTURE(at);
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << at % 8);
    try {  // Zip has fields that mean nothing here, such as the date.
      std::ostringstream again;
      save(load_text(flipped), again);
      REQUIRE(again.str() == bytes);
    } catch (const FileError&) {  // NOLINT(bugprone-empty-catch)
    }
    REQUIRE_THROWS_AS(load_text(bytes.substr(0, at)), FileError);
  }
  CHECK_ERROR(FileError, load<float>(saved(index)), "is an index file");
  CHECK_ERROR(FileError, load_index<float>(saved(index.metric())), "is a model file");
}

TEST_CASE("An archive with the 64-bit extension reads as one without") {
  std::ostringstream out;
  detail::ZipWriter zip(out, GENERATE(0, 40, 60));
  zip.add("a", {"first ", "member"});
  zip.add("b", {"second"});
  zip.finish();
  CHECK(out.str().find("PK\6\6") != std::string::npos);
  const InputFile file = InputFile::from_bytes(out.str(), "archive");
  const std::vector<detail::ZipMember> members = detail::read_zip_directory(file);
  REQUIRE(members.size() == 2);
  CHECK(file.read(members[0].offset, members[0].size) == "first member");
  CHECK(file.read(members[1].offset, members[1].size) == "second");
}

// Never make these files again: they stand for the indexes that users have.
TEST_CASE("Index files of format version 1 load, and give the same answers") {
  const std::filesystem::path folder = MENSURA_FIXTURES "/index-1";
  const std::array query{1.0F, 1.0F};  // The model doubles the first column.
  const auto classifier = load_index<float, std::string>(folder / "classifier.npz").classifier();
  CHECK(classifier.index().ids() == std::vector<std::string>{"origin", "é", "far"});
  CHECK(classifier.vote() == Vote{Vote::Rule::soft, 2, 0.5, 0.25, true});
  CHECK(classifier.threshold() == 3.5);
  const auto answer = classifier.answers(query)[0];
  CHECK((answer.label == "b" && answer.neighbours[1].distance == Approx(std::sqrt(5))));
  const auto regressor = load_index<float, std::uint64_t>(folder / "regressor.npz").regressor();
  CHECK(regressor.index().ids()[2] == std::numeric_limits<std::uint64_t>::max());
  CHECK(regressor.predict(query)(0, 0) == 15);
  const auto annotator = load_index<float>(folder / "annotator.npz").annotator();
  CHECK(annotator.index().ids() == std::vector<Index>{0, 1, 3});
  CHECK(annotator.tags().name(annotator.annotate(query)[0][0].tag) == "sea");
}

}  // namespace mensura::test
