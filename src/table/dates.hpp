#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <span>
#include <string_view>

#include <mensura/core/numerals.hpp>
#include <mensura/table/schema.hpp>

#include "../text/folding.hpp"

// Dates and times of day, as tables have them.

namespace mensura::detail {

struct Instant {
  double days = 0;  ///< Since 1970 began; without a date, since midnight.
  bool has_date = false;
  /// "UTC" if it has an `offset`, else the zone's name if that is not known, else empty.
  std::string zone{};
  double offset = 0;  ///< In days: how far its clock is ahead of UTC.
  int year = -1;      ///< As it is written, if it is.
};

/// Reads 2026-12-25, 2026/12/25, 2026-12, 25.12.2026, 12/25/26, Fri, 25 Dec 2026, December 25th,
/// 2026, Dec 2026 and Dec-26; each with or without a time such as 14:30, 14:30:05.2Z, 14:30+01:00
/// or 2:30 PM EST; 20261225T1430; or a time alone. The days are those of its own clock.
class InstantParser {
 public:
  /// `day_first` is for dates such as 03/04/2026. A year of two digits is at least `first_year`.
  static std::optional<Instant> parse(std::string_view text, bool day_first,
                                      int first_year = 1969) {
    if (text.size() > longest || std::ranges::none_of(text, is_digit)) return std::nullopt;
    const std::string lower = folded(text);
    if (lower.size() >= 13 && lower[8] == 't' && parse_count(lower.substr(0, 8))) {
      const bool has_seconds = lower.size() > 13 && is_digit(lower[13]);
      return by_pattern(lower, has_seconds ? "yyyyMMdd'T'HHmmssX" : "yyyyMMdd'T'HHmmX");
    }
    InstantParser parser(lower, first_year);
    const std::size_t colon = text.find(':');
    const bool has_date = colon == std::string_view::npos || colon > 2;
    const std::optional<double> date = has_date ? parser.date(day_first) : 0;
    if (!date) return std::nullopt;
    if (has_date && parser.rest_.empty()) return parser.instant(*date, true);
    parser.skip(" ,");
    if (!parser.take("at ")) parser.take("t");
    const std::optional<double> time = parser.time();
    return time && parser.rest_.empty() ? std::optional(parser.instant(*date + *time, has_date))
                                        : std::nullopt;
  }

  /// By a pattern of Java's SimpleDateFormat, as ARFF files have.
  static std::optional<Instant> by_pattern(std::string_view text, std::string_view pattern,
                                           int first_year = 1969) {
    if (text.size() > longest) return std::nullopt;
    InstantParser parser(text, first_year);
    Field year{1970, 4};
    Field month{1, 2};
    Field day{1, 2};
    std::array<int, 3> clock{};
    for (bool is_quoted = false; !pattern.empty();) {
      const char letter = pattern[0];
      const bool is_field = !is_quoted && is_letter(letter);
      const std::size_t size =
          is_field ? std::min(pattern.find_first_not_of(letter), pattern.size()) : 1;
      pattern.remove_prefix(size);
      // Where fields touch, only their widths part them.
      const std::size_t digits = !pattern.empty() && is_letter(pattern[0]) ? size : 5;
      if (letter == '\'') {
        is_quoted = !is_quoted;
      } else if (!is_field) {
        if (!parser.take(std::string(1, lower_case(letter)))) return std::nullopt;
      } else if (letter == 'y' || letter == 'Y' || letter == 'd') {
        (letter == 'd' ? day : year) = parser.number(digits);
      } else if (letter == 'M') {
        month = size > 2 ? parser.number_or_month() : parser.number(digits);
      } else if (const auto place = std::string_view("hHkKmmmmssss").find(letter); place < 12) {
        clock[place / 4] = parser.number(digits).value;
      } else if (letter == 'a') {
        parser.half_of_day(clock[0]);
      } else if (letter == 'E') {
        parser.name(weekdays);
      } else if (letter == 'S') {
        parser.skip("0123456789");
      } else {
        parser.zone();
      }
    }
    const std::optional<double> date = parser.days(year, month, day);
    const std::optional<double> time = fraction(clock[0], clock[1], clock[2]);
    return date && time && parser.rest_.empty() ? std::optional(parser.instant(*date + *time, true))
                                                : std::nullopt;
  }

