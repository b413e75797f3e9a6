#pragma once

#include "text_table.hpp"

// The syntax of delimited text. What the records mean is in csv_layout.hpp.

namespace mensura::detail {

/// Cuts text into records. Blank lines are skipped, and space around a cell is dropped. The
/// separator ' ' stands for any run of blanks.
struct CsvDialect {
  char separator = ',';
  Quoting quoting = Quoting::doubled;
  bool keeps_blank_lines = false;  ///< As records of one empty cell.

  /// What a record had that the dialect does not provide for.
  struct Flaws {
    Index odd_quotes = 0;  ///< Cells that go on after their closing quote.
    Index open_cell = -1;  ///< The first whose quote is not closed, and was taken as text.
  };

  /// False if there is no record left.
  bool read(TextCursor& at, TextRecord& record, Flaws& flaws) const {
    for (skip_blanks(at); at.is_at_line_end(); skip_blanks(at)) {
      if (at.rest.empty()) return false;
      if (keeps_blank_lines) break;
      at.pass_line_end();
    }
    record.restart(at.line);
    flaws = {};
    while (true) {
      read_cell(at, record, flaws);
      if (at.is_at_line_end()) break;
      at.rest.remove_prefix(1);
      skip_blanks(at);
      if (separator == ' ' && at.is_at_line_end()) break;
    }
    at.pass_line_end();
    return true;
  }

 private:
  void skip_blanks(TextCursor& at) const {
    while (!at.rest.empty() && is_blank(at.rest[0]) &&
           (at.rest[0] != separator || separator == ' '))
      at.rest.remove_prefix(1);
  }

  /// Up to the next separator.
  std::string_view take_plain(TextCursor& at) const {
    std::size_t size = 0;
    for (const char c : at.rest) {
      if (c == separator || is_line_end(c) || (separator == ' ' && c == '\t')) break;
      ++size;
    }
    std::string_view text = at.rest.substr(0, size);
    at.rest.remove_prefix(size);
    while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
    return text;
  }

  /// The text between the quotes, if they are closed.
  std::optional<std::string> take_quoted(TextCursor& at) const {
    const std::string_view escaped_quote = quoting == Quoting::backslash ? "\\\"" : "\"\"";
    std::string text;
    for (at.rest.remove_prefix(1); !at.rest.empty(); at.rest.remove_prefix(1)) {
      if (at.rest.starts_with(escaped_quote) || at.rest.starts_with("\r\n")) {
        at.rest.remove_prefix(1);
      } else if (at.rest[0] == '"') {
        at.rest.remove_prefix(1);
        return text;
      }
      if (is_line_end(at.rest[0])) {
        if (quoting == Quoting::one_line) break;
        ++at.line;
      }
      text += at.rest[0];
    }
    return std::nullopt;
  }

  void read_cell(TextCursor& at, TextRecord& record, Flaws& flaws) const {
    if (quoting != Quoting::none && at.rest.starts_with('"')) {
      TextCursor after = at;
      if (std::optional<std::string> text = take_quoted(after)) {
        at = after;
        const std::string_view more = take_plain(at);
        flaws.odd_quotes += more.empty() ? 0 : 1;
        record.add(record.keep(text->append(more)), true);
        return;
      }
      if (flaws.open_cell < 0) flaws.open_cell = std::ssize(record.cells);
    }
    record.add(take_plain(at));
  }
};

}  // namespace mensura::detail
