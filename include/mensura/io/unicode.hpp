#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <mensura/io/input_file.hpp>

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

/// UTF-16 for a `unit` of 2 bytes, UTF-32 for 4.
inline std::string wide_to_utf8(std::string_view bytes, std::size_t unit, bool big_endian) {
  const auto at = [&](std::size_t i) {
    return static_cast<char32_t>(read_unsigned(bytes.substr(i, unit), big_endian));
  };
  std::string text;
  for (std::size_t i = 0; i + unit <= bytes.size(); i += unit) {
    char32_t c = at(i);
    if (unit == 2 && c >> 10U == 0x36 && i + 4 <= bytes.size() && at(i + 2) >> 10U == 0x37) {
      i += 2;
      c = 0x10000 + ((c & 0x3FFU) << 10U | (at(i) & 0x3FFU));
    }
    append_utf8(text, c);
  }
  return text;
}

/// A text file's bytes as UTF-8. It knows UTF-8, -16 and -32 by their marks, UTF-16 also by its
/// zero bytes, and takes bytes that are no UTF-8 as Windows-1252. Throws FileError for binary data.
/// Text that is UTF-8 already is not copied.
MENSURA_LAZY
Bytes decode_text(const InputFile& file) {
  using namespace std::string_view_literals;
  const std::string_view start = file.start();
  if (start.starts_with("PK\3\4")) file.refuse("is a zip archive or a workbook, not text");
  if (start.starts_with("\x1F\x8B")) file.refuse("is compressed with gzip; unpack it first");
  const bool is_long = start.size() >= 4;
  std::size_t unit = 1;
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) {
    unit = 4;
  } else if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
             (is_long && ((start[1] == 0 && start[3] == 0) || (start[0] == 0 && start[2] == 0)))) {
    unit = 2;
  }
  const auto check_is_text = [&](std::string_view text) {
    if (text.find('\0') != std::string_view::npos) file.refuse("holds binary data, not text");
  };
  if (unit == 1) check_is_text(start);
  Bytes bytes = file.read_all();
  if (bytes.view.size() % unit != 0) file.refuse("ends in the middle of a character");
  if (unit > 1) bytes = Bytes(wide_to_utf8(bytes.view, unit, start[0] == 0 || start[0] == '\xFE'));
  check_is_text(bytes.view);
  if (bytes.view.starts_with("\xEF\xBB\xBF")) bytes.view.remove_prefix(3);

  bool is_clean = true;
  for (std::string_view rest = bytes.view; is_clean && !rest.empty();) {
    const char32_t c = take_code_point(rest);
    is_clean = !is_stray_byte(c) && c != 0xFEFF;
  }
  if (is_clean) return bytes;
  constexpr std::u32string_view windows_80_to_9f =
      U"\x20AC\x0081\x201A\x0192\x201E\x2026\x2020\x2021\x02C6\x2030\x0160"
      U"\x2039\x0152\x008D\x017D\x008F\x0090\x2018\x2019\x201C\x201D\x2022"
      U"\x2013\x2014\x02DC\x2122\x0161\x203A\x0153\x009D\x017E\x0178";
  std::string text;
  text.reserve(bytes.view.size() + bytes.view.size() / 8);
  for (std::string_view rest = bytes.view; !rest.empty();) {
    char32_t c = take_code_point(rest);
    if (is_stray_byte(c)) {
      c -= stray_byte;
      if (c < 0xA0) c = windows_80_to_9f[c - 0x80];
    }
    if (c != 0xFEFF) append_utf8(text, c);
  }
  return Bytes(std::move(text));
}

}  // namespace mensura::detail
