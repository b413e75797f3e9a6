#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "amounts.hpp"

// Numbers as spreadsheets write them in each locale.

namespace mensura::detail {

constexpr char other_mark(char decimal) { return decimal == '.' ? ',' : '.'; }

/// The length of the thousands mark that `text` begins with, or 0.
inline std::size_t thousands_mark_size(std::string_view text, char mark) {
  if (text.starts_with(mark) || text.starts_with(' ') || text.starts_with('\'')) return 1;
  if (text.starts_with("\xC2\xA0")) return 2;  // A no-break space,
  return text.starts_with("\xE2\x80\xAF") || text.starts_with("\xE2\x80\x99")
             ? 3
             : 0;  // a narrow one, or a typographic apostrophe.
}

/// A number, or an `Amount` that is no measure. It may have its digits in groups of three, or in
/// India of two before the last three. Blanks and apostrophes group in any locale, the mark that is
/// not `decimal` only if `other_mark_groups`.
inline std::optional<double> parse_local_number(std::string_view text, char decimal,
                                                bool other_mark_groups) {
  if (const std::optional<double> plain = parse_number(text, decimal)) return plain;
  const std::optional<Amount> amount = split_amount(text);
  if (amount) {
    if (amount->is_measure) return std::nullopt;
    text = amount->number;
    if (const std::optional<double> plain = parse_number(text, decimal)) return plain;
  }
  std::string digits = text.starts_with('-') ? "-" : "";
  text.remove_prefix(digits.size());
  const char mark = other_mark_groups ? other_mark(decimal) : ' ';
  for (bool is_first = true;; is_first = false) {
    const std::string_view group(text.begin(),
                                 std::find_if_not(text.begin(), text.end(), is_digit));
    digits += group;
    text.remove_prefix(group.size());
    const std::size_t mark_size = thousands_mark_size(text, mark);
    if (mark_size == 0) {
      if (is_first ? group.empty() : group.size() != 3) return std::nullopt;
      return parse_number(digits.append(text), decimal);
    }
    const bool is_indian = group.size() == 2 && text[0] == ',';
    if (is_first ? group.empty() || group.size() > 3 || group[0] == '0'
                 : group.size() != 3 && !is_indian)
      return std::nullopt;
    text.remove_prefix(mark_size);
  }
}

/// Whether this is a number in some locale.
inline bool looks_numeric(std::string_view text) {
  return parse_local_number(text, '.', true) || parse_local_number(text, ',', true);
}

}  // namespace mensura::detail
