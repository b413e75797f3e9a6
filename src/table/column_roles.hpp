#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include <mensura/data/relations.hpp>
#include <mensura/data/tags.hpp>

#include "fit_column.hpp"

// Columns that are more, or less, than an input: those that name a row, its group or its time, and
// those that repeat the supervision.

namespace mensura::detail {

/// One column of a table, with what tells its role.
struct ColumnProfile {
  std::string name;
  ColumnType type;
  bool is_type_given;
  Labels texts;  ///< Empty for a gap.
  /// Of each cell that is a number, a date or a time.
  std::vector<std::optional<double>> numbers{};

  ColumnProfile(const DataFrame& table, const std::string& column, const EncoderOptions& options)
      : name(column), type(ColumnType::category), is_type_given(options.types.contains(column)) {
    const std::vector<Value> cells = cells_of(table, name, options);
    type = type_of(table, name, cells, options);
    const bool is_instant = type == ColumnType::date || type == ColumnType::time;
    NumberCoder reader;
    if (type == ColumnType::date) reader.dates = date_style_of(table, name, options);
    // The encoder refuses dates whose order is not known.
    if (!reader.dates.day_first) reader.dates.day_first = true;
    for (const Value& cell : cells) {
      texts.push_back(cell.text());
      numbers.push_back(reader.read(cell, is_instant ? type : ColumnType::number));
    }
  }

  [[nodiscard]] bool has_whole_numbers() const {
    return type == ColumnType::number &&
           std::ranges::all_of(numbers, [](std::optional<double> number) {
             return !number || *number == std::floor(*number);
           });
  }

  /// A gap is the least of all.
  [[nodiscard]] std::vector<double> values() const {
    std::vector<double> all;
    for (const std::optional<double> number : numbers)
      all.push_back(number.value_or(-largest<double>));
    return all;
  }

  /// Equal for rows with one text. A row with a gap is a group of its own.
  [[nodiscard]] std::vector<Index> groups() const { return groups_of(texts); }

  static std::vector<Index> groups_of(const Labels& names) {
    std::vector<Index> all;
    for (Index row = 0; row < names.size(); ++row)
      all.push_back(names[row].empty() ? names.class_count() + row : names.codes()[row]);
    return all;
  }
};

/// Whether the column says when each row was taken, and the rows are in that order or its reverse.
inline bool is_time_order(const ColumnProfile& column) {
  const bool is_number =
      column.type == ColumnType::number && ColumnName(column.name).is_like_time();
  if ((!is_number && column.type != ColumnType::date && column.type != ColumnType::time) ||
      column.texts.class_count() < 4)
    return false;
  Relations ranked;
  ranked.set_times(column.values());
  const auto count = static_cast<double>(ranked.order.size());
  std::array<double, 2> displacement{};  // The mean, from where each order would put a row.
  for (double place = 0.5; const double rank : ranked.order) {
    displacement[0] += std::abs(rank - place / count) / count;
    displacement[1] += std::abs(1 - rank - place++ / count) / count;
  }
  // A shuffled table has 1/3. One in order has 1/4 over the count of its times.
  return std::ranges::min(displacement) <
         0.03 + 0.25 / static_cast<double>(column.texts.class_count());
}

/// Whether rows with one value in `column` all but agree in their `ballots`.
inline bool fixes(const ColumnProfile& column, const Ballots& ballots) {
  constexpr double little = 0.2;  // Of the squared difference between random rows.
  const std::vector<Index> groups = column.groups();
  return Agreement(std::vector<double>(groups.begin(), groups.end()), ballots, 200'000)
      .is_fixed_within(little);
}

/// Whether it may name the person or the thing that several rows are about: it has many more values
/// than there are classes, and yet nearly determines the supervision.
inline bool may_name_groups(const ColumnProfile& column, const Ballots& ballots) {
  const bool is_named_so = ColumnName(column.name).is_like_id();
  const Index count = column.texts.class_count();
  return count >= (is_named_so ? 8 : 20) &&
         (!ballots.are_classes() || 2 * count >= 3 * ballots.columns()) &&
         (column.type == ColumnType::category || (is_named_so && column.has_whole_numbers())) &&
         fixes(column, ballots);
}

/// The same for another column of numbers, by their ranks.
inline bool fixes(const ColumnProfile& column, const ColumnProfile& numbers) {
  Relations ranked;
  ranked.set_times(numbers.values());
  return fixes(column, Ballots(Targets(ranked.order)));
}

// Whether the column is the supervision itself.

/// With `may_be_renamed`, also under other names for the classes.
inline bool repeats(const ColumnProfile& column, const Labels& labels, bool may_be_renamed) {
  return labels.class_count() > 1 && (may_be_renamed ? column.texts.codes() == labels.codes()
                                                     : column.texts.spelled_as(labels) == labels);
}

inline bool repeats(const ColumnProfile& column, const Targets& targets, bool /*may_be_renamed*/) {
  const std::vector<double> values = column.values();
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= 1e-6 * std::abs(b); };
  for (Index t = 0; t < targets.values().cols(); ++t) {
    const auto target = targets.values().col(t);
    if (std::equal(values.begin(), values.end(), target.begin(), is_near)) return true;
  }
  return false;
}

inline bool repeats(const ColumnProfile& column, const Tags& tags, bool /*may_be_renamed*/) {
  const Index tag = std::ranges::find(tags.names(), column.name) - tags.names().begin();
  for (Index row = 0; row < tags.size(); ++row) {
    const bool has_tag = std::ranges::count(tags[row], tag, &Tags::Entry::tag) > 0;
    if (has_tag != (column.numbers[row].value_or(0) != 0)) return false;
  }
  return tag < std::ssize(tags.names());
}

}  // namespace mensura::detail
