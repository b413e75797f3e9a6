#include <mensura/table/value.hpp>

#include "amounts.hpp"

namespace mensura {

Value Value::parsed(std::string_view text) { return {text, detail::parse_number(text)}; }

Value::Value(std::string_view text, std::optional<double> number) : number_(number) {
  text = detail::trimmed(text);
  // Codes such as 007, and whole numbers too long for a double, must stay apart as categories.
  const bool is_code = text.size() > 1 && (text[0] == '0' || text.size() > 15) &&
                       text.find_first_not_of("0123456789") == std::string_view::npos;
  const auto amount = number ? detail::split_amount(text) : std::nullopt;
  const bool has_unit = amount && !amount->unit.empty();
  if (number ? is_code || has_unit : !detail::marks_missing_value(text)) text_ = text;
}

Value Value::verbatim(std::string_view text) {
  Value value(text);
  value.text_ = text;
  return value;
}

std::string Value::text() const {
  if (!text_.empty() || !number_) return text_;
  std::array<char, 32> digits{};
  const auto format = std::abs(*number_) < 1e15 && *number_ == std::floor(*number_)
                          ? std::chars_format::fixed
                          : std::chars_format::general;
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), *number_ + 0.0, format).ptr};
}

}  // namespace mensura
