#pragma once

#include "source.hpp"
#include "text_table.hpp"

namespace mensura::detail {

/// Reads all rows of a text table, once. Throws FileError.
Source read_cells(const TextTable& text);

}  // namespace mensura::detail
