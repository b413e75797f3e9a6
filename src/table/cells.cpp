#include "cells.hpp"

#include "date_spelling.hpp"
#include "dates.hpp"
#include "durations.hpp"
#include "find_type.hpp"
#include "local_numbers.hpp"

namespace mensura::detail {
namespace {

constexpr const char* other_type_advice =
    "; if it stands for a gap, name it in the missing option, and if the column holds something "
    "else, say so in the types option";

/// Whether the text of a number has no unit, as far as its two ends show.
bool is_bare_number(std::string_view text) {
  return text.empty() || (is_digit(text.back()) && !text.ends_with("m2") && !text.ends_with("m3") &&
                          !text.ends_with("ft2") && is_digit(text[text[0] == '-' ? 1 : 0]));
}

}  // namespace

std::optional<Index> truth_word(std::string_view text) {
  constexpr std::array<std::string_view, 10> words{"0", "1",  "false", "true", "f",
                                                   "t", "no", "yes",   "n",    "y"};
  constexpr std::size_t longest = 16;
  if (text.size() > longest) return std::nullopt;
  const std::optional<double> number = parse_number(text);
  if (number) return number == 0 || number == 1 ? std::optional<Index>(*number) : std::nullopt;
  const Index place = std::ranges::find(words, folded(text)) - words.begin();
  return place < std::ssize(words) ? std::optional(place) : std::nullopt;
}

std::string unit_of(std::string_view text) {
  text = trimmed(text);
  return is_bare_number(text) ? "" : split_amount(text).value_or(Amount{}).unit;
}

Value by_value(const Value& cell) {
  if (cell.is_typed() || !cell.number()) return cell;
  const std::string text(trimmed(cell.text()));
  const bool is_code = text.size() > 1 && (text[0] == '0' || text.size() > 15) &&
                       std::ranges::all_of(text, is_digit);
  const Amount amount = is_bare_number(text) ? Amount{} : split_amount(text).value_or(Amount{});
  if (amount.is_measure) return {text, std::nullopt};
  return is_code || !amount.unit.empty() ? cell : Value(cell.number());
}

bool GapMarks::is_gap(const DataFrame::Column& column, Index row, bool marks_are_values) const {
  const std::optional<double> number = column.number(row);
  if (number && missing_.empty()) return false;
  const std::string_view text = trimmed(column.written(row));
  if (!number && (marks_are_values ? text.empty() : marks_missing_value(text))) return true;
  return std::ranges::any_of(missing_, [&](const Value& mark) {
    return mark.number() ? mark.number() == number : !text.empty() && mark.text() == text;
  });
}

Value GapMarks::cell(const DataFrame::Column& column, Index row, bool marks_are_values) const {
  if (is_gap(column, row, marks_are_values)) return {};
  Value value = column[row];
  return value.is_gap() ? Value::verbatim(column.written(row)) : value;
}

bool has_marks_as_values(const DataFrame::Column& column, bool are_names) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  Labels marks;
  Labels codes;
  bool are_all_codes = true;
  bool has_sign = false;
  bool has_bare_mark = false;
  bool has_bare_code = false;
  for (Index row = 0; row < column.size(); ++row) {
    const std::string_view text = column.written(row);
    if (!text.empty() && marks_missing_value(text)) {
      marks.add_class(std::string(text));
      has_bare_mark = has_bare_mark || !column.is_verbatim(row);
    } else if (text.size() == 2 && std::ranges::all_of(text, is_capital)) {
      if (codes.class_count() < 2) codes.add_class(std::string(text));
      has_bare_code = has_bare_code || !column.is_verbatim(row);
    } else if (!text.empty() || column.number(row)) {
      are_all_codes = false;
      has_sign = has_sign || (text.size() == 1 && text.find_first_of("!.,;:") == 0);
    }
  }
  const bool are_all_strings = are_names && !has_bare_mark;
  are_all_codes = are_all_codes && (has_bare_code || !has_bare_mark);  // R quotes all but its gaps.
  if (marks.class_count() != 1) return marks.class_count() > 0 && are_all_strings;
  return are_all_strings || (marks.find("NA") && are_all_codes && codes.class_count() >= 2) ||
         (marks.find("?") && has_sign);
}

