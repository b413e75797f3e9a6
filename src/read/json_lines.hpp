#pragma once

#include <memory>

#include <mensura/data/labels.hpp>

#include "text_table.hpp"

// JSON Lines, or one JSON array of records (RFC 8259). A nested record's keys are joined with a
// point, and an array stays one cell.

namespace mensura::detail {

/// Every row has a cell for each key of any row, so keys that are data would take too much.
inline constexpr Index most_json_keys = 10'000;

class JsonRecords {
 public:
  JsonRecords(TextCursor& at, const std::string& file, TextRecord& kept)
      : at_(at), file_(file), kept_(kept) {}

  /// Calls `take(key, cell)` for each value of the next record. False if there is none.
  template <std::invocable<std::string, Cell> Take>
  bool read(const Take& take) {
    while (next_is('[') || next_is(',') || next_is(']')) {
    }
    if (at_.rest.empty()) return false;
    kept_.restart(at_.line);
    read_object("", take, 0);
    return true;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    fail<FileError>(file_, ", line ", at_.line, ": is not JSON Lines: ", cause);
  }

  void skip_space() {
    while (!at_.rest.empty() && (is_blank(at_.rest[0]) || is_line_end(at_.rest[0])))
      is_blank(at_.rest[0]) ? at_.rest.remove_prefix(1) : at_.pass_line_end();
  }

  bool next_is(char mark) {
    skip_space();
    const bool is_next = at_.rest.starts_with(mark);
    at_.rest.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  void expect(char mark) {
    if (!next_is(mark)) refuse(concat("a ", mark, " is missing"));
  }

  template <class Take>
  void read_object(const std::string& prefix, const Take& take,
                   int depth) {  // NOLINT(misc-no-recursion)
    if (depth > 32) refuse("records are nested more than 32 deep");
    expect('{');
    if (next_is('}')) return;
    do {
      expect('"');
      const std::string key = prefix + std::string(rest_of_string());
      expect(':');
      skip_space();
      at_.rest.starts_with('{') ? read_object(key + '.', take, depth + 1) : take(key, value());
    } while (next_is(','));
    expect('}');
  }

  Cell value() {
    if (next_is('"')) return {rest_of_string(), 0, true};
    const std::string_view start = at_.rest;
    if (!next_is('[')) {
      const std::string_view word = start.substr(0, start.find_first_of(",}] \t\r\n"));
      at_.rest.remove_prefix(word.size());
      if (word == "null" || word == "NaN") return {};
      if (!parse_number(word) && !parse_boolean(word)) refuse(quoted_text(word) + " is no value");
      return {word};
    }
    for (Index open = 1; open > 0;) {
      skip_space();
      if (at_.rest.empty()) refuse("a ] is missing");
      const char c = at_.rest[0];
      at_.rest.remove_prefix(1);
      open += (c == '[' ? 1 : 0) - (c == ']' ? 1 : 0);
      if (c == '"') rest_of_string();
    }
    return {start.substr(0, start.size() - at_.rest.size())};
  }

  char32_t code_unit() {
    unsigned code = 0;
    const std::string_view digits = at_.rest.substr(0, 4);
    if (digits.size() < 4 ||
        std::from_chars(digits.data(), digits.data() + 4, code, 16).ptr != digits.data() + 4)
      refuse("a \\u has no four digits");
    at_.rest.remove_prefix(4);
    return code;
  }

  std::string_view rest_of_string() {
    std::string text;
    while (true) {
      const std::size_t size =
          std::ranges::find_if(at_.rest,
                               [](char c) { return c == '"' || c == '\\' || c == '\n'; }) -
          at_.rest.begin();
      if (size + 1 >= at_.rest.size() || at_.rest[size] == '\n') refuse("a quote is never closed");
      const std::string_view plain = at_.rest.substr(0, size);
      const bool is_over = at_.rest[size] == '"';
      const char escaped = at_.rest[size + 1];
      at_.rest.remove_prefix(size + (is_over ? 1 : 2));
      if (is_over) return text.empty() ? plain : kept_.keep(text.append(plain));
      text += plain;
      if (escaped != 'u') {
        const std::size_t control = std::string_view("bfnrt").find(escaped);
        text += control < 5 ? "\b\f\n\r\t"[control] : escaped;
        continue;
      }
      char32_t code = code_unit();
      if (code >= 0xD800 && code < 0xDC00 && at_.rest.starts_with("\\u")) {  // A surrogate pair.
        at_.rest.remove_prefix(2);
        code = 0x10000 + (code - 0xD800) * 0x400 + code_unit() % 0x400;
      }
      append_utf8(text, code >= 0xD800 && code < 0xE000 ? 0xFFFD : code);
    }
  }

  TextCursor& at_;
  const std::string& file_;
  TextRecord& kept_;
};

/// Whether the text begins with a record's first key, perhaps within an array.
inline bool is_json(TextCursor at) {
  for (const char mark : {'[', '{', '"'}) {
    at.rest.remove_prefix(std::min(at.rest.find_first_not_of(" \t\r\n"), at.rest.size()));
    if (!at.rest.starts_with(mark) && mark != '[') return false;
    at.rest.remove_prefix(at.rest.starts_with(mark) ? 1 : 0);
  }
  return true;
}

inline void lay_out_json(TextTable& table) {
  const auto keys = std::make_shared<Labels>();
  const auto note = [&](const std::string& key, const Cell& /*cell*/) {
    if (keys->add_class(key) >= most_json_keys)
      fail<FileError>(table.name, ": has more than ", most_json_keys,
                      " different keys; from pandas, write it with orient='records'");
  };
  TextCursor all = table.body;
  for (TextRecord record; JsonRecords(all, table.name, record).read(note);) {
  }
  if (keys->class_count() == 0) fail<FileError>(table.name, ": is empty");
  const std::string_view text = table.body.rest;
  if (text[text.find_first_not_of(" \t\r\n")] == '[' &&
      text[text.find_last_not_of(" \t\r\n")] != ']')
    fail<FileError>(table.name, ": is cut short: its array of records has no closing ]");
  table.names = keys->classes();
  table.layout.header = true;
  table.read_row = [keys, file = table.name](TextCursor& at, TextRecord& record) {
    const auto fill = [&] {
      while (std::ssize(record.cells) < keys->class_count()) record.add("");
    };
    const bool has_row = JsonRecords(at, file, record).read([&](const std::string& key, Cell cell) {
      fill();
      cell.position = keys->find(key).value_or(0);
      record.cells[cell.position] = cell;
    });
    fill();
    return has_row;
  };
}

}  // namespace mensura::detail
