#pragma once

#include <string_view>

#include <mensura/core/check.hpp>
#include <mensura/system/cgroup.hpp>
#include <mensura/system/system_calls.hpp>

// How much of the machine this process may use.

namespace mensura::detail {

inline int threads_within(const CgroupLimits& cgroup) {
  long count = os::allowed_cores();
  if (cgroup.cores) count = std::min(count, std::lround(std::ceil(*cgroup.cores)));
  const char* const setting = std::getenv("OMP_NUM_THREADS");
  if (const long wanted = setting != nullptr ? std::strtol(setting, nullptr, 10) : 0; wanted > 0)
    count = std::min(count, wanted);
  return static_cast<int>(count);
}

/// The least of the allowed cores, the CPU quota rounded up, and OMP_NUM_THREADS.
inline int default_thread_count() { return threads_within(cgroup_limits()); }

struct AvailableMemory {
  double bytes = 0x1p40;  ///< Where the system does not say.
  std::string_view source = "this machine has";
};

inline AvailableMemory memory_within(const CgroupLimits& cgroup) {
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

/// The least of the machine's memory and of what each limit leaves this process.
inline AvailableMemory available_memory() { return memory_within(cgroup_limits()); }

/// Refuses work before it starts, rather than have the system end the process half way.
inline void check_memory(double bytes, std::string_view what, std::string_view advice = {}) {
  if (bytes < 0x1p22) return;  // Asking the system would cost more than such work does.
  const auto [available, source] = available_memory();
  if (bytes <= available) return;
  fail<OptionError>(what, " would need ", bytes / 0x1p30, " GiB of memory; ", source, ' ',
                    available / 0x1p30, advice);
}

/// `check_memory` for a matrix.
template <class T>
void check_matrix_fits(Index rows, Index cols, std::string_view what) {
  const double entries = static_cast<double>(rows) * static_cast<double>(cols);
  check_memory(entries * sizeof(T), what);
  if (entries > static_cast<double>(std::numeric_limits<Eigen::Index>::max()))
    fail<OptionError>(what, " would have ", entries, " entries, more than Eigen::Index can count");
}

}  // namespace mensura::detail