Labels names_in(const DataFrame::Column& column, bool marks_are_values) {
  marks_are_values = marks_are_values || has_marks_as_values(column, false);
  Labels names;
  names.reserve(column.size());
  for (Index row = 0; row < column.size(); ++row) {
    const Value cell = column[row];
    cell.is_gap() && marks_are_values ? names.push_back(column.written(row))
                                      : names.push_back(cell.text());
  }
  return names;
}

NumberReader::NumberReader(const DataFrame& table, const ColumnSchema& column,
                           const GapMarks& marks)
    : table_(&table),
      column_(&column),
      cells_(&table.column(column.name)),
      marks_(&marks),
      spelling_(column.type == ColumnType::date
                    ? with_date_order(table, column.name, column.spelling)
                    : column.spelling) {}

std::optional<double> NumberReader::find(Index row) const {
  if (is_gap(row)) return std::nullopt;
  const bool is_instant = column_->type == ColumnType::date || column_->type == ColumnType::time;
  return is_instant ? instant_at(row) : number_at(row);
}

std::optional<double> NumberReader::operator()(Index row) const {
  const std::optional<double> number = find(row);
  if (!number && !is_gap(row)) fail<DataError>(fault(row));
  return number;
}

std::optional<double> NumberReader::number_at(Index row) const {
  const std::string_view text = trimmed(cells_->written(row));
  const std::optional<double> number = cells_->number(row);
  if (number && is_bare_number(text)) return number;
  if (spelling_.unit == duration_unit || spelling_.takes_any_unit) {
    if (const std::optional<double> seconds = parse_duration(text)) return seconds;
  }
  if (const auto unit = text.find("PT") <= 1 ? seconds_in(spelling_.unit) : std::nullopt) {
    if (const std::optional<double> seconds = parse_duration(text)) return *seconds / *unit;
  }
  if (!number) return parse_boolean(text);
  const Amount amount = split_amount(text).value_or(Amount{});
  const bool is_known = amount.unit.empty() || amount.unit == spelling_.unit ||
                        (spelling_.takes_any_unit && !amount.is_measure);
  return is_known ? number : std::nullopt;
}

std::optional<double> NumberReader::instant_at(Index row) const {
  const std::optional<Instant> instant = parse_instant((*cells_)[row].text(), spelling_);
  if (!instant || instant->has_date != (column_->type == ColumnType::date)) return std::nullopt;
  if (spelling_.takes_any_unit) return instant->days;
  if (instant->zone != spelling_.unit) return std::nullopt;
  // To the second, so that each zone gives the same bits.
  const double days = std::round(86400 * (instant->days - instant->offset)) / 86400;
  return instant->has_date ? days : days - std::floor(days);
}

std::string NumberReader::cause_of_number(Index row) const {
  const std::string_view text = trimmed(cells_->written(row));
  if (cells_->number(row) || (!spelling_.unit.empty() && parse_duration(text))) {
    return (spelling_.unit.empty() ? " has a unit, and the column's numbers have none"
                                   : concat(" is not in ", spelling_.unit, ", as the column is")) +
           "; convert them to one unit, or give its type in the types option";
  }
  const std::optional<Amount> amount = split_amount(text);
  if (looks_numeric(amount ? amount->number : text))
    return " may hold thousands or a fraction, or has another decimal mark than the rest; set the "
           "decimal option";
  return concat(" is not a finite number", other_type_advice);
}

