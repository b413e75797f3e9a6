#pragma once

#include <algorithm>
#include <atomic>
#include <chrono>
#include <concepts>
#include <condition_variable>
#include <cstddef>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include <mensura/system/system_calls.hpp>

namespace mensura::detail {

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__GNUC__) && defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

/// The threads that help with parallel loops, one pool for the process.
///
/// The caller of a loop claims its blocks one by one, and helpers join in if they get a core. No
/// block is ever reserved for a thread, so a loop never waits for one that has not started, and
/// loops may nest, or come from many callers at once. An idle helper spins briefly, and then
/// sleeps. All end before their code is unloaded.
class ThreadPool {
 public:
  using Task = void (*)(const void* context, std::ptrdiff_t block);

  /// Calls `task` for each block, on at most `threads` threads, this one among them. If tasks
  /// throw, the earliest block's exception comes out, and later blocks may be skipped.
  static void run(Task task, const void* context, std::ptrdiff_t blocks, int threads) {
    Loop loop{.task = task, .context = context, .blocks = blocks, .seats = threads - 1};
    ThreadPool& pool = *instance();
    pool.post(loop);
    pool.work_on(loop);
    pool.retire(loop);
    if (loop.failure) std::rethrow_exception(loop.failure);
  }

 private:
  using Clock = std::chrono::steady_clock;

  // Long enough to bridge the serial part of a training step, and far below a time slice.
  static constexpr std::chrono::microseconds spin_time{200};

  struct Loop {
    Task task;
    const void* context;
    std::ptrdiff_t blocks;
    int seats;  // For more helpers. This and the failure are guarded by the pool's lock.
    std::exception_ptr failure{};
    std::ptrdiff_t failed_block = 0;
    std::atomic<std::ptrdiff_t> next_block = 0;
    std::atomic<int> helpers = 0;
  };

  /// Never destroyed, so that a loop may still come after `close`, and is then done alone.
  static ThreadPool*& instance() {
    static ThreadPool* pool = [] {
      os::after_fork([] { instance() = new ThreadPool; });
      os::before_unloading([] { instance()->close(); });
      return new ThreadPool;
    }();
    return pool;
  }

  void close() {
    if (const auto guard = locked()) is_closed_ = true;
    loop_posted_.notify_all();
    for (std::thread& helper : helpers_) {
      if (helper.get_id() != std::this_thread::get_id()) helper.join();  // A task may call exit.
    }
  }

  template <std::predicate Condition>
  static bool spin_until(const Condition& condition,
                         Clock::time_point end = Clock::now() + spin_time) {
    while (!condition()) {
      if (Clock::now() > end) return false;
      relax();
    }
    return true;
  }

  /// The lock is held for a few instructions, so it is worth a spin.
  std::unique_lock<std::mutex> locked() {
    std::unique_lock guard(lock_, std::try_to_lock);
    if (!guard && !spin_until([&] { return guard.try_lock(); })) guard.lock();
    return guard;
  }

  void post(Loop& loop) {
    const int seats = loop.seats;
    int to_wake = 0;
    {
      const auto guard = locked();
      try {
        while (!is_closed_ && std::ssize(helpers_) < seats)
          helpers_.emplace_back([this] { help(); });
      } catch (const std::system_error&) {  // NOLINT(*-empty-catch): fewer threads will do
      }
      loops_.push_back(&loop);
      to_wake = std::min(seats - spinning_, asleep_);
    }
    ++posted_;
    for (int i = 0; i < to_wake; ++i) loop_posted_.notify_one();
  }

  void work_on(Loop& loop) {
    for (auto block = loop.next_block++; block < loop.blocks; block = loop.next_block++) {
      try {
        loop.task(loop.context, block);
      } catch (...) {
        loop.next_block = loop.blocks;  // Every earlier block has been claimed.
        const auto guard = locked();
        if (!loop.failure || block < loop.failed_block) {
          loop.failure = std::current_exception();
          loop.failed_block = block;
        }
      }
    }
  }

  /// Waits for the helpers that are still in a block.
  void retire(Loop& loop) {
    if (const auto guard = locked()) loops_.erase(std::find(loops_.begin(), loops_.end(), &loop));
    const auto is_done = [&] { return loop.helpers == 0; };
    if (spin_until(is_done)) return;
    auto guard = locked();
    helper_left_.wait(guard, is_done);
  }

  /// With the lock held.
  [[nodiscard]] Loop* loop_needing_help() const {
    for (Loop* const loop : loops_) {
      if (loop->seats > 0 && loop->next_block < loop->blocks) return loop;
    }
    return nullptr;
  }

  void help() {
    auto guard = locked();
    while (Loop* const loop = wait_for_loop(guard)) {
      --loop->seats;
      ++loop->helpers;
      guard.unlock();
      work_on(*loop);
      guard = locked();
      if (--loop->helpers == 0) helper_left_.notify_all();  // The loop may now be gone.
    }
  }

  /// Null once the pool is closed.
  Loop* wait_for_loop(std::unique_lock<std::mutex>& guard) {
    if (is_closed_) return nullptr;
    Loop* loop = loop_needing_help();
    for (const auto end = Clock::now() + spin_time; loop == nullptr && Clock::now() < end;) {
      const unsigned seen = posted_;
      ++spinning_;
      guard.unlock();
      spin_until([&] { return posted_ != seen; }, end);
      guard = locked();
      --spinning_;
      loop = loop_needing_help();
    }
    if (loop != nullptr) return loop;
    ++asleep_;
    loop_posted_.wait(guard, [&] { return is_closed_ || (loop = loop_needing_help()) != nullptr; });
    --asleep_;
    return loop;
  }

  std::mutex lock_;
  std::condition_variable loop_posted_;
  std::condition_variable helper_left_;
  std::vector<Loop*> loops_;
  std::vector<std::thread> helpers_;
  bool is_closed_ = false;
  int spinning_ = 0;
  int asleep_ = 0;
  std::atomic<unsigned> posted_ = 0;  // Counts loops, for spinning helpers to watch.
};

}  // namespace mensura::detail
