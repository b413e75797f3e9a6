#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <optional>
#include <span>
#include <sys/stat.h>
#include <thread>

// Every call to the operating system, once for POSIX and once for Windows. Files go by their
// descriptors' numbers. A call that fails returns -1 or false, and sets errno.

namespace mensura::detail::os {

/// Changes whenever a file is written to.
struct FileStamp {
  std::uint64_t size = 0;
  std::array<std::int64_t, 2> modified{};

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

/// In bytes; empty where the system has no such limit, or does not say.
struct MemoryLimits {
  std::optional<double> machine{};
  std::optional<double> address_space{};
  std::optional<double> data{};
  double page = 4096;
};

inline int core_count() {
  return static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U));
}

}  // namespace mensura::detail::os

#ifndef _WIN32

#define MENSURA_POSIX
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

namespace mensura::detail::os {

using PathChar = char;

/// The cores that this thread may run on.
inline int allowed_cores() {
#ifdef CPU_COUNT
  if (cpu_set_t cores; sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
#endif
  return core_count();
}

inline MemoryLimits memory_limits() {
  MemoryLimits limits{.page = static_cast<double>(sysconf(_SC_PAGESIZE))};
  if (const auto pages = sysconf(_SC_PHYS_PAGES); pages > 0)
    limits.machine = static_cast<double>(pages) * limits.page;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    limits.address_space = static_cast<double>(limit.rlim_cur);
  if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0)
    limits.data = static_cast<double>(limit.rlim_cur);
  return limits;
}

/// Has a child process call `reset` after a fork, which copies no thread but the caller.
inline void after_fork(void (*reset)()) { pthread_atfork(nullptr, nullptr, reset); }

inline int open_to_read(const PathChar* path) { return ::open(path, O_RDONLY | O_CLOEXEC); }

/// A file that is not there yet. Only its owner can read a private one.
inline int create(const PathChar* path, bool is_private) {
  return ::open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666);
}

inline int duplicate(int file) { return ::fcntl(file, F_DUPFD_CLOEXEC, 0); }

inline void close(int file) { ::close(file); }

/// Empty unless this is a regular file.
inline std::optional<FileStamp> stamp(int file) {
  struct stat status{};
  if (::fstat(file, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
#ifdef __APPLE__
  const timespec time = status.st_mtimespec;
#else
  const timespec time = status.st_mtim;
#endif
  return FileStamp{static_cast<std::uint64_t>(status.st_size), {time.tv_sec, time.tv_nsec}};
}

inline std::int64_t position(int file) { return ::lseek(file, 0, SEEK_CUR); }

/// Up to `out.size()` bytes from `offset`, or else from where the last read ended.
inline std::int64_t read(int file, std::span<char> out, std::optional<std::uint64_t> offset) {
  return offset ? ::pread(file, out.data(), out.size(), static_cast<off_t>(*offset))
                : ::read(file, out.data(), out.size());
}

inline std::int64_t write(int file, std::span<const char> bytes) {
  return ::write(file, bytes.data(), bytes.size());
}

/// Waits until a file, or a folder's list of files, is on the disk.
inline bool sync(int file) { return ::fsync(file) == 0 || errno == EINVAL; }

/// Gives `file` the mode of `other`, and its owner and group as far as this process may.
inline void copy_access(const PathChar* other, int file) {
  struct stat status{};
  if (::stat(other, &status) != 0) return;
  const bool has_group = ::fchown(file, status.st_uid, status.st_gid) == 0 ||
                         ::fchown(file, static_cast<uid_t>(-1), status.st_gid) == 0;
  ::fchmod(file, status.st_mode & (has_group ? 07777U : 0707U));
}

inline bool may_write(const PathChar* path) { return ::access(path, W_OK) == 0; }

/// Safe in a signal handler.
inline void remove(const PathChar* path) { ::unlink(path); }

}  // namespace mensura::detail::os

#else

#include <bit>
#include <io.h>
#include <mutex>

#if defined(min) || defined(max)
#error "Define NOMINMAX before including windows.h: its min and max macros break the standard's"
#endif

// These two are declared as windows.h does, which would bring its macros into every user's file.
struct _FILETIME;
struct _MEMORYSTATUSEX;
extern "C" {
__declspec(dllimport) int __stdcall GetFileTime(void*, _FILETIME*, _FILETIME*, _FILETIME*);
__declspec(dllimport) int __stdcall GlobalMemoryStatusEx(_MEMORYSTATUSEX*);
}

namespace mensura::detail::os {

using PathChar = wchar_t;

inline int allowed_cores() { return core_count(); }

inline MemoryLimits memory_limits() {
  struct {
    std::uint32_t length = 64;
    std::uint32_t load = 0;
    std::uint64_t physical = 0;
    std::array<std::uint64_t, 6> others{};
  } status;
  if (GlobalMemoryStatusEx(reinterpret_cast<_MEMORYSTATUSEX*>(&status)) == 0) return {};
  return {.machine = static_cast<double>(status.physical)};
}

inline void after_fork(void (* /*reset*/)()) {}

inline int open_to_read(const PathChar* path) {
  return _wopen(path, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}

/// Its folder decides who can read it.
inline int create(const PathChar* path, bool /*is_private*/) {
  return _wopen(path, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                _S_IREAD | _S_IWRITE);
}

inline int duplicate(int file) {
  const int copy = _dup(file);
  if (copy >= 0) static_cast<void>(_setmode(copy, _O_BINARY));
  return copy;
}

inline void close(int file) { _close(file); }

inline std::optional<FileStamp> stamp(int file) {
  struct _stat64 status{};
  if (_fstat64(file, &status) != 0 || (status.st_mode & _S_IFMT) != _S_IFREG) return std::nullopt;
  std::int64_t modified = 0;  // `status` has only whole seconds.
  GetFileTime(std::bit_cast<void*>(_get_osfhandle(file)), nullptr, nullptr,
              reinterpret_cast<_FILETIME*>(&modified));
  return FileStamp{static_cast<std::uint64_t>(status.st_size), {modified, 0}};
}

inline std::int64_t position(int file) { return _telli64(file); }

inline std::int64_t read(int file, std::span<char> out, std::optional<std::uint64_t> offset) {
  const auto size = static_cast<unsigned>(out.size());
  if (!offset) return _read(file, out.data(), size);
  static std::mutex lock;  // There is no pread.
  const std::scoped_lock guard(lock);
  if (_lseeki64(file, static_cast<std::int64_t>(*offset), SEEK_SET) < 0) return -1;
  return _read(file, out.data(), size);
}

inline std::int64_t write(int file, std::span<const char> bytes) {
  return _write(file, bytes.data(), static_cast<unsigned>(bytes.size()));
}

inline bool sync(int file) { return file >= 0 && _commit(file) == 0; }

inline void copy_access(const PathChar* /*other*/, int /*file*/) {}

inline bool may_write(const PathChar* path) { return _waccess(path, 2) == 0; }

inline void remove(const PathChar* path) { _wunlink(path); }

}  // namespace mensura::detail::os

#endif
