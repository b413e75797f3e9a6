#include <future>
#include <thread>

#include <mensura/model.hpp>

#include "instances/store.hpp"
#include "support/helpers.hpp"
#include "support/tables.hpp"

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

TEST_CASE("Readers keep a consistent snapshot while a writer adds and removes", "[threads]") {
  // Each version has the rows from some n to n + 599, and row i lies at i.
  const auto add = [](Model& model, Index first, Index count) {
    const Matrix<float> x = Eigen::VectorXf::LinSpaced(count, first, first + count - 1);
    model.add(x,
              {.supervision = Labels(std::vector<Index>(count, first)), .partitions = {"tenant"}});
  };
  Model published(AnyMetric<float>(Euclidean<float>(1)), {});
  add(published, 0, 600);
  std::mutex lock;
  const auto snapshot = [&] {
    const std::scoped_lock guard(lock);
    return published;
  };
  std::atomic<bool> is_done = false;
  std::atomic<Index> torn = 0;
  const auto read = [&] {
    while (!is_done) {
      const Model own = snapshot();
      const auto ends = own.search(Matrix<float>{{-1}, {1e4}}, {.k = 1, .partitions = {"tenant"}});
      torn +=
          ends[1][0].row - ends[0][0].row == 599 && own.contents().labels->size() == 600 ? 0 : 1;
    }
  };
  std::array readers{std::thread(read), std::thread(read)};
  for (Index n = 0; n < 150; ++n) {
    Model next = snapshot();
    add(next, 600 + n, 1);
    next.remove({std::to_string(n)});
    const std::scoped_lock guard(lock);
    published = next;
  }
  is_done = true;
  for (std::thread& reader : readers) reader.join();
  CHECK(torn == 0);
}

}  // namespace mensura::test
