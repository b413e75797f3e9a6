#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <system_error>
#include <utility>

#include <mensura/system/system_calls.hpp>

namespace mensura::detail {

inline std::string last_system_error() { return std::generic_category().message(errno); }

/// In UTF-8. On Windows `path.string()` throws for a letter that the code page lacks.
inline std::string path_text(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// An open file, pipe or device. It is false if opening failed. `last_system_error` says why that,
/// or another call, did.
class SystemFile {
 public:
  static SystemFile open_to_read(const std::filesystem::path& path) {
    return SystemFile(os::open_to_read(path.c_str()));
  }

  /// A file that is not there yet. Only its owner can read a private one.
  static SystemFile create(const std::filesystem::path& path, bool is_private) {
    return SystemFile(os::create(path.c_str(), is_private));
  }

  /// What the process has open under this number: 0 for its standard input, 1 for its output.
  static SystemFile inherited(int number) { return SystemFile(os::duplicate(number)); }

  SystemFile(SystemFile&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  SystemFile& operator=(SystemFile&&) = delete;
  ~SystemFile() {
    if (number_ >= 0) os::close(number_);
  }

  explicit operator bool() const { return number_ >= 0; }

  /// Empty unless this is a regular file.
  [[nodiscard]] std::optional<os::FileStamp> stamp() const { return os::stamp(number_); }

  [[nodiscard]] bool is_at_start() const { return os::position(number_) == 0; }

  /// Fills `out` from `offset`, or else from where the last read ended. Returns the count of bytes,
  /// which is smaller at the file's end, or -1.
  [[nodiscard]] std::int64_t read(std::span<char> out,
                                  std::optional<std::uint64_t> offset = {}) const {
    std::size_t done = 0;
    while (done < out.size()) {
      const auto count = os::read(number_, one_call(out.subspan(done)),
                                  offset ? std::optional(*offset + done) : std::nullopt);
      if (count == 0) break;
      if (count < 0 && errno != EINTR) return -1;
      if (count > 0) done += count;
    }
    return static_cast<std::int64_t>(done);
  }

  [[nodiscard]] bool write(std::span<const char> bytes) const {
    while (!bytes.empty()) {
      const auto count = os::write(number_, one_call(bytes));
      if (count < 0 && errno != EINTR) return false;
      if (count > 0) bytes = bytes.subspan(count);
    }
    return true;
  }

  /// Waits until the file, or a folder's list of files, is on the disk.
  [[nodiscard]] bool sync() const { return os::sync(number_); }

  /// False if this process may not.
  [[nodiscard]] bool copy_access_from(const std::filesystem::path& other) const {
    return os::copy_access(other.c_str(), number_);
  }

 private:
  explicit SystemFile(int number) : number_(number) {}

  /// macOS and Windows refuse to move 2 GiB at once.
  template <class Char>
  static std::span<Char> one_call(std::span<Char> bytes) {
    return bytes.first(std::min<std::size_t>(bytes.size(), 1U << 30U));
  }

  int number_;
};

}  // namespace mensura::detail
