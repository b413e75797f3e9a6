#pragma once

#include <algorithm>
#include <string_view>

#include <mensura/core/numerals.hpp>

// Text that a spreadsheet would take for a formula.

namespace mensura::detail {

/// Whether a spreadsheet would run this text as a formula, once any leading apostrophes are off.
inline bool looks_like_formula(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of('\''), text.size()));
  return text.find_first_of("=+-@\t\r") == 0 && !parse_number(text);
}

/// Takes off the apostrophe that `csv_cell` puts before a formula.
inline std::string_view unguarded(std::string_view text) {
  return text.substr(text.starts_with('\'') && looks_like_formula(text) ? 1 : 0);
}

}  // namespace mensura::detail
