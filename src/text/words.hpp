#pragma once

#include <utility>
#include <vector>

#include "folding.hpp"

// Cuts text into words. Saved models rely on these rules, so they never change.

namespace mensura::detail {

struct Word {
  std::u32string letters;
  bool follows_blank;  ///< As opposed to punctuation alone, or nothing.
  bool is_unspaced;    ///< One character of a script that has no blanks between its words.
};

/// Thai, Lao, Burmese, Khmer, Chinese and Japanese; and pictures, such as emoji.
constexpr bool is_unspaced(char32_t c) {
  const auto is_in = [c](char32_t first, char32_t last) { return c >= first && c <= last; };
  return c >= 0xE00 &&
         (c <= 0xEFF || is_in(0x1000, 0x109F) || is_in(0x1780, 0x17FF) || is_in(0x2600, 0x2BFF) ||
          is_in(0x2E80, 0x9FFF) || is_in(0xF900, 0xFAFF) || is_in(0x1F000, 0x3FFFF));
}

/// In lower case, and without accents or punctuation.
std::vector<Word> words_of(std::string_view text);

/// Each run of symbols, alone and with the word that it ends: ++ and c++. The punctuation of
/// sentences does not count, nor does a hyphen or a slash between two words.
std::vector<std::u32string> symbols_of(std::string_view text);

/// Some consecutive words, for people to read.
std::string spelling_of(std::span<const Word> words);

}  // namespace mensura::detail
