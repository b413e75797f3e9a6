#include <future>

#include <mensura/model.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Many threads may ask one model at once", "[threads]") {
  Model model = Model::load(MENSURA_FIXTURES "/format-2/auto.npz");
  const DataFile table(MENSURA_FIXTURES "/format-2/table.csv");
  model.add(table);
  const Record record = table.frame(table.feature_columns()).record(2);
  const auto ask = [&, &shared = std::as_const(model)] {
    std::ostringstream all;
    for (int round = 0; round < 5; ++round) {
      all << shared.predict(record).probability << shared.predict(table)[1].label
          << shared.search(record)[0][3].id << shared.explain(record, record).distance;
      shared.save(all);
    }
    return all.str();
  };
  std::vector<std::future<std::string>> answers;
  for (int thread = 0; thread < 4; ++thread) answers.push_back(std::async(std::launch::async, ask));
  for (std::future<std::string>& answer : answers) CHECK(answer.get() == ask());
}

}  // namespace mensura::test
