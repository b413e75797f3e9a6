#pragma once

#include <mensura/data/sparse_block.hpp>
#include <mensura/read/table_columns.hpp>
#include <mensura/table/data_frame.hpp>

// The numbers, the cells and the labels in a table's columns.

namespace mensura::detail {

/// The first bad cell of each column, for one message.
class BadCells {
 public:
  explicit BadCells(const TableColumns& table) : table_(table), is_bad_(table.surveys.size(), 0) {}

  void add(const Cell& cell, Index line, bool is_too_large) {
    if (std::exchange(is_bad_[cell.position], 1) != 0) return;
    const std::string column = quoted_text(table_.name_at(cell.position));
    if (++count_ > 10) {
      message_ += (count_ == 11 ? "; nor are some cells of " : ", ") + column;
      return;
    }
    const char* cause = " is not a finite number";
    if (is_too_large) {
      cause = " is not within the range of float";
    } else if (looks_numeric(cell.text) && table_.text.layout.format == FileFormat::csv) {
      cause =
          " may hold a thousands mark, or has another decimal mark than the rest, which the "
          "decimal option settles";
    } else if (table_.surveys[cell.position].is_mostly_words()) {
      has_text_column_ = true;
    }
    message_ += concat(count_ > 1 ? "; line " : ", line ", line, ", column ", column, ": ",
                       cell.text.empty() ? "an empty cell" : quoted_text(cell.text), cause);
  }

  void check() const {
    if (count_ == 0) return;
    fail<FileError>(
        table_.text.name, message_,
        has_text_column_
            ? "; name a column of text in the label option, the id option or the ignore option"
            : "");
  }

 private:
  const TableColumns& table_;
  std::vector<char> is_bad_;
  Index count_ = 0;
  bool has_text_column_ = false;
  std::string message_;
};

/// Calls `put(row, column, value)` for the cells that the first `rows` have in the columns at
/// `positions`, where -1 stands for none; and `end_row()` after each row.
template <Real S, std::invocable<Index, Index, S> Put, std::invocable EndRow>
void read_numbers(const TableColumns& table, const std::vector<Index>& positions, Index rows,
                  const Put& put, const EndRow& end_row) {
  // The result's columns that each of the file's goes to, as a linked list.
  std::vector<Index> first_use(table.surveys.size(), -1);
  std::vector<Index> next_use(positions.size(), -1);
  for (Index j = 0; j < std::ssize(positions); ++j) {
    if (positions[j] >= 0) next_use[j] = std::exchange(first_use[positions[j]], j);
  }
  BadCells bad(table);
  TextCursor at = table.text.body;
  TextRecord record;
  for (Index i = 0; i < rows && table.text.read_row(at, record); ++i) {
    for (const Cell& cell : record.cells) {
      if (cell.position >= std::ssize(first_use) || first_use[cell.position] < 0) continue;
      const std::optional<double> value = table.surveys[cell.position].number(cell.text);
      if (!value || std::abs(*value) > largest<S>) {
        bad.add(cell, record.line, value.has_value());
        continue;
      }
      for (Index j = first_use[cell.position]; j >= 0; j = next_use[j])
        put(i, j, static_cast<S>(*value));
    }
    end_row();
  }
  bad.check();
}

/// Those cells as a matrix, with zeros for the rest.
template <Real S>
Matrix<S> table_numbers(const TableColumns& table, const std::vector<Index>& positions,
                        Index rows) {
  check_matrix_fits<S>(rows, std::ssize(positions), table.text.name);
  Matrix<S> values(rows, std::ssize(positions));
  std::fill_n(values.data(), values.size(), S(0));
  read_numbers<S>(
      table, positions, rows, [&](Index i, Index j, S value) { values(i, j) = value; }, [] {});
  return values;
}

/// The same without the zeros.
template <Real S>
SparseBlock<S> table_nonzeros(const TableColumns& table, const std::vector<Index>& positions,
                              Index rows) {
  SparseBlock<S> block(std::ssize(positions));
  read_numbers<S>(
      table, positions, rows, [&](Index /*row*/, Index j, S value) { block.add(j, value); },
      [&] { block.end_row(); });
  return block.sorted();
}

/// The columns at `positions`, where -1 stands for a column of zeros, under these `names`.
inline DataFrame table_frame(const TableColumns& table, const std::vector<Index>& positions,
                             const std::vector<std::string>& names,
                             std::span<const Index> rows = {}) {
  const TextTable& text = table.text;
  check_matrix_fits<double>(2 * (rows.empty() ? table.rows : std::ssize(rows)),
                            std::ssize(positions), text.name);
  std::vector<DataFrame::Column> columns(positions.size());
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

/// Throws FileError at a missing label that no option provides for.
inline Labels table_labels(const TableColumns& table, const std::string& name) {
  const LabelColumn column = read_label_column(table.text, table.position_of(name));
  if (column.line == 0) return without_classes(column.labels, table.text.layout.unlabelled);
  fail<FileError>(
      table.text.name, ", line ", column.line, ", column ", quoted_text(name), ": ",
      column.mark.empty() ? "an empty cell" : quoted_text(column.mark),
      " is not a label; name it in the unlabelled option to allow rows without a class");
}

/// Warns of a label column that was only guessed, if it looks like a measurement or the first
/// column was left out though it could be the one. Throws FileError if both speak against it.
inline void question_label_column(const TableColumns& table, const Labels& labels,
                                  std::vector<Warning>& warnings) {
  if (!table.is_label_a_guess || table.positions.size() < 2) return;
  const std::string& label = table.label_column();
  const Index first =
      table.positions[0] > 0 && table.text.names[0].empty() && table.text.layout.header == true
          ? 0
          : table.positions[0];
  const ColumnSurvey& last = table.surveys[table.position_of(label)];
  const bool is_measurement = looks_like_measurement(labels);
  const bool is_left_out =
      first != table.positions[0] && table.surveys[first].has_text && !last.has_text;
  if (!is_measurement && !is_left_out) return;
  const bool has_rival =
      table.name_at(first) != label && looks_like_classes(table.text, first, table.rows);
  if (!is_measurement && !has_rival) return;
  const std::string message =
      concat(table.text.name, ": the last column, ", quoted_text(label), ", has ",
             labels.class_count(), " values in ", table.rows, " rows",
             is_measurement ? ", and looks more like a measurement than a class" : "",
             has_rival ? "; the classes may be in " + quoted_text(table.name_at(first)) : "",
             "; the label option settles it");
  // Under a header, whole numbers may well be the ids of many small classes.
  if (is_measurement && has_rival && (table.text.layout.header != true || last.has_mark()))
    fail<FileError>(message);
  warnings.push_back({Warning::Kind::doubtful_labels, labels.class_count(), message});
}

}  // namespace mensura::detail
