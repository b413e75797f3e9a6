#include <csignal>

#include <mensura/store/model_file.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

namespace fs = std::filesystem;

void write_text(const fs::path& path, const char* text) {
  write_file(path, [&](std::ostream& out) { out << text; });
}

}  // namespace

TEST_CASE("An old file is whole until the new one is") {
  const TemporaryFolder folder;
  const auto path = folder.write("m.npz", "old");
  write_file(path, [&](std::ostream& out) {
    out << "new\n" << std::flush;
    CHECK(contents_of(path) == "old");
  });
  CHECK(contents_of(path) == "new\n");
  const auto failing = [](std::ostream& /*out*/) { throw DataError("halfway"); };
  CHECK_ERROR(DataError, write_file(path, failing), "halfway");
  CHECK_ERROR(FileError, save(Euclidean<float>(2), folder / "absent/m.npz"), "cannot be written");
  CHECK_ERROR(FileError, check_output(folder / "./m.npz", {path}), "is the input");
  fs::permissions(path, fs::perms{0444});
  CHECK_ERROR(FileError, write_text(path, "newer"), "cannot be written");
  fs::permissions(path, fs::perms{0644});
  CHECK(contents_of(path) == "new\n");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("A file's name may be in any script") {
  const TemporaryFolder folder;
  const fs::path path = folder / "" / u8"\u8DDD\u79BB.npz";
  CHECK_ERROR(FileError, load<float>(path), "\xE8\xB7\x9D\xE7\xA6\xBB.npz");
  save(Euclidean<float>(2), path);
  CHECK(load<float>(path).input_dimension() == 2);
}

#ifdef MENSURA_POSIX

TEST_CASE("A full disk leaves the old file, and nothing else") {
  const TemporaryFolder folder;
  const auto path = folder.write("m.npz", "old");

  // A limit on the size of files stands in for a full disk.
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tiny{100, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tiny);
  std::string message;
  try {
    save(Euclidean<float>(2), path);
  } catch (const FileError& error) {
    message = error.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  static_cast<void>(std::signal(SIGXFSZ, handler));
  CHECK(message.find("m.npz: cannot be written") != std::string::npos);
  CHECK(contents_of(path) == "old");
  CHECK(folder.file_count() == 1);
}

TEST_CASE("A file that is saved over keeps its mode and owner, and is never less private") {
  const TemporaryFolder folder;
  const fs::path path = folder.write("m", "old");
  const fs::perms mode = GENERATE(fs::perms{0600}, fs::perms{0664});
  fs::permissions(path, mode);
  const bool is_given_away = chown(path.c_str(), 1234, 5678) == 0;  // Only root may.
  write_file(path, [&](std::ostream& out) {
    for (const auto& entry : fs::directory_iterator(path.parent_path()))
      CHECK((entry.status().permissions() & ~mode) == fs::perms::none);
    out << "new";
  });
  struct stat status{};
  REQUIRE(stat(path.c_str(), &status) == 0);
  CHECK(fs::status(path).permissions() == mode);
  CHECK(status.st_uid == (is_given_away ? 1234 : geteuid()));
}

TEST_CASE("Saving goes through links, even dangling ones") {
  const TemporaryFolder folder;
  fs::create_symlink("target", folder / "second");
  fs::create_symlink("second", folder / "first");
  write_text(folder / "first", "new");
  CHECK(fs::is_symlink(folder / "first"));
  CHECK(contents_of(folder / "target") == "new");
  fs::create_symlink("loop", folder / "loop");
  CHECK_ERROR(FileError, write_text(folder / "loop", "new"), "circle");
}

TEST_CASE("An inherited descriptor is written where it stands") {
  const TemporaryFolder folder;
  const fs::path log = folder.write("log", "old ");
  const int number = open(log.c_str(), O_WRONLY | O_APPEND);
  write_text(detail::concat("/dev/fd/", number), "new");
  close(number);
  CHECK(contents_of(log) == "old new");
}

TEST_CASE("An output is checked beforehand, and may not be an input") {
  const TemporaryFolder folder;
  const fs::path input = folder.write("in", "rows");
  fs::create_symlink(input, folder / "soft");
  fs::create_hard_link(input, folder / "hard");
  for (const char* const name : {"in", "./in", "soft", "hard"})
    CHECK_ERROR(FileError, check_output(folder / name, {folder / "absent", input}), "is the input");
  CHECK_ERROR(FileError, check_output(folder / "absent/m"), "No such file");
  CHECK_ERROR(FileError, check_output(folder / "in/m"), "Not a directory");
  CHECK_ERROR(FileError, check_output(folder / "."), "folder");
  CHECK_NOTHROW(check_output(folder / "new", {input}));
  CHECK(folder.file_count() == 3);
}

TEST_CASE("A signal handler can remove a file that is half written") {
  const TemporaryFolder folder;
  const fs::path path = folder.write("m", "old");
  const auto interrupted = [&](std::ostream& /*out*/) {
    CHECK(folder.file_count() == 2);
    remove_unfinished_files();
    CHECK(folder.file_count() == 1);
  };
  CHECK_ERROR(FileError, write_file(path, interrupted), "cannot be written");
  CHECK(contents_of(path) == "old");
}

#endif

TEST_CASE("Finished bytes are kept if they cannot take the old file's place") {
  const TemporaryFolder folder;
  const auto write = [&](std::ostream& out) {
    out << "finished";
    std::filesystem::create_directories(folder / "m" / "in the way");
  };
  CHECK_ERROR(FileError, write_file(folder / "m", write), "is kept in", ".mensura-");
  Index kept = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder / "."))
    kept += entry.is_regular_file() && InputFile(entry.path()).start() == "finished" ? 1 : 0;
  CHECK(kept == 1);
}

}  // namespace mensura::test
