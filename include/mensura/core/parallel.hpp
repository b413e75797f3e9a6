#pragma once

#include <atomic>
#include <exception>
#include <mutex>

#include <mensura/core/check.hpp>
#include <mensura/core/control.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace mensura::detail {

inline int thread_count(const Control& control) {
  check_between(control.threads, 1, 4096, "Control::threads");
#ifdef _OPENMP
  return control.threads.value_or(omp_get_max_threads());
#else
  return 1;
#endif
}

/// A run of consecutive items: number `index` of the blocks that a loop is cut into.
struct Block {
  Index index;
  Index first;
  Index size;
};

/// The library's one parallel loop: calls `body(Block)` for `count` items, `block_size` at a time.
///
/// The cut never depends on `threads`, so a body that writes only its own block's results gives
/// the same bits at any thread count. If bodies throw, the earliest block's exception comes out.
template <std::invocable<Block> Body>
void for_each_block(Index count, Index block_size, [[maybe_unused]] int threads, const Body& body) {
  const Index blocks = ceil_divide(count, block_size);
  const auto run = [&](Index b) {
    body(Block{b, b * block_size, std::min(block_size, count - b * block_size)});
  };
#ifdef _OPENMP
  if (threads > 1 && blocks > 1) {
    std::atomic<Index> first_failure = blocks;
    std::exception_ptr failure;
    std::mutex failure_lock;
#pragma omp parallel for schedule(static, 1) num_threads(std::min<Index>(threads, blocks))
    for (Index b = 0; b < blocks; ++b) {
      if (b > first_failure) continue;
      try {
        run(b);
      } catch (...) {  // Leaving the region would end the process.
        const std::scoped_lock guard(failure_lock);
        if (b < first_failure) {
          first_failure = b;
          failure = std::current_exception();
        }
      }
    }
    if (failure) std::rethrow_exception(failure);
    return;
  }
#endif
  for (Index b = 0; b < blocks; ++b) run(b);
}

/// While it lives, Eigen starts no threads from this thread: they would change a product's last
/// bits. It sets only this thread's OpenMP default, and puts it back.
class SerialEigen {
#ifdef _OPENMP
 public:
  SerialEigen() { omp_set_num_threads(1); }
  ~SerialEigen() { omp_set_num_threads(previous_); }
  SerialEigen(const SerialEigen&) = delete;
  SerialEigen& operator=(const SerialEigen&) = delete;

 private:
  int previous_ = omp_get_max_threads();
#endif
};

}  // namespace mensura::detail