std::string NumberReader::cause_of_instant(Index row) const {
  const std::string text = (*cells_)[row].text();
  const bool is_date = column_->type == ColumnType::date;
  if (const auto instant = parse_instant(text, spelling_);
      instant && instant->has_date == is_date) {
    if (instant->zone.empty()) return " has no time zone, as the column has; give it one";
    return spelling_.unit.empty()
               ? " has a time zone, and the column's times have none; give all of them one, or none"
               : " is in a zone that cannot be compared with the column's; write offsets such as "
                 "+05:30";
  }
  const bool by_day = InstantParser::parse(text, true).value_or(Instant{}).has_date;
  if (!is_date || (!by_day && !InstantParser::parse(text, false).value_or(Instant{}).has_date))
    return concat(" is not a ", to_string(column_->type), other_type_advice);
  if (!spelling_.day_first)
    return " could have the day or the month first; set the day_first option";
  return concat(" has the ", by_day ? "day" : "month",
                " first, unlike the column's dates; set the day_first option");
}

std::string NumberReader::fault(Index row) const {
  const std::string where =
      concat(table_->place(row), ", column ", quoted_text(column_->name), ": ");
  const std::string text =
      cells_->number(row) ? (*cells_)[row].text() : std::string(cells_->written(row));
  if (is_gap(row))
    return where + (text.empty() ? "an empty cell" : quoted_text(text)) +
           " is a gap, and a number is needed";
  const bool is_instant = column_->type == ColumnType::date || column_->type == ColumnType::time;
  return where + quoted_text(text) + (is_instant ? cause_of_instant(row) : cause_of_number(row));
}

template <Real S>
Matrix<S> numbers_in(const DataFrame& table, std::span<const ColumnSchema* const> columns,
                     const GapMarks& marks) {
  constexpr Index rows_at_once = 256;  // Their part of the matrix stays in the cache.
  constexpr Index most_faults = 10;
  check_matrix_fits<S>(table.rows(), std::ssize(columns), table.source());
  std::vector<NumberReader> readers;
  readers.reserve(columns.size());
  for (const ColumnSchema* const column : columns) readers.emplace_back(table, *column, marks);
  Matrix<S> values(table.rows(), std::ssize(columns));
  std::vector<Index> bad_rows(columns.size(), -1);
  for (Index first = 0; first < table.rows(); first += rows_at_once) {
    for (Index j = 0; j < values.cols(); ++j) {
      for (Index i = first; i < std::min(first + rows_at_once, table.rows()) && bad_rows[j] < 0;
           ++i) {
        const std::optional<double> value = readers[j].find(i);
        if (value && std::abs(*value) <= largest<S>) {
          values(i, j) = static_cast<S>(*value);
        } else {
          bad_rows[j] = i;
        }
      }
    }
  }
  std::string faults;
  for (Index j = 0, count = 0; j < values.cols(); ++j) {
    const Index row = bad_rows[j];
    if (row < 0) continue;
    const std::string name = quoted_text(columns[j]->name);
    faults += count == 0 ? "" : "; ";
    if (++count > most_faults) {
      faults += "and column " + name;
    } else {
      faults += readers[j].find(row) ? concat(table.place(row), ", column ", name,
                                              ": is not within the range of float")
                                     : readers[j].fault(row);
    }
  }
  if (!faults.empty()) fail<DataError>(faults);
  return values;
}

template <Real S>
Matrix<S> numbers_in(const DataFrame& table, const std::vector<std::string>& names) {
  std::vector<ColumnSchema> columns;
  std::vector<const ColumnSchema*> listed;
  columns.reserve(names.size());
  for (const std::string& name : names)
    listed.push_back(&columns.emplace_back(column_of_type(table, name, ColumnType::number, {})));
  return numbers_in<S>(table, listed, GapMarks({}));
}

template Matrix<float> numbers_in(const DataFrame&, std::span<const ColumnSchema* const>,
                                  const GapMarks&);
template Matrix<double> numbers_in(const DataFrame&, std::span<const ColumnSchema* const>,
                                   const GapMarks&);
template Matrix<float> numbers_in(const DataFrame&, const std::vector<std::string>&);
template Matrix<double> numbers_in(const DataFrame&, const std::vector<std::string>&);

}  // namespace mensura::detail
