#pragma once

#include "cells.hpp"

// Which column holds the labels, where no option names one.

namespace mensura::detail {

/// Few values, each three times or more on average.
bool holds_classes(const Labels& cells, Index most);

/// Whether the labels are numbers, and too many for classes of two rows each.
bool looks_like_measurement(const Labels& labels);

/// The one of these `columns` that is called `label`, or else `class`, in any case.
std::optional<std::string> column_called_label(const std::vector<std::string>& columns);

/// That, or else the last, if it holds words but no prose.
std::optional<std::string> likely_label(const DataFrame& table,
                                        const std::vector<std::string>& columns);

/// Throws DataError if the classes could as well be in another of these `columns` as in `label`,
/// or if that holds none.
void check_label_choice(const DataFrame& table, const std::vector<std::string>& columns,
                        const std::string& label);

}  // namespace mensura::detail
