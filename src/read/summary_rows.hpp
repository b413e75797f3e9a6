#pragma once

#include <set>

#include "../table/local_numbers.hpp"
#include "text_table.hpp"

// The totals and averages that a spreadsheet has below its rows, and any subtotals among them. A
// word alone makes no summary, since a rating may be "average" and a name "Max".

namespace mensura::detail {

/// Makes the table pass over its summary rows, and reports them. Only if its last row has a gap or
/// such a word does this take a pass.
void skip_summary_rows(TextTable& table, char separator);

}  // namespace mensura::detail
