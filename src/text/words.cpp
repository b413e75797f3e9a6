#include "words.hpp"

namespace mensura::detail {
namespace {

bool is_separator(char32_t c) {
  static const CodeTable separators(unicode_data::separator);
  return (c < 'a' || c > 'z') && (c < '0' || c > '9') && separators.find(c) != nullptr;
}

/// Appends a folded letter as people type it without its accent. Marks from U+0900 on stay, since
/// those of Indian and East Asian scripts tell letters apart.
void append_unaccented(std::u32string& word, char32_t c) {
  constexpr std::u32string_view special = U"\u00F8\u0142\u0111\u00F0\u0131\u0127\u00E6\u0153\u00FE";
  constexpr std::array<std::u32string_view, special.size()> plain{U"o", U"l",  U"d",  U"d", U"i",
                                                                  U"h", U"ae", U"oe", U"th"};
  if (const std::size_t place = c < 0x80 ? special.size() : special.find(c);
      place < special.size()) {
    word += plain[place];
  } else if (c >= 0x900 || combining_class(c) == 0) {
    word += c;
  }
}

constexpr std::u32string_view punctuation = U".,;:'\"()[]";

/// Adds the `symbols` that stand behind this `word`, which may be empty.
void add_symbols(std::u32string_view word, std::u32string_view symbols, bool is_before_word,
                 std::vector<std::u32string>& found) {
  constexpr std::size_t longest = 4;
  const bool is_emoticon = word.empty() && !is_before_word && symbols.size() > 1;
  if (!is_emoticon) {
    symbols.remove_prefix(std::min(symbols.find_first_not_of(punctuation), symbols.size()));
    symbols = symbols.substr(0, symbols.find_last_not_of(punctuation) + 1);
  }
  if (!word.empty() && is_before_word)
    symbols = symbols.substr(0, symbols.find_last_not_of(U"-/_") + 1);
  if (symbols.empty()) return;
  found.emplace_back(symbols.substr(0, longest));
  if (!word.empty()) found.push_back(std::u32string(word) + found.back());
}

}  // namespace

std::vector<std::u32string> symbols_of(std::string_view text) {
  const std::string all = folded(text) + ' ';
  std::vector<std::u32string> found;
  std::u32string word;
  std::u32string symbols;
  for (std::string_view rest = all; !rest.empty();) {
    const char32_t c = take_code_point(rest);
    if (c != ' ' && is_separator(c)) {
      symbols += c;
      continue;
    }
    if (!symbols.empty()) add_symbols(word, symbols, c != ' ', found);
    if (!symbols.empty() || c == ' ' || is_unspaced(c)) word.clear();
    symbols.clear();
    if (c != ' ') append_unaccented(word, c);
  }
  return found;
}

std::vector<Word> words_of(std::string_view text) {
  const std::string all = folded(text);
  std::vector<Word> words;
  bool is_open = false;
  bool follows_blank = true;
  for (std::string_view rest = all; !rest.empty();) {
    const char32_t c = take_code_point(rest);
    const bool is_mark = combining_class(c) > 0;
    if (is_separator(c) || (is_mark && !is_open)) {
      is_open = false;
      follows_blank = follows_blank || c == ' ';
      continue;
    }
    if (!is_open || (!is_mark && (is_unspaced(c) || words.back().is_unspaced)))
      words.push_back({{}, std::exchange(follows_blank, false), is_unspaced(c)});
    is_open = true;
    append_unaccented(words.back().letters, c);
  }
  return words;
}

std::string spelling_of(std::span<const Word> words) {
  constexpr std::size_t most_letters = 60;  // Of one word.
  std::string text;
  for (const Word& word : words) {
    if (!text.empty() && (word.follows_blank || !word.is_unspaced))
      text += word.follows_blank ? ' ' : '-';
    for (const char32_t c : word.letters.substr(0, most_letters)) append_utf8(text, c);
  }
  return text;
}

}  // namespace mensura::detail
