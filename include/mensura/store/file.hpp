#pragma once

#include <filesystem>
#include <functional>
#include <ostream>
#include <vector>

#include <mensura/core/compiled.hpp>

// Writing a file without ever losing the old one.

namespace mensura {

/// Throws the FileError that `write_file` would, as far as that can be known beforehand, so that
/// long work need not be lost. Also refuses a `path` that is one of `inputs`, under any name.
MENSURA_FUNC void check_output(const std::filesystem::path& path,
                               const std::vector<std::filesystem::path>& inputs = {});

/// Removes the temporary files of the `write_file` calls that are under way, which then fail. It is
/// safe in a signal handler, and meant for one that goes on to end the process.
MENSURA_FUNC void remove_unfinished_files();

/// Has `write` fill a temporary file, which then takes the place of `path`. So after any failure,
/// a full disk or a kill included, an old file is as it was. It keeps its mode and owner, and a
/// symbolic link stays one. A pipe, a device or /dev/stdout is written to directly. Throws
/// FileError, also for a read-only file, or what `write` does.
MENSURA_FUNC void write_file(const std::filesystem::path& path,
                             const std::function<void(std::ostream&)>& write);

}  // namespace mensura

#ifndef MENSURA_USE_COMPILED
#include <mensura/store/file-inl.hpp>
#endif
