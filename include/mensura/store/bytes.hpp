#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <mensura/core/version.hpp>

// Integers in binary files.

namespace mensura::detail {

/// An unsigned integer from up to 8 bytes.
inline std::uint64_t read_unsigned(std::string_view bytes, bool big_endian = false) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    value = value << 8U | static_cast<unsigned char>(bytes[big_endian ? i : bytes.size() - 1 - i]);
  }
  return value;
}

inline void append_little_endian(std::string& bytes, std::uint64_t value, int size) {
  for (int i = 0; i < size; ++i, value >>= 8U) bytes.push_back(static_cast<char>(value & 0xFFU));
}

}  // namespace mensura::detail
