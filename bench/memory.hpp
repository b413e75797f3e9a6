#pragma once

#include <fstream>
#include <string>

namespace mensura::bench {

/// The most that this process has held so far, in MiB.
inline double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes / 1024;
}

}  // namespace mensura::bench
