#pragma once

#include "column_survey.hpp"
#include "formula_guard.hpp"

// A column of text as labels: which cells stand for none, and whether it holds classes at all.

namespace mensura::detail {

/// Calls `visit(cell, line)` for one column's cell in each row, for as long as that returns true.
void for_each_cell(const TextTable& table, Index position,
                   const std::function<bool(const Cell&, Index)>& visit);

/// Whether a column has few values, each three times or more on average.
bool looks_like_classes(const TextTable& table, Index position, Index rows);

struct LabelColumn {
  Labels labels;  ///< Empty for a missing value, unless the option `unlabelled` names that.
  /// The first such value, and its line, or 0.
  std::string mark{};
  Index line = 0;
};

LabelColumn read_label_column(const TextTable& table, Index position);

}  // namespace mensura::detail
