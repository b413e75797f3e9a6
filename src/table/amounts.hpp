#pragma once

#include <mensura/core/numerals.hpp>

#include "../text/folding.hpp"

// Numbers with a currency or a percent sign.

namespace mensura::detail {

struct Amount {
  std::string number;  ///< With its minus, and its marks as they were.
  std::string unit;    ///< Folded.
  /// The unit stands first, and is one whose users write a decimal point.
  bool implies_point = false;
};

/// A percent sign; a currency sign, perhaps after letters as in US$; or a common abbreviation. That
/// must stand apart, since CAD001 is a code.
inline bool is_unit(std::string_view unit, bool stands_apart) {
  constexpr std::string_view abbreviations =
      " usd eur gbp jpy chf cny inr cad aud nzd brl mxn sek nok dkk pln czk huf rub krw zar kr kr. "
      "fr. rs rs. ft z\xC5\x82 kc\xCC\x8C \xD1\x80\xD1\x83\xD0\xB1. ";
  if (unit == "%" || unit == "\xE5\x86\x86" || unit == "\xE5\x85\x83") return true;  // Yen, yuan.
  if (stands_apart && abbreviations.find(concat(' ', unit, ' ')) != std::string_view::npos)
    return true;
  const std::size_t letters = unit.find_first_not_of("abcdefghijklmnopqrstuvwxyz");
  if (letters > 3) return false;
  unit.remove_prefix(letters);
  return is_currency_sign(take_code_point(unit)) && unit.empty();
}

/// Takes apart $1,200.50, -12.5 %, EUR 3, an accountant's ($4.00), or a number between unusual
/// blanks. Empty for a bare number, and for what has other text around its digits.
inline std::optional<Amount> split_amount(std::string_view text) {
  constexpr std::size_t longest_affix = 12;
  std::size_t first = text.substr(0, longest_affix).find_first_of("0123456789");
  if (first == std::string_view::npos) return std::nullopt;
  const std::size_t end = text.find_last_of("0123456789") + 1;
  const bool begins_with_point =
      first > 0 && text[first - 1] == '.' && (first == 1 || lower_case(text[first - 2]) < 'a');
  first -= begins_with_point ? 1 : 0;
  const bool is_bare = end == text.size() && first == (text.starts_with('-') ? 1 : 0);
  if (is_bare || text.size() - end > longest_affix) return std::nullopt;

  // The digits keep the blanks beside them from being dropped.
  std::string before = folded(concat(text.substr(0, first), '0'));
  std::string after = folded(concat('0', text.substr(end))).substr(1);
  before.pop_back();
  const std::string_view digits = text.substr(first, end - first);
  const bool is_in_brackets = before.starts_with('(') && after.ends_with(')');
  if (is_in_brackets) {
    before[0] = '-';
    after.pop_back();
  }
  const std::size_t minuses = std::erase(before, '-');
  const bool stands_apart = before.ends_with(' ') || after.starts_with(' ');
  if (minuses + std::erase(before, '+') > 1 || (!trimmed(before).empty() && !after.empty()))
    return std::nullopt;
  const bool has_cents = digits.size() > 3 && digits.find_last_of(".,") == digits.size() - 3;
  const std::string_view bare = trimmed(after.empty() ? before : after);
  if (bare.empty() ? is_in_brackets && !has_cents : !is_unit(bare, stands_apart))
    return std::nullopt;
  return Amount{concat(minuses > 0 ? "-" : "", digits), std::string(bare),
                before == "$" || before == "\xC2\xA3" || before == "\xC2\xA5" ||
                    before == "\xE2\x82\xB9"};  // Dollar, pound, yen and rupee.
}

}  // namespace mensura::detail
