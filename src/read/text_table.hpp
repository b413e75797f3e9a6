#pragma once

#include <forward_list>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <mensura/core/numerals.hpp>
#include <mensura/core/report.hpp>
#include <mensura/read/csv_options.hpp>
#include <mensura/system/parallel.hpp>
#include <mensura/table/data_frame.hpp>

#include "decode_text.hpp"

// What every text format is turned into: its columns, and a way to cut its text into rows of cells.

namespace mensura::detail {

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }
constexpr bool is_line_end(char c) { return c == '\n' || c == '\r'; }

/// A place in a text, whose lines may end in any way.
struct TextCursor {
  std::string_view rest;
  Index line = 1;

  [[nodiscard]] bool is_at_line_end() const { return rest.empty() || is_line_end(rest[0]); }

  void pass_line_end() {
    if (!rest.empty()) rest.remove_prefix(rest.starts_with("\r\n") ? 2 : 1);
    ++line;
  }

  /// Removes the rest of this line, and returns it without its end.
  std::string_view take_line() {
    const std::string_view text(rest.begin(), std::find_if(rest.begin(), rest.end(), is_line_end));
    rest.remove_prefix(text.size());
    pass_line_end();
    return text;
  }
};

/// Removes the next run of anything but blanks from `text`. Empty if there is none.
inline std::string_view take_word(std::string_view& text) {
  while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
  const std::string_view word(text.begin(), std::find_if(text.begin(), text.end(), is_blank));
  text.remove_prefix(word.size());
  return word;
}

inline bool is_label_name(std::string_view name) {
  return is_word(name, "label") || is_word(name, "class");
}

inline bool is_tags_name(std::string_view name) {
  return is_word(name, "tags") || is_word(name, "tag") || is_word(name, "labels") ||
         is_word(name, "genres");
}

struct Cell {
  std::string_view text;
  Index position = 0;      ///< Among the file's columns.
  bool is_quoted = false;  ///< Then NA is text, not a missing value.
};

struct TextRecord {
  std::vector<Cell> cells;
  Index line = 0;
  std::forward_list<std::string> unescaped;  ///< The cells that are no part of the file as it is.

  void restart(Index at_line) {
    cells.clear();
    unescaped.clear();
    line = at_line;
  }

  /// Adds the next cell of a record that has them all.
  void add(std::string_view text, bool is_quoted = false) {
    cells.push_back({text, std::ssize(cells), is_quoted});
  }

  std::string_view keep(std::string text) { return unescaped.emplace_front(std::move(text)); }
};

struct TextTable {
  std::string name;
  Bytes text;
  TextCursor body;  ///< At the first row.
  /// Reads the next row, or returns false. Throws FileError for one that breaks the format.
  std::function<bool(TextCursor&, TextRecord&)> read_row{};
  /// Of the file's columns. Empty for one that has no name.
  std::vector<std::string> names{};
  /// By position, the columns that the file declares to be more than numbers. They have no cells.
  std::map<Index, DataFrame::Column> declared{};
  std::vector<Index> tags{};                 ///< The columns that the file declares to be tags.
  std::optional<std::string> usual_label{};  ///< Where the format has its classes.
  bool may_end_in_tags = false;
  /// Why the header may be a row. Nothing can be read unless a model's names settle it.
  std::string header_doubt{};
  bool is_sparse = false;  ///< Then a cell that a row lacks is 0.
  bool has_array = false;  ///< Whether the columns that are not `declared` are kept sparse.
  bool is_header_a_comment = false;
  CsvOptions layout{};
  Workers workers = 1;

  TextTable(const InputFile& file, CsvOptions options)
      : name(file.name()),
        text(decode_text(file, options.encoding)),
        body{text.view},
        layout(std::move(options)) {
    check_at_least(layout.skip_lines, 0, "the skip_lines option");
    while (!body.rest.empty() && body.line <= layout.skip_lines.value_or(0)) body.take_line();
  }

  [[nodiscard]] std::string name_at(Index position) const {
    return names[position].empty() ? concat("column ", position + 1) : names[position];
  }

  template <class... Parts>
  [[noreturn]] void refuse(Index line, const Parts&... parts) const {
    fail<FileError>(name, ", line ", line, ": ", parts...);
  }
};

}  // namespace mensura::detail
