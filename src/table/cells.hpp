#pragma once

#include <mensura/data/rows.hpp>
#include <mensura/table/data_frame.hpp>
#include <mensura/table/schema.hpp>

// What a cell means under its column's schema. The table's decimal marks must be settled.

namespace mensura::detail {

/// For a spelling of true or false: twice the number of its pair of words, plus 1 if it is true.
std::optional<Index> truth_word(std::string_view text);

/// The unit of a cell that has a number. Empty for a bare number.
std::string unit_of(std::string_view text);

/// A number in its shortest spelling, so that 1.50 is 1.5; other text as it is. So records are
/// compared, and so the encoders of format 3 read categories.
Value by_value(const Value& cell);

/// The cells that stand for gaps: NA, ? and their like, and those of the option `missing`.
class GapMarks {
 public:
  explicit GapMarks(const std::vector<std::string>& missing)
      : missing_(missing.begin(), missing.end()) {}

  [[nodiscard]] bool is_gap(const DataFrame::Column& column, Index row,
                            bool marks_are_values = false) const;

  /// The cell, or a gap.
  [[nodiscard]] Value cell(const DataFrame::Column& column, Index row,
                           bool marks_are_values = false) const;

 private:
  std::vector<Value> missing_;
};

/// Whether NA, ? and their like are values in this column: NA is among codes of two capitals, or ?
/// among other punctuation; or, if its cells `are_names`, all such marks were given as strings.
bool has_marks_as_values(const DataFrame::Column& column, bool are_names);

/// The labels, ids, groups or partitions in a column, as they are written. A gap is empty. A mark
/// that was given as a string is a name.
Labels names_in(const DataFrame::Column& column, bool marks_are_values = false);

/// Reads a column of numbers, booleans, dates or times. It borrows its arguments.
class NumberReader {
 public:
  /// Throws DataError if the table has no such column, or its dates contradict one another.
  NumberReader(const DataFrame& table, const ColumnSchema& column, const GapMarks& marks);

  [[nodiscard]] bool is_gap(Index row) const { return marks_->is_gap(*cells_, row); }

  /// Empty for a gap, and for a cell that is not of the column's type and unit.
  [[nodiscard]] std::optional<double> find(Index row) const;

  /// Why that gives nothing, and the option that settles it.
  [[nodiscard]] std::string fault(Index row) const;

  /// Empty for a gap. Throws DataError for any other cell that `find` does not read.
  std::optional<double> operator()(Index row) const;

 private:
  [[nodiscard]] std::optional<double> number_at(Index row) const;
  [[nodiscard]] std::optional<double> instant_at(Index row) const;
  [[nodiscard]] std::string cause_of_number(Index row) const;
  [[nodiscard]] std::string cause_of_instant(Index row) const;

  const DataFrame* table_;
  const ColumnSchema* column_;
  const DataFrame::Column* cells_;
  const GapMarks* marks_;
  Spelling spelling_;  // With the order of this table's dates.
};

/// These columns as a matrix. Throws DataError, with the first gap or bad cell of each.
template <Real S>
Matrix<S> numbers_in(const DataFrame& table, std::span<const ColumnSchema* const> columns,
                     const GapMarks& marks);

/// The same for columns that have no schema, and so may have any one unit.
template <Real S>
Matrix<S> numbers_in(const DataFrame& table, const std::vector<std::string>& names);

/// Up to so many of the rows, spread evenly.
inline DataFrame evenly_sampled(const DataFrame& table, Index most) {
  std::vector<Index> rows;
  for (Index row = 0; row < table.rows(); row += ceil_divide(table.rows(), most))
    rows.push_back(row);
  return table.select(rows);
}

/// NaN is a gap. Without `names`, the columns go by place.
template <Real S>
DataFrame frame_of(const Rows<S>& rows, const std::vector<std::string>& names = {}) {
  check_matrix_fits<double>(2 * rows.rows(), rows.cols(), rows.name());
  DataFrame frame(rows.with_gaps().read_all(), names);
  frame.set_source(std::string(rows.name()));
  return frame;
}

}  // namespace mensura::detail
