#pragma once

#include <mensura/table/data_frame.hpp>

#include "dates.hpp"

// Whether 03/04/2026 is in April, by the evidence of a table's other dates.

namespace mensura::detail {

/// The first row that is a date only with the month first, and the first only with the day first.
inline std::array<std::optional<Index>, 2> proofs_of_order(const DataFrame::Column& column) {
  std::array<std::optional<Index>, 2> rows;
  for (Index row = 0; row < column.size(); ++row) {
    const Value cell = column[row];
    if (cell.number()) continue;
    const std::string text = cell.text();
    if (text.find_first_of("/-.") > 2) continue;
    const bool by_day = InstantParser::parse(text, true).has_value();
    if (by_day != InstantParser::parse(text, false).has_value() && !rows[by_day ? 1 : 0])
      rows[by_day ? 1 : 0] = row;
  }
  return rows;
}

/// By what the column declares, else by what its cells prove, else as it is `known`, else by the
/// other columns if they agree. Throws DataError if its own cells prove both orders.
inline DateStyle date_style_of(const DataFrame& table, const std::string& name, DateStyle known) {
  const DataFrame::Column& column = table.column(name);
  if (!column.date_pattern.empty()) return {column.day_first, column.date_pattern};
  if (column.day_first) return {column.day_first, known.pattern};
  if (!known.pattern.empty()) return known;
  const auto [by_month, by_day] = proofs_of_order(column);
  if (by_month && by_day)
    fail<DataError>(table.place(*by_day), ", column ", quoted_text(name), ": ",
                    quoted_text(column[*by_day].text()), " has the day first, but ",
                    quoted_text(column[*by_month].text()),
                    " has the month first; write all dates in one way");
  if (by_month || by_day) return {by_day.has_value()};
  if (known.day_first) return known;

  bool is_needed = false;
  for (Index row = 0; row < column.size() && !is_needed; ++row)
    is_needed = !column[row].is_gap() && !known.parse(column[row].text());
  std::array<bool, 2> is_proved{};
  for (const std::string& other : is_needed ? table.names() : std::vector<std::string>()) {
    const auto proofs = proofs_of_order(table.column(other));
    is_proved = {is_proved[0] || proofs[0], is_proved[1] || proofs[1]};
  }
  return is_proved[0] == is_proved[1] ? known : DateStyle{is_proved[1]};
}

}  // namespace mensura::detail
