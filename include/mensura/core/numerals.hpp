#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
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
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc{} || end != text.data() + text.size() || !is_finite(value))
    return std::nullopt;
  return value;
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

/// The number that a label spells, unless a double could confuse it with the next whole number.
inline std::optional<double> label_value(std::string_view label) {
  std::optional<double> value = parse_number(label, '.');
  if (!value) value = parse_number(label, ',');
  if (!value) value = parse_boolean(label);
  return value && std::abs(*value) < 0x1p53 ? value : std::nullopt;
}

}  // namespace mensura::detail
