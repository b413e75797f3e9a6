#pragma once

#include <zlib.h>

#include <mensura/store/inflate.hpp>

namespace mensura::detail {

/// The toolkit's `inflate`.
inline std::string inflate_with_zlib(const std::string& file, std::string_view packed,
                                     Packing packing, std::uint64_t claims, double limit) {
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
    const int status = ::inflate(&stream, Z_NO_FLUSH);
    packed.remove_prefix(offered - stream.avail_in);
    bytes.resize(bytes.size() - stream.avail_out);
    if (static_cast<double>(bytes.size()) > limit) refuse_unpacked_size(file, limit);
    if (status != Z_OK && status != Z_STREAM_END)
      fail<FileError>(file, ": is cut short or damaged");
    if (status == Z_OK) continue;
    // A gzip file may have several members, and zeros after the last.
    if (packed.find_first_not_of('\0') == std::string_view::npos) return bytes;
    inflateReset(&stream);
  }
}

}  // namespace mensura::detail
