#include <mensura/evaluate/matching.hpp>
#include <mensura/model.hpp>
#include <mensura/store/index_contents.hpp>
#include <mensura/store/index_file.hpp>

#include "instances/store.hpp"
#include "support/helpers.hpp"
#include "support/people.hpp"

namespace mensura::test {
namespace {

/// Queries 0 to 99 match those documents, and the last 50 match none. It is told of 30 matches.
struct Linked {
  People people{150, 300, 4};
  DataFrame documents = people.rows(0, 100);
  DataFrame queries = people.rows(150, 150);
  Model model =
      Model::fit(documents, {.supervision = Matches::one_to_one(30, 30), .queries = queries}).model;
};

}  // namespace

TEST_CASE("The library saves an index of records again, byte for byte") {
  std::stringstream first;
  Linked().model.save(first);
  std::stringstream second;
  save(load_index<float>(first), second);
  CHECK(second.str() == first.str());
}

TEST_CASE("Links are found from a few matches and no negatives") {
  const Linked linked;
  const std::vector<RecordLink> links =
      linked.model.link(linked.queries, {.threshold = 0, .reasons = true});
  double squared_error = 0;
  for (const RecordLink& link : links) {
    squared_error += detail::square(link.probability - (link.query == link.row ? 1 : 0));
    double log_odds = 0;
    for (const Reason& reason : link.reasons) log_odds += reason.log_odds;
    const bool is_answered = link.query == link.row && link.query < 30;
    REQUIRE(link.probability == Approx(is_answered ? 1 : 1 / (1 + std::exp(-log_odds))));
  }
  CHECK(squared_error < 3);
  CHECK(linked.model.link(linked.queries).size() == 100);
}

TEST_CASE("A saved index of records takes more, and links to them with no refit") {
  Linked linked;
  std::ostringstream bytes;
  linked.model.save(bytes);
  Model served = Model::load(InputFile::from_bytes(bytes.str(), "index"));
  CHECK(served.link(linked.queries)[5].probability ==
        linked.model.link(linked.queries)[5].probability);

  const Record stranger{{"name", "Zoe Quillfeather"}, {"height", 171}, {"note", {}}};
  const Record mistyped{{"name", "zo\u00EB quilfeather"}, {"height", 171}, {"note", {}}};
  CHECK(served.link(mistyped).empty());
  CHECK(served.add(stranger) == 100);
  served.remove({"3"});
  const std::vector<RecordLink> found = served.link(mistyped, {.reasons = true});
  REQUIRE(found.size() == 1);
  CHECK(found[0].row == 100);
  CHECK(std::ranges::find(found[0].reasons, "name", &Reason::about)->shared ==
        std::vector<std::string>{"zoe"});
  CHECK(served.search(mistyped, {.k = 1})[0][0].row == 100);
  CHECK(served.link(linked.people.rows(153, 1)).empty());
  CHECK(served.explain(stranger, mistyped).shares[0].column == "name");
  CHECK_ERROR(DataError, served.link({{"name", "Zoe"}}), "lacks the column");
}

TEST_CASE("Duplicates are grouped among new entities, however many copies one has") {
  const People known(60, 150, 5);
  const Model model =
      Model::fit(known.table, {.supervision = known.entities, .method = "tokens"}).model;
  People others(80, 200, 6);
  std::vector<Index> rows = detail::first_indices(200);
  for (const Index row : {0, 80, 160}) rows.insert(rows.end(), 40, row);
  Labels groups;
  for (const Membership& each : model.duplicates(others.table.select(rows)))
    groups.push_back(each.group);
  CHECK(groups.codes() == others.entities.select(rows).codes());
  CHECK_ERROR(OptionError, model.duplicates(others.table, {.threshold = 2}), "threshold");
}

TEST_CASE("Answers bind after a load, wherever their records then stand") {
  const People people(60, 120, 7);
  const Pairs answers{{0, 60, false}, {1, 2, true}};
  std::stringstream bytes;
  Model::fit(people.table, {.supervision = answers, .method = "tokens"}).model.save(bytes);
  const Model model = Model::load(InputFile::from_bytes(bytes.str(), "index"));
  const std::vector<Membership> found =
      model.duplicates(people.table.select(std::array<Index, 6>{60, 2, 0, 1, 3, 63}));
  std::vector<Index> groups;
  for (const Membership& each : found) groups.push_back(each.group);
  CHECK(groups == std::vector<Index>{0, 1, 2, 1, 4, 4});
  CHECK(found[3].group_id == "1");

  const Pairs triangle{{0, 1, true}, {1, 2, true}, {2, 0, false}};
  CHECK_ERROR(DataError, Model::fit(people.table, {.supervision = triangle, .method = "tokens"}),
              "row 2 is not row 0, but row 2 = row 1 = row 0");
}

TEST_CASE("Answered links have a probability of 1 or none, and one_to_one keeps the likeliest") {
  const People people(50, 150, 8);
  const DataFrame queries = people.rows(50, 100);
  const Matches answers{{0, 0, 0}, {1, 7}, {2, 2}, {3, 3}, {4, 4}};
  const Model model =
      Model::fit(people.rows(0, 50), {.supervision = answers, .queries = queries}).model;
  const std::vector<RecordLink> all = model.link(queries, {.threshold = 0.01});
  std::map<std::pair<Index, Index>, double> probabilities;
  for (const RecordLink& link : all) probabilities[{link.query, link.row}] = link.probability;
  CHECK(!probabilities.contains({0, 0}));
  CHECK(probabilities.at({1, 7}) == 1);

  std::map<Index, double> of_queries;
  std::map<Index, double> of_documents;
  for (const RecordLink& link : model.link(queries, {.threshold = 0.01, .one_to_one = true})) {
    CHECK(of_queries.emplace(link.query, link.probability).second);
    CHECK(of_documents.emplace(link.row, link.probability).second);
  }
  for (const RecordLink& link : all)
    CHECK(std::max(of_queries[link.query], of_documents[link.row]) >= link.probability);
}

TEST_CASE("A stopped fit of records gives plain TF-IDF") {
  const People people(60, 150, 5);
  StopSource source;
  source.request_stop();
  const auto grace = std::exchange(detail::Workers::grace, {});
  const auto [model, report] =
      Model::fit(people.table, {.supervision = people.entities, .method = "tokens"},
                 {.stop = source.get_token()});
  detail::Workers::grace = grace;
  CHECK(report.stop_reason == StopReason::stopped);
  CHECK(model.duplicates(people.table.select(std::array<Index, 3>{0, 1, 0}))[2].group == 0);
}

}  // namespace mensura::test
