#include <array>

#include <mensura/core/numerals.hpp>
#include <mensura/table/value.hpp>

namespace mensura {

Value Value::parsed(std::string_view text) { return {text, detail::parse_number(text)}; }

Value::Value(std::string_view text, std::optional<double> number)
    : number_(number),
      text_(detail::trimmed(text)),
      form_(!number && detail::marks_missing_value(text_) ? Form::gap_mark : Form::written) {}

Value Value::verbatim(std::string_view text) {
  Value value;
  value.number_ = detail::parse_number(text);
  value.text_ = text;
  value.form_ = Form::verbatim;
  return value;
}

std::string Value::text() const {
  if (is_gap()) return "";
  if (!text_.empty() || !number_) return text_;
  std::array<char, 32> digits{};
  const auto format = std::abs(*number_) < 1e15 && *number_ == std::floor(*number_)
                          ? std::chars_format::fixed
                          : std::chars_format::general;
  return {digits.data(),
          std::to_chars(digits.data(), digits.data() + digits.size(), *number_ + 0.0, format).ptr};
}

}  // namespace mensura
