#pragma once

#include <array>
#include <chrono>
#include <optional>
#include <string_view>

#include <mensura/core/numerals.hpp>

// Dates and times of day, as tables have them.

namespace mensura::detail {

struct Instant {
  double days = 0;  ///< Since 1970 began; without a date, since midnight.
  bool has_date = false;
};

/// Reads 2026-12-25, 2026/12/25, 2026-12, 25.12.2026, 12/25/2026, 12/25/26, 25 Dec 2026 and
/// December 25, 2026; each with or without a time such as 14:30, 14:30:05.2Z, 14:30+01:00 or
/// 2:30 PM; or such a time alone. A time stays local: its zone is passed over.
class InstantParser {
 public:
  /// `day_first` is for dates such as 03/04/2026.
  static std::optional<Instant> parse(std::string_view text, bool day_first) {
    InstantParser parser(text);
    const std::size_t colon = text.find(':');
    const bool has_date = colon == std::string_view::npos || colon > 2;
    const std::optional<double> date = has_date ? parser.date(day_first) : 0;
    if (!date) return std::nullopt;
    if (has_date && parser.rest_.empty()) return Instant{*date, true};
    parser.skip("T ,");
    const std::optional<double> time = parser.time();
    return time && parser.rest_.empty() ? std::optional(Instant{*date + *time, has_date})
                                        : std::nullopt;
  }

 private:
  struct Field {
    int value = -1;
    std::size_t digits = 0;  // 0 for a month's name.
  };

  explicit InstantParser(std::string_view text) : rest_(text) {}

  void skip(std::string_view any_of) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(any_of), rest_.size()));
  }

  bool take(std::string_view word) {
    const bool is_next = is_word(rest_.substr(0, word.size()), word);
    rest_.remove_prefix(is_next ? word.size() : 0);
    return is_next;
  }

  Field number() {
    Field field{0, 0};
    for (; !rest_.empty() && is_digit(rest_[0]) && field.digits < 5;
         rest_.remove_prefix(1), ++field.digits)
      field.value = 10 * field.value + (rest_[0] - '0');
    return field.digits > 0 ? field : Field{};
  }

  Field number_or_month() {
    constexpr std::array<std::string_view, 12> months{
        "january", "february", "march",     "april",   "may",      "june",
        "july",    "august",   "september", "october", "november", "december"};
    for (int m = 0; m < 12; ++m) {
      if (take(months[m]) || take(months[m].substr(0, 3))) return {m + 1, 0};
    }
    return number();
  }

  std::optional<double> date(bool day_first) {
    const Field a = number_or_month();
    const char mark = rest_.empty() ? '\0' : rest_[0];
    skip("-/. ");
    const Field b = number_or_month();
    if (a.value < 0 || b.value < 0) return std::nullopt;
    if (rest_.empty())
      return a.digits == 4 && b.digits == 2 && mark == '-' ? days(a, b, {1, 1}) : std::nullopt;
    skip("-/., ");
    const Field c = number();
    const bool has_name = a.digits == 0 || b.digits == 0;
    if (mark == ' ' && !has_name) return std::nullopt;
    if (a.digits == 4) return days(a, b, c);
    // With a short year, only slashes or a name tell a date from a version or a code.
    if (c.digits != 4 && (c.digits != 2 || (mark != '/' && !has_name))) return std::nullopt;
    return (has_name ? b.digits == 0 : day_first) ? days(c, b, a) : days(c, a, b);
  }

  static std::optional<double> days(Field year, Field month, Field day) {
    if (month.value > 12 || day.value < 1 || day.value > 31) return std::nullopt;
    if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // As POSIX has it.
    const std::chrono::year_month_day date{std::chrono::year(year.value),
                                           std::chrono::month(month.value),
                                           std::chrono::day(day.value)};
    if (!date.ok()) return std::nullopt;
    return std::chrono::sys_days(date).time_since_epoch().count();
  }

  std::optional<double> time() {
    int hour = number().value;
    const Field minute = take(":") ? number() : Field{};
    const int second = take(":") ? number().value : 0;
    if (take(".")) skip("0123456789");
    skip(" ");
    const bool is_pm = take("pm");
    if ((is_pm || take("am")) && hour >= 1 && hour <= 12) hour = hour % 12 + (is_pm ? 12 : 0);
    if (!take("z") && !take("utc") && (take("+") || take("-"))) skip("0123456789:");
    if (hour < 0 || hour > 24 || minute.digits != 2 || minute.value > 59 || second < 0 ||
        second > 60)
      return std::nullopt;
    return ((hour * 60.0 + minute.value) * 60 + second) / 86400;
  }

  std::string_view rest_;
};

}  // namespace mensura::detail
