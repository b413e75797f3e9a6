#include "column_survey.hpp"

namespace mensura::detail {

TableSurvey survey_table(const TextTable& table) {
  const Index width = std::ssize(table.names);
  if (width > most_columns)
    fail<FileError>(table.name, ": has more than ", most_columns, " columns");
  TableSurvey survey{std::vector<ColumnSurvey>(width)};
  TextCursor at = table.body;
  for (TextRecord record; table.read_row(at, record); ++survey.rows) {
    for (const Cell& cell : record.cells) {
      if (cell.position < width) {
        survey.columns[cell.position].add(cell.text);
      } else if (!cell.text.empty()) {
        table.refuse(record.line, "has ", record.cells.size(), " cells and not ", width,
                     "; it goes on after column ",
                     table.names.back().empty() ? concat(width) : quoted_text(table.names.back()));
      }
    }
    if (!table.is_sparse && std::ssize(record.cells) < survey.least_width) {
      survey.least_width = std::ssize(record.cells);
      survey.shortest_line = record.line;
    }
  }
  return survey;
}

void choose_decimal_marks(CsvOptions& layout, std::span<ColumnSurvey> columns,
                          std::span<const Index> features, Index label) {
  ColumnSurvey all;
  for (const Index j : features) {
    if (columns[j].has_text || j == label) continue;
    for (const auto mark : {&ColumnSurvey::point, &ColumnSurvey::comma}) {
      (all.*mark).is_proved |= (columns[j].*mark).is_proved;
      (all.*mark).other_groups |= (columns[j].*mark).other_groups;
    }
  }
  const std::optional<char> given = layout.decimal;
  if (!given && all.point.is_proved != all.comma.is_proved)
    layout.decimal = all.point.is_proved ? '.' : ',';
  for (ColumnSurvey& column : columns) {
    column.decimal = layout.decimal.value_or('.');
    if (!given && (column.point.is_proved || column.comma.is_proved))
      column.decimal = column.point.is_proved ? '.' : ',';
    column.other_mark_groups = layout.format == FileFormat::csv &&
                               (given || column.evidence(column.decimal).other_groups ||
                                (layout.decimal == column.decimal &&
                                 (all.evidence(column.decimal).other_groups ||
                                  (column.decimal == '.' && layout.separator == ','))));
    // Programs that put commas or blanks between cells write decimal points.
    const bool has_points = (layout.separator == ',' || layout.separator == ' ') &&
                            (columns.size() > 1 || !column.has_whole_number);
    column.is_ambiguous =
        !layout.decimal && !column.is_mostly_words() && !column.point.is_proved &&
        !column.comma.is_proved &&
        (column.comma.may_be_either || (column.point.may_be_either && !has_points));
  }
}

}  // namespace mensura::detail
