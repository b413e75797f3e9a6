#include "arrow_cells.hpp"

#include <chrono>

#include <mensura/core/numerals.hpp>

namespace mensura::detail {
namespace {

constexpr Index seconds_per_day = 86400;

std::string padded(Index number, std::size_t digits) {
  const std::string text = std::to_string(number);
  return std::string(digits - std::min(digits, text.size()), '0') + text;
}

/// The quotient, rounded down, and the remainder.
std::pair<Index, Index> divided(Index count, Index unit) {
  const Index rest = count % unit;
  return {count / unit - (rest < 0 ? 1 : 0), rest < 0 ? rest + unit : rest};
}

/// By the letter of a format's unit.
Index ticks_per_second(char unit) {
  constexpr std::array<Index, 4> ticks{1, 1000, 1'000'000, 1'000'000'000};
  return ticks[std::min<std::size_t>(std::string_view("smun").find(unit), 3)];
}

std::string date_text(Index days) {
  const std::chrono::year_month_day date(
      std::chrono::sys_days(std::chrono::days(std::clamp<Index>(days, -719528, 2932896))));
  return padded(static_cast<int>(date.year()), 4) + '-' +
         padded(static_cast<unsigned>(date.month()), 2) + '-' +
         padded(static_cast<unsigned>(date.day()), 2);
}

std::string time_text(Index ticks, Index per_second) {
  const auto [seconds, rest] = divided(ticks, per_second);
  const std::string text = padded(seconds / 3600, 2) + ':' + padded(seconds / 60 % 60, 2) + ':' +
                           padded(seconds % 60, 2);
  return rest == 0 ? text : text + '.' + padded(rest * 1'000'000 / per_second, 6);
}

std::string duration_text(double seconds) {
  std::array<char, 64> digits{};
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), std::abs(seconds),
                                  std::chars_format::fixed)
                        .ptr;
  return (seconds < 0 ? "-PT" : "PT") + std::string(digits.data(), end) + 'S';
}

std::optional<std::string> temporal_text(const ArrowCell& cell, std::string_view format) {
  if (format == "tdD") return date_text(cell.integer('i'));
  if (format == "tdm") return date_text(divided(cell.integer('l'), 1000 * seconds_per_day).first);
  if (format == "tin") {
    constexpr double days_per_month = 30;
    const auto parts = cell.item<std::array<std::int32_t, 4>>();
    const auto nanoseconds = static_cast<double>(cell.item<std::array<std::int64_t, 2>>()[1]);
    return duration_text((parts[0] * days_per_month + parts[1]) * seconds_per_day +
                         nanoseconds / 1e9);
  }
  if (format.size() < 3) return std::nullopt;
  const Index per_second = ticks_per_second(format[2]);
  if (format[1] == 't') return time_text(cell.integer(per_second <= 1000 ? 'i' : 'l'), per_second);
  if (format[1] == 'D')
    return duration_text(static_cast<double>(cell.integer('l')) / static_cast<double>(per_second));
  if (format[1] != 's') return std::nullopt;
  const auto [days, ticks] = divided(cell.integer('l'), per_second * seconds_per_day);
  return date_text(days) + ' ' + time_text(ticks, per_second) +
         (format.ends_with(':') ? "" : "+00:00");
}

/// All its digits. The format is "d:precision,scale", and perhaps ",bits".
std::string decimal_text(const ArrowCell& cell, std::string_view format) {
  format.remove_prefix(format.find(',') + 1);
  const std::size_t comma = format.find(',');
  const auto scale = static_cast<Index>(parse_number(format.substr(0, comma)).value_or(0));
  const Index bits =
      comma == std::string_view::npos ? 128 : parse_count(format.substr(comma + 1)).value_or(128);
  std::vector<std::uint32_t> words(bits / 32);  // In two's complement, the lowest first.
  std::memcpy(words.data(), cell.buffer(1) + cell.place * bits / 8, bits / 8);
  const bool is_negative = words.back() >> 31U != 0;
  for (bool carries = true; std::uint32_t& word : words) {
    if (is_negative) word = ~word + (carries ? 1 : 0);
    carries = carries && word == 0;
  }
  std::ranges::reverse(words);
  std::string text(std::max<Index>(-scale, 0), '0');  // Backwards.
  while (std::ssize(text) <= scale || std::ranges::count(words, 0U) < std::ssize(words)) {
    std::uint64_t rest = 0;
    for (std::uint32_t& word : words) {
      rest = rest << 32U | word;
      word = static_cast<std::uint32_t>(rest / 10);
      rest %= 10;
    }
    text += static_cast<char>('0' + rest);
  }
  if (scale > 0) text.insert(scale, 1, '.');
  if (is_negative) text += '-';
  return {text.rbegin(), text.rend()};
}

/// As they are if they can be printed. Else in hexadecimal, and 16 of them as a UUID.
std::string binary_text(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char c) { return c >= ' ' && c <= '~'; }))
    return std::string(bytes);
  std::string text;
  for (const unsigned char byte : bytes) {
    const std::size_t size = text.size();
    if (bytes.size() == 16 && (size == 8 || size == 13 || size == 18 || size == 23)) text += '-';
    text += {"0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
  }
  return text;
}

}  // namespace

Index ArrowCell::integer(char format) const {
  switch (format) {
    case 'c': return item<std::int8_t>();
    case 'C': return item<std::uint8_t>();
    case 's': return item<std::int16_t>();
    case 'S': return item<std::uint16_t>();
    case 'i': return item<std::int32_t>();
    case 'I': return item<std::uint32_t>();
    default: return item<std::int64_t>();
  }
}

std::string_view ArrowCell::bytes(std::string_view format) const {
  if (format[0] == 'w') {
    const Index size = parse_count(format.substr(2)).value_or(0);
    return {buffer(1) + place * size, static_cast<std::size_t>(size)};
  }
  if (format[0] != 'v') {
    const auto [first, end] = range(format[0] == 'U' || format[0] == 'Z');
    return {buffer(2) + first, buffer(2) + end};
  }
  // A view holds its length, and then a short text itself, or else a prefix and where the text is.
  constexpr std::int32_t longest_inside = 12;
  const auto [length, prefix, data, offset] = item<std::array<std::int32_t, 4>>();
  return {length <= longest_inside ? buffer(1) + 16 * place + 4 : buffer(2 + data) + offset,
          static_cast<std::size_t>(length)};
}

std::optional<Value> ArrowCell::value(std::string_view format) const {
  if (format == "g") return item<double>();
  if (format == "f") return item<float>();
  if (format == "e")
    return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(item<std::uint16_t>()));
  if (format == "L") return item<std::uint64_t>();
  if (format.size() == 1 && format.find_first_of("cCsSiIl") == 0) return integer(format[0]);
  if (format == "b") return bit(1) ? "True" : "False";
  if (format == "n") return Value();
  if (is_string(format)) return Value::verbatim(bytes(format));
  if (format == "z" || format == "Z" || format == "vz" || format[0] == 'w')
    return Value::verbatim(binary_text(bytes(format)));
  if (format[0] == 'd') return decimal_text(*this, format);
  const std::optional<std::string> text =
      format[0] == 't' ? temporal_text(*this, format) : std::nullopt;
  return text ? std::optional(Value(*text, std::nullopt)) : std::nullopt;
}

}  // namespace mensura::detail
