#include <atomic>
#include <chrono>
#include <thread>

#include <mensura/system/parallel.hpp>
#include <mensura/system/system_calls.hpp>

#include "support/helpers.hpp"

#ifdef MENSURA_POSIX
#include <sys/wait.h>
#endif

namespace mensura::test {
namespace {

using detail::Block;
using detail::for_each_block;

/// In place of std::latch, which under MinGW's g++ 12 sometimes leaves a waiter asleep.
class Latch {
 public:
  explicit Latch(int count) : count_(count) {}

  void count_down() { --count_; }
  void wait() const {
    while (count_ > 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  void arrive_and_wait() {
    count_down();
    wait();
  }

 private:
  std::atomic<int> count_;
};

/// 0 + 1 + ... + 99, by loops inside loops.
Index nested_sum(int threads) {
  std::atomic<Index> sum = 0;
  for_each_block(100, 20, threads, [&](Block outer) {
    for_each_block(outer.size, 1, threads, [&](Block inner) { sum += outer.first + inner.first; });
  });
  return sum;
}

}  // namespace

TEST_CASE("The parallel loop visits each item once, and carries out the earliest exception",
          "[threads]") {
  const int threads = GENERATE(1, 2, 3, 13);
  std::vector<int> visits(103, 0);
  for_each_block(103, 10, threads, [&](Block block) {
    for (Index i = 0; i < block.size; ++i) ++visits[block.first + i];
  });
  CHECK(visits == std::vector<int>(103, 1));
  const auto failing = [](Block block) {
    if (block.index == 3) std::this_thread::yield();
    if (block.index % 4 == 3) detail::fail<DataError>("block ", block.index, " failed");
  };
  for (int round = 0; round < 50; ++round)
    CHECK_ERROR(DataError, for_each_block(100, 5, threads, failing), "block 3 failed");
  CHECK_ERROR(OptionError, detail::Workers(Control{.threads = 0}), "Control::threads");
}

TEST_CASE("A loop runs on as many threads as it is given, and on no more", "[threads]") {
  Latch all_inside(12);  // Opens only if twelve blocks run at once.
  for_each_block(12, 1, 12, [&](Block) { all_inside.arrive_and_wait(); });

  std::atomic<int> inside = 0;
  std::atomic<int> too_many = 0;
  for_each_block(300, 1, 3, [&](Block) {
    too_many += ++inside > 3 ? 1 : 0;
    std::this_thread::yield();
    --inside;
  });
  CHECK(too_many == 0);
}

TEST_CASE("A loop does not wait for helpers that are busy elsewhere", "[threads]") {
  constexpr int held = 16;  // More than any other test starts.
  Latch all_inside(held + 1);
  Latch release(1);
  const JoiningThread other([&] {
    for_each_block(held, 1, held, [&](Block) {
      all_inside.count_down();
      release.wait();
    });
  });
  all_inside.arrive_and_wait();
  CHECK(nested_sum(4) == 4950);
  release.count_down();
}

TEST_CASE("Loops nest, and come from many callers at once", "[threads]") {
  std::atomic<int> wrong = 0;
  {
    std::vector<JoiningThread> callers;
    for (int threads = 1; threads <= 5; ++threads) {
      callers.emplace_back([&, threads] {
        for (int round = 0; round < 100; ++round) wrong += nested_sum(threads) == 4950 ? 0 : 1;
      });
    }
  }
  CHECK(wrong == 0);
}

#if defined(MENSURA_POSIX) && !defined(MENSURA_SANITIZED)
TEST_CASE("A forked child has helpers of its own", "[fork]") {
  REQUIRE(nested_sum(3) == 4950);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    Latch all_inside(3);
    for_each_block(3, 1, 3, [&](Block) { all_inside.arrive_and_wait(); });
    _exit(0);
  }
  int status = -1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
}
#endif

TEST_CASE("A stop ends a loop between blocks, but lets a short one finish", "[threads]") {
  StopSource source;
  const Control control{.threads = GENERATE(1, 3), .stop = source.get_token()};
  std::atomic<Index> done = 0;
  const auto body = [&](Block block) {
    if (block.index >= 5) source.request_stop();
    ++done;
  };
  SECTION("in a long call") {
    const StopGrace grace(std::chrono::milliseconds(0));
    CHECK_ERROR(Stopped, for_each_block(1000, 1, detail::Workers(control), body), "stopped");
    CHECK(done <= 8);
  }
  SECTION("in a short one") {
    const StopGrace grace(std::chrono::hours(1));
    for_each_block(1000, 1, detail::Workers(control), body);
    CHECK(done == 1000);
  }
}

}  // namespace mensura::test
