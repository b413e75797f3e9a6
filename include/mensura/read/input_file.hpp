#pragma once

#include <filesystem>
#include <istream>

#include <mensura/core/check.hpp>

namespace mensura {

namespace detail {

/// A file may have this many columns: far more than any dense data set has.
inline constexpr Index most_columns = Index{1} << 24;

/// Bytes in memory, and what keeps them there.
struct Bytes {
  std::string_view view;
  Shared<std::string> owner;

  explicit Bytes(std::string bytes)
      : Bytes(Shared(std::make_shared<const std::string>(std::move(bytes)))) {}
  explicit Bytes(const Shared<std::string>& bytes) : view(*bytes), owner(bytes) {}
};

}  // namespace detail

/// A file that the readers take, opened once. So it may be a pipe, which is then kept in memory, or
/// "-" for the standard input. A gzip file is unpacked into memory. Copies share it, and any number
/// of threads may read. Every error is a FileError that names the file.
class InputFile {
 public:
  /// `start()` has this many bytes, unless the file is shorter.
  static constexpr std::size_t start_size = 1 << 16;

  /// Opens the file at `path`.
  template <std::convertible_to<std::filesystem::path> Path>
  InputFile(const Path& path)  // NOLINT(*-explicit-*): a reader takes a path in its place
      : state_(open(path)) {}

  /// From the bytes of a file; `name` appears in errors, and its extension may tell the format.
  static InputFile from_bytes(std::string bytes, std::string name);

  /// The rest of a stream, which must outlive this.
  static InputFile from_stream(std::istream& in, std::string name);

  /// The file's name, as errors give it.
  [[nodiscard]] const std::string& name() const&;
  MENSURA_COPY_IF_TEMPORARY(name)

  /// The first bytes, which tell what kind of file it is before a pipe is read to its end.
  [[nodiscard]] const std::string& start() const&;
  MENSURA_COPY_IF_TEMPORARY(start)

  /// The count of bytes, once unpacked.
  [[nodiscard]] std::uint64_t size() const;

  /// So many bytes from `offset` on, which must be there.
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t count) const;

  /// Throws if the file was written to since it was opened: what was read may then be a mixture.
  void check_unchanged() const;

  /// All of it, up to half the memory that the process may use.
  [[nodiscard]] detail::Bytes read_all() const;

  /// Throws a FileError with the file's name and this cause.
  [[noreturn]] void refuse(std::string_view cause) const {
    detail::fail<FileError>(name(), ": ", cause);
  }

 private:
  struct State;

  explicit InputFile(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  static std::shared_ptr<const State> unpacked(std::shared_ptr<const State> state);
  static std::shared_ptr<const State> open(const std::filesystem::path& path);

  detail::Shared<State> state_;
};

}  // namespace mensura

#ifndef MENSURA_USE_COMPILED
#include <mensura/read/input_file-inl.hpp>
#endif
