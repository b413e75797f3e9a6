#pragma once

#include <array>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <mensura/core/check.hpp>

// The syntax of delimited text: records, cells and numbers. What they mean is in csv_layout.hpp.

namespace mensura::detail {

/// A finite number, written with this decimal mark and perhaps a leading plus.
inline std::optional<double> parse_number(std::string_view cell, char decimal_mark) {
  cell.remove_prefix(std::min(cell.find_first_not_of(' '), cell.size()));
  cell.remove_suffix(cell.size() - (cell.find_last_not_of(' ') + 1));
  if (cell.starts_with('+') && !cell.starts_with("+-")) cell.remove_prefix(1);
  std::string with_point;
  if (decimal_mark == ',') {
    if (cell.find('.') != std::string_view::npos) return std::nullopt;
    with_point = cell;
    std::replace(with_point.begin(), with_point.end(), ',', '.');
    cell = with_point;
  }
  double value = 0;
  const auto [end, error] = std::from_chars(cell.data(), cell.data() + cell.size(), value);
  if (error != std::errc{} || end != cell.data() + cell.size() || !is_finite(value))
    return std::nullopt;
  return value;
}

inline bool looks_numeric(std::string_view cell) {
  return parse_number(cell, '.') || parse_number(cell, ',');
}

/// Whether a spreadsheet would run this text as a formula, once any leading apostrophes are off.
inline bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.find_first_of("=+-@\t\r") == 0 && !parse_number(text, '.');
}

/// Text cut into records and cells, as in RFC 4180. Any line ending will do, blank lines are
/// skipped, and space around a cell is dropped. The separator ' ' stands for any run of blanks.
class Records {
 public:
  Records() = default;

  Records(std::string_view text, char separator, Index most_records) : separator_(separator) {
    while (!text.empty() && size() < most_records && !unclosed_quote_) {
      skip_blanks(text);
      if (!text.empty() && !is_line_end(text[0])) read_record(text);
      if (!text.empty()) {
        text.remove_prefix(text.starts_with("\r\n") ? 2 : 1);
        ++line_;
      }
    }
  }

  [[nodiscard]] Index size() const { return std::ssize(lines_); }
  [[nodiscard]] Index width(Index record) const { return starts_[record + 1] - starts_[record]; }
  [[nodiscard]] Index line(Index record) const { return lines_[record]; }

  /// Empty beyond the record's last cell.
  [[nodiscard]] std::string_view cell(Index record, Index column) const {
    if (column >= width(record)) return {};
    const Index i = starts_[record] + column;
    return std::string_view(cells_).substr(bounds_[i], bounds_[i + 1] - bounds_[i]);
  }

  template <class Predicate>
  [[nodiscard]] Index count_cells(Index record, const Predicate& predicate) const {
    Index count = 0;
    for (Index j = 0; j < width(record); ++j) count += predicate(cell(record, j)) ? 1 : 0;
    return count;
  }

  /// The line of a quote that is never closed, where reading ended.
  [[nodiscard]] std::optional<Index> unclosed_quote() const { return unclosed_quote_; }

 private:
  static bool is_line_end(char c) { return c == '\n' || c == '\r'; }

  [[nodiscard]] bool is_separator(char c) const {
    return c == separator_ || (separator_ == ' ' && c == '\t');
  }

  void skip_blanks(std::string_view& text) const {
    text.remove_prefix(
        std::min(text.find_first_not_of(separator_ == '\t' ? " " : " \t"), text.size()));
  }

  void read_record(std::string_view& text) {
    lines_.push_back(line_);
    while (true) {
      read_cell(text);
      if (text.empty() || is_line_end(text[0])) break;
      text.remove_prefix(1);
      skip_blanks(text);
      if (separator_ == ' ' && (text.empty() || is_line_end(text[0]))) break;
    }
    starts_.push_back(std::ssize(bounds_) - 1);
  }

  void read_cell(std::string_view& text) {
    if (text.starts_with('"')) read_quoted(text);
    std::size_t length = 0;
    while (length < text.size() && !is_separator(text[length]) && !is_line_end(text[length]))
      ++length;
    const std::string_view plain = text.substr(0, length);
    cells_ += plain.substr(0, plain.find_last_not_of(" \t") + 1);
    text.remove_prefix(length);
    bounds_.push_back(cells_.size());
  }

  void read_quoted(std::string_view& text) {
    const Index opened = line_;
    for (text.remove_prefix(1); !text.empty(); text.remove_prefix(1)) {
      if (text[0] == '"') {
        text.remove_prefix(1);
        if (!text.starts_with('"')) return;
      }
      if (text.starts_with("\r\n")) text.remove_prefix(1);
      if (is_line_end(text[0])) ++line_;
      cells_ += text[0];
    }
    unclosed_quote_ = opened;
  }

  char separator_ = ',';
  Index line_ = 1;
  std::string cells_;                   // Every cell, unquoted, end to end.
  std::vector<std::size_t> bounds_{0};  // Where each begins, and the last ends.
  std::vector<Index> starts_{0};        // Each record's first cell, and one past the last.
  std::vector<Index> lines_;
  std::optional<Index> unclosed_quote_;
};

}  // namespace mensura::detail
