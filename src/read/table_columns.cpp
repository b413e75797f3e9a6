#include "table_columns.hpp"

namespace mensura::detail {
namespace {

/// Whether an unnamed first column holds the classes: words that repeat, where no other column is
/// named for that and the last is a measurement.
bool is_unnamed_label(const TableColumns& table) {
  const TextTable& text = table.text;
  const Index last = std::ssize(text.names) - 1;
  return !text.layout.label && table.surveys[0].has_text && !table.surveys[last].has_text &&
         std::none_of(text.names.begin(), text.names.end(), is_label_name) &&
         looks_like_classes(text, 0, table.rows) && !looks_like_classes(text, last, table.rows);
}

/// As an index does that was written 0.0, 1.0, 2.0.
bool counts_rows(const TableColumns& table, Index position) {
  return whole_range(table.texts_at(position)).has_value();
}

/// Leaves out the columns that the options name, an index without a name, and those with neither a
/// name nor a value.
void name_columns(TableColumns& table) {
  TextTable& text = table.text;
  CsvOptions& layout = text.layout;
  const std::vector<std::string> ignored = std::exchange(layout.ignore, {});
  const Index width = std::ssize(text.names);
  for (Index j = 0; j < width; ++j) {
    const std::string& given = text.names[j];
    const std::string name = table.name_at(j);
    const bool is_ignored = std::ranges::count(ignored, name) > 0;
    bool is_index = layout.header == true && table.positions.empty() && j + 1 < width &&
                    (given.empty() || given.starts_with("Unnamed: 0"));
    if (is_index && !is_ignored && j == 0 && is_unnamed_label(table)) layout.label = name;
    is_index = is_index && name != layout.label && name != layout.id;
    if (is_index && !is_ignored && !table.surveys[j].has_text && table.surveys[j].has_mark() &&
        !counts_rows(table, j))
      text.refuse(
          text.body.line, quoted_text(name),
          " has no name, like an index column, but it holds fractions; name it in the file, or in "
          "the ignore option");
    if (std::ranges::binary_search(text.tags, j) || std::ranges::binary_search(text.vectors, j)) {
      table.set_aside[name] = j;
    } else if (is_ignored || is_index) {
      layout.ignore.push_back(name);
    } else if (!given.empty() || table.surveys[j].is_filled) {
      if (table.has(name))
        fail<FileError>(text.name, ": two columns are called ", quoted_text(name));
      table.names.add_class(name);
      table.positions.push_back(j);
    }
  }
  if (table.positions.empty()) fail<FileError>(text.name, ": has no columns with values");
  const auto warn_of = [&](const std::string& name, const char* option) {
    text.warnings.push_back({Warning::Kind::unknown_name, 1,
                             concat(text.name, ": has no column ", quoted_text(name),
                                    ", which the ", option, " option names")});
  };
  for (const std::string& name : ignored) {
    if (std::ranges::count(layout.ignore, name) == 0) warn_of(name, "ignore");
  }
  if (layout.id && !table.has(*layout.id)) warn_of(*layout.id, "id");
  if (layout.label && !table.has(*layout.label)) warn_of(*layout.label, "label");
}

void choose_label_column(TableColumns& table) {
  std::optional<std::string>& label = table.text.layout.label;
  if (!table.text.tags.empty()) return;
  const std::vector<std::string> columns = table.columns_without({});
  for (const char* const usual : {"label", "class"}) {
    for (const std::string& name : columns) {
      if (!label && is_word(name, usual)) label = name;
    }
  }
  table.is_label_a_guess = !label;
  if (!label && !columns.empty()) label = columns.back();
}

}  // namespace

std::shared_ptr<const TableColumns> find_columns(TextTable text) {
  TableSurvey survey = survey_table(text);
  if (survey.rows == 0)
    fail<FileError>(text.name,
                    text.layout.header == true ? ": has a header but no rows" : ": is empty");
  const auto table = std::make_shared<TableColumns>(
      TableColumns{std::move(text), survey.rows, std::move(survey.columns)});
  name_columns(*table);
  for (const Index position : table->positions) {
    if (position < survey.least_width) continue;
    table->text.refuse(survey.shortest_line, "has ", survey.least_width, " of ",
                       table->text.names.size(), " cells; it ends before column ",
                       quoted_text(table->name_at(position)));
  }
  choose_label_column(*table);
  CsvOptions& layout = table->text.layout;
  const std::vector<Index> features = table->positions_of(
      table->columns_without(table->is_label_a_guess ? std::nullopt : layout.label));
  const Index guessed_label = table->is_label_a_guess && features.size() > 1 ? features.back() : -1;
  choose_decimal_marks(layout, table->surveys, features, guessed_label);
  return table;
}

}  // namespace mensura::detail
