#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include <mensura/core/check.hpp>

namespace mensura {

/// One cell of a table: a number, some text, or a gap. It converts from each of those, so that a
/// `Record` can be written as `{{"age", 31}, {"job", "skilled"}, {"savings", {}}}`.
class Value {
 public:
  // NOLINTBEGIN(*-explicit-*)
  Value() = default;
  /// A gap.
  Value(std::nullopt_t /*gap*/) {}

  /// NaN is a gap. A `bool` is the text "true" or "false", and a `char` is a letter.
  template <class T>
    requires std::is_arithmetic_v<T>
  Value(T number) {
    if constexpr (std::same_as<T, bool>) {
      text_ = number ? "true" : "false";
    } else if constexpr (std::same_as<T, char>) {
      *this = Value(std::string(1, number));
    } else if constexpr (std::integral<T> && sizeof(T) > 4) {
      if (std::abs(static_cast<double>(number)) < 1e15) {
        number_ = static_cast<double>(number);
      } else {  // A double may not hold it.
        *this = Value(std::to_string(number));
      }
    } else if (const auto wide = static_cast<double>(number); detail::is_finite(wide)) {
      number_ = wide;
    } else if (!detail::is_nan(wide)) {
      text_ = "infinity";
    }
  }

  /// Text stays as it is written, and may also spell a number. "", NA, ? and their like are gaps.
  template <std::convertible_to<std::string_view> T>
  Value(const T& text) : Value(parsed(text)) {}

  /// The value, or a gap if it is empty.
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  // NOLINTEND(*-explicit-*)

  /// Text whose `number`, if it has one, was read by the rules of some locale.
  Value(std::string_view text, std::optional<double> number);

  /// Text as it stands, so that NA is no gap.
  static Value verbatim(std::string_view text);

  /// Whether it has neither a number nor a text.
  [[nodiscard]] bool is_gap() const {
    return !number_ && (text_.empty() || form_ == Form::gap_mark);
  }
  /// Whether it came as a number or a gap, and not as text.
  [[nodiscard]] bool is_typed() const { return form_ == Form::typed; }
  /// The number that it is or spells, if any.
  [[nodiscard]] std::optional<double> number() const { return number_; }

  /// The text, or the shortest spelling of the number. Empty for a gap.
  [[nodiscard]] std::string text() const;

  /// Whether both have one number and one `text`.
  bool operator==(const Value& other) const {
    return number_ == other.number_ && text() == other.text();
  }

 private:
  friend class DataFrame;

  enum class Form : std::uint8_t { typed, written, gap_mark, verbatim };

  static Value parsed(std::string_view text);

  std::optional<double> number_;
  std::string text_;
  Form form_ = Form::typed;
};

/// One row of a table, by column name.
using Record = std::map<std::string, Value>;

}  // namespace mensura