 private:
  struct Field {
    int value = -1;
    std::size_t digits = 0;  // 0 for a month's name.
  };

  static constexpr std::size_t longest = 80;
  static constexpr std::array<std::string_view, 7> weekdays{
      "monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
  static constexpr std::array<std::string_view, 12> months{
      "january", "february", "march",     "april",   "may",      "june",
      "july",    "august",   "september", "october", "november", "december"};

  static bool is_letter(char c) { return lower_case(c) >= 'a' && lower_case(c) <= 'z'; }

  /// The abbreviations of RFC 822, and others that have one usual meaning, with their hours.
  static constexpr std::array<std::pair<std::string_view, int>, 22> zones{
      {{"z", 0},    {"utc", 0},  {"gmt", 0},   {"est", -5}, {"edt", -4}, {"cst", -6},
       {"cdt", -5}, {"mst", -7}, {"mdt", -6},  {"pst", -8}, {"pdt", -7}, {"wet", 0},
       {"west", 1}, {"bst", 1},  {"cet", 1},   {"cest", 2}, {"eet", 2},  {"eest", 3},
       {"jst", 9},  {"kst", 9},  {"aest", 10}, {"aedt", 11}}};

  InstantParser(std::string_view text, int first_year) : rest_(text), first_year_(first_year) {}

  [[nodiscard]] Instant instant(double days, bool has_date) const {
    return {days, has_date, zone_, offset_hours_ / 24, year_};
  }

  void skip(std::string_view any_of) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(any_of), rest_.size()));
  }

  bool take(std::string_view word) {
    const bool is_next = is_word(rest_.substr(0, word.size()), word);
    rest_.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  Field number(std::size_t most_digits = 5) {
    Field field{0, 0};
    for (; !rest_.empty() && is_digit(rest_[0]) &&
           field.digits < std::min<std::size_t>(most_digits, 5);
         rest_.remove_prefix(1), ++field.digits)
      field.value = 10 * field.value + (rest_[0] - '0');
    return field.digits > 0 ? field : Field{};
  }

  /// Passes one of `names`, or at least its first three letters. Gives its place from 1, or else 0.
  int name(std::span<const std::string_view> names) {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    for (int n = 0; n < std::ssize(names) && word.size() >= 3; ++n) {
      if (!is_word(word, names[n].substr(0, word.size()))) continue;
      rest_.remove_prefix(word.size());
      return n + 1;
    }
    return 0;
  }

  Field number_or_month() {
    if (const int month = name(months); month > 0) return {month, 0};
    const Field field = number();
    for (const std::string_view ordinal : {"st", "nd", "rd", "th"}) take(ordinal);
    return field;
  }

  std::optional<double> date(bool day_first) {
    constexpr std::string_view year_sign = "\xE5\xB9\xB4";  // Of Chinese and Japanese dates.
    constexpr std::string_view month_sign = "\xE6\x9C\x88";
    constexpr std::string_view day_sign = "\xE6\x97\xA5";
    if (name(weekdays) > 0) skip("., ");
    const Field a = number_or_month();
    const char mark = rest_.empty() ? '\0' : rest_[0];
    if (!take(year_sign)) skip("-/. ");
    const Field b = number_or_month();
    if (a.value < 0 || b.value < 0) return std::nullopt;
    const bool is_year = b.digits == 4 || (b.digits == 2 && mark == '-');
    if (rest_.empty() && a.digits == 0 && is_year) return days(b, a, {1, 1});
    if (rest_.empty())
      return a.digits == 4 && b.digits == 2 && mark == '-' ? days(a, b, {1, 1}) : std::nullopt;
    if (!take(month_sign)) skip("-/., ");
    const Field c = number();
    take(day_sign);
    const bool has_name = a.digits == 0 || b.digits == 0;
    if (mark == ' ' && !has_name) return std::nullopt;
    if (a.digits == 4) return days(a, b, c);
    // With a short year, 1.2.10 could be a version and 10-11-12 a code.
    const bool is_padded = mark == '.' && a.digits == 2 && b.digits == 2;
    if (c.digits != 4 && (c.digits != 2 || (mark != '/' && !has_name && !is_padded)))
      return std::nullopt;
    return (has_name ? b.digits == 0 : day_first) ? days(c, b, a) : days(c, a, b);
  }

  std::optional<double> days(Field year, Field month, Field day) {
    if (year.value < 0 || month.value < 1 || month.value > 12 || day.value < 1 || day.value > 31)
      return std::nullopt;
    year_ = year.value;
    if (year.digits == 2) year.value = first_year_ + (year.value + 100 - first_year_ % 100) % 100;
    const std::chrono::year_month_day date{std::chrono::year(year.value),
                                           std::chrono::month(month.value),
                                           std::chrono::day(day.value)};
    if (!date.ok()) return std::nullopt;
    return std::chrono::sys_days(date).time_since_epoch().count();
  }

  static std::optional<double> fraction(int hour, int minute, int second) {
    if (hour < 0 || hour > 24 || minute < 0 || minute > 59 || second < 0 || second > 60)
      return std::nullopt;
    return ((hour * 60.0 + minute) * 60 + second) / 86400;
  }

  void half_of_day(int& hour) {
    const bool is_pm = take("pm") || take("p.m.");
    if ((is_pm || take("am") || take("a.m.")) && hour >= 0 && hour <= 12)
      hour = hour % 12 + (is_pm ? 12 : 0);
  }

  /// Z, UTC, an abbreviation such as GMT or CEST, an offset, or both.
  void zone() {
    const std::string_view word(rest_.begin(), std::ranges::find_if_not(rest_, is_letter));
    if (is_word(word, "z") || is_word(word, "utc") ||
        (word.size() >= 3 && word.size() <= 4 && lower_case(word.back()) == 't')) {
      rest_.remove_prefix(word.size());
      const auto known =
          std::ranges::find(zones, lower_case(word), &decltype(zones)::value_type::first);
      zone_ = known != zones.end() ? "UTC" : lower_case(word);
      offset_hours_ = known != zones.end() ? known->second : 0;
    }
    const bool is_behind = take("-");
    if (!is_behind && !take("+")) return;
    const int hours = std::max(number(2).value, 0);
    take(":");
    const int minutes = std::max(number(2).value, 0);
    skip("0123456789:");
    zone_ = "UTC";
    offset_hours_ = (is_behind ? -1 : 1) * (hours + minutes / 60.0);
  }

  std::optional<double> time() {
    int hour = number().value;
    const Field minute = take(":") ? number() : Field{};
    const int second = take(":") ? number().value : 0;
    if (take(".") || take(",")) skip("0123456789");
    skip(" ");
    half_of_day(hour);
    skip(" ");
    zone();
    return minute.digits == 2 ? fraction(hour, minute.value, second) : std::nullopt;
  }

  std::string_view rest_;
  int first_year_;
  int year_ = -1;
  std::string zone_;
  double offset_hours_ = 0;
};

/// Empty for what is no date or time. A declared pattern is tried first. Dates with points have the
/// day first, unless it is known otherwise; for others the order must be known or make no
/// difference.
inline std::optional<Instant> parse_instant(std::string_view text, const Spelling& spelling) {
  const int year = spelling.first_year;
  if (!spelling.date_pattern.empty()) {
    if (auto instant = InstantParser::by_pattern(text, spelling.date_pattern, year)) return instant;
  }
  std::optional<Instant> by_day =
      InstantParser::parse(text, spelling.day_first.value_or(true), year);
  if (spelling.day_first || (by_day && text.find_first_of("/-.") > 2)) return by_day;
  std::optional<Instant> by_month = InstantParser::parse(text, false, year);
  if (!by_day || !by_month) return by_day ? by_day : by_month;
  return by_day->days == by_month->days || text.find('.') < 3 ? by_day : std::nullopt;
}

}  // namespace mensura::detail
