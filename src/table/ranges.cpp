#include "ranges.hpp"

#include "column_evidence.hpp"

namespace mensura::detail {
namespace {

/// Without the gaps. None unless it is a column of numbers.
std::vector<double> numbers_called(const std::string& name, const DataFrame& table,
                                   const Schema& schema) {
  const ColumnSchema* const known = schema.find(name);
  const ColumnSchema column = known != nullptr ? *known : ColumnSchema{name};
  if (column.type != ColumnType::number || !table.find(name)) return {};
  std::vector<double> numbers =
      ColumnKeys(table, column, GapMarks(schema.missing), first_indices(table.rows())).keys;
  std::erase(numbers, ColumnKeys::gap);
  return numbers;
}

/// An exact end would be the value of one row. It keeps a digit, so that numbers in a larger unit
/// fall between it and 0.
double rounded_down(double end, double width) {
  if (end == 0) return 0;
  const double step = std::pow(10.0, std::floor(std::log10(std::min(width / 10, std::abs(end)))));
  return std::floor(end / step) * step;
}

}  // namespace

std::vector<ColumnRange> ranges_of(const DataFrame& inputs, const Schema& schema) {
  std::vector<ColumnRange> ranges;
  for (const std::string& name : inputs.names()) {
    const std::vector<double> numbers = numbers_called(name, inputs, schema);
    if (numbers.empty()) continue;
    const auto [low, high] = std::ranges::minmax(numbers);
    const ColumnRange range{name, rounded_down(low, high - low), -rounded_down(-high, high - low)};
    if (low < high && is_finite(range.high - range.low)) ranges.push_back(range);
  }
  return ranges;
}

std::vector<Warning> range_warnings(const DataFrame& inputs, const Schema& schema) {
  // A long tail puts a few numbers far outside, and a small batch may be all just outside.
  constexpr Index rows_per_far_number = 100;
  constexpr Index fewest_for_a_majority = 5;
  std::vector<Warning> warnings;
  for (const auto& [name, low, high] : schema.ranges) {
    const std::vector<double> numbers = numbers_called(name, inputs, schema);
    Index outside = 0;
    Index distant = 0;
    for (const double number : numbers) {
      const double gap = std::max(low - number, number - high);
      outside += gap > 0 ? 1 : 0;
      distant += gap > high - low ? 1 : 0;
    }
    const bool are_most = outside >= fewest_for_a_majority && 2 * outside > std::ssize(numbers);
    if (!are_most && rows_per_far_number * distant <= std::ssize(numbers)) continue;
    const auto [least, most] = std::ranges::minmax(numbers);
    warnings.push_back({Warning::Kind::out_of_range, outside,
                        concat(inputs.source(), ", column ", quoted_text(name),
                               ": has numbers from ", least, " to ", most, ", and training had ",
                               low, " to ", high, "; its unit may have changed")});
  }
  return warnings;
}

}  // namespace mensura::detail
