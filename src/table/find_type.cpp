#include "find_type.hpp"

namespace mensura::detail {
namespace {

/// Whether the cells are true and false in one pair of words, and perhaps also 1 and 0.
bool are_booleans(const std::vector<Value>& cells) {
  Index pair = 0;
  for (const Value& cell : cells) {
    if (cell.is_gap()) continue;
    const std::optional<Index> word = truth_word(cell);
    if (!word || (*word > 1 && pair > 0 && *word / 2 != pair)) return false;
    pair = std::max(pair, *word / 2);
  }
  return pair > 0;
}

/// Of a column that has only numbers.
ColumnType type_of_numbers(const ColumnName& name, const CellCensus& census) {
  if (!census.are_whole || census.filled == 0 || name.is_like_time()) return ColumnType::number;
  if (name.is_of_codes() && census.filled > 2 && census.distinct() == census.filled)
    return ColumnType::id;
  if (is_counter(census) || (name.is_like_id() && census.is_distinct(distinct_share_of_ids)))
    return ColumnType::id;
  return name.is_of_codes() ? ColumnType::category : ColumnType::number;
}

}  // namespace

bool is_counter(const CellCensus& census) {
  const std::vector<double>& numbers = census.numbers;
  if (!census.is_distinct(1)) return false;
  const auto is_uneven = [&](double a, double b) { return b - a != numbers[1] - numbers[0]; };
  return numbers.back() - numbers.front() < 1.6 * census.filled ||
         std::ranges::adjacent_find(numbers, is_uneven) == numbers.end();
}

ColumnType find_type(const std::string& name, const std::vector<Value>& cells) {
  if (are_booleans(cells)) return ColumnType::boolean;
  const CellCensus census(cells);
  const Index words = census.words.size();
  if (words == 0) return type_of_numbers(ColumnName(name), census);
  if (5 * census.dates >= 4 * census.filled) return ColumnType::date;
  if (5 * census.times >= 4 * census.filled) return ColumnType::time;

  // Words are stray if they are rare, or if a few of them stand among many different numbers.
  const bool is_mostly_numbers = 2 * words < census.filled;
  const bool has_many_numbers = census.numbers.size() > most_numbers_as_categories ||
                                (!census.are_whole && is_mostly_numbers);
  if (cells_per_stray_word * words < census.filled || (words == 1 && is_mostly_numbers) ||
      (census.words.class_count() <= most_stray_words && has_many_numbers))
    return ColumnType::number;

  if (census.is_distinct(0.5) && census.blanks >= 3 * words) return ColumnType::text;
  if (census.is_distinct(distinct_share_of_ids))
    return census.is_wordy() && !ColumnName(name).is_like_id() ? ColumnType::text : ColumnType::id;
  return ColumnType::category;
}

}  // namespace mensura::detail
