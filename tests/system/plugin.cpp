// A library that runs a parallel loop. unload.cpp loads it.

#include <atomic>

#include <mensura/system/parallel.hpp>

// NOLINTNEXTLINE(misc-use-internal-linkage): dlsym finds it
extern "C" [[gnu::visibility("default")]] int count_blocks() {
  std::atomic<int> count = 0;
  mensura::detail::for_each_block(64, 1, 4, [&](mensura::detail::Block /*block*/) { ++count; });
  return count;
}
