#pragma once

#include <array>
#include <string>
#include <string_view>

#include <mensura/core/version.hpp>

namespace mensura::detail {

/// A byte that is no UTF-8 stands for the code point this plus itself, as in Python's
/// "surrogateescape". So any bytes survive the trip to code points and back.
inline constexpr char32_t stray_byte = 0xDC00;

constexpr bool is_stray_byte(char32_t c) {
  return c >= stray_byte + 0x80 && c <= stray_byte + 0xFF;
}

inline void append_utf8(std::string& text, char32_t c) {
  if (c < 0x80 || is_stray_byte(c)) {
    text.push_back(static_cast<char>(c & 0xFFU));
    return;
  }
  if (c > 0x10FFFF || (c >= 0xD800 && c < 0xE000)) c = 0xFFFD;
  const unsigned tail = 1U + (c >= 0x800 ? 1U : 0U) + (c >= 0x10000 ? 1U : 0U);
  text.push_back(static_cast<char>((0xFF80U >> tail | c >> (6 * tail)) & 0xFFU));
  for (unsigned i = tail; i-- > 0;)
    text.push_back(static_cast<char>(0x80U | (c >> (6 * i) & 0x3FU)));
}

/// Removes the first code point from `text`, which is not empty.
inline char32_t take_code_point(std::string_view& text) {
  const auto byte = [&](std::size_t i) -> char32_t { return static_cast<unsigned char>(text[i]); };
  const char32_t lead = byte(0);
  if (lead < 0x80) {
    text.remove_prefix(1);
    return lead;
  }
  const std::size_t tail =
      lead < 0xC0 ? 0 : 1U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  char32_t c = lead & (0x3FU >> tail);
  bool valid = tail > 0 && lead < 0xF8 && tail < text.size();
  for (std::size_t i = 1; valid && i <= tail; ++i) {
    valid = (byte(i) & 0xC0U) == 0x80;
    c = c << 6U | (byte(i) & 0x3FU);
  }
  constexpr std::array<char32_t, 4> least{0, 0x80, 0x800, 0x10000};
  valid = valid && c >= least[tail] && c <= 0x10FFFF && (c < 0xD800 || c >= 0xE000);
  text.remove_prefix(valid ? tail + 1 : 1);
  return valid ? c : stray_byte + lead;
}

}  // namespace mensura::detail
