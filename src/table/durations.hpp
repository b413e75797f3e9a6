#pragma once

#include <array>

#include <mensura/core/numerals.hpp>

// Lengths of time, as programs and people write them.

namespace mensura::detail {

/// The `Spelling::unit` of a column of durations.
inline constexpr std::string_view duration_unit = "seconds";

/// The seconds of a unit of time, in lower case. A month has 30 days, as in SQL.
inline std::optional<double> seconds_in(std::string_view unit) {
  constexpr double year = 365.2425 * 86400;
  constexpr std::array<std::pair<std::string_view, double>, 8> units{{{" ms millisecond ", 0.001},
                                                                      {" s sec second ", 1},
                                                                      {" m min minute ", 60},
                                                                      {" h hr hour ", 3600},
                                                                      {" d day ", 86400},
                                                                      {" w wk week ", 7 * 86400},
                                                                      {" mo month ", 30 * 86400},
                                                                      {" y yr year ", year}}};
  if (unit.size() > 2 && unit.ends_with('s')) unit.remove_suffix(1);
  const std::string word = ' ' + std::string(unit) + ' ';
  for (const auto& [names, seconds] : units) {
    if (names.find(word) != std::string_view::npos) return seconds;
  }
  return std::nullopt;
}

/// Of hours:minutes:seconds, or minutes:seconds.
inline std::optional<double> seconds_on_clock(std::string_view text) {
  if (std::ranges::count(text, ':') > 2) return std::nullopt;
  double total = 0;
  for (bool is_first = true; !text.empty(); is_first = false) {
    const std::string_view field = text.substr(0, text.find(':'));
    const std::optional<double> count = parse_number(field);
    if (!count || (!is_first && (*count >= 60 || field.size() < 2))) return std::nullopt;
    total = 60 * total + *count;
    text.remove_prefix(std::min(field.size() + 1, text.size()));
  }
  return total;
}

/// The seconds in 1h 30m, "2 days, 4:05:06", pandas' "-1 days +23:00:00", 37:15:00, or ISO's
/// P1DT2H.
inline std::optional<double> parse_duration(std::string_view written) {
  constexpr std::size_t longest = 80;
  const bool may_be_months =
      written.ends_with('M') && parse_number(written.substr(0, written.size() - 1));
  if (written.size() > longest || may_be_months) return std::nullopt;
  const std::string lower = lower_case(written);
  std::string_view text = trimmed(lower);
  const auto take = [&](std::string_view any_of, std::size_t most = std::string_view::npos) {
    const std::string_view run = text.substr(0, std::min(text.find_first_not_of(any_of), most));
    text.remove_prefix(run.size());
    return run;
  };
  bool is_negative = !take("-").empty();
  const bool is_iso = take("p") == "p";
  // Python and pandas count days back, and then the clock forward.
  const bool counts_forward = text.find("day") != std::string_view::npos || text.starts_with('-');
  bool m_is_month = is_iso;
  std::optional<double> total;
  while (!text.empty()) {
    if (is_iso && !take("t").empty()) m_is_month = false;
    const bool has_sign = counts_forward && !take("-").empty();
    const std::string_view digits = take("0123456789.:");
    const bool is_clock = digits.find(':') != std::string_view::npos;
    is_negative = has_sign || (is_negative && (!counts_forward || (!is_clock && !is_iso)));
    take(" ");
    std::string_view unit = take("abcdefghijklmnopqrstuvwxyz", is_iso ? 1 : longest);
    if (unit == "m" && m_is_month) unit = "mo";
    const std::optional<double> count = is_clock ? seconds_on_clock(digits) : parse_number(digits);
    const std::optional<double> seconds = is_clock && unit.empty() ? 1 : seconds_in(unit);
    if (!count || !seconds) return std::nullopt;
    total = total.value_or(0) + (is_negative ? -1 : 1) * *count * *seconds;
    if (!is_iso) m_is_month = unit.starts_with('y');
    take(" ,+");
  }
  return total;
}

}  // namespace mensura::detail
