#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include <mensura/read/input_file.hpp>
#include <mensura/system/system_calls.hpp>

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

/// A text file as UTF-8, without its byte order mark. Throws FileError if it is no text in that
/// encoding, or in the one that is named.
inline Bytes decode_text(const InputFile& file, const std::optional<std::string>& encoding) {
  const std::string_view start = file.start();
  if (start.starts_with("PK\3\4")) file.refuse("is a zip archive or a workbook, not text");
  if (start.starts_with("\x1F\x8B")) file.refuse("is compressed with gzip; unpack it first");
  const auto check = [&](std::string_view text) {
    for (Index line = 1; !text.empty();) {
      const char32_t c = take_code_point(text);
      line += c == '\n' ? 1 : 0;
      if (c == 0 || is_stray_byte(c))
        fail<FileError>(file.name(), ", line ", line,
                        ": is binary data, or text that is not UTF-8; name its encoding, such as "
                        "windows-1252 or utf-16, in the encoding option");
    }
  };
  if (!encoding && start.find('\0') != std::string_view::npos)
    check(start);  // Spares reading it all.
  Bytes bytes = file.read_all();
  if (encoding) {
    std::optional<std::string> text = os::to_utf8(bytes.view, *encoding);
    if (!text)
      file.refuse(concat("is not text in ", quoted_text(*encoding),
                         ", or this system does not know what the encoding option names"));
    bytes = Bytes(std::move(*text));
  }
  check(bytes.view);
  if (bytes.view.starts_with("\xEF\xBB\xBF")) bytes.view.remove_prefix(3);
  return bytes;
}

}  // namespace mensura::detail
