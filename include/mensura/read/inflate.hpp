#pragma once

#include <mensura/read/input_file.hpp>
#include <mensura/system/limits.hpp>

#ifdef MENSURA_ZLIB
#include <zlib.h>
#endif

// Compressed input, through zlib where the build has it.

namespace mensura::detail {

enum class Packing : std::uint8_t { gzip, zip_member };

/// Real data seldom shrinks even twenty times, while a file made to fill memory shrinks a thousand.
/// Small files, such as arrays of mostly zeros, may shrink as they like.
inline double most_unpacked_bytes(const InputFile& file) {
  return std::min(std::max(0x1p30, 100.0 * static_cast<double>(file.size())),
                  available_memory().bytes / 2);
}

[[noreturn]] inline void refuse_unpacked_size(const InputFile& file, double limit) {
  file.refuse(concat("unpacks to more than its limit of ", limit / 0x1p30,
                     " GiB; if it is sound, unpack it first"));
}

#ifdef MENSURA_ZLIB

/// `packed` is a part of `file`. The size that it `claims` only saves time: it need not be true.
inline std::string inflated(const InputFile& file, std::string_view packed, Packing packing,
                            std::uint64_t claims, double limit) {
  constexpr std::size_t chunk = 1 << 18;
  constexpr std::uint64_t best_ratio = 1032;  // Of the deflate format.
  const bool is_possible = claims <= best_ratio * packed.size();
  if (is_possible && static_cast<double>(claims) > limit) refuse_unpacked_size(file, limit);
  z_stream stream{};
  if (inflateInit2(&stream, packing == Packing::gzip ? 16 + MAX_WBITS : -MAX_WBITS) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  std::string bytes;
  bytes.reserve((is_possible ? claims : 0) + chunk);
  while (true) {
    const std::size_t before = bytes.size();
    bytes.resize(before + chunk);
    const std::size_t offered = std::min(packed.size(), chunk);
    stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(packed.data()));
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(&bytes[before]);
    stream.avail_out = chunk;
    const int status = inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(offered - stream.avail_in);
    bytes.resize(bytes.size() - stream.avail_out);
    if (static_cast<double>(bytes.size()) > limit) refuse_unpacked_size(file, limit);
    if (status != Z_OK && status != Z_STREAM_END) file.refuse("is cut short or damaged");
    if (status == Z_OK) continue;
    // A gzip file may have several members, and zeros after the last.
    if (packed.find_first_not_of('\0') == std::string_view::npos) return bytes;
    inflateReset(&stream);
  }
}

#else

inline std::string inflated(const InputFile& file, std::string_view /*packed*/, Packing /*packing*/,
                            std::uint64_t /*claims*/, double /*limit*/) {
  file.refuse("is compressed, and this program was built without zlib; unpack it first");
}

#endif

}  // namespace mensura::detail
