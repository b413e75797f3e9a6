#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>
#include <thread>

#include <mensura/core/cgroup.hpp>

#if __has_include(<unistd.h>) && __has_include(<sys/resource.h>)
#define MENSURA_POSIX
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#endif

#ifdef _OPENMP
#include <omp.h>
#endif

// How much of the machine this process may use.

namespace mensura::detail {

/// The cores that this thread may run on.
inline int allowed_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

/// The least of the allowed cores, the CPU quota rounded up, and OMP_NUM_THREADS. A program that is
/// built with OpenMP can also lower it by `omp_set_num_threads`, and has 1 in a parallel region.
inline int default_thread_count(const CgroupLimits& limits = cgroup_limits()) {
  long count = allowed_cores();
  if (limits.cores) count = std::min(count, std::lround(std::ceil(*limits.cores)));
#ifdef _OPENMP
  count = std::min<long>(count, omp_in_parallel() != 0 ? 1 : omp_get_max_threads());
#else
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  if (const long wanted = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0; wanted > 0)
    count = std::min(count, wanted);
#endif
  return static_cast<int>(count);
}

struct AvailableMemory {
  double bytes = 0x1p40;  ///< Where the system does not say.
  std::string_view source = "this machine has";
};

/// The least of the machine's memory and of what each limit leaves this process.
inline AvailableMemory available_memory(
    [[maybe_unused]] const CgroupLimits& limits = cgroup_limits()) {
  AvailableMemory least;
#ifdef MENSURA_POSIX
  const auto page = static_cast<double>(sysconf(_SC_PAGESIZE));
  if (const auto pages = sysconf(_SC_PHYS_PAGES); pages > 0)
    least.bytes = static_cast<double>(pages) * page;
  const auto lower = [&](double limit, int field_in_use, std::string_view source) {
    if (limit > 0x1p60) return;  // How "unlimited" is written.
    const double left = std::max(limit - page * number_in("/proc/self/statm", field_in_use), 0.0);
    if (left < least.bytes) least = {left, source};
  };
  if (limits.bytes) lower(*limits.bytes, 1, "the cgroup's memory limit leaves");
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    lower(static_cast<double>(limit.rlim_cur), 0, "the address space limit (ulimit -v) leaves");
  if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0)
    lower(static_cast<double>(limit.rlim_cur), 5, "the data size limit (ulimit -d) leaves");
#endif
  return least;
}

/// Has a child process call `reset` after a fork, which copies no thread but the caller.
inline void after_fork([[maybe_unused]] void (*reset)()) {
#ifdef MENSURA_POSIX
  pthread_atfork(nullptr, nullptr, reset);
#endif
}

/// Tells the processor that this thread is spinning.
inline void relax() {
#if defined(__GNUC__) && defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__GNUC__) && defined(__aarch64__)
  __asm__ volatile("yield");
#endif
}

}  // namespace mensura::detail
