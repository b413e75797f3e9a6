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
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include <mensura/evaluate/splits.hpp>
#include <mensura/io/csv.hpp>
#include <mensura/io/index_file.hpp>

namespace {

using mensura::Index;
using Classifier = mensura::KnnClassifier<mensura::AnyMetric<float>, std::string>;

template <std::copy_constructible T>
class Published {
 public:
  explicit Published(T first) : current_(std::make_shared<const T>(std::move(first))) {}

  [[nodiscard]] std::shared_ptr<const T> snapshot() const {
    const std::scoped_lock guard(pointer_lock_);
    return current_;
  }

  /// If `change` throws, nothing is published.
  template <std::invocable<T&> Change>
  void update(const Change& change) {
    const std::scoped_lock one_writer(writer_lock_);
    const std::shared_ptr<const T> old = snapshot();  // It is freed outside the readers' lock.
    const auto next = std::make_shared<T>(*old);
    change(*next);
    const std::scoped_lock guard(pointer_lock_);
    current_ = next;
  }

 private:
  std::mutex writer_lock_;
  mutable std::mutex pointer_lock_;
  std::shared_ptr<const T> current_;
};

std::vector<std::string> ids_of(std::span<const Index> rows) {
  std::vector<std::string> ids;
  for (const Index row : rows) ids.push_back("row-" + std::to_string(row));
  return ids;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw mensura::OptionError("usage: mensura-serve_live TABLE INDEX_TO_WRITE");
  const auto table = mensura::read_csv<float>(argv[1]);
  const std::vector<std::vector<Index>> classes = table.labels.rows_by_class();

  // It starts with one class. Any metric will do, such as one from mensura::load.
  const mensura::AnyMetric<float> metric = mensura::Euclidean<float>(table.rows.cols());
  const mensura::NeighbourIndex first(metric, ids_of(classes[0]),
                                      mensura::select_rows(table.rows, classes[0]));
  Published service(Classifier(first, table.labels.select(classes[0]), mensura::Vote::centroid(1)));

  std::atomic<bool> is_done = false;
  std::atomic<Index> answered = 0;
  const auto serve = [&] {
    for (Index row = 0; !is_done; row = (row + 1) % table.rows.rows()) {
      // A server with threads of its own gives each call one.
      answered += std::ssize(service.snapshot()->answers(table.rows.row(row), {.threads = 1}));
    }
  };
  const auto teach = [&] {
    for (const std::vector<Index>& rows : std::span(classes).subspan(1)) {
      service.update([&](Classifier& next) {
        next.add(ids_of(rows), mensura::select_rows(table.rows, rows), table.labels.select(rows));
      });
    }
    service.update([&](Classifier& next) {
      next.remove("row-0");
      next.set_vote(mensura::Vote::soft());
      next.calibrate_threshold(0.95);
    });
    mensura::save(*service.snapshot(), argv[2]);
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
  const Classifier again = mensura::load_index<float, std::string>(argv[2]).classifier();
  const auto answer = again.answers(table.rows.row(0)).front();
  std::cout << "row 0 is " << (answer.is_rejected ? "none of these" : answer.label)
            << ", with probability " << answer.probability << "; the nearest is "
            << answer.neighbours[0].id << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
