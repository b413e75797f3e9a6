#pragma once

#include "text_table.hpp"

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
    return is_blank(c) || is_line_end(c) || c == ';' || (c == ',' && has_brackets);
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

/// For each column, the length of the vectors in the first rows, or 0. Short lists of different
/// lengths are no vectors, and neither is a column that an option names.
inline std::vector<Index> find_vectors(const TextTable& table) {
  constexpr Index rows_seen = 1000;
  constexpr Index longest_list = 16;
  std::vector<Index> lengths(table.names.size(), -1);
  TextCursor at = table.body;
  TextRecord record;
  const auto is_open = [](Index length) {
    return length < 0 || (length > 0 && length <= longest_list);
  };
  for (Index row = 0;
       row < rows_seen && std::ranges::any_of(lengths, is_open) && table.read_row(at, record);
       ++row) {
    for (const auto& [text, j, is_quoted] : record.cells) {
      if (j >= std::ssize(lengths) || !is_open(lengths[j]) || marks_missing_value(text)) continue;
      const Index length = vector_length(text);
      lengths[j] = lengths[j] < 0 || lengths[j] == length ? length : 0;
    }
  }
  const CsvOptions& layout = table.layout;
  for (Index j = 0; j < std::ssize(lengths); ++j) {
    const std::string name = table.name_at(j);
    if (lengths[j] < 0 || name == layout.label || name == layout.id || is_label_name(name) ||
        is_tags_name(name) || std::ranges::count(layout.ignore, name) > 0)
      lengths[j] = 0;
  }
  return lengths;
}

/// Puts the columns v[0], v[1] and so on after each column v of vectors.
inline void spread_vectors(TextTable& table) {
  const std::vector<Index> lengths = find_vectors(table);
  if (std::ranges::count(lengths, 0) == std::ssize(lengths)) return;
  std::vector<std::string> names;
  for (Index j = 0; j < std::ssize(lengths); ++j) {
    if (lengths[j] > 0) table.vectors.push_back(std::ssize(names));
    names.push_back(table.names[j].empty() && (j > 0 || lengths[j] > 0) ? table.name_at(j)
                                                                        : table.names[j]);
    for (Index k = 0; k < lengths[j]; ++k) names.push_back(concat(table.name_at(j), '[', k, ']'));
  }
  table.read_row = [lengths, read = table.read_row, file = table.name, given = table.names](
                       TextCursor& at, TextRecord& record) {
    if (!read(at, record)) return false;
    std::vector<std::string_view> items;
    for (const auto& [text, j, is_quoted] : std::exchange(record.cells, {})) {
      record.add(text, is_quoted);
      if (j >= std::ssize(lengths) || lengths[j] == 0) continue;
      cut_list(text, items);
      if (items.empty() || marks_missing_value(text)) items.assign(lengths[j], "");
      const bool is_cut = std::ranges::count(items, "...") > 0;
      if (is_cut || std::ssize(items) != lengths[j])
        fail<FileError>(file, ", line ", record.line, ", column ", quoted_text(given[j]), ": ",
                        is_cut ? "NumPy has cut this vector short with ...; write it with tolist()"
                               : concat("this vector has ", items.size(),
                                        " numbers, and the first ", lengths[j]));
      for (const std::string_view item : items) record.add(item);
    }
    return true;
  };
  table.names = std::move(names);
}

}  // namespace mensura::detail
