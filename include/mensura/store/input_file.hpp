#pragma once

#include <filesystem>
#include <functional>
#include <istream>
#include <mutex>

#include <mensura/store/bytes.hpp>
#include <mensura/store/inflate.hpp>
#include <mensura/system/system_file.hpp>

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

/// What the copies of an `InputFile` share.
struct InputState {
  static constexpr std::size_t start_size = 1 << 16;
  using Pull = std::function<std::int64_t(std::span<char>)>;
  static constexpr std::string_view changed = "was changed while it was being read";

  explicit InputState(std::string shown) : name(std::move(shown)) {}

  static std::shared_ptr<const InputState> holding(std::string bytes, std::string shown) {
    const auto state = std::make_shared<InputState>(std::move(shown));
    state->start = bytes.substr(0, start_size);
    state->held = std::move(bytes);
    return state;
  }

  [[noreturn]] void refuse(std::string_view cause) const { fail<FileError>(name, ": ", cause); }

  void check_fits(std::uint64_t size) const {
    if (size < 1 << 22) return;  // Asking the system would cost more than reading.
    const double limit = available_memory().bytes / 2;
    if (static_cast<double>(size) > limit)
      refuse(concat("is larger than the limit of ", limit / 0x1p30, " GiB"));
  }

  void pull_more(std::size_t count) const {
    const std::size_t before = held.size();
    check_fits(before + count);
    held.resize(before + count);
    const std::int64_t done = pull(std::span(held).subspan(before));
    held.resize(before + std::max<std::int64_t>(done, 0));
    if (done < 0) refuse("cannot be read");
    if (held.size() < before + count) pull = nullptr;
  }

  void begin_stream(Pull source) {
    pull = std::move(source);
    pull_more(start_size);
    start = held;
  }

  [[nodiscard]] const std::string& all_held() const {
    const std::scoped_lock guard(lock);
    while (pull) pull_more(1 << 22);
    return held;
  }

  std::string name;
  std::string start;
  std::unique_ptr<SystemFile> file;
  std::optional<os::FileStamp> stamp;  // Only of a regular file, which is not held.
  mutable std::mutex lock;
  mutable Pull pull;  // Until a stream has ended.
  mutable std::string held;
};

}  // namespace detail

/// A file that the readers take, opened once. So it may be a pipe, which is then kept in memory, or
/// "-" for the standard input. A gzip file is unpacked into memory, if the program has the toolkit
/// with zlib. Copies share it, and any number of threads may read. Every error is a FileError that
/// names the file.
class InputFile {
 public:
  /// `start()` has this many bytes, unless the file is shorter.
  static constexpr std::size_t start_size = detail::InputState::start_size;

  /// Opens the file at `path`.
  template <std::convertible_to<std::filesystem::path> Path>
  InputFile(const Path& path)  // NOLINT(*-explicit-*): a reader takes a path in its place
      : state_(open(path)) {}

  /// From the bytes of a file; `name` appears in errors, and its extension may tell the format.
  static InputFile from_bytes(std::string bytes, std::string name) {
    return InputFile(unpacked(State::holding(std::move(bytes), std::move(name))));
  }

  /// The rest of a stream, which must outlive this.
  static InputFile from_stream(std::istream& in, std::string name) {
    const auto state = std::make_shared<State>(std::move(name));
    state->begin_stream([&in](std::span<char> out) -> std::int64_t {
      return in ? in.rdbuf()->sgetn(out.data(), std::ssize(out)) : -1;
    });
    return InputFile(unpacked(state));
  }

  /// The file's name, as errors give it.
  [[nodiscard]] const std::string& name() const& { return state_->name; }
  MENSURA_COPY_IF_TEMPORARY(name)

  /// The first bytes, which tell what kind of file it is before a pipe is read to its end.
  [[nodiscard]] const std::string& start() const& { return state_->start; }
  MENSURA_COPY_IF_TEMPORARY(start)

  /// The count of bytes, once unpacked.
  [[nodiscard]] std::uint64_t size() const {
    return state_->stamp ? state_->stamp->size : state_->all_held().size();
  }

  /// So many bytes from `offset` on, which must be there.
  [[nodiscard]] std::string read(std::uint64_t offset, std::uint64_t count) const {
    if (offset > size() || count > size() - offset) refuse("is cut short or damaged");
    if (!state_->stamp) return state_->all_held().substr(offset, count);
    std::string bytes(count, '\0');
    const std::int64_t done = state_->file->read(bytes, offset);
    if (done < 0) refuse("cannot be read: " + detail::last_system_error());
    if (done < std::ssize(bytes)) refuse(State::changed);
    return bytes;
  }

  /// Throws if the file was written to since it was opened: what was read may then be a mixture.
  void check_unchanged() const {
    if (state_->stamp && state_->stamp != state_->file->stamp()) refuse(State::changed);
  }

  /// All of it, up to half the memory that the process may use.
  [[nodiscard]] detail::Bytes read_all() const {
    if (!state_->stamp) return detail::Bytes(state_.share(&state_->all_held()));
    state_->check_fits(size());
    detail::Bytes bytes(read(0, size()));
    check_unchanged();
    return bytes;
  }

  /// Throws a FileError with the file's name and this cause.
  [[noreturn]] void refuse(std::string_view cause) const {
    detail::fail<FileError>(name(), ": ", cause);
  }

 private:
  using State = detail::InputState;

  explicit InputFile(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  static std::shared_ptr<const State> unpacked(std::shared_ptr<const State> state) {
    if (!state->start.starts_with("\x1F\x8B\x08") || state->start.size() < 4) return state;
    const InputFile file(state);
    const detail::Bytes packed = file.read_all();
    const std::uint64_t claims = detail::read_unsigned(packed.view.substr(packed.view.size() - 4));
    return State::holding(detail::inflate(file.name(), packed.view, detail::Packing::gzip, claims,
                                          detail::most_unpacked_bytes(file.size())),
                          state->name);
  }

  static std::shared_ptr<const State> open(const std::filesystem::path& path) {
    using detail::SystemFile;
    const bool is_standard = path == "-" || path == "/dev/stdin";
    const auto state =
        std::make_shared<State>(is_standard ? "the standard input" : detail::path_text(path));
    std::error_code unknown;
    if (!is_standard && std::filesystem::is_directory(path, unknown)) state->refuse("is a folder");
    state->file = std::make_unique<SystemFile>(is_standard ? SystemFile::inherited(0)
                                                           : SystemFile::open_to_read(path));
    const SystemFile& file = *state->file;
    if (!file && errno == ENOENT)
      detail::fail<MissingFile>(state->name, ": cannot be opened: ", detail::last_system_error());
    if (!file) state->refuse("cannot be opened: " + detail::last_system_error());
    // The standard input is a file like any other if none of it has been read.
    if (const auto stamp = file.stamp(); stamp && stamp->size > 0 && file.is_at_start())
      state->stamp = stamp;
    if (state->stamp) {
      state->start =
          InputFile(state).read(0, std::min<std::uint64_t>(start_size, state->stamp->size));
    } else {
      state->begin_stream([&file](std::span<char> out) { return file.read(out); });
    }
    return unpacked(state);
  }

  detail::Shared<State> state_;
};

}  // namespace mensura
