#pragma once

#include <mensura/table/data_frame.hpp>

namespace mensura::detail {

/// The totals and averages that a spreadsheet has below its rows, with any subtotals and spacers,
/// ascending. Only arithmetic proves one: no word does.
std::vector<Index> summary_rows(const DataFrame& table);

}  // namespace mensura::detail
