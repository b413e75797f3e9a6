#pragma once

#include <string_view>

#include <mensura/core/check.hpp>

// How much of the machine this process may use.

namespace mensura::detail {

/// The least of the allowed cores, the CPU quota rounded up, and OMP_NUM_THREADS.
MENSURA_FUNC int default_thread_count();

struct AvailableMemory {
  double bytes = 0x1p40;  ///< Where the system does not say.
  std::string_view source = "this machine has";
};

/// The least of the machine's memory and of what each limit leaves this process.
MENSURA_FUNC AvailableMemory available_memory();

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

#ifndef MENSURA_USE_COMPILED
#include <mensura/system/limits-inl.hpp>
#endif
