#pragma once

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <fcntl.h>
#include <optional>
#include <span>
#include <string>
#include <sys/stat.h>
#include <thread>

#include <mensura/core/version.hpp>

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
#ifdef __linux__
#include <sys/xattr.h>
#endif
#ifdef __APPLE__
#include <copyfile.h>
#endif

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

/// Calls `end_threads` when the process exits, or when `dlclose` unloads this code.
inline void before_unloading(void (*end_threads)()) { std::atexit(end_threads); }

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
inline bool sync(int file) {
#ifdef F_FULLFSYNC  // On macOS, fsync leaves the data in the drive's cache.
  if (::fcntl(file, F_FULLFSYNC) == 0) return true;
#endif
  return ::fsync(file) == 0 || errno == EINVAL;
}

/// Gives `file` the access control list of `other`, in the place of any from its folder.
inline bool copy_access_list([[maybe_unused]] const PathChar* other, [[maybe_unused]] int file) {
#ifdef __linux__
  constexpr const char* name = "system.posix_acl_access";
  std::string list(1 << 16, '\0');  // No attribute is longer.
  const auto size = ::getxattr(other, name, list.data(), list.size());
  if (size >= 0) return ::fsetxattr(file, name, list.data(), size, 0) == 0;
  const auto has_none = [] { return errno == ENODATA || errno == ENOTSUP; };
  return has_none() && (::fremovexattr(file, name) == 0 || has_none());
#elif defined(__APPLE__)
  const int source = open_to_read(other);
  const bool is_copied = ::fcopyfile(source, file, nullptr, COPYFILE_ACL) == 0;
  ::close(source);
  return is_copied;
#else
  return true;
#endif
}

/// Gives `file` the owner, the group, the mode and the access control list of `other`. False if
/// this process may not.
inline bool copy_access(const PathChar* other, int file) {
  struct stat status{};
  return ::stat(other, &status) == 0 && ::fchown(file, status.st_uid, status.st_gid) == 0 &&
         copy_access_list(other, file) && ::fchmod(file, status.st_mode & 07777U) == 0;
}

/// Puts the file `from` in the place of `to`, in one step.
inline bool replace(const PathChar* from, const PathChar* to) { return ::rename(from, to) == 0; }

inline bool may_write(const PathChar* path) { return ::access(path, W_OK) == 0; }

/// Safe in a signal handler.
inline void remove(const PathChar* path) { ::unlink(path); }

}  // namespace mensura::detail::os

#else

#include <bit>
#include <mutex>
#ifndef NOMINMAX
#define NOMINMAX
#endif
#include <io.h>
#include <windows.h>

namespace mensura::detail::os {

using PathChar = wchar_t;

inline int allowed_cores() { return core_count(); }

inline MemoryLimits memory_limits() {
  MEMORYSTATUSEX status{};
  status.dwLength = sizeof status;
  if (GlobalMemoryStatusEx(&status) == 0) return {};
  return {.machine = static_cast<double>(status.ullTotalPhys)};
}

inline void after_fork(void (* /*reset*/)()) {}

/// A DLL cannot wait for its threads while it is being unloaded, so it stays loaded instead.
inline void before_unloading(void (*end_threads)()) {
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                     reinterpret_cast<LPCWSTR>(end_threads), &module);
}

inline int open_to_read(const PathChar* path) {
  return _wopen(path, _O_RDONLY | _O_BINARY | _O_NOINHERIT);
}

/// Its folder decides who can read it. It can be removed while it is open.
inline int create(const PathChar* path, bool /*is_private*/) {
  HANDLE file = CreateFileW(path, GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_DELETE, nullptr,
                            CREATE_NEW, FILE_ATTRIBUTE_NORMAL, nullptr);
  errno = EACCES;
  if (file == INVALID_HANDLE_VALUE) return -1;
  return _open_osfhandle(std::bit_cast<std::intptr_t>(file), _O_WRONLY | _O_NOINHERIT);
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
  FILETIME time{};  // `status` has only whole seconds.
  GetFileTime(std::bit_cast<HANDLE>(_get_osfhandle(file)), nullptr, nullptr, &time);
  return FileStamp{static_cast<std::uint64_t>(status.st_size),
                   {time.dwHighDateTime, time.dwLowDateTime}};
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

/// `replace` sees to it.
inline bool copy_access(const PathChar* /*other*/, int /*file*/) { return true; }

inline bool replace(const PathChar* from, const PathChar* to) {
  errno = EACCES;
  if (MoveFileW(from, to) != 0) return true;
  const bool is_file = (GetFileAttributesW(to) & FILE_ATTRIBUTE_DIRECTORY) == 0;
  return is_file && ReplaceFileW(to, from, nullptr, 0, nullptr, nullptr) != 0;
}

inline bool may_write(const PathChar* path) { return _waccess(path, 2) == 0; }

inline void remove(const PathChar* path) { _wunlink(path); }

}  // namespace mensura::detail::os

#endif
