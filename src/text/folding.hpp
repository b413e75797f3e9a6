#pragma once

#include <algorithm>

#include <mensura/core/utf8.hpp>

#include "code_table.hpp"
#include "unicode_data.hpp"

// One spelling for all those that people take for the same text.

namespace mensura::detail {

/// 0 but for accents and other marks, which it puts in order.
inline char32_t combining_class(char32_t c) {
  static const CodeTable classes(unicode_data::combining_class);
  const std::u32string* const found = c < 0x300 ? nullptr : classes.find(c);
  return found != nullptr ? found->front() : 0;
}

inline bool is_currency_sign(char32_t c) {
  static const CodeTable signs(unicode_data::currency_sign);
  return signs.find(c) != nullptr;
}

inline void append_folded(std::u32string& text, char32_t c) {
  static const CodeTable folding(unicode_data::folding);
  if (const char32_t syllable = c - 0xAC00; syllable < 19 * 21 * 28) {  // Hangul, into its jamo.
    text += {0x1100 + syllable / (21 * 28), 0x1161 + syllable / 28 % 21};
    if (syllable % 28 > 0) text += 0x11A7 + syllable % 28;
  } else if (const std::u32string* const parts = c >= 'a' && c <= 'z' ? nullptr : folding.find(c)) {
    text += *parts;
  } else {
    text += c;
  }
}

/// Unicode's case folding and compatibility decomposition (NFKD). Also, invisible characters go,
/// dashes and apostrophes become ASCII's, and words have one space between them. Accents stay.
inline std::string folded(std::string_view text) {
  std::u32string codes;
  while (!text.empty()) append_folded(codes, take_code_point(text));
  constexpr std::size_t most_marks = 30;  // On one letter, as in Unicode's stream-safe format.
  for (std::size_t i = 1; i < codes.size(); ++i) {
    const char32_t own = combining_class(codes[i]);
    for (std::size_t j = i;
         own > 0 && j > 0 && i - j < most_marks && combining_class(codes[j - 1]) > own; --j)
      std::swap(codes[j - 1], codes[j]);
  }
  std::string result;
  for (const char32_t c : codes) {
    if (c != ' ' || (!result.empty() && result.back() != ' ')) append_utf8(result, c);
  }
  if (result.ends_with(' ')) result.pop_back();
  return result;
}

}  // namespace mensura::detail
