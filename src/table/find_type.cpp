#include "find_type.hpp"

#include "date_spelling.hpp"
#include "dates.hpp"
#include "durations.hpp"
#include "local_numbers.hpp"

namespace mensura::detail {
namespace {

/// The share of distinct cells from which a column names its rows. A few ids may repeat.
constexpr double distinct_share_of_ids = 0.9;
/// Words in a column of numbers are taken for mistakes, and not for categories, in two cases.
/// Either they fill less than one cell in `cells_per_stray_word`, or there are at most
/// `most_stray_words` different ones among more than `most_numbers_as_categories` different
/// numbers.
constexpr Index cells_per_stray_word = 20;
constexpr Index most_stray_words = 10;
constexpr Index most_numbers_as_categories = 20;

/// A code, such as AB-1234 or img007.png, is one run of ASCII with a digit in it.
bool reads_as_language(std::string_view text) {
  return std::ranges::none_of(text, is_digit) ||
         std::ranges::any_of(text, [](unsigned char c) { return c == ' ' || c > 0x7F; });
}

/// The text's parts, if it is a number in some locale, with or without a unit.
std::optional<Amount> amount_in(std::string_view text) {
  std::optional<Amount> amount = split_amount(text);
  if (!looks_numeric(amount ? amount->number : text)) return std::nullopt;
  return amount.value_or(Amount{});
}

/// Whether the cells are true and false in one pair of words, and perhaps also 1 and 0.
bool are_booleans(const DataFrame::Column& column, const CellCensus& census) {
  Index pair = 0;
  for (const std::string& text : census.others.classes()) {
    const std::optional<Index> word = truth_word(text);
    if (!word || (pair > 0 && *word / 2 != pair)) return false;
    pair = *word / 2;
  }
  for (Index row = 0; row < column.size() && pair > 0; ++row) {
    if (const double number = column.number(row).value_or(0); number != 0 && number != 1)
      return false;
  }
  return pair > 0;
}

/// The commonest unit of a column of numbers. A few cells such as 12x are slips, and have none.
std::string unit_in(const CellCensus& census) {
  const auto commonest =
      std::ranges::max_element(census.units, {}, &decltype(census.units)::value_type::second);
  const Index count = commonest != census.units.end() ? commonest->second : 0;
  const bool are_most = 2 * census.others.size() > census.filled;
  if (are_most && census.durations > count && 2 * census.durations > census.others.size())
    return std::string(duration_unit);
  return count > 0 && (are_most || !census.has_measures) ? commonest->first : "";
}

/// Whether the cells with units stand for numbers, and not for categories such as 1st and 2nd, or
/// for codes such as 12A and 12B. Several units are then refused.
bool are_amounts(const CellCensus& census) {
  if (!census.has_measures) return true;
  if (unit_in(census).empty()) return false;
  if (census.units.size() == 1) return census.distinct() > 1;
  const auto is_letter = [](const auto& entry) { return entry.first.size() == 1; };
  return std::ssize(census.units) <= most_stray_words &&
         census.distinct() > most_numbers_as_categories &&
         !std::ranges::all_of(census.units, is_letter);
}

/// Whether the cells are numbers, but for stray words.
bool are_numbers(const CellCensus& census) {
  Index words = census.others.size();
  Index distinct_words = census.spellings.class_count();
  if (!census.units.empty() && are_amounts(census)) {
    for (const auto& entry : census.units) words -= entry.second;
    distinct_words = std::ranges::count_if(
        census.spellings.classes(), [](const std::string& text) { return !amount_in(text); });
  }
  const bool is_mostly_numbers = 2 * words < census.filled;
  const bool has_many_numbers = census.distinct() - distinct_words > most_numbers_as_categories ||
                                (!census.are_whole && is_mostly_numbers);
  return cells_per_stray_word * words < census.filled || (words == 1 && is_mostly_numbers) ||
         (distinct_words <= most_stray_words && has_many_numbers);
}

/// Whether a few numbers are written in two ways, as the versions 3.1 and 3.10 or the codes 7 and
/// 007 are. 7.0 is no other way.
bool tells_spellings_apart(const DataFrame::Column& column) {
  std::map<double, std::string> spellings;
  bool has_two = false;
  for (Index row = 0; row < column.size() && column.has_text(); ++row) {
    const std::optional<double> number = column.number(row);
    if (!number) continue;
    const std::string text =
        whole_value(column[row].text()) ? Value(number).text() : column[row].text();
    has_two = spellings.emplace(*number, text).first->second != text || has_two;
    if (std::ssize(spellings) > most_numbers_as_categories ||
        std::ssize(spellings) > column.size() / 5)
      return false;
  }
  return has_two;
}

std::pair<ColumnType, const char*> type_by_cells(const DataFrame::Column& column,
                                                 const CellCensus& census) {
  using enum ColumnType;
  const auto fill_it = [&](Index count) { return 5 * count >= 4 * census.filled; };
  if (census.others.size() == 0 && tells_spellings_apart(column))
    return {category, "some of its numbers are written in two ways"};
  if (census.others.size() == 0) return {number, "its cells are numbers"};
  if (are_booleans(column, census)) return {boolean, "its cells are true and false"};
  if (fill_it(census.dates)) return {date, "its cells are dates"};
  if (fill_it(census.times) && census.durations <= census.times)
    return {time, "its cells are times of day"};
  if (fill_it(census.durations) && unit_in(census) == duration_unit)
    return {number, "its cells are durations"};
  if (are_numbers(census)) return {number, "its cells are numbers"};
  if (census.is_distinct(0.5) && census.blanks >= 3 * census.others.size())
    return {text, "its cells are prose"};
  if (!census.is_distinct(distinct_share_of_ids)) return {category, "its texts repeat"};
  if (census.is_wordy()) return {text, "its cells are names that seldom repeat"};
  return {id, "its cells are distinct codes, which can carry nothing"};
}

ColumnSchema with_spelling(const DataFrame& table, ColumnSchema column, const CellCensus& census,
                           const EncoderOptions& options) {
  const DataFrame::Column& cells = table.column(column.name);
  Spelling& spelling = column.spelling;
  spelling.decimal = cells.decimal;
  spelling.has_gaps = census.filled < cells.size();
  if (column.type == ColumnType::number) spelling.unit = unit_in(census);
  if (column.type == ColumnType::date || column.type == ColumnType::time) {
    spelling.day_first = options.day_first;
    spelling = find_date_spelling(table, column.name, spelling);
  }
  if (column.type == ColumnType::category) {
    spelling.is_exact = cells.is_nominal;
    spelling.marks_are_values = spelling.has_gaps && has_marks_as_values(cells, cells.is_nominal);
  }
  return column;
}

}  // namespace

CellCensus::CellCensus(const DataFrame::Column& column, const GapMarks& marks) {
  const auto is_bare = [&](Index row) {
    if (column.number(row)) return unit_of(column.written(row)).empty();
    return column.marks == DataFrame::Column::Marks::doubtful &&
           amount_in(trimmed(column.written(row))).value_or(Amount{"", "none"}).unit.empty();
  };
  for (Index row = 0; row < column.size(); ++row) {
    if (marks.is_gap(column, row)) continue;
    ++filled;
    if (!is_bare(row)) others.push_back(trimmed(column.written(row)));
  }
  if (others.size() == 0) return;

  std::vector<double> numbers;
  for (Index row = 0; row < column.size() && others.size() < filled; ++row) {
    if (marks.is_gap(column, row) || !is_bare(row)) continue;
    const double number = numbers.emplace_back(column.number(row).value_or(0.5));
    are_whole = are_whole && number == std::floor(number);
  }
  std::ranges::sort(numbers);
  distinct_numbers = std::unique(numbers.begin(), numbers.end()) - numbers.begin();

  const std::vector<Index> counts = class_sizes(others);
  for (Index code = 0; code < others.class_count(); ++code)
    add(others.classes()[code], counts[code]);
}

void CellCensus::add(const std::string& text, Index count) {
  const std::string word = folded(text);
  letters += spellings.find(word) ? 0 : std::ssize(word);
  spellings.add_class(word);
  blanks += count * std::ranges::count(word, ' ');
  wordy += reads_as_language(word) ? count : 0;
  std::optional<Instant> instant = InstantParser::parse(text, false);
  if (!instant) instant = InstantParser::parse(text, true);
  if (instant) (instant->has_date ? dates : times) += count;
  if (instant && instant->has_date) return;
  durations += parse_duration(text) ? count : 0;
  if (const std::optional<Amount> amount = amount_in(text)) {
    units[amount->unit] += count;
    has_measures = has_measures || amount->is_measure;
  }
}

ColumnSchema find_type(const DataFrame& table, const std::string& name,
                       const EncoderOptions& options) {
  const DataFrame::Column& cells = table.column(name);
  const CellCensus census(cells, GapMarks(options.missing));
  ColumnSchema column{name};
  if (options.types.contains(name)) {
    column.type = options.types.at(name);
    column.reason = "its type is given";
  } else if (cells.is_nominal || !cells.date_pattern.empty()) {
    column.type = cells.is_nominal ? ColumnType::category : ColumnType::date;
    column.reason = "the table declares it";
  } else {
    std::tie(column.type, column.reason) = type_by_cells(cells, census);
  }
  return with_spelling(table, std::move(column), census, options);
}

ColumnSchema column_of_type(const DataFrame& table, const std::string& name, ColumnType type,
                            const EncoderOptions& options) {
  return with_spelling(table, {.name = name, .type = type},
                       CellCensus(table.column(name), GapMarks(options.missing)), options);
}

}  // namespace mensura::detail
