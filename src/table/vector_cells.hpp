#pragma once

#include <mensura/table/data_frame.hpp>

// A cell that holds a whole vector, as pandas, NumPy, JSON and pgvector write one.

namespace mensura::detail {

/// Puts the items of a list in brackets, or of a bare run of words, into `items`. Returns whether
/// it has brackets.
inline bool cut_list(std::string_view text, std::vector<std::string_view>& items) {
  items.clear();
  if (text.starts_with("array([") || text.starts_with("tensor(["))
    text = text.substr(text.find('['), text.rfind(']') + 1 - text.find('['));
  const auto is_between = [&](std::string_view marks) {
    return text.size() > 1 && text.front() == marks[0] && text.back() == marks[1];
  };
  bool has_brackets = false;
  for (; is_between("[]") || is_between("{}") || is_between("()"); has_brackets = true)
    text = text.substr(1, text.size() - 2);
  const auto is_gap = [&](char c) {
    return c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == ';' ||
           (c == ',' && has_brackets);
  };
  const bool has_commas = !has_brackets && std::ranges::none_of(text, is_gap);
  const auto parts = [&](char c) { return is_gap(c) || (has_commas && c == ','); };
  for (auto at = text.begin(); (at = std::find_if_not(at, text.end(), parts)) != text.end();) {
    std::string_view item(at, std::find_if(at, text.end(), parts));
    at += std::ssize(item);
    if (item.starts_with("np.") && item.ends_with(')'))  // As in np.float32(0.5).
      item = item.substr(item.find('(') + 1, item.size() - item.find('(') - 2);
    items.push_back(is_word(item, "null") || item == "None" ? "" : item);
  }
  return has_brackets;
}

/// The count of a vector's numbers, or 0 if the cell is none. A few bare numbers, or two in round
/// brackets, may be a telephone number or an amount.
inline Index vector_length(std::string_view text) {
  constexpr std::size_t least_bare = 8;
  std::vector<std::string_view> items;
  if (text.size() < 2 * least_bare - 1 && text.find_first_of("[{(") != 0) return 0;
  const bool has_brackets = cut_list(text, items);
  const auto is_number = [](std::string_view item) {
    return parse_number(item) || marks_missing_value(item) || item == "...";
  };
  const bool is_amount =
      text.starts_with('(') && items.size() < 3 && text.find(' ') == std::string_view::npos;
  if (is_amount || (!has_brackets && items.size() < least_bare)) return 0;
  return std::ranges::all_of(items, is_number) ? std::ssize(items) : 0;
}

/// Short lists that differ in length are no vectors, but text.
inline constexpr Index longest_list = 16;

/// The name of a vector's item: v[0], v[1] and so on.
inline std::string item_name(const std::string& vector, Index place) {
  return vector + '[' + std::to_string(place) + ']';
}

/// The name of the vector that a column is an item of, or else its own.
inline std::string vector_name(const std::string& column) {
  return column.ends_with(']') ? column.substr(0, column.rfind('[')) : column;
}

/// Puts the columns of its items after each column of vectors, unless that is among the `named`.
/// Returns the names of those that it spread. Throws DataError for a vector that is cut short.
std::vector<std::string> spread_vectors(DataFrame& table, const std::vector<std::string>& named);

}  // namespace mensura::detail
