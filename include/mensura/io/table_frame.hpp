#pragma once

#include <string>
#include <utility>
#include <vector>

#include <mensura/io/table_columns.hpp>
#include <mensura/table/data_frame.hpp>

namespace mensura::detail {

/// The columns at `positions`, where -1 stands for a column of zeros, under these `names`.
MENSURA_LAZY
DataFrame table_frame(const TableColumns& table, const std::vector<Index>& positions,
                      const std::vector<std::string>& names) {
  const TextTable& text = table.text;
  check_matrix_fits<double>(2 * table.rows, std::ssize(positions), text.name);
  std::vector<DataFrame::Column> columns(positions.size());
  std::vector<Index> lines;
  std::vector<std::string_view> cells;
  TextCursor at = text.body;
  for (TextRecord record; text.read_row(at, record);) {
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
      const ColumnSurvey& survey = table.surveys[positions[j]];
      columns[j].push_back({text.layout.format == FileFormat::csv ? unguarded(cell) : cell,
                            parse_local_number(cell, survey.decimal, survey.other_mark_groups)});
    }
    lines.push_back(record.line);
  }

  DataFrame frame;
  frame.set_source(text.name, std::move(lines));
  for (std::size_t j = 0; j < positions.size(); ++j) {
    columns[j].is_nominal =
        std::binary_search(text.nominal.begin(), text.nominal.end(), positions[j]);
    frame.add(names[j], std::move(columns[j]));
  }
  return frame;
}
MENSURA_COMPILED_LAZY(table_frame);

}  // namespace mensura::detail
