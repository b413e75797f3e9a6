#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <utility>

#include <mensura/store/input_file.hpp>

// Zip's checksum: a remainder of polynomials over GF(2), whose highest bit here stands for x^0.

namespace mensura::detail {

constexpr std::uint32_t crc32_times_x(std::uint32_t bits) {
  return bits >> 1U ^ (bits & 1U) * 0xEDB88320U;
}

/// Entry [n][b] is the remainder of the byte b followed by n zero bytes.
inline auto crc32_tables() {
  std::array<std::array<std::uint32_t, 256>, 16> all{};
  for (std::uint32_t b = 0; b < 256; ++b) {
    std::uint32_t bits = b;
    for (auto& table : all) {
      for (int bit = 0; bit < 8; ++bit) bits = crc32_times_x(bits);
      table[b] = bits;
    }
  }
  return all;
}

/// `earlier` is the checksum of the bytes before these. It takes 16 at a time ("slicing by 16").
inline std::uint32_t crc32(std::string_view bytes, std::uint32_t earlier = 0) {
  static const auto tables = crc32_tables();
  std::uint32_t crc = ~earlier;
  const auto take = [&]<std::size_t... I>(std::index_sequence<I...>) {
    const auto byte_at = [&](std::size_t i) {
      return static_cast<std::uint8_t>(static_cast<std::uint8_t>(bytes[i]) ^
                                       std::uint64_t{crc} >> 8 * std::min<std::size_t>(i, 4));
    };
    crc = (tables[15 - I][byte_at(I)] ^ ...);
  };
  for (; bytes.size() >= 16; bytes.remove_prefix(16)) take(std::make_index_sequence<16>{});
  for (const char next : bytes)
    crc = crc >> 8U ^ tables[0][(crc ^ static_cast<unsigned char>(next)) & 0xFFU];
  return ~crc;
}

inline std::uint32_t crc32(const InputFile& file, std::uint64_t offset, std::uint64_t size,
                           std::uint32_t earlier = 0) {
  constexpr std::uint64_t chunk = 1 << 20;
  for (std::uint64_t done = 0; done < size; done += chunk)
    earlier = crc32(file.read(offset + done, std::min(chunk, size - done)), earlier);
  return earlier;
}

/// The checksum of two runs of bytes together: first x^(8 second_size) + second.
constexpr std::uint32_t crc32_joined(std::uint32_t first, std::uint32_t second,
                                     std::uint64_t second_size) {
  const auto times = [](std::uint32_t a, std::uint32_t b) {
    std::uint32_t product = 0;
    for (; a != 0; a <<= 1U, b = crc32_times_x(b)) product ^= (a >> 31U) * b;
    return product;
  };
  for (std::uint32_t power = 1U << 23U; second_size > 0; second_size /= 2) {  // From x^8.
    if (second_size % 2 == 1) first = times(first, power);
    power = times(power, power);
  }
  return first ^ second;
}

}  // namespace mensura::detail
