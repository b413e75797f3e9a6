#pragma once

#include <array>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <functional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <mensura/core/numerals.hpp>
#include <mensura/system/system_file.hpp>

// Writing a file without ever losing the old one.

namespace mensura {
namespace detail {

[[noreturn]] inline void refuse_output(const std::filesystem::path& path, std::string_view cause) {
  fail<FileError>(path_text(path), ": cannot be written: ", cause);
}

/// What an output path stands for.
struct OutputPlace {
  std::filesystem::path target;      ///< Behind all symbolic links, even if it does not exist.
  std::filesystem::path folder{};    ///< Of a regular file; empty for a pipe or a device.
  std::optional<Index> inherited{};  ///< For /dev/stdout and its like, the descriptor's number.
  bool exists = false;
};

/// Throws FileError for what can be known to fail before anything is written.
inline OutputPlace find_output_place(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  OutputPlace place{path};
  if (path == "/dev/stdout") return {.target = path, .inherited = 1};  // Also on Windows.
  fs::path folder;
  for (int links = 0;; ++links) {
    folder = place.target.has_parent_path() ? place.target.parent_path() : ".";
    if (fs::equivalent(folder, "/dev/fd", error))
      place.inherited = parse_count(path_text(place.target.filename()));
    if (place.inherited) return place;
    if (!fs::is_symlink(place.target, error)) break;
    if (links == 40) refuse_output(path, "its symbolic links go round in a circle");
    place.target = folder / fs::read_symlink(place.target, error);
  }
  const fs::file_status old = fs::status(place.target, error);
  place.exists = fs::exists(old);
  if (fs::is_directory(old)) refuse_output(path, "it is a folder");
  if (!place.target.has_filename()) refuse_output(path, "it has no file name");
  if (place.exists && !os::may_write(place.target.c_str()))
    refuse_output(path, last_system_error());
  if (place.exists && !fs::is_regular_file(old)) return place;
  constexpr auto writable =
      fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
  if (place.exists && (old.permissions() & writable) == fs::perms::none)  // Also for root.
    refuse_output(path, "it is read-only");
  if (!os::may_write((folder / ".").c_str())) refuse_output(path, last_system_error());
  place.folder = folder;
  return place;
}

/// Writes where an open file stands. It borrows the file.
class FileOutput : public std::streambuf {
 public:
  explicit FileOutput(const SystemFile& file) : file_(file) { rewind(); }

 private:
  void rewind() { setp(buffer_.data(), buffer_.data() + buffer_.size()); }

  int sync() override {
    const bool is_written = file_.write({pbase(), pptr()});
    rewind();
    return is_written ? 0 : -1;
  }

  int_type overflow(int_type c) override {
    if (sync() != 0) return traits_type::eof();
    return c == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(c));
  }

  const SystemFile& file_;
  std::string buffer_ = std::string(1 << 16, '\0');
};

/// The paths of the temporary files that are being written, and how many signal handlers are
/// reading them.
inline std::array<std::atomic<const os::PathChar*>, 64> unfinished_files{};
inline std::atomic<int> unfinished_readers = 0;

/// The name of a temporary file, which is removed with this unless it has been renamed.
class UnfinishedFile {
 public:
  explicit UnfinishedFile(const std::filesystem::path& folder)
      : path_(folder / concat(".mensura-", std::random_device{}(), ".tmp")) {
    for (auto& slot : unfinished_files) {
      const os::PathChar* empty = nullptr;
      if (slot_ == nullptr && slot.compare_exchange_strong(empty, path_.c_str())) slot_ = &slot;
    }
  }
  UnfinishedFile(const UnfinishedFile&) = delete;
  UnfinishedFile& operator=(const UnfinishedFile&) = delete;
  ~UnfinishedFile() {
    if (!is_kept_) os::remove(path_.c_str());
    keep();
  }

