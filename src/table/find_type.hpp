#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "column_coder.hpp"
#include "column_names.hpp"

// What a column holds, told by its cells and its name.

namespace mensura::detail {

/// In fewer cells, all may be distinct by chance, so those are never taken for ids or for text.
inline constexpr Index fewest_cells_for_ids = 20;
/// The share of distinct cells from which a column names its rows. A few ids may repeat.
inline constexpr double distinct_share_of_ids = 0.9;
/// Words in a column of numbers are taken for mistakes, and not for categories, in two cases.
/// Either they fill less than one cell in `cells_per_stray_word`, or there are at most
/// `most_stray_words` different ones among more than `most_numbers_as_categories` different
/// numbers.
inline constexpr Index cells_per_stray_word = 20;
inline constexpr Index most_stray_words = 10;
inline constexpr std::size_t most_numbers_as_categories = 20;
/// More categories than an encoder has outputs for are also read as text, if they are words.
inline constexpr Index most_plain_categories = 64;

/// A code, such as AB-1234 or img007.png, is one run of ASCII with a digit in it.
inline bool reads_as_language(std::string_view text) {
  return std::ranges::none_of(text, is_digit) ||
         std::ranges::any_of(text, [](unsigned char c) { return c == ' ' || c > 0x7F; });
}

/// Counts of the cells that are no gaps.
struct CellCensus {
  Index filled = 0;
  std::vector<double> numbers{};  ///< The distinct ones, ascending.
  Labels words{};                 ///< The cells that are no numbers.
  Index dates = 0;                ///< Among those, as are the times.
  Index times = 0;
  Index blanks = 0;       ///< Within the words.
  Index wordy = 0;        ///< Of those cells, the ones that read as language and not as a code.
  Index letters = 0;      ///< The bytes of the distinct ones.
  bool are_whole = true;  ///< The numbers.

  explicit CellCensus(const std::vector<Value>& cells) {
    for (const Value& cell : cells) {
      if (cell.is_gap()) continue;
      ++filled;
      if (const std::optional<double> number = amount_of(cell)) {
        numbers.push_back(*number);
        are_whole = are_whole && *number == std::floor(*number);
        continue;
      }
      const std::string text = cell.text();
      const std::string word = folded(text);
      letters += words.find(word) ? 0 : std::ssize(word);
      words.push_back(word);
      blanks += std::ranges::count(word, ' ');
      wordy += reads_as_language(word) ? 1 : 0;
      std::optional<Instant> instant = InstantParser::parse(text, false);
      if (!instant) instant = InstantParser::parse(text, true);
      if (instant) ++(instant->has_date ? dates : times);
    }
    std::sort(numbers.begin(), numbers.end());
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
  }

  [[nodiscard]] Index distinct() const { return std::ssize(numbers) + words.class_count(); }
  [[nodiscard]] bool is_wordy() const { return 2 * wordy > filled; }
  /// Whether there are many categories, which are long enough to share words.
  [[nodiscard]] bool has_many_words() const {
    return is_wordy() && words.class_count() > most_plain_categories &&
           letters >= 5 * words.class_count();
  }
  /// Whether there are cells enough to tell, and at least this `share` of them are distinct.
  [[nodiscard]] bool is_distinct(double share) const {
    return filled >= fewest_cells_for_ids && distinct() >= share * filled;
  }
};

/// Whether whole numbers only count their rows: in any order and with a few missing, or in equal
/// steps.
bool is_counter(const CellCensus& census);

/// A column of numbers or dates with some stray words keeps its type, so that they are refused.
ColumnType find_type(const std::string& name, const std::vector<Value>& cells);

}  // namespace mensura::detail
