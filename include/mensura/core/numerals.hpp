#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include <mensura/core/check.hpp>

// Numbers that are written as text, whatever the locale.

namespace mensura::detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr char lower_case(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

inline std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = lower_case(c);
  return lower;
}

/// Whether `text` is the lower-case `word`, in any case.
constexpr bool is_word(std::string_view text, std::string_view word) {
  return std::equal(text.begin(), text.end(), word.begin(), word.end(),
                    [](char a, char b) { return lower_case(a) == b; });
}

constexpr std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ') || text.starts_with('\t')) text.remove_prefix(1);
  while (text.ends_with(' ') || text.ends_with('\t')) text.remove_suffix(1);
  return text;
}

/// `read_decimal` by strtod. That expects the locale's decimal mark, so it is given none: "1.25e3"
/// goes to it as "125e1".
inline std::optional<double> read_decimal_by_strtod(std::string_view text) {
  const auto take = [&](std::string_view any_of) {
    const bool is_next = !text.empty() && any_of.find(text[0]) != std::string_view::npos;
    if (is_next) text.remove_prefix(1);
    return is_next;
  };
  const auto take_digits = [&] {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(digits.size());
    return digits;
  };
  const bool is_negative = take("-");
  std::string digits(take_digits());
  const std::string_view fraction = take(".") ? take_digits() : "";
  digits += fraction;
  Index exponent = 0;
  if (take("eE")) {
    const Index sign = text.starts_with('-') ? -1 : 1;
    take("+-");
    if (text.empty()) return std::nullopt;
    for (const char c : take_digits()) exponent = std::min<Index>(10 * exponent + c - '0', 1 << 27);
    exponent *= sign;
  }
  if (digits.empty() || !text.empty()) return std::nullopt;
  const bool is_zero = digits.find_first_not_of('0') == std::string::npos;
  digits += 'e' + std::to_string(exponent - std::ssize(fraction));
  const double size = std::strtod(digits.c_str(), nullptr);
  if (!is_finite(size) || (size == 0 && !is_zero)) return std::nullopt;
  return is_negative ? -size : size;
}

/// The double that is nearest to all of `text`, unless that is out of a double's range.
inline std::optional<double> read_decimal(std::string_view text) {
#ifdef __cpp_lib_to_chars
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !is_finite(value))
    return std::nullopt;
  return value;
#else  // libc++ has no from_chars for double.
  return read_decimal_by_strtod(text);
#endif
}

/// A finite number, written with this decimal mark and perhaps a leading plus.
inline std::optional<double> parse_number(std::string_view text, char decimal_mark = '.') {
  text = trimmed(text);
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::string with_point;
  if (decimal_mark == ',') {
    if (text.find('.') != std::string_view::npos) return std::nullopt;
    with_point = text;
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    text = with_point;
  }
  return read_decimal(text);
}

/// A count or an index: digits alone.
inline std::optional<Index> parse_count(std::string_view text) {
  Index value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || text[0] == '-')
    return std::nullopt;
  return value;
}

/// 1 for "true" and 0 for "false", in any case.
constexpr std::optional<double> parse_boolean(std::string_view text) {
  if (is_word(text, "true")) return 1;
  if (is_word(text, "false")) return 0;
  return std::nullopt;
}

/// How pandas, R, Weka, spreadsheets and databases write a missing value.
inline bool marks_missing_value(std::string_view text) {
  for (const std::string_view mark :
       {"", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NULL", "\\N"}) {
    if (text == mark) return true;
  }
  return false;
}

/// The number that a label spells, unless a double could confuse it with the next whole number.
inline std::optional<double> label_value(std::string_view label) {
  std::optional<double> value = parse_number(label, '.');
  if (!value) value = parse_number(label, ',');
  if (!value) value = parse_boolean(label);
  return value && std::abs(*value) < 0x1p53 ? value : std::nullopt;
}

/// The same if it is a whole number as programs write one: 7, 7.0, 7.000e+00 or True. Other texts,
/// such as 1.10, 007 and 12E3, are names that stand only for themselves.
inline std::optional<double> whole_value(std::string_view label) {
  const std::optional<double> value = label_value(label);
  if (!value || *value != std::floor(*value)) return std::nullopt;
  const std::size_t exponent = label.find_first_of("eE");
  const bool is_code = (label.size() > 1 && label[0] == '0' && is_digit(label[1])) ||
                       (exponent < label.size() - 1 && is_digit(label[exponent + 1]));
  return is_code ? std::nullopt : value;
}

}  // namespace mensura::detail
