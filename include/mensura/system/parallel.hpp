#pragma once

#include <chrono>
#include <optional>

#include <mensura/core/control.hpp>
#include <mensura/system/limits.hpp>
#include <mensura/system/thread_pool.hpp>

namespace mensura::detail {

/// What one call may use: some threads, until it is asked to stop.
class Workers {
 public:
  /// A call that is asked to stop may first run for this long, so that a short one just finishes.
  /// Only tests change it.
  static inline std::chrono::milliseconds grace{250};

  Workers(int threads) : threads_(threads) {}  // NOLINT(*-explicit-*): threads that never stop

  /// The call begins now. Throws OptionError for a thread count out of range.
  explicit Workers(const Control& control) : threads_(control.threads), stop_(control.stop) {
    check_between(control.threads, 1, 4096, "Control::threads");
    if (stop_.stop_possible()) earliest_stop_ = std::chrono::steady_clock::now() + grace;
  }

  [[nodiscard]] int threads() const { return threads_ ? *threads_ : default_thread_count(); }

  /// This thread alone, for a loop inside a parallel one.
  [[nodiscard]] Workers serial() const {
    Workers one = *this;
    one.threads_ = 1;
    return one;
  }

  /// For the little work that turns a stopped fit into a model.
  [[nodiscard]] Workers unstoppable() const { return threads(); }

  /// Throws Stopped if the call should end.
  void check_stop() const {
    if (stop_.stop_requested() && std::chrono::steady_clock::now() >= earliest_stop_)
      throw Stopped();
  }

 private:
  std::optional<int> threads_;
  StopToken stop_;
  std::chrono::steady_clock::time_point earliest_stop_;
};

/// A run of consecutive items: number `index` of the blocks that a loop is cut into.
struct Block {
  Index index;
  Index first;
  Index size;
};

/// `for_each_block` without the body's type.
inline void run_blocks(Index count, Index block_size, const Workers& workers,
                       void (*call)(const void*, Block), const void* body) {
  const Index blocks = ceil_divide(count, block_size);
  const auto run = [&](Index b) {
    workers.check_stop();
    call(body, {b, b * block_size, std::min(block_size, count - b * block_size)});
  };
  const Index threads = blocks > 1 ? std::min<Index>(workers.threads(), blocks) : 1;
  if (threads == 1) {
    for (Index b = 0; b < blocks; ++b) run(b);
    return;
  }
  ThreadPool::run(
      [](const void* context, std::ptrdiff_t b) { (*static_cast<decltype(&run)>(context))(b); },
      &run, blocks, static_cast<int>(threads));
}

/// The library's one parallel loop: calls `body(Block)` for `count` items, `block_size` at a time.
///
/// A body that writes only its own block's results gives the same bits at any thread count. If
/// bodies throw, the earliest block's exception comes out. Throws Stopped between blocks.
template <std::invocable<Block> Body>
void for_each_block(Index count, Index block_size, const Workers& workers, const Body& body) {
  const auto call = [](const void* context, Block block) {
    (*static_cast<const Body*>(context))(block);
  };
  run_blocks(count, block_size, workers, call, &body);
}

}  // namespace mensura::detail
