#pragma once

#include <array>
#include <csignal>
#include <string>

#ifdef _WIN32
#include <io.h>
#else
#include <sys/stat.h>
#include <unistd.h>
#endif

// What the program needs from the operating system.

namespace cli {

#ifdef _WIN32

inline constexpr std::array ending_signals{SIGINT, SIGTERM};

inline bool shows_errors_on_terminal() { return _isatty(2) != 0; }

inline bool is_standard_output(const std::string& /*path*/) { return false; }

#else

inline constexpr std::array ending_signals{SIGINT, SIGTERM, SIGHUP, SIGXFSZ};

inline bool shows_errors_on_terminal() { return isatty(STDERR_FILENO) != 0; }

/// Whether the standard output goes to this file or pipe.
inline bool is_standard_output(const std::string& path) {
  struct stat named{};
  struct stat standard{};
  return stat(path.c_str(), &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
         named.st_dev == standard.st_dev && named.st_ino == standard.st_ino &&
         !S_ISCHR(named.st_mode);
}

#endif

}  // namespace cli
