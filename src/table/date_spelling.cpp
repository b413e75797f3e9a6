#include "date_spelling.hpp"

#include <set>

#include "dates.hpp"

namespace mensura::detail {
namespace {

/// The first row that is a date only with the month first, and the first only with the day first.
std::array<std::optional<Index>, 2> proofs_of_order(const DataFrame::Column& column) {
  std::array<std::optional<Index>, 2> rows;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view text = trimmed(column.written(row));
    if (column.number(row) || text.find_first_of("/-.") > 2) continue;
    const bool by_day = InstantParser::parse(text, true).has_value();
    if (by_day != InstantParser::parse(text, false).has_value() && !rows[by_day ? 1 : 0])
      rows[by_day ? 1 : 0] = row;
  }
  return rows;
}

bool needs_order(const DataFrame::Column& column, const Spelling& spelling) {
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view text = trimmed(column.written(row));
    if (text.find_first_of("/-") <= 2 && !parse_instant(text, spelling)) return true;
  }
  return false;
}

/// The first year of the century that is centred on these `years`. Those of two digits are before
/// the horizon, unless they run on past it: then their century begins in their widest gap.
int first_year_of(const std::set<int>& years) {
  constexpr int horizon = 2036;
  constexpr int least_gap = 5;
  const auto first_long = years.lower_bound(100);
  if (first_long != years.end()) return std::max((*first_long + *years.rbegin()) / 2 - 50, 0);
  std::vector<int> full;
  for (const int year : years) full.push_back(horizon - 100 + (year + 100 - horizon % 100) % 100);
  std::ranges::sort(full);
  std::pair span(full.front(), full.back());
  if (int widest = span.first + 100 - span.second; widest < least_gap) {
    for (std::size_t i = 1; i < full.size(); ++i) {
      if (full[i] - full[i - 1] <= widest) continue;
      widest = full[i] - full[i - 1];
      span = {full[i], full[i - 1] + 100};
    }
  }
  const int middle = (span.first + span.second + 1) / 2;
  return middle - 50 - (middle > horizon ? 100 : 0);
}

}  // namespace

Spelling with_date_order(const DataFrame& table, const std::string& name, Spelling known) {
  const DataFrame::Column& column = table.column(name);
  if (!column.date_pattern.empty()) known.date_pattern = column.date_pattern;
  if (column.day_first) known.day_first = column.day_first;
  if (column.day_first || !known.date_pattern.empty()) return known;
  if (known.day_first && !known.takes_any_order) return known;

  const auto [by_month, by_day] = proofs_of_order(column);
  if (by_month && by_day)
    fail<DataError>(table.place(*by_day), ", column ", quoted_text(name), ": ",
                    quoted_text(column.written(*by_day)), " has the day first, but ",
                    quoted_text(column.written(*by_month)),
                    " has the month first; write all dates in one way");
  if (by_month || by_day) known.day_first = by_day.has_value();
  if (known.day_first || !needs_order(column, known)) return known;

  std::array<bool, 2> is_proved{};
  for (const std::string& other : table.names()) {
    const auto proofs = proofs_of_order(table.column(other));
    is_proved = {is_proved[0] || proofs[0], is_proved[1] || proofs[1]};
  }
  if (is_proved[0] != is_proved[1]) known.day_first = is_proved[1];
  return known;
}

Spelling find_date_spelling(const DataFrame& table, const std::string& name, Spelling given) {
  Spelling spelling = with_date_order(table, name, std::move(given));
  const DataFrame::Column& column = table.column(name);
  std::set<int> years;
  std::map<std::string, Index> zones;
  bool has_times = false;
  for (Index row = 0; row < column.size(); ++row) {
    const std::optional<Instant> instant = parse_instant(column[row].text(), spelling);
    if (!instant) continue;
    if (instant->year >= 0) years.insert(instant->year);
    ++zones[instant->zone];
    has_times = has_times || !instant->zone.empty() || instant->days != std::floor(instant->days);
  }
  if (!years.empty()) spelling.first_year = first_year_of(years);
  if (!zones.empty())
    spelling.unit =
        std::ranges::max_element(zones, {}, &decltype(zones)::value_type::second)->first;
  spelling.takes_any_unit = !has_times;
  return spelling;
}

}  // namespace mensura::detail
