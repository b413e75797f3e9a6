#include "column_evidence.hpp"

#include <mensura/data/targets.hpp>

#include "../text/folding.hpp"
#include "find_type.hpp"

namespace mensura::detail {
namespace {

std::vector<double> ranks_of(const std::vector<double>& values) {
  Relations ranked;
  ranked.set_times(values);
  return ranked.order;
}

Labels one_class_of(Index rows) { return std::vector<int>(rows, 0); }

}  // namespace

ColumnKeys::ColumnKeys(const DataFrame& table, const ColumnSchema& column, const GapMarks& marks,
                       std::span<const Index> rows)
    : are_ordered(column.type == ColumnType::number || column.type == ColumnType::date ||
                  column.type == ColumnType::time) {
  keys.reserve(rows.size());
  if (are_ordered) {
    const NumberReader reader(table, column, marks);
    for (const Index row : rows) keys.push_back(reader.find(row).value_or(gap));
    are_whole = column.type == ColumnType::number && column.spelling.unit.empty() &&
                std::ranges::all_of(keys, [](double key) { return key == std::floor(key); });
    return;
  }
  const DataFrame::Column& cells = table.column(column.name);
  Labels texts;
  for (const Index row : rows) {
    const Value cell = marks.cell(cells, row, column.spelling.marks_are_values);
    keys.push_back(cell.is_gap() ? gap : texts.add_class(cell.text()));
  }
}

ColumnKeys::ColumnKeys(std::vector<double> numbers)
    : keys(std::move(numbers)),
      are_ordered(true),
      are_whole(std::ranges::all_of(keys, [](double key) { return key == std::floor(key); })) {}

Index ColumnKeys::distinct() const {
  std::vector<double> sorted = keys;
  std::erase(sorted, gap);
  std::ranges::sort(sorted);
  return std::unique(sorted.begin(), sorted.end()) - sorted.begin();
}

std::vector<Index> ColumnKeys::groups() const {
  std::map<double, Index> numbers;
  for (const double key : keys) numbers.try_emplace(key, std::ssize(numbers));
  std::vector<Index> all;
  for (const double key : keys)
    all.push_back(key == gap ? std::ssize(numbers) + std::ssize(all) : numbers.at(key));
  return all;
}

std::vector<double> ColumnKeys::times() const {
  std::vector<double> all = keys;
  const auto first = std::ranges::find_if(keys, [](double key) { return key != gap; });
  for (double before = first != keys.end() ? *first : 0; double& time : all)
    before = time = time == gap ? before : time;
  return all;
}

Counting counting_of(const ColumnKeys& column) {
  const std::vector<double>& keys = column.keys;
  const auto count = static_cast<double>(keys.size());
  if (!column.are_whole || count < fewest_cells_for_ids) return Counting::none;
  const double sign = keys.back() > keys.front() ? 1 : -1;
  const double first_step = sign * (keys[1] - keys[0]);
  bool is_even = true;
  for (std::size_t i = 1; i < keys.size(); ++i) {
    const double step = sign * (keys[i] - keys[i - 1]);
    if (!(step > 0)) return Counting::none;
    is_even = is_even && step == first_step;
  }
  if (is_even && first_step > 1) return Counting::steps;
  const double least = std::min(keys.front(), keys.back());
  if (is_even && (least == 0 || least == 1)) return Counting::row_number;
  // So many measurements in this range would have about count^2 / (2 range) ties.
  constexpr double expected_ties = 5;
  const bool is_dense = 2 * expected_ties * std::abs(keys.back() - keys.front()) < count * count;
  return is_dense ? Counting::serial : Counting::steps;
}

bool is_in_order(const ColumnKeys& column) {
  const auto distinct = static_cast<double>(column.distinct());
  if (distinct < 4) return false;
  std::vector<double> times = column.keys;
  std::erase(times, ColumnKeys::gap);
  if (2 * times.size() < column.keys.size()) return false;
  const auto count = static_cast<double>(times.size());
  std::array<double, 2> displacement{};  // The mean, from where each order would put a row.
  for (double place = 0.5; const double rank : ranks_of(times)) {
    displacement[0] += std::abs(rank - place / count) / count;
    displacement[1] += std::abs(1 - rank - place++ / count) / count;
  }
  // A shuffled table has 1/3. One in order has 1/4 over the count of its times.
  return std::ranges::min(displacement) < 0.03 + 0.25 / distinct;
}

bool is_called_a_time(std::string_view name) {
  const std::string lower = lower_case(name);
  const auto ends_it = [&](std::string_view word) { return lower.ends_with(word); };
  constexpr std::array<std::string_view, 10> words{"date",  "time", "timestamp", "_ts",  "year",
                                                   "month", "week", "day",       "hour", "epoch"};
  return lower == "ts" || lower.starts_with("date") || lower.starts_with("timestamp") ||
         std::ranges::any_of(words, ends_it);
}

bool tells_of(const ColumnKeys& column, const Matrix<double>& outcomes) {
  constexpr double bins = 6;
  Labels classes;
  if (column.are_ordered) {
    for (const double rank : ranks_of(column.keys))
      classes.push_back(static_cast<int>(bins * rank));
  } else {
    classes = column.groups();
  }
  return differ_within(classes, one_class_of(classes.size()), outcomes);
}

bool fixes(const ColumnKeys& column, const Ballots& ballots) {
  constexpr double little = 0.2;  // Of the squared difference between random rows.
  std::vector<double> keys = column.keys;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] == ColumnKeys::gap) keys[i] = -0.5 - static_cast<double>(i);  // Each is alone.
  }
  const Agreement agreement(keys, ballots, 200'000);
  return agreement.is_fixed_within(little) &&
         (!column.are_ordered || agreement.next > (1 - 2 * little) * agreement.by_chance);
}

bool fixes(const ColumnKeys& column, const ColumnKeys& numbers) {
  return fixes(column, Ballots(Targets(ranks_of(numbers.keys))));
}

bool spellings_differ(const DataFrame::Column& column, std::span<const Index> rows,
                      const Matrix<double>& outcomes) {
  constexpr Index most_spellings = 1000;
  constexpr std::size_t fewest_rows = 5;  // Of a spelling that can show anything.
  if (!column.has_text()) return false;
  Labels spellings;
  for (const Index row : rows) {
    spellings.push_back(column[row].text());
    if (spellings.class_count() > std::min(most_spellings, std::ssize(rows) / 2)) return false;
  }
  Labels fine;
  Labels coarse;
  std::vector<Index> places;
  for (const std::vector<Index>& alike : spellings.rows_by_class()) {
    if (alike.size() < fewest_rows) continue;
    const std::string& text = spellings[alike[0]];
    const std::optional<double> number = column.number(rows[alike[0]]);
    const std::string value = number ? Value(number).text() + unit_of(text) : folded(text);
    for (const Index place : alike) {
      fine.push_back(text);
      coarse.push_back(value);
      places.push_back(place);
    }
  }
  return fine.class_count() > coarse.class_count() &&
         differ_within(fine, coarse, Rows(outcomes).gather(places));
}

}  // namespace mensura::detail
