#pragma once

#include <array>
#include <cerrno>
#include <cstdint>
#include <fcntl.h>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>
#include <utility>

// The system calls behind files. Those that fail say why through `last_system_error`.

namespace mensura::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// Changes whenever a file is written to.
struct FileStamp {
  std::uint64_t size = 0;
  std::array<std::int64_t, 2> modified{};

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

/// An open file, pipe or device. It is false if opening failed.
class SystemFile {
 public:
  static SystemFile open_to_read(const std::filesystem::path& path) {
    return SystemFile(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  }

  /// A file that is not there yet. Only its owner can read a private one.
  static SystemFile create(const std::filesystem::path& path, bool is_private) {
    return SystemFile(
        ::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666));
  }

  /// What the process has open under this number: 0 for its standard input, 1 for its output.
  static SystemFile inherited(int number) {
    return SystemFile(::fcntl(number, F_DUPFD_CLOEXEC, 0));
  }

  SystemFile(SystemFile&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  SystemFile& operator=(SystemFile&&) = delete;
  ~SystemFile() {
    if (number_ >= 0) ::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }

  /// Empty unless this is a regular file.
  [[nodiscard]] std::optional<FileStamp> stamp() const {
    struct stat status{};
    if (::fstat(number_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
#ifdef __APPLE__
    const timespec time = status.st_mtimespec;
#else
    const timespec time = status.st_mtim;
#endif
    return FileStamp{static_cast<std::uint64_t>(status.st_size), {time.tv_sec, time.tv_nsec}};
  }

  [[nodiscard]] bool is_at_start() const { return ::lseek(number_, 0, SEEK_CUR) == 0; }

  /// Fills `out` from `offset`, or else from where the last read ended. Returns the count of bytes,
  /// which is smaller at the file's end, or -1.
  [[nodiscard]] std::int64_t read(std::span<char> out,
                                  std::optional<std::uint64_t> offset = {}) const {
    std::size_t done = 0;
    while (done < out.size()) {
      const std::span<char> rest = out.subspan(done);
      const auto count =
          offset ? ::pread(number_, rest.data(), rest.size(), static_cast<off_t>(*offset + done))
                 : ::read(number_, rest.data(), rest.size());
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return -1;
      if (count > 0) done += count;
    }
    return static_cast<std::int64_t>(done);
  }

  [[nodiscard]] bool write(std::span<const char> bytes) const {
    while (!bytes.empty()) {
      const auto count = ::write(number_, bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes = bytes.subspan(count);
    }
    return true;
  }

  /// Waits until the file, or a folder's list of files, is on the disk.
  [[nodiscard]] bool sync() const { return ::fsync(number_) == 0 || errno == EINVAL; }

  /// Takes the mode of `other`, and its owner and group as far as this process may give them.
  void copy_access_from(const std::filesystem::path& other) const {
    struct stat status{};
    if (::stat(other.c_str(), &status) != 0) return;
    const bool has_group = ::fchown(number_, status.st_uid, status.st_gid) == 0 ||
                           ::fchown(number_, static_cast<uid_t>(-1), status.st_gid) == 0;
    ::fchmod(number_, status.st_mode & (has_group ? 07777U : 0707U));
  }

 private:
  explicit SystemFile(int number) : number_(number) {}

  int number_;
};

inline bool may_write(const std::filesystem::path& path) {
  return ::access(path.c_str(), W_OK) == 0;
}

/// Safe in a signal handler.
inline void remove_file(const char* path) { ::unlink(path); }

}  // namespace mensura::detail
