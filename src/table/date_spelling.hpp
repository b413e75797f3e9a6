#pragma once

#include <mensura/table/data_frame.hpp>
#include <mensura/table/schema.hpp>

// What a column's dates show of how they are written: the order of day and month, the century of a
// short year, and the zone.

namespace mensura::detail {

/// The `known` spelling, with the pattern and the order that this table declares. An order that is
/// not known comes from the column's cells, or else from the other columns if they agree. Throws
/// DataError if its own cells prove both.
Spelling with_date_order(const DataFrame& table, const std::string& name, Spelling known);

/// The same for a training column, with its century and its zone.
Spelling find_date_spelling(const DataFrame& table, const std::string& name, Spelling given);

}  // namespace mensura::detail
