#pragma once

#include <mensura/data/targets.hpp>
#include <mensura/table/data_frame.hpp>

#include "column_coder.hpp"

// Between a `DataFrame` and plain numbers.

namespace mensura::detail {

/// NaN is a gap. Without `names`, the columns go by place.
template <Real S>
DataFrame frame_of(const Rows<S>& rows, const std::vector<std::string>& names) {
  check_matrix_fits<double>(2 * rows.rows(), rows.cols(), rows.name());
  DataFrame frame(rows.with_gaps().read_all(), names);
  frame.set_source(std::string(rows.name()));
  return frame;
}

/// Throws DataError unless the cell is a number, as `what` must be.
inline double number_at(const DataFrame& frame, Index row, const std::string& column,
                        const char* what) {
  const Value value = frame.column(column)[row];
  if (const std::optional<double> number = amount_of(value)) return *number;
  fail<DataError>(frame.place(row), ", column ", quoted_text(column), ": ",
                  value.is_gap() ? "a gap" : quoted_text(value.text()),
                  " is not a finite number, as ", what, " must be");
}

/// The rows that have no gap in this column, and its numbers there.
inline std::pair<std::vector<Index>, Targets> targets_in(const DataFrame& frame,
                                                         const std::string& column) {
  std::vector<Index> known;
  std::vector<double> values;
  for (Index row = 0; row < frame.rows(); ++row) {
    if (frame.column(column)[row].is_gap()) continue;
    known.push_back(row);
    values.push_back(number_at(frame, row, column, "a target"));
  }
  return {std::move(known), Targets(values)};
}

}  // namespace mensura::detail
