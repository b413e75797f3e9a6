#pragma once

#include <mensura/data/relations.hpp>

#include "agreement.hpp"
#include "cells.hpp"

// What a column's values show: whether they count the rows, give their order in time, name their
// groups, or copy the supervision.

namespace mensura::detail {

/// Some rows of one column, as numbers that are equal where the cells are.
struct ColumnKeys {
  static constexpr double gap = -largest<double>;

  std::vector<double> keys{};  ///< Its numbers, dates or times; else the codes of its texts.
  bool are_ordered = false;    ///< False for codes.
  bool are_whole = false;      ///< Whether they are whole numbers with no unit.

  /// A cell that cannot be read counts as a gap here.
  ColumnKeys(const DataFrame& table, const ColumnSchema& column, const GapMarks& marks,
             std::span<const Index> rows);
  /// Of numbers, or NaN.
  explicit ColumnKeys(std::vector<double> numbers);

  /// The count of values, without the gap.
  [[nodiscard]] Index distinct() const;
  /// Equal for rows with one value. A row with a gap is a group of its own.
  [[nodiscard]] std::vector<Index> groups() const;
  /// With each gap as the value before it.
  [[nodiscard]] std::vector<double> times() const;
};

/// How the whole numbers of a column rise, or fall, from each row to the next.
enum class Counting : std::uint8_t {
  none,
  row_number,  ///< 0, 1, 2 or 1, 2, 3.
  serial,      ///< From any start, by 1 or with gaps; too close for measurements not to tie.
  steps,       ///< By one larger step, or by wide ones.
};

Counting counting_of(const ColumnKeys& column);

/// Whether the rows are in the order of these times, or in its reverse.
bool is_in_order(const ColumnKeys& column);

/// Whether a column of numbers is called as times are. That only ever makes a hold-out stricter.
bool is_called_a_time(std::string_view name);

/// Whether the column alone says something of the `outcomes`.
bool tells_of(const ColumnKeys& column, const Matrix<double>& outcomes);

/// Whether the rows with one value all but agree in their `ballots`. Numbers must also be in no
/// order that says anything, as codes are.
bool fixes(const ColumnKeys& column, const Ballots& ballots);

/// The same for another column's numbers, by their ranks.
bool fixes(const ColumnKeys& column, const ColumnKeys& numbers);

/// Whether spellings that would be one value differ in their `outcomes`, as AA and Aa may, or 1.1
/// and 1.10.
bool spellings_differ(const DataFrame::Column& column, std::span<const Index> rows,
                      const Matrix<double>& outcomes);

}  // namespace mensura::detail
