#pragma once

#include <mensura/data/tags.hpp>

#include "csv_records.hpp"

// Tags that are given by name, in a list for each row.

namespace mensura::detail {

/// The separator is the first of tab, bar, semicolon and comma that any list has, or else blanks. A
/// list may be in brackets, and a tag in quotes, as Python and JSON write them.
inline Tags tags_from_lists(const Labels& lists) {
  const auto is_used = [&](char mark) {
    return std::ranges::any_of(lists.classes(), [&](const std::string& list) {
      return list.find(mark) != std::string::npos;
    });
  };
  constexpr std::string_view marks = "\t|;,";
  const auto mark = std::ranges::find_if(marks, is_used);
  const CsvDialect dialect{mark == marks.end() ? ' ' : *mark, Quoting::one_line};
  std::vector<std::vector<std::string>> rows(lists.size());
  TextRecord record;
  CsvDialect::Flaws flaws;
  for (Index row = 0; row < lists.size(); ++row) {
    std::string list(trimmed(lists[row]));
    const bool has_brackets = list.size() > 1 && list.find_first_of("[{") == 0 &&
                              list.find_last_of("]}") == list.size() - 1;
    if (has_brackets) list = list.substr(1, list.size() - 2);
    if (has_brackets && list.find('"') == std::string::npos) std::ranges::replace(list, '\'', '"');
    for (TextCursor at{list}; dialect.read(at, record, flaws);) {
      for (const Cell& cell : record.cells) {
        if (!cell.text.empty()) rows[row].emplace_back(cell.text);
      }
    }
  }
  return Tags::from_names(rows);
}

}  // namespace mensura::detail
