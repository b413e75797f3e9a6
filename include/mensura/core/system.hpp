#pragma once

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <string_view>

#include <mensura/core/cgroup.hpp>
#include <mensura/core/system_calls.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

// How much of the machine this process may use.

namespace mensura::detail {

/// The least of the allowed cores, the CPU quota rounded up, and OMP_NUM_THREADS. A program that is
/// built with OpenMP can also lower it by `omp_set_num_threads`, and has 1 in a parallel region.
inline int default_thread_count(const CgroupLimits& limits = cgroup_limits()) {
  long count = os::allowed_cores();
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
inline AvailableMemory available_memory(const CgroupLimits& cgroup = cgroup_limits()) {
  const os::MemoryLimits limits = os::memory_limits();
  AvailableMemory least;
  least.bytes = limits.machine.value_or(least.bytes);
  const auto lower = [&](std::optional<double> limit, int field_in_use, std::string_view source) {
    if (!limit || *limit > 0x1p60) return;  // How "unlimited" is written.
    const double in_use = limits.page * number_in("/proc/self/statm", field_in_use);
    if (const double left = std::max(*limit - in_use, 0.0); left < least.bytes)
      least = {left, source};
  };
  lower(cgroup.bytes, 1, "the cgroup's memory limit leaves");
  lower(limits.address_space, 0, "the address space limit (ulimit -v) leaves");
  lower(limits.data, 5, "the data size limit (ulimit -d) leaves");
  return least;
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
