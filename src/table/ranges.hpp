#pragma once

#include <mensura/core/report.hpp>
#include <mensura/table/data_frame.hpp>
#include <mensura/table/schema.hpp>

// Whether the numbers of later rows are where training's were. A column that the schema does not
// list holds plain numbers.

namespace mensura::detail {

/// Of those `inputs` that are numbers, and vary.
std::vector<ColumnRange> ranges_of(const DataFrame& inputs, const Schema& schema);

/// One for each column that has left its range.
std::vector<Warning> range_warnings(const DataFrame& inputs, const Schema& schema);

}  // namespace mensura::detail
