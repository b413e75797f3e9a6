#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <system_error>

#include <mensura/core/check.hpp>

#if __has_include(<unistd.h>)
#include <fcntl.h>
#include <unistd.h>
#endif

namespace mensura::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// A file may have this many columns: far more than any dense data set has.
inline constexpr Index most_columns = Index{1} << 24;

/// A buffer only slows reads that jump about.
inline std::ifstream open_to_read(const std::filesystem::path& path, bool buffered = true) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) fail<FileError>(path.string(), ": is a folder");
  std::ifstream in;
  if (!buffered) in.rdbuf()->pubsetbuf(nullptr, 0);
  in.open(path, std::ios::binary);
  if (!in) fail<FileError>(path.string(), ": cannot be opened: ", last_system_error());
  return in;
}

/// The rest of a stream, which may be a pipe. Refuses more than `limit` bytes.
inline std::string read_to_end(std::istream& in, const std::string& name, double limit) {
  constexpr std::streamsize chunk = 1 << 16;
  std::string bytes;
  while (in) {
    const std::size_t size = bytes.size();
    bytes.resize(size + chunk);
    bytes.resize(size + std::max<std::streamsize>(in.rdbuf()->sgetn(&bytes[size], chunk), 0));
    if (bytes.size() == size) return bytes;
    if (static_cast<double>(bytes.size()) > limit) {
      fail<FileError>(name, ": is larger than the limit of ", limit / 0x1p30, " GiB");
    }
  }
  fail<FileError>(name, ": cannot be read");
}

inline std::string read_file(const std::filesystem::path& path, double limit) {
  std::ifstream in = open_to_read(path);
  std::error_code no_size;
  if (const auto size = std::filesystem::file_size(path, no_size);
      !no_size && static_cast<double>(size) > limit) {
    fail<FileError>(path.string(), ": is larger than the limit of ", limit / 0x1p30, " GiB");
  }
  return read_to_end(in, path.string(), limit);
}

/// Waits until the file is on the disk, where the system offers that. False if it is not.
inline bool flush_to_disk([[maybe_unused]] const std::filesystem::path& path) {
#if __has_include(<unistd.h>)
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool flushed = ::fsync(file) == 0 || errno == EINVAL;
  ::close(file);
  return flushed;
#else
  return true;
#endif
}

}  // namespace mensura::detail

namespace mensura {

/// Has `write` fill a temporary file, which then takes the place of `path`. So after any failure,
/// a full disk or a kill included, an old file is as it was. Throws FileError, or what `write`
/// does.
inline void write_file(const std::filesystem::path& path,
                       const std::function<void(std::ostream&)>& write) {
  namespace fs = std::filesystem;
  const auto refuse = [&](const std::string& cause) {
    detail::fail<FileError>(path.string(), ": cannot be written: ", cause);
  };
  const auto write_to = [&](const fs::path& destination) {
    std::ofstream out(destination, std::ios::binary);
    out.imbue(std::locale::classic());
    if (out) write(out);
    if (out) out.close();
    if (!out) refuse(detail::last_system_error());
  };

  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) {  // A pipe or a device must not be replaced.
    write_to(path);
    return;
  }
  const fs::path target = fs::exists(old) ? fs::canonical(path, error) : path;  // Through links.
  const fs::path temporary =
      target.parent_path() / detail::concat(".mensura-", std::random_device{}(), ".tmp");
  try {
    write_to(temporary);
    if (!detail::flush_to_disk(temporary)) refuse(detail::last_system_error());
    if (fs::exists(old)) fs::permissions(temporary, old.permissions(), error);
    fs::rename(temporary, target, error);
    if (error) refuse(error.message());
  } catch (...) {
    fs::remove(temporary, error);
    throw;
  }
}

}  // namespace mensura
