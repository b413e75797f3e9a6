// A service that answers from several threads while another teaches it new classes, and saves it.
//
//   mensura-serve_live examples/data/letter.csv letters.npz
//
// Readers take a snapshot that never changes. The writer changes a copy, which shares all the
// embeddings that it leaves alone, and then publishes it. So no reader waits for a change or a
// save, and none sees half of one.

#include <atomic>
#include <future>
#include <iostream>
#include <mutex>
#include <string>
#include <vector>

#include <mensura/mensura.hpp>

namespace {

using mensura::Index;
using mensura::Model;

class Published {
 public:
  explicit Published(Model first) : current_(std::move(first)) {}

  [[nodiscard]] Model snapshot() const {
    const std::scoped_lock guard(reader_lock_);
    return current_;
  }

  /// If `change` throws, nothing is published.
  template <std::invocable<Model&> Change>
  void update(const Change& change) {
    const std::scoped_lock one_writer(writer_lock_);
    const Model old = snapshot();  // It is freed outside the readers' lock.
    Model next = old;
    change(next);
    const std::scoped_lock guard(reader_lock_);
    current_ = next;
  }

 private:
  std::mutex writer_lock_;
  mutable std::mutex reader_lock_;
  Model current_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw mensura::OptionError("usage: mensura-serve_live TABLE INDEX_TO_WRITE");
  const auto table = mensura::read_csv<float>(argv[1]);
  const std::vector<std::vector<Index>> classes = table.labels.rows_by_class();

  const auto add = [&](Model& model, const std::vector<Index>& rows) {
    std::vector<std::string> ids;
    for (const Index row : rows) ids.push_back("row-" + std::to_string(row));
    model.add(mensura::select_rows(table.rows, rows),
              {.supervision = table.labels.select(rows), .ids = ids});
  };

  // It starts with one class. Any model will do, such as one from Model::fit or Model::load.
  Model first(mensura::AnyMetric<float>(mensura::Euclidean<float>(table.rows.cols())),
              {.columns = table.columns});
  first.set_vote(mensura::Vote::centroid(1));
  add(first, classes[0]);
  Published service(first);

  std::atomic<bool> is_done = false;
  std::atomic<Index> answered = 0;
  const auto serve = [&] {
    for (Index row = 0; !is_done; row = (row + 1) % table.rows.rows()) {
      // A server with threads of its own gives each call one.
      answered += std::ssize(service.snapshot().predict(table.rows.row(row), {}, {.threads = 1}));
    }
  };
  const auto teach = [&] {
    for (const std::vector<Index>& rows : std::span(classes).subspan(1)) {
      service.update([&](Model& next) { add(next, rows); });
    }
    service.update([&](Model& next) {
      next.remove({"row-0"});
      next.set_vote(mensura::Vote::soft());
      next.calibrate_threshold(0.95);
    });
    service.snapshot().save(argv[2]);
  };
  {
    const std::array readers{std::async(std::launch::async, serve),
                             std::async(std::launch::async, serve)};
    std::future<void> writer = std::async(std::launch::async, teach);
    writer.wait();
    is_done = true;
    writer.get();
  }
  std::cout << answered << " answers while it learned " << classes.size() - 1 << " classes\n";

  // After a restart.
  const auto answer = Model::load(argv[2]).predict(table.rows.row(0)).front();
  std::cout << "row 0 is " << (answer.is_rejected ? "none of these" : answer.label)
            << ", with probability " << answer.probability << "; the nearest is "
            << answer.neighbours[0].id << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
