#pragma once

#include "../read/input.hpp"

// The cells that known rows keep. Each is a typed number, a text as it was written, or a gap.

namespace mensura::detail {

/// `named`, with the inputs for a "*", and each once. Throws as `Source::refuse` at one that
/// `input` lacks.
std::vector<std::string> columns_to_keep(const std::vector<std::string>& named, const Input& input);

/// A column has numbers only if all its cells are plain ones, and are no names, as 007 is.
DataFrame cells_to_keep(const Input& input, const Schema& schema,
                        const std::vector<std::string>& columns);

/// The table of these `rows`, which each have a cell for each of `columns`.
DataFrame frame_of_cells(const std::vector<std::string>& columns,
                         std::span<const std::vector<Value>* const> rows);

}  // namespace mensura::detail