  /// From now on nothing removes it.
  void keep() {
    is_kept_ = true;
    if (slot_ != nullptr) *std::exchange(slot_, nullptr) = nullptr;
    while (unfinished_readers > 0) std::this_thread::yield();
  }

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::atomic<const os::PathChar*>* slot_ = nullptr;
  bool is_kept_ = false;
};

/// For a file that cannot be replaced, such as a mounted one or another user's. Until its bytes are
/// whole, `finished` stays.
inline void write_in_place(UnfinishedFile& finished, const std::filesystem::path& target) {
  finished.keep();
  {
    std::ifstream in(finished.path(), std::ios::binary);
    std::ofstream out;
    if (in) out.open(target, std::ios::binary);
    if (in.peek() != std::ifstream::traits_type::eof()) out << in.rdbuf();
    out.close();
    std::error_code unknown;
    if (!out || file_size(target, unknown) != file_size(finished.path(), unknown))
      refuse_output(target, concat(last_system_error(), "; what was to be written is kept in ",
                                   path_text(finished.path())));
  }
  static_cast<void>(SystemFile::open_to_read(target).sync());
  os::remove(finished.path().c_str());
}

}  // namespace detail

/// Throws the FileError that `write_file` would, as far as that can be known beforehand, so that
/// long work need not be lost. Also refuses a `path` that is one of `inputs`, under any name.
inline void check_output(const std::filesystem::path& path,
                         const std::vector<std::filesystem::path>& inputs = {}) {
  std::error_code error;
  for (const std::filesystem::path& input : inputs) {
    if (std::filesystem::is_regular_file(path, error) &&
        std::filesystem::equivalent(path, input == "-" ? "/dev/stdin" : input, error)) {
      detail::refuse_output(path, detail::concat("it is the input ", detail::path_text(input),
                                                 ", which would be lost"));
    }
  }
  detail::find_output_place(path);
}

/// Removes the temporary files of the `write_file` calls that are under way, which then fail. It is
/// safe in a signal handler, and meant for one that goes on to end the process.
inline void remove_unfinished_files() {
  ++detail::unfinished_readers;
  for (const detail::os::PathChar* const path : detail::unfinished_files) {
    if (path != nullptr) detail::os::remove(path);
  }
  --detail::unfinished_readers;
}

/// Has `write` fill a temporary file, which then takes the place of `path`. So after any failure,
/// a full disk or a kill included, an old file is as it was. It keeps its mode and owner, and a
/// symbolic link stays one. A pipe, a device or /dev/stdout is written to directly. Throws
/// FileError, also for a read-only file, or what `write` does.
inline void write_file(const std::filesystem::path& path,
                       const std::function<void(std::ostream&)>& write) {
  const auto require = [&](bool succeeded) {
    if (!succeeded) detail::refuse_output(path, detail::last_system_error());
  };
  const auto fill = [&](std::streambuf& buffer) {
    std::ostream out(&buffer);
    out.imbue(std::locale::classic());
    write(out);
    require(!out.flush().fail());
  };

  const detail::OutputPlace place = detail::find_output_place(path);
  if (place.inherited) {  // Opening its name again would erase what is there.
    const auto file = detail::SystemFile::inherited(static_cast<int>(*place.inherited));
    detail::FileOutput buffer(file);
    fill(buffer);
  } else if (place.folder.empty()) {
    std::filebuf buffer;
    require(buffer.open(path, std::ios::out | std::ios::binary) != nullptr);
    fill(buffer);
    require(buffer.close() != nullptr);
  } else {
    detail::UnfinishedFile temporary(place.folder);
    bool has_same_access = true;
    {  // Windows renames no file that is open.
      const detail::SystemFile file = detail::SystemFile::create(temporary.path(), place.exists);
      require(static_cast<bool>(file));
      detail::FileOutput buffer(file);
      fill(buffer);
      if (place.exists) has_same_access = file.copy_access_from(place.target);
      require(file.sync());
    }
    if (!has_same_access || !detail::os::replace(temporary.path().c_str(), place.target.c_str()))
      detail::write_in_place(temporary, place.target);
    // The new file is in place whatever comes of this.
    static_cast<void>(detail::SystemFile::open_to_read(place.folder).sync());
  }
}

}  // namespace mensura
