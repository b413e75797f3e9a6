#pragma once

#include <algorithm>
#include <iomanip>
#include <ostream>
#include <string>
#include <vector>

#include <mensura/core/error.hpp>

#include "commands.hpp"

// A result as text for people.

namespace cli {

/// `text` on one line, with nothing that a terminal would obey.
inline std::string printable(std::string text) {
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' || c == 0x7F; }, ' ');
  return text;
}

inline std::string as_words(std::string key) {
  std::ranges::replace(key, '_', ' ');
  return printable(key);
}

inline std::string as_text(const Result& value) {  // NOLINT(misc-no-recursion): results are shallow
  if (value.is_string()) return printable(value.get<std::string>());
  if (value.is_number_float())
    return mensura::detail::concat(std::setprecision(4), value.get<double>());
  if (value.is_null()) return "-";
  if (!value.is_structured()) return value.dump();
  std::string text;
  for (const auto& item : value.items()) {
    if (!text.empty()) text += ", ";
    text += (value.is_object() ? as_words(item.key()) + ' ' : "") + as_text(item.value());
  }
  return text;
}

inline void print_table(std::ostream& out, const Result& rows) {
  std::vector<std::vector<std::string>> lines(1);
  for (const auto& item : rows.front().items()) lines.front().push_back(as_words(item.key()));
  for (const Result& row : rows) {
    lines.emplace_back();
    for (const Result& value : row) lines.back().push_back(as_text(value));
  }
  std::vector<std::size_t> widths(lines.front().size());
  for (const auto& line : lines) {
    for (std::size_t j = 0; j < line.size(); ++j) widths[j] = std::max(widths[j], line[j].size());
  }
  for (const auto& line : lines) {
    for (std::size_t j = 0; j + 1 < line.size(); ++j) {
      out << line[j] << std::string(widths[j] + 2 - line[j].size(), ' ');
    }
    out << line.back() << '\n';
  }
}

inline void print_result(std::ostream& out, const Result& result) {
  for (const auto& item : result.items()) {
    const Result& value = item.value();
    if (value.empty()) continue;
    if (value.is_array() && value.front().is_object()) {
      print_table(out, value);
    } else {
      out << as_words(item.key()) << ": " << as_text(value) << '\n';
    }
  }
}

}  // namespace cli
