#include "table_values.hpp"

namespace mensura::detail {

DataFrame table_frame(const TableColumns& table, const std::vector<Index>& positions,
                      const std::vector<std::string>& names, std::span<const Index> rows) {
  const TextTable& text = table.text;
  check_matrix_fits<double>(2 * (rows.empty() ? table.rows : std::ssize(rows)),
                            std::ssize(positions), text.name);
  table.check_is_clear(positions);
  std::vector<DataFrame::Column> columns(positions.size());
  for (std::size_t j = 0; j < positions.size(); ++j) {
    columns[j].day_first = text.layout.day_first;
    if (!text.declared.contains(positions[j])) continue;
    columns[j].is_nominal = text.declared.at(positions[j]).is_nominal;
    columns[j].date_pattern = text.declared.at(positions[j]).date_pattern;
  }
  std::vector<Index> lines;
  std::vector<std::string_view> cells;
  TextCursor at = text.body;
  Index row = 0;
  for (TextRecord record; text.read_row(at, record);) {
    if (!rows.empty() && !std::ranges::binary_search(rows, row++)) continue;
    cells.assign(table.surveys.size(), text.is_sparse ? "0" : "");
    for (const Cell& cell : record.cells) {
      if (cell.position < std::ssize(cells)) cells[cell.position] = cell.text;
    }
    for (std::size_t j = 0; j < positions.size(); ++j) {
      if (positions[j] < 0) {
        columns[j].push_back(0);
        continue;
      }
      const std::string_view cell = cells[positions[j]];
      const bool is_declared =
          !columns[j].date_pattern.empty() || (columns[j].is_nominal && marks_missing_value(cell));
      if (is_declared && cell != "?") {  // ARFF's only gap.
        columns[j].push_back(Value::verbatim(cell));
        continue;
      }
      const ColumnSurvey& survey = table.surveys[positions[j]];
      columns[j].push_back({text.layout.format == FileFormat::csv ? unguarded(cell) : cell,
                            parse_local_number(cell, survey.decimal, survey.other_mark_groups)});
    }
    lines.push_back(record.line);
  }

  DataFrame frame;
  frame.set_source(text.name, std::move(lines));
  for (std::size_t j = 0; j < positions.size(); ++j) frame.add(names[j], std::move(columns[j]));
  return frame;
}

Labels table_labels(const TableColumns& table, const std::string& name) {
  table.check_is_clear({});
  const LabelColumn column = read_label_column(table.text, table.position_of(name));
  if (column.line == 0) return without_classes(column.labels, table.text.layout.unlabelled);
  fail<FileError>(
      table.text.name, ", line ", column.line, ", column ", quoted_text(name), ": ",
      column.mark.empty() ? "an empty cell" : quoted_text(column.mark),
      " is not a label; name it in the unlabelled option to allow rows without a class");
}

void check_label_choice(const TableColumns& table, std::vector<std::string> columns,
                        const std::string& label, const Labels& labels) {
  const bool has_unnamed = table.positions[0] > 0 && table.text.names[0].empty() &&
                           table.text.layout.header == true && table.surveys[0].has_text;
  const auto position = [&](const std::string& name) {
    return table.has(name) ? table.position_of(name) : 0;
  };
  if (has_unnamed && looks_like_classes(table.text, 0, table.rows))
    columns.insert(columns.begin(), table.name_at(0));
  const LabelChoice choice{columns,
                           [&](const std::string& name) { return table.texts_at(position(name)); },
                           table.surveys[position(columns[0])].is_mostly_words()};
  if (const std::string doubt = choice.doubt(label, labels); !doubt.empty())
    fail<FileError>(table.text.name, ": ", doubt);
}

}  // namespace mensura::detail
