#pragma once

#include <mensura/table/data_frame.hpp>
#include <mensura/table/schema.hpp>

// Whether 1.234 and 1,234 hold thousands or fractions. That belongs to a table's layout, so each
// table is asked first. The texts then get the numbers that they spell.

namespace mensura::detail {

/// What is known of a table's marks beside its cells.
struct MarkHints {
  std::optional<char> given{};  ///< By an option, which overrules the cells.
  char separator = 0;           ///< That of a delimited file.
  const Schema* known = nullptr;
};

struct NamedColumn {
  std::string name;
  DataFrame::Column* cells;
  bool is_witness = true;  ///< Whether its marks say something of the other columns.
};

/// A column's mark is the given one, else the one that its cells prove, else the one that the
/// witnesses agree on, else the known one. Cells that stay in doubt get no number. Returns the mark
/// of the whole table, if it has one.
std::optional<char> settle_marks(const std::vector<NamedColumn>& columns, const MarkHints& hints);

/// The same for the columns of a table that are not settled yet.
DataFrame with_settled_marks(DataFrame table, const MarkHints& hints = {});

}  // namespace mensura::detail
