#pragma once

#include <mensura/system/limits.hpp>

// Compressed input. The library needs no zlib: the toolkit brings it.

namespace mensura::detail {

enum class Packing : std::uint8_t { gzip, zip_member };

/// Real data seldom shrinks even twenty times, while a file made to fill memory shrinks a thousand.
/// Small files, such as arrays of mostly zeros, may shrink as they like.
inline double most_unpacked_bytes(std::uint64_t file_size) {
  return std::min(std::max(0x1p30, 100.0 * static_cast<double>(file_size)),
                  available_memory().bytes / 2);
}

[[noreturn]] inline void refuse_unpacked_size(const std::string& file, double limit) {
  fail<FileError>(file, ": unpacks to more than its limit of ", limit / 0x1p30,
                  " GiB; if it is sound, unpack it first");
}

inline std::string refuse_compressed(const std::string& file, std::string_view /*packed*/,
                                     Packing /*packing*/, std::uint64_t /*claims*/,
                                     double /*limit*/) {
  fail<FileError>(
      file,
      ": is compressed, and this program has no mensura::compiled with zlib; unpack it first");
}

/// Unpacks `packed`, a part of the named file, up to `limit` bytes. The size that it `claims` only
/// saves time: it need not be true. The toolkit sets this as the program starts.
inline auto inflate = &refuse_compressed;

}  // namespace mensura::detail
