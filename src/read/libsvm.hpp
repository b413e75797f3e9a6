#pragma once

#include "text_table.hpp"

// The text of LIBSVM and SVMlight: a label, or tags between commas, then index:value for each
// feature that is not 0. A column's name is its index, so files agree on it whether they count from
// 0 or from 1.

namespace mensura::detail {

/// Whether index:value follows the label, on the first line that has more than a label or a time of
/// day.
bool is_libsvm(TextCursor at);

void lay_out_libsvm(TextTable& table);

}  // namespace mensura::detail
