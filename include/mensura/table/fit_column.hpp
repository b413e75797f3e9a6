#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <mensura/table/agreement.hpp>
#include <mensura/table/data_frame.hpp>
#include <mensura/table/find_type.hpp>

// Learns the coder of one column from the training rows.

namespace mensura::detail {

inline Index fewest_of_a_category(const std::vector<Value>& cells, const EncoderOptions& options) {
  return options.min_count.value_or(cells.size() < 100 ? 1 : 3);
}

inline CategoryCoder fit_categories(const std::vector<Value>& cells, ColumnType type,
                                    const EncoderOptions& options) {
  Labels keys;
  for (const Value& cell : cells) keys.push_back(CategoryCoder::key_of(cell, type));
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

/// Warns of the first two categories that differ only in their capitals.
inline void warn_of_spellings(const std::string& name, const std::vector<Value>& cells,
                              Report& report) {
  std::map<std::string, std::string> spellings;
  for (const Value& cell : cells) {
    const std::string text = cell.text();
    const std::string& first = spellings.emplace(lower_case(text), text).first->second;
    if (first == text || text.size() < 2) continue;  // Single letters are often codes.
    report.warnings.push_back({Warning::Kind::doubtful_type, 1,
                               concat("in column ", quoted_text(name), ", ", quoted_text(first),
                                      " and ", quoted_text(text), " are two categories")});
    return;
  }
}

/// A date or a time gets each cycle that its values can tell apart from the others.
inline void fit_numbers(NumberCoder& coder, std::vector<double> values, Index rows,
                        ColumnType type) {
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

/// With the gaps that `options` name.
inline std::vector<Value> cells_of(const DataFrame& table, const std::string& name,
                                   const EncoderOptions& options) {
  const DataFrame::Column& column = table.column(name);
  const GapMarks marks(options.missing);
  std::vector<Value> cells;
  for (Index i = 0; i < column.size(); ++i) cells.push_back(marks.apply(column[i]));
  return cells;
}

/// Learns the scale and the known categories of `coder` anew from some of its training `cells`. It
/// keeps its outputs.
inline void refit_column(ColumnCoder& coder, const std::vector<Value>& cells,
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

inline Warning unused_column(const std::string& name, ColumnType type) {
  return {Warning::Kind::unused_columns, 1,
          concat("column ", quoted_text(name), " looks like ",
                 type == ColumnType::id ? "an id" : "free text",
                 ", and was left out; the types option settles it")};
}

/// `ballots` may be null. Throws DataError at a cell that is not of the column's type.
inline ColumnCoder fit_column(const DataFrame& table, const std::string& name,
                              const Ballots* ballots, const EncoderOptions& options,
                              Report& report) {
  const DataFrame::Column& column = table.column(name);
  const std::vector<Value> cells = cells_of(table, name, options);

  ColumnCoder coder{name, ColumnType::category};
  const bool is_given = options.types.contains(name);
  if (is_given || !column.is_nominal)
    coder.type = is_given ? options.types.at(name) : find_type(name, cells, report);
  if (coder.type == ColumnType::id || coder.type == ColumnType::text) {
    if (!is_given) report.warnings.push_back(unused_column(name, coder.type));
    return coder;
  }

  std::vector<double> keys;
  if (coder.has_categories()) {
    coder.categories = fit_categories(cells, coder.type, options);
    if (coder.type == ColumnType::category) warn_of_spellings(name, cells, report);
    for (const Value& cell : cells)
      keys.push_back(static_cast<double>(
          coder.categories.level_of(cell, coder.type).value_or(-1 - std::ssize(keys))));
  } else {
    if (coder.type == ColumnType::date)
      coder.numbers.day_first =
          options.day_first ? *options.day_first : find_day_first(name, cells, report);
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
