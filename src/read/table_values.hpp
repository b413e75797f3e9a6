#pragma once

#include <mensura/data/sparse_block.hpp>
#include <mensura/table/data_frame.hpp>

#include "table_columns.hpp"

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
    if (table_.surveys[cell.position].mixes_units) {
      cause = " stands in a column that mixes currencies or units";
    } else if (is_too_large) {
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
  table.check_is_clear(positions);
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
DataFrame table_frame(const TableColumns& table, const std::vector<Index>& positions,
                      const std::vector<std::string>& names, std::span<const Index> rows = {});

/// Throws FileError at a missing label that no option provides for.
Labels table_labels(const TableColumns& table, const std::string& name);

/// Throws FileError if the `labels` of a column that no option named could as well be in another,
/// or are no classes. An unnamed first column of words is among the rivals.
void check_label_choice(const TableColumns& table, std::vector<std::string> columns,
                        const std::string& label, const Labels& labels);

}  // namespace mensura::detail
