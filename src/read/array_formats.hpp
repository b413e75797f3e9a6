#pragma once

#include <optional>

#include <mensura/read/csv_options.hpp>
#include <mensura/store/array_file.hpp>

#include "sparse_formats.hpp"

// The binary formats beside .npy: one array of an .npz archive, and .fvecs, .ivecs and .bvecs.

namespace mensura::detail {

/// The array called `wanted`. Without a name: the only one, else the only one that has one column
/// if `one_column`, or several if not.
ArrayFile open_npz_array(const InputFile& file, const std::optional<std::string>& wanted,
                         bool one_column);

/// Which of the three a file is by its content: the first row's length must come again right after
/// that row. Integers of up to 26 bits would be floats that no data has: below 1e-36, or NaN.
std::optional<FileFormat> recognise_vecs(const InputFile& file);

ArrayFile open_vecs(const InputFile& file, FileFormat format);

}  // namespace mensura::detail
