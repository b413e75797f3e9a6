#pragma once

#include <mensura/data/labels.hpp>

#include "../table/local_numbers.hpp"
#include "text_table.hpp"

// What one pass over a table's rows shows of each column, and how its numbers are to be read.

namespace mensura::detail {

/// Evidence that a mark, point or comma, is the decimal one.
struct MarkEvidence {
  bool is_proved = false;      ///< By a cell such as 0.5 or 1,234.5.
  bool other_groups = false;   ///< That cell also has the other mark.
  bool may_be_either = false;  ///< A cell such as 1.234 could hold thousands instead.
};

struct ColumnSurvey {
  bool is_filled = false;
  bool has_text = false;  ///< Other than a missing value, true or false.
  Index words = 0;        ///< The cells with such text, or with true or false.
  Index numbers = 0;
  Index gaps = 0;
  bool has_whole_number = false;
  MarkEvidence point;
  MarkEvidence comma;
  std::string unit;  ///< Of its amounts.
  bool mixes_units = false;
  // The outcome:
  bool is_ambiguous = false;  ///< Nothing shows whether 1,234 or 1.234 holds thousands.
  char decimal = '.';
  bool other_mark_groups = false;

  [[nodiscard]] bool has_mark() const {
    return point.is_proved || point.may_be_either || comma.is_proved || comma.may_be_either;
  }

  [[nodiscard]] const MarkEvidence& evidence(char mark) const {
    return mark == '.' ? point : comma;
  }

  void add(std::string_view text) {
    gaps += text.empty() ? 1 : 0;
    if (text.empty()) return;
    is_filled = true;
    ++numbers;
    if (point.is_proved && parse_number(text)) return;
    const std::optional<Amount> amount = split_amount(text);
    if (amount) text = amount->number;
    const bool has_point = text.find('.') != std::string_view::npos;
    const bool has_comma = text.find(',') != std::string_view::npos;
    const bool with_point = parse_local_number(text, '.', true).has_value();
    if (amount && !amount->unit.empty()) {
      mixes_units = mixes_units || (!unit.empty() && unit != amount->unit);
      has_text = has_text || mixes_units;
      unit = amount->unit;
    }
    if (with_point && !has_point && !has_comma) {
      has_whole_number = true;
      return;
    }
    const bool with_comma =
        parse_local_number(text, ',', true) && !(with_point && amount && amount->implies_point);
    if (with_point && with_comma) {
      (has_point ? point : comma).may_be_either = true;
    } else if (with_point || with_comma) {
      MarkEvidence& own = with_point ? point : comma;
      own.is_proved = true;
      own.other_groups = own.other_groups || (with_point ? has_comma : has_point);
    } else {
      --numbers;
      if (marks_missing_value(text)) {
        ++gaps;
        return;
      }
      ++words;
      has_text = has_text || !parse_boolean(text);
    }
  }

  [[nodiscard]] bool is_mostly_words() const { return words > numbers; }

  [[nodiscard]] std::optional<double> number(std::string_view text) const {
    if (mixes_units) return std::nullopt;
    const std::optional<double> value = parse_local_number(text, decimal, other_mark_groups);
    return value ? value : parse_boolean(text);
  }
};

struct TableSurvey {
  std::vector<ColumnSurvey> columns;
  Index rows = 0;
  Index least_width = std::numeric_limits<Index>::max();
  Index shortest_line = 0;
};

/// Throws FileError for a row with too many cells, or one that breaks the format.
TableSurvey survey_table(const TextTable& table);

/// Gives each column its decimal mark. The option comes first, then what the column's own cells
/// prove, and then what the other `features` agree on, leaving out the `label` column. A cell such
/// as 1.234 is read as thousands only if the table is known to group digits: by the option, by a
/// cell with both marks, or because commas separate cells that have decimal points.
void choose_decimal_marks(CsvOptions& layout, std::span<ColumnSurvey> columns,
                          std::span<const Index> features, Index label);

}  // namespace mensura::detail
