#include "kept_cells.hpp"

#include "../table/cells.hpp"

namespace mensura::detail {
namespace {

/// Under the model's names, or else the source's own.
DataFrame table_with(const std::string& column, const Input& input) {
  if (input.cells().find(column)) return input.cells();
  if (input.source().cells.find(column) || !input.source().has_array()) return input.source().cells;
  return input.source().is_sparse() ? DataFrame() : input.frame();
}

bool is_plain_number(const Value& cell) {
  if (cell.is_gap() || cell.is_typed()) return true;
  const std::string text = cell.text();
  const bool is_whole = text.find_first_not_of("0123456789+-") == std::string::npos;
  return cell.number() && (!is_whole || Value(cell.number()).text() == text);
}

}  // namespace

std::vector<std::string> columns_to_keep(const std::vector<std::string>& named,
                                         const Input& input) {
  Labels columns;
  for (const std::string& name : named) {
    if (name != "*" && !table_with(name, input).find(name))
      input.source().refuse("has no column ", quoted_text(name), " to keep");
    if (name == "*" && input.source().is_sparse())
      input.source().refuse("the inputs of sparse rows cannot be kept");
    for (const std::string& each : name == "*" ? input.frame().names() : std::vector{name})
      columns.add_class(each);
  }
  return columns.classes();
}

DataFrame cells_to_keep(const Input& input, const Schema& schema,
                        const std::vector<std::string>& columns) {
  const GapMarks marks({});
  DataFrame kept;
  DataFrame table;
  for (const std::string& name : columns) {
    if (!table.find(name)) table = table_with(name, input);
    if (!table.find(name) && !table.is_from_records)
      input.source().refuse("lacks the column ", quoted_text(name), ", which the known rows keep");
    std::vector<Value> cells(input.size());
    const ColumnSchema* const known = schema.find(name);
    const bool is_input = known != nullptr && known->role == ColumnRole::input;
    const bool is_measure = is_input && known->type == ColumnType::number;
    bool are_numbers = !is_input || is_measure;
    for (Index row = 0; row < input.size() && table.find(name); ++row) {
      const DataFrame::Column& column = table.column(name);
      cells[row] = marks.cell(column, row, known != nullptr && known->spelling.marks_are_values);
      are_numbers =
          are_numbers && is_plain_number(cells[row]) && (is_measure || !column.is_verbatim(row));
    }
    for (Value& cell : cells) {
      if (!cell.is_typed())
        cell = are_numbers || cell.is_gap() ? Value(cell.number()) : Value::verbatim(cell.text());
    }
    kept.add(name, cells);
  }
  return kept;
}

DataFrame frame_of_cells(const std::vector<std::string>& columns,
                         std::span<const std::vector<Value>* const> rows) {
  DataFrame frame;
  frame.set_source("the kept columns");
  for (std::size_t j = 0; j < columns.size(); ++j) {
    DataFrame::Column column;
    for (const std::vector<Value>* const row : rows) column.push_back((*row)[j]);
    frame.add(columns[j], std::move(column));
  }
  return frame;
}

}  // namespace mensura::detail
