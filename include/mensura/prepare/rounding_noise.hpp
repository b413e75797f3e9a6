#pragma once

#include <algorithm>
#include <vector>

#include <mensura/prepare/column_statistics.hpp>

namespace mensura::detail {

/// So many columns of one order of magnitude show that the columns share a unit.
inline constexpr Index fewest_columns_of_one_unit = 32;
/// Among those, a column with less of the median standard deviation is a dead unit's rounding.
inline constexpr double dead_column_spread = 1e-5;
/// Without a shared unit, a column may just have a small one, so it only gets a warning.
inline constexpr double doubtful_column_spread = 1e-7;

/// Standardising would blow a column of rounding errors up to the size of the others. This sets the
/// spread of such columns to 0, and warns of those that only may be.
///
/// Noise is told by a spread that is tiny beside the column's own mean, or beside the other
/// columns. The second is proof only where many columns share one unit, as a network's outputs do.
template <Real S>
void silence_rounding_noise(ColumnStatistics& statistics, Report& report) {
  constexpr double certain = std::same_as<S, float> ? 2.5e-7 : 1e-11;  // Shares of the mean.
  constexpr double possible = std::same_as<S, float> ? 2e-6 : 1e-9;
  const std::span<double> spread = values_of(statistics.spread);
  const auto is_within = [&](double share, Index j) {
    return spread[j] <= share * std::abs(statistics.mean[j]);
  };
  std::vector<double> clear;  // The spreads of the columns that are above all doubt.
  for (Index j = 0; j < std::ssize(spread); ++j) {
    if (!is_within(possible, j)) clear.push_back(spread[j]);
  }
  const auto middle = clear.begin() + (std::ssize(clear) - 1) / 2;
  std::nth_element(clear.begin(), middle, clear.end());
  const double usual = clear.empty() ? 0 : *middle;
  Index alike = 0;
  for (const double each : clear) alike += each > usual / 10 && each < usual * 10 ? 1 : 0;
  const bool share_unit =
      alike >= fewest_columns_of_one_unit && 10 * alike >= 9 * std::ssize(clear);

  Index doubtful = 0;
  Index first = 0;
  for (Index j = std::ssize(spread); j-- > 0;) {
    // If no column is clear, the rows are more likely far from the origin than all noise.
    const bool is_noise = !clear.empty() && is_within(certain, j);
    if (is_noise || (share_unit && spread[j] < dead_column_spread * usual)) spread[j] = 0;
    if (spread[j] == 0 || !(is_within(possible, j) || spread[j] < doubtful_column_spread * usual))
      continue;
    ++doubtful;
    first = j;
  }
  warn(report, Warning::Kind::rounding_noise, doubtful,
       concat("columns, from column ", first,
              " on, that vary so little that standardising may only magnify their rounding"));
}

}  // namespace mensura::detail
