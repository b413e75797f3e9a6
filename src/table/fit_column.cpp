#include "fit_column.hpp"

namespace mensura::detail {
namespace {

Index fewest_of_a_category(const std::vector<Value>& cells, const EncoderOptions& options) {
  return options.min_count.value_or(cells.size() < 100 ? 1 : 3);
}

/// Spellings that fold to one are one category, unless they `are_declared`.
CategoryCoder fit_categories(const std::vector<Value>& cells, ColumnType type, bool are_declared,
                             const EncoderOptions& options) {
  Labels keys;
  for (const Value& cell : cells) keys.push_back(CategoryCoder::key_of(cell, type));
  std::vector<std::string> names = keys.classes();
  if (!are_declared) std::ranges::transform(names, names.begin(), folded);
  keys = keys.renamed(names);
  std::vector<std::pair<Index, std::string>> by_count;  // Minus the count, and the category.
  for (const std::string& key : keys.classes()) by_count.emplace_back(0, key);
  for (const Index code : keys.codes()) --by_count[code].first;
  std::sort(by_count.begin(), by_count.end());

  const Index least = fewest_of_a_category(cells, options);
  std::vector<std::string> kept;
  for (const auto& [minus_count, key] : by_count) {
    if (-minus_count >= least) kept.push_back(key);
  }
  return {kept, kept.size() < by_count.size(), options.max_width};
}

/// Throws DataError if amounts have different units.
void check_one_unit(const DataFrame& table, const std::string& name,
                    const std::vector<Value>& cells) {
  std::string unit;
  for (Index row = 0; row < std::ssize(cells); ++row) {
    if (cells[row].number() && cells[row] == Value(cells[row].number())) continue;
    const std::string own = split_amount(cells[row].text()).value_or(Amount{}).unit;
    if (!own.empty() && !unit.empty() && own != unit)
      fail<DataError>(table.place(row), ", column ", quoted_text(name), ": ",
                      quoted_text(cells[row].text()), " is not in ", unit,
                      ", as the amounts above are; convert them to one unit");
    if (!own.empty()) unit = own;
  }
}

/// A date or a time gets each cycle that its values can tell apart from the others.
void fit_numbers(NumberCoder& coder, std::vector<double> values, Index rows, ColumnType type) {
  coder.has_gaps = !values.empty() && std::ssize(values) < rows;
  if (type != ColumnType::number && !values.empty()) {
    std::set<double> seconds;
    std::set<double> days;
    for (const double value : values) {
      seconds.insert(std::round(86400 * (value - std::floor(value))));
      days.insert(std::floor(value));
    }
    const double span = *days.rbegin() - *days.begin();
    // Monthly or yearly dates fall on any weekday, which then means nothing.
    bool has_near_days = false;
    for (const double day : days) has_near_days = has_near_days || days.contains(day + 1);
    coder.has_cycle = {seconds.size() > 1, has_near_days && span > 7,
                       span > 365 && days.size() > span / 300 + 1};
  }
  coder.scale = RobustScale::fit(std::move(values));
}

}  // namespace

ColumnType type_of(const DataFrame& table, const std::string& name, const std::vector<Value>& cells,
                   const EncoderOptions& options) {
  if (options.types.contains(name)) return options.types.at(name);
  if (table.column(name).is_nominal) return ColumnType::category;
  return table.column(name).date_pattern.empty() ? find_type(name, cells) : ColumnType::date;
}

DateStyle date_style_of(const DataFrame& table, const std::string& name,
                        const EncoderOptions& options) {
  return options.day_first ? DateStyle{options.day_first, table.column(name).date_pattern}
                           : date_style_of(table, name, DateStyle{});
}

std::vector<Value> cells_of(const DataFrame& table, const std::string& name,
                            const EncoderOptions& options) {
  const DataFrame::Column& column = table.column(name);
  const GapMarks marks(options.missing);
  std::vector<Value> cells;
  for (Index i = 0; i < column.size(); ++i) cells.push_back(marks.apply(column[i]));
  return cells;
}

void refit_column(ColumnCoder& coder, const std::vector<Value>& cells,
                  const EncoderOptions& options) {
  std::vector<Index> counts(coder.categories.categories().size(), 0);
  std::vector<double> values;
  for (const Value& cell : cells) {
    if (!coder.has_categories()) {
      if (const std::optional<double> number = coder.numbers.read(cell, coder.type))
        values.push_back(*number);
    } else if (const std::optional<Index> level = coder.categories.level_of(cell, coder.type)) {
      ++counts[*level];
    }
  }
  const Index least = coder.categories.has_pool() ? fewest_of_a_category(cells, options) : 1;
  for (Index level = 0; level < std::ssize(counts); ++level) {
    if (counts[level] < least) coder.categories.forget(level);
  }
  const RobustScale scale = RobustScale::fit(std::move(values));
  if (!scale.is_constant() && !coder.numbers.scale.is_constant()) coder.numbers.scale = scale;
}

std::vector<Index> levels_of(const ColumnCoder& coder, const std::vector<Value>& cells) {
  std::vector<Index> levels;
  for (const Value& cell : cells)
    levels.push_back(coder.categories.level_of(cell, coder.type).value_or(-1));
  return levels;
}

void fit_means(ColumnCoder& coder, const std::vector<Value>& cells, const Ballots& ballots) {
  constexpr Index most_indicators = 12;
  const Index count = std::ssize(coder.categories.categories());
  if (count <= most_indicators || ballots.columns() > most_mean_targets) return;
  const Matrix<double> outcomes = outcomes_of(ballots);
  const std::vector<Index> levels = levels_of(coder, cells);
  Matrix<double> means = level_means(levels, count, outcomes, first_indices(outcomes.rows()));
  double variance = 0;
  for (const Index level : levels)
    variance += level < 0 ? 0 : means.row(level).squaredNorm() / static_cast<double>(levels.size());
  if (variance > 0 && is_finite(1 / variance) && is_finite(variance))
    coder.categories.use_means(std::move(means), 1 / std::sqrt(variance));
}

Warning unused_id(const std::string& name) {
  return {
      Warning::Kind::unused_columns, 1,
      concat("column ", quoted_text(name),
             " looks like an id, and was left out; to keep it, give its type in the types option")};
}

ColumnCoder fit_column(const DataFrame& table, const std::string& name, const Ballots* ballots,
                       const EncoderOptions& options, Report& report) {
  const DataFrame::Column& column = table.column(name);
  const std::vector<Value> cells = cells_of(table, name, options);

  ColumnCoder coder{name, type_of(table, name, cells, options)};
  if (coder.type == ColumnType::id && !options.types.contains(name))
    report.warnings.push_back(unused_id(name));
  if (coder.type == ColumnType::id || coder.type == ColumnType::text) return coder;

  std::vector<double> keys;
  if (coder.has_categories()) {
    coder.categories = fit_categories(cells, coder.type, column.is_nominal, options);
    for (const Value& cell : cells)
      keys.push_back(static_cast<double>(
          coder.categories.level_of(cell, coder.type).value_or(-1 - std::ssize(keys))));
  } else {
    if (coder.type == ColumnType::date) coder.numbers.dates = date_style_of(table, name, options);
    if (coder.type == ColumnType::number) check_one_unit(table, name, cells);
    std::vector<double> values;
    for (Index i = 0; i < column.size(); ++i) {
      const std::optional<double> number =
          coder.number_in(cells[i], [&] { return table.place(i); });
      if (number) values.push_back(*number);
      keys.push_back(number.value_or(largest<double>));
    }
    fit_numbers(coder.numbers, std::move(values), column.size(), coder.type);
  }
  if (ballots != nullptr &&
      Agreement(keys, *ballots).gives_away(coder.has_categories(), *ballots)) {
    report.warnings.push_back(
        {Warning::Kind::label_leak, 1,
         concat("column ", quoted_text(name),
                " alone gives the answer away; leave it out if new rows will not have it")});
  }
  return coder;
}

}  // namespace mensura::detail
