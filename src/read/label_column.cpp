#include "label_column.hpp"

namespace mensura::detail {
namespace {

/// Whether a mark of a missing value is more likely one of these classes: NA among codes of two
/// capitals, or ? among other signs of punctuation.
bool fits_among(std::string_view mark, const Labels& labels) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  Index codes = 0;
  Index signs = 0;
  Index others = 0;
  for (const std::string& label : labels.classes()) {
    if (marks_missing_value(label)) continue;
    ++others;
    codes += label.size() == 2 && is_capital(label[0]) && is_capital(label[1]) ? 1 : 0;
    signs += label.size() == 1 && std::string_view("!.,;:").find(label[0]) != std::string_view::npos
                 ? 1
                 : 0;
  }
  return (mark == "NA" && codes == others && codes >= 2) || (mark == "?" && signs > 0);
}

/// A column that was pasted together may have 1 beside 1.0, or an accent that is a character of its
/// own beside one that is not. Letter case still counts.
Labels in_one_spelling(const Labels& labels) {
  const auto has_loose_accent = [](std::string_view text) {
    bool is_found = false;
    while (!text.empty() && !is_found) is_found = combining_class(take_code_point(text)) > 0;
    return is_found;
  };
  std::vector<std::string> names = labels.classes();
  std::multimap<std::string, std::string> composed;
  if (std::ranges::any_of(names, has_loose_accent)) {
    for (const std::string& name : names) {
      if (!has_loose_accent(name)) composed.emplace(folded(name), name);
    }
  }
  for (std::string& name : names) {
    const std::string whole = name.substr(0, name.size() - 2);
    if (name.ends_with(".0") && parse_number(whole) && labels.find(whole)) name = whole;
    if (has_loose_accent(name) && composed.count(folded(name)) == 1)
      name = composed.find(folded(name))->second;
  }
  return names == labels.classes() ? labels : labels.renamed(names);
}

}  // namespace

void for_each_cell(const TextTable& table, Index position,
                   const std::function<bool(const Cell&, Index)>& visit) {
  TextCursor at = table.body;
  for (TextRecord record; table.read_row(at, record);) {
    Cell found{table.is_sparse ? "0" : ""};
    for (const Cell& cell : record.cells) found = cell.position == position ? cell : found;
    if (table.layout.format == FileFormat::csv) found.text = unguarded(found.text);
    if (!visit(found, record.line)) return;
  }
}

bool looks_like_classes(const TextTable& table, Index position, Index rows) {
  const Index most = std::min<Index>(rows / 3, 4096);
  Labels seen;
  for_each_cell(table, position, [&](const Cell& cell, Index) {
    seen.add_class(std::string(cell.text));
    return seen.class_count() <= most;
  });
  return seen.class_count() >= 2 && seen.class_count() <= most;
}

LabelColumn read_label_column(const TextTable& table, Index position) {
  const std::vector<std::string>& unlabelled = table.layout.unlabelled;
  const auto is_named = [&](std::string_view text) {
    return std::ranges::count(unlabelled, text) > 0;
  };
  const auto read = [&](bool marks_are_classes) {
    LabelColumn column;
    for_each_cell(table, position, [&](const Cell& cell, Index line) {
      const bool is_mark = cell.text.empty() || (!marks_are_classes && !cell.is_quoted &&
                                                 marks_missing_value(cell.text));
      const bool is_missing = is_mark && !is_named(cell.text);
      column.labels.push_back(is_missing ? "" : cell.text);
      if (is_missing && column.line == 0) {
        column.mark = cell.text;
        column.line = line;
      }
      return true;
    });
    return column;
  };
  LabelColumn column = read(is_named(""));
  if (column.line > 0 && table.layout.format == FileFormat::csv &&
      fits_among(column.mark, column.labels))
    column = read(true);
  column.labels = in_one_spelling(column.labels);
  return column;
}

}  // namespace mensura::detail
