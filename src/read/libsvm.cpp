#include "libsvm.hpp"

namespace mensura::detail {
namespace {

constexpr Index largest_libsvm_index = 1 << 20;

/// Puts the label at position 0, and index i at i + 1 - `base`. Returns the first word that breaks
/// the format, or nothing. A comment, and a ranking's qid, are passed over.
std::string_view cut_libsvm_line(std::string_view line, Index base, TextRecord& record) {
  line = line.substr(0, line.find('#'));
  std::string_view word = take_word(line);
  if (word.empty()) return {};
  const bool has_label = word.find(':') == std::string_view::npos;
  record.add(has_label ? word : "");
  if (has_label) word = take_word(line);
  if (word.starts_with("qid:")) word = take_word(line);
  for (Index last = -1; !word.empty(); word = take_word(line)) {
    const std::size_t colon = word.find(':');
    const Index index = parse_count(word.substr(0, colon)).value_or(-1);
    if (colon == std::string_view::npos || index <= last || index > largest_libsvm_index)
      return word;
    record.cells.push_back({word.substr(colon + 1), index + 1 - base});
    last = index;
  }
  return {};
}

/// Those of rows, columns and tags, which the Extreme Classification Repository's files begin with.
bool has_three_counts(std::string_view line) {
  return parse_count(take_word(line)) && parse_count(take_word(line)) &&
         parse_count(take_word(line)) && take_word(line).empty();
}

}  // namespace

bool is_libsvm(TextCursor at) {
  for (Index lines = 0; lines < 64 && !at.rest.empty(); ++lines) {
    std::string_view line = at.take_line();
    if (lines == 0 && has_three_counts(line)) continue;
    line = line.substr(0, line.find('#'));
    take_word(line);
    std::string_view word = take_word(line);
    if (word.empty()) continue;
    if (word.starts_with("qid:")) word = take_word(line);
    const std::size_t colon = word.find(':');
    const bool may_be_time = colon <= 2 && word.size() == colon + 3 &&
                             take_word(line).find(':') == std::string_view::npos;
    if (may_be_time) continue;
    return colon != std::string_view::npos && parse_count(word.substr(0, colon)) &&
           parse_number(word.substr(colon + 1));
  }
  return false;
}

void lay_out_libsvm(TextTable& table) {
  const auto reader = [name = table.name](Index base) {
    return [name, base](TextCursor& at, TextRecord& record) {
      for (record.cells.clear(); record.cells.empty() && !at.rest.empty();) {
        record.restart(at.line);
        const std::string_view bad = cut_libsvm_line(at.take_line(), base, record);
        if (bad.empty()) continue;
        fail<FileError>(name, ", line ", record.line, ": ", quoted_text(bad),
                        " is not index:value, with indices that ascend to at most ",
                        largest_libsvm_index);
      }
      return !record.cells.empty();
    };
  };
  if (has_three_counts(TextCursor(table.body).take_line())) table.body.take_line();
  bool has_lists = false;
  Index base = table.layout.zero_based == true ? 0 : 1;
  Index last = 1;
  TextCursor at = table.body;
  const auto read_from_one = reader(1);
  for (TextRecord record; read_from_one(at, record);) {
    if (record.cells.size() > 1 && record.cells[1].position == 0) base = 0;
    if (base == 0 && table.layout.zero_based == false)
      table.refuse(record.line, "has the index 0, although the zero_based option says no");
    has_lists = has_lists || record.cells[0].text.find(',') != std::string_view::npos;
    last = std::max(last, record.cells.back().position);
  }
  table.names = {"label"};
  if (has_lists && !table.layout.label) table.tags = {0};
  for (Index index = base; index <= last; ++index) table.names.push_back(std::to_string(index));
  table.declared[0] = {};
  table.usual_label = "label";
  table.is_sparse = table.has_array = true;
  table.layout.header = true;
  table.read_row = reader(base);
}

}  // namespace mensura::detail
