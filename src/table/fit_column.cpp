#include "fit_column.hpp"

#include <mensura/core/reporting.hpp>

#include "agreement.hpp"
#include "find_type.hpp"
#include "fit_text.hpp"

namespace mensura::detail {
namespace {

Index fewest_of_a_category(Index rows, const EncoderOptions& options) {
  return options.min_count.value_or(rows < 100 ? 1 : 3);
}

/// Unless the column's spelling is exact, those that fold to one are one category, as are those of
/// one whole number. It goes by its commonest spelling.
CategoryCoder fit_categories(const ColumnSchema& column, const std::vector<Value>& cells,
                             const EncoderOptions& options) {
  Labels spellings;
  for (const Value& cell : cells) {
    const bool is_number = cell.number() && !column.spelling.is_exact;
    spellings.push_back(
        CategoryCoder::key_of(is_number ? Value(cell.number()) : cell, column.type));
  }
  const std::vector<Index> counts = class_sizes(spellings);

  struct Category {
    Index rows = 0;
    Index commonest = -1;  // Among the spellings.
    Index place = 0;       // In the order of the keys.
  };
  std::map<std::string, Category> by_key;
  for (Index code = 0; code < spellings.class_count(); ++code) {
    const std::string& text = spellings.classes()[code];
    Category& category = by_key[column.spelling.is_exact ? text : folded(text)];
    category.rows += counts[code];
    if (category.commonest < 0 || counts[code] > counts[category.commonest])
      category.commonest = code;
  }
  if (column.names_groups) by_key.erase("");

  const Index least = column.names_groups ? 1 : fewest_of_a_category(std::ssize(cells), options);
  std::vector<Category> common;
  for (const auto& entry : by_key) {
    const Category& category = entry.second;
    if (category.rows >= least)
      common.push_back({category.rows, category.commonest, std::ssize(common)});
  }
  std::ranges::sort(common, {},
                    [](const Category& each) { return std::pair(-each.rows, each.place); });
  std::vector<std::string> kept;
  for (const Category& category : common) kept.push_back(spellings.classes()[category.commonest]);
  CategoryCoder coder(kept, kept.size() < by_key.size(), options.max_width);
  if (column.names_groups) coder.use_unit_codes(options.max_width);
  return coder;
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

/// `ballots` is null for no mean targets or predictions. Many categories that are made of words are
/// read as text too.
void add_means_and_text(ColumnCoder& coder, const TableCoders& coders, const DataFrame& table,
                        const Ballots* ballots, const EncoderOptions& options, Report& report,
                        const Workers& workers) {
  if (coder.names_groups || (!coder.has_categories() && coder.type != ColumnType::text)) return;
  const std::vector<Value> cells = coders.cells(coder, table);
  if (ballots != nullptr && coder.has_categories())
    fit_means(coder, coders.levels_of(coder, cells), *ballots);
  const DataFrame::Column& column = table.column(coder.name);
  const bool is_declared = options.types.contains(coder.name) || column.is_nominal;
  if (coder.type == ColumnType::text ||
      (!is_declared && (coder.categories.has_pool() || coder.categories.categories().size() > 64) &&
       CellCensus(column, coders.marks).has_many_words()))
    coder.text = fit_text(cells, ballots, workers);
  if (coder.type == ColumnType::text && !coder.text)
    report.warnings.push_back(
        {Warning::Kind::unused_columns, 1,
         concat("column ", quoted_text(coder.name),
                " has no words that occur in several rows but not in all, and was left out")});
}

}  // namespace

void refit_column(ColumnCoder& coder, const TableCoders& coders, const DataFrame& part,
                  const EncoderOptions& options) {
  if (coder.has_categories()) {
    std::vector<Index> counts(coder.categories.categories().size(), 0);
    for (const Index level : coders.levels_of(coder, coders.cells(coder, part))) {
      if (level >= 0) ++counts[level];
    }
    const Index least =
        coder.categories.has_pool() ? fewest_of_a_category(part.rows(), options) : 1;
    for (Index level = 0; level < std::ssize(counts); ++level) {
      if (counts[level] < least) coder.categories.forget(level);
    }
    return;
  }
  const NumberReader reader(part, coder, coders.marks);
  std::vector<double> values;
  for (Index row = 0; row < part.rows(); ++row) {
    if (const std::optional<double> number = reader.find(row)) values.push_back(*number);
  }
  const RobustScale scale = RobustScale::fit(std::move(values));
  if (!scale.is_constant() && !coder.numbers.scale.is_constant()) coder.numbers.scale = scale;
}

void fit_means(ColumnCoder& coder, const std::vector<Index>& levels, const Ballots& ballots) {
  constexpr Index most_indicators = 12;
  const Index count = std::ssize(coder.categories.categories());
  if (count <= most_indicators || ballots.columns() > most_mean_targets) return;
  const Matrix<double> outcomes = outcomes_of(ballots);
  Matrix<double> means = level_means(levels, count, outcomes, first_indices(outcomes.rows()));
  double variance = 0;
  for (const Index level : levels)
    variance += level < 0 ? 0 : means.row(level).squaredNorm() / static_cast<double>(levels.size());
  if (variance > 0 && is_finite(1 / variance) && is_finite(variance))
    coder.categories.use_means(std::move(means), 1 / std::sqrt(variance));
}

ColumnCoder& fit_column(TableCoders& coders, const DataFrame& table, const ColumnSchema& column,
                        const Ballots* ballots, const EncoderOptions& options, Report& report) {
  ColumnCoder& coder = coders.columns.emplace_back(ColumnCoder{column});
  if (coder.role != ColumnRole::input) coder.type = ColumnType::id;
  if (coder.type == ColumnType::id || coder.type == ColumnType::text) return coder;

  std::vector<double> keys;
  if (coder.has_categories()) {
    const std::vector<Value> cells = coders.cells(coder, table);
    coder.categories = fit_categories(coder, cells, options);
    for (const Index level : coders.levels_of(coder, cells))
      keys.push_back(static_cast<double>(level >= 0 ? level : -1 - std::ssize(keys)));
  } else {
    const NumberReader read(table, coder, coders.marks);
    std::vector<double> values;
    for (Index row = 0; row < table.rows(); ++row) {
      const std::optional<double> number = read(row);
      if (number) values.push_back(*number);
      keys.push_back(number.value_or(largest<double>));
    }
    fit_numbers(coder.numbers, std::move(values), table.rows(), coder.type);
  }
  coder.gives_answer_away = ballots != nullptr && !coder.names_groups &&
                            Agreement(keys, *ballots).gives_away(coder.has_categories(), *ballots);
  if (coder.gives_answer_away) {
    report.warnings.push_back(
        {Warning::Kind::label_leak, 1,
         concat("column ", quoted_text(coder.name),
                " alone gives the answer away; leave it out if new rows will not have it")});
  }
  return coder;
}

FittedEncoder fit_columns(const DataFrame& table, const std::vector<ColumnSchema>& columns,
                          const Ballots* ballots, const EncoderOptions& options,
                          const Workers& workers) {
  check_between(options.max_width, 8, most_category_outputs, "EncoderOptions::max_width");
  check_at_least(options.min_count, 1, "EncoderOptions::min_count");
  if (table.rows() == 0) fail<DataError>(table.source(), ": has no rows, or no columns");
  Report report;
  TableCoders coders{{}, options.missing};
  std::map<ColumnType, Index> counts;
  Index constant = 0;
  Index gaps = 0;
  for (const ColumnSchema& column : columns) {
    workers.check_stop();
    ColumnCoder& coder = fit_column(coders, table, column, ballots, options, report);
    add_means_and_text(coder, coders, table, options.mean_targets == true ? ballots : nullptr,
                       options, report, workers);
    ++counts[coder.type];
    if (coder.width() == 0 && coder.type != ColumnType::id && coder.type != ColumnType::text)
      ++constant;
    if (coder.width() == 0) continue;
    const DataFrame::Column& cells = table.column(column.name);
    for (Index row = 0; row < table.rows(); ++row)
      gaps += coders.marks.is_gap(cells, row, coder.spelling.marks_are_values) ? 1 : 0;
  }
  const TableEncoder encoder(std::move(coders));
  if (encoder.output_dimension() == 0)
    fail<DataError>(table.source(),
                    ": each column is constant or an id, so there is no distance to learn");
  warn(report, Warning::Kind::constant_columns, constant, "columns that are constant");

  std::string kinds;
  for (const auto& [type, count] : counts)
    kinds += concat(kinds.empty() ? "" : ", ", to_string(type), ' ', count);
  report.notes.push_back(concat("encoded ", columns.size(), " columns (", kinds, ") as ",
                                encoder.output_dimension(), " numbers; gaps: ", gaps));
  return {encoder, std::move(report)};
}

}  // namespace mensura::detail
