#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "support/learners.hpp"
#include "support/user_types.hpp"

namespace mensura::test {

TEST_CASE("Training uses more than eight threads", "[threads]") {
  const Sample<float> data = blobs<float>(1600, 4, 3, 2, 2);
  std::mutex lock;
  std::condition_variable arrived;
  std::set<std::thread::id> seen;
  bool is_training = false;
  const auto wait_for_twelve = [&](Index) {
    std::unique_lock guard(lock);
    if (!is_training) return;
    seen.insert(std::this_thread::get_id());
    arrived.notify_all();
    is_training =
        arrived.wait_for(guard, std::chrono::seconds(20), [&] { return seen.size() >= 12; });
  };
  const auto progress = [&](const Progress& now) { is_training = now.done == 1; };
  static_cast<void>(Nca{.steps = 2, .batch_size = 768}.fit(
      ObservedRows{&data.x, wait_for_twelve}, data.y, {.threads = 12, .progress = progress}));
  CHECK(seen.size() >= 12);
}

TEST_CASE("Fits from callers' own threads, and inside one another, give the same bits",
          "[threads]") {
  const Sample<float> data = blobs<float>(500, 8, 3, 3, 2);
  const auto fit_both = [&](const auto& rows, int threads) {
    return std::pair(
        Cdml{.steps = 5}.fit(rows, data.y, {.threads = threads}).metric.to_bundle(),
        Rkml{.landmarks = 120}.fit(rows, data.y, {.threads = threads}).metric.to_bundle());
  };
  const auto expected = fit_both(data.x, 1);
  const Euclidean<float> same(8);
  std::array<bool, 3> agrees{};
  {
    std::vector<JoiningThread> callers;
    for (int i = 0; i < 3; ++i) {
      // Each read of these rows is a parallel loop inside the fit's own.
      callers.emplace_back([&, i] {
        agrees[i] = fit_both(EmbeddedRows(same, data.x, {.threads = 3}), 2 + 4 * i) == expected;
      });
    }
  }
  CHECK(agrees == std::array{true, true, true});
}

}  // namespace mensura::test
