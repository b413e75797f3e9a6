#pragma once

#include <mensura/core/numerals.hpp>

#include "../text/folding.hpp"

// Numbers with a currency, a percent sign or a unit of measure.

namespace mensura::detail {

struct Amount {
  std::string number;  ///< With its minus, and its marks as they were.
  std::string unit;    ///< Folded, unless letter case tells it from another, as with mW and Mb.
  /// The unit stands first, and is one whose users write a decimal point.
  bool implies_point = false;
  bool is_measure = false;  ///< The unit is neither a currency nor a percent sign.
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

/// Whether this may be a unit of measure behind a number, as kg, km/h and /5 are and .png is not.
inline bool is_measure(std::string_view unit) {
  const auto first = static_cast<unsigned char>(unit[0]);
  return (first >= 'a' && first <= 'z') || first == '/' || first > 0x7F;
}

/// Just past the last digit of the number. That of m2 belongs to the unit.
inline std::size_t end_of_number(std::string_view text) {
  constexpr std::string_view digits = "0123456789";
  const bool is_power = text.ends_with("m2") || text.ends_with("m3") || text.ends_with("ft2");
  return text.substr(0, text.size() - (is_power ? 1 : 0)).find_last_of(digits) + 1;
}

/// Takes apart $1,200.50, -12.5 %, EUR 3, 88 bhp, an accountant's ($4.00), or a number between
/// unusual blanks. Empty for a bare number, and for what has other text around its digits.
inline std::optional<Amount> split_amount(std::string_view text) {
  constexpr std::size_t longest_affix = 12;
  std::size_t first = text.substr(0, longest_affix).find_first_of("0123456789");
  if (first == std::string_view::npos) return std::nullopt;
  const std::size_t end = end_of_number(text);
  if (end <= first) return std::nullopt;
  const bool begins_with_point =
      first > 0 && text[first - 1] == '.' && (first == 1 || lower_case(text[first - 2]) < 'a');
  first -= begins_with_point ? 1 : 0;
  const bool is_bare = end == text.size() && first == (text.starts_with('-') ? 1 : 0);
  if (is_bare || text.size() - end > longest_affix) return std::nullopt;
  const std::string_view digits = text.substr(first, end - first);
  const auto is_no_numeral = [](char c) { return c == '/' || (c > '9' && lower_case(c) != 'e'); };
  if (std::ranges::any_of(digits, [&](char c) { return (c & 0x80) == 0 && is_no_numeral(c); }))
    return std::nullopt;

  // The digits keep the blanks beside them from being dropped.
  std::string before = folded(std::string(text.substr(0, first)) + '0');
  std::string after = folded('0' + std::string(text.substr(end))).substr(1);
  before.pop_back();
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
  const bool is_other = !bare.empty() && !is_unit(bare, stands_apart);
  if (is_other ? after.empty() || !is_measure(bare) : bare.empty() && is_in_brackets && !has_cents)
    return std::nullopt;
  const bool is_plural =
      is_other && bare.size() > 2 && bare.ends_with('s') && !bare.ends_with("/s");
  std::string unit(bare.substr(0, bare.size() - (is_plural ? 1 : 0)));
  const std::string_view written = text.substr(text.size() - std::min(text.size(), unit.size()));
  if (is_other && unit.size() <= 2 && (unit[0] == 'm' || unit.back() == 'b') &&
      is_word(written, unit))
    unit = written;
  return Amount{(minuses > 0 ? "-" : "") + std::string(digits), std::move(unit),
                before == "$" || before == "\xC2\xA3" || before == "\xC2\xA5" ||
                    before == "\xE2\x82\xB9",  // Dollar, pound, yen and rupee.
                is_other};
}

}  // namespace mensura::detail
