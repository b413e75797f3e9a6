#pragma once

#include <map>

#include <mensura/core/random.hpp>

#include "words.hpp"

// The tokens of a text. Saved models rely on these rules, so they never change.

namespace mensura::detail {

/// A word, or three letters of one. It is a hash of those, whose lowest two bits say what kind it
/// is.
struct Token {
  static constexpr std::uint64_t word_bit = 1, digit_bit = 2, kinds = 4;

  std::uint64_t bits = 0;

  static Token of(std::u32string_view letters, bool is_word) {
    std::uint64_t kind = is_word ? word_bit : 0;
    std::uint64_t hash = 0xCBF29CE484222325U;  // FNV-1a, on code points.
    for (const char32_t c : letters) {
      hash = (hash ^ c) * 0x100000001B3U;
      if (c >= '0' && c <= '9') kind |= digit_bit;
    }
    return {mixed_bits(hash) / kinds * kinds + kind};
  }

  [[nodiscard]] bool is_word() const { return (bits & word_bit) != 0; }
  [[nodiscard]] bool has_digit() const { return (bits & digit_bit) != 0; }

  friend auto operator<=>(const Token&, const Token&) = default;
};

/// Calls `visit(token, the words that it is from)`. Two adjacent words also count as one, and so
/// does a code without its punctuation: kx-ts-108 is kxts108 too. A word's triples are those with a
/// blank at each of its ends.
template <std::invocable<Token, std::span<const Word>> Visit>
void for_each_token(std::span<const Word> words, const Visit& visit) {
  std::u32string padded;
  const auto as_one_word = [&](std::span<const Word> some, bool with_triples) {
    padded.assign(1, ' ');
    for (const Word& word : some) padded += word.letters;
    const std::u32string_view letters = padded += ' ';
    visit(Token::of(letters.substr(1, letters.size() - 2), true), some);
    for (std::size_t j = 0; with_triples && j + 3 <= letters.size(); ++j)
      visit(Token::of(letters.substr(j, 3), false), some);
  };
  for (std::size_t i = 0, code_start = 0; i < words.size(); ++i) {
    as_one_word(words.subspan(i, 1), !words[i].is_unspaced);
    if (i > 0) as_one_word(words.subspan(i - 1, 2), false);
    if (i + 1 < words.size() && !words[i + 1].follows_blank && !words[i].is_unspaced &&
        !words[i + 1].is_unspaced)
      continue;
    if (i > code_start) as_one_word(words.subspan(code_start, i + 1 - code_start), true);
    code_start = i + 1;
  }
}

/// The same for a text, and perhaps also for its `symbols_of`, each as a word.
template <std::invocable<Token, std::span<const Word>> Visit>
void for_each_token(std::string_view text, bool with_symbols, const Visit& visit) {
  for_each_token(words_of(text), visit);
  if (!with_symbols) return;
  for (std::u32string& symbols : symbols_of(text)) {
    const Word word{std::move(symbols), true, false};
    for_each_token(std::span(&word, 1), visit);
  }
}

/// Of one cell. A longer text keeps those with the least hashes, which is the same random sample in
/// every text.
inline constexpr std::size_t most_tokens = 4096;

/// The distinct ones, ascending.
inline std::vector<Token> tokens_of(std::string_view text, bool with_symbols = false) {
  std::vector<Token> tokens;
  for_each_token(text, with_symbols, [&](Token token, auto /*words*/) { tokens.push_back(token); });
  std::sort(tokens.begin(), tokens.end());
  tokens.erase(std::unique(tokens.begin(), tokens.end()), tokens.end());
  tokens.resize(std::min(tokens.size(), most_tokens));
  return tokens;
}

/// For each token of `text`, the first words that have it, for people to read.
inline std::map<Token, std::string> spellings_in(std::string_view text, bool with_symbols = false) {
  constexpr std::size_t most_words = 8;  // Of a code.
  const std::vector<Token> kept = tokens_of(text, with_symbols);
  std::map<Token, std::string> spellings;
  for_each_token(text, with_symbols, [&](Token token, std::span<const Word> words) {
    if (!spellings.contains(token) && std::ranges::binary_search(kept, token))
      spellings[token] = spelling_of(words.first(std::min(words.size(), most_words)));
  });
  return spellings;
}

}  // namespace mensura::detail
