#include "decimal_marks.hpp"

#include <list>

#include "local_numbers.hpp"

namespace mensura::detail {
namespace {

using Marks = DataFrame::Column::Marks;

/// Evidence that a mark, point or comma, is the decimal one.
struct MarkEvidence {
  bool is_proved = false;      ///< By a cell such as 0.5 or 1,234.5.
  bool other_groups = false;   ///< That cell also has the other mark.
  bool may_be_either = false;  ///< A cell such as 1.234 could hold thousands instead.
};

/// What one pass over a column shows.
struct MarkSurvey {
  MarkEvidence point{};
  MarkEvidence comma{};
  bool has_words = false;
  bool has_whole_number = false;
  bool has_typed_fraction = false;
  bool is_plain = true;  ///< Whether its numbers need no reading but by a decimal point.

  static MarkSurvey of(const DataFrame::Column& column) {
    MarkSurvey survey;
    for (Index row = 0; row < column.size(); ++row) {
      const std::optional<double> number = column.number(row);
      if (number && survey.point.is_proved) continue;
      if (const std::string_view text = trimmed(column.written(row)); !text.empty()) {
        survey.add(text, number.has_value());
      } else if (number) {
        (*number == std::floor(*number) ? survey.has_whole_number : survey.has_typed_fraction) =
            true;
      }
    }
    return survey;
  }

  [[nodiscard]] const MarkEvidence& evidence(char mark) const {
    return mark == '.' ? point : comma;
  }

  [[nodiscard]] std::optional<char> proved() const {
    if (point.is_proved == comma.is_proved) return std::nullopt;
    return point.is_proved ? '.' : ',';
  }

  void add_proofs(const MarkSurvey& other) {
    for (const auto mark : {&MarkSurvey::point, &MarkSurvey::comma}) {
      (this->*mark).is_proved |= (other.*mark).is_proved;
      (this->*mark).other_groups |= (other.*mark).other_groups;
    }
  }

 private:
  void add(std::string_view text, bool is_read) {
    if (comma.is_proved && parse_number(text, ',')) return;
    const std::optional<Amount> amount = is_read ? std::nullopt : split_amount(text);
    if (amount) text = amount->number;
    const bool may_be_number = is_digit(text.back()) || is_read;
    const bool has_point = text.find('.') != std::string_view::npos;
    const bool has_comma = text.find(',') != std::string_view::npos;
    const bool with_point = may_be_number && parse_local_number(text, '.', true);
    const bool with_comma = may_be_number && (has_point || has_comma) &&
                            parse_local_number(text, ',', true) &&
                            !(with_point && amount && amount->implies_point);
    if (!with_point && !with_comma) {
      has_words = has_words || !(marks_missing_value(text) || parse_boolean(text));
      return;
    }
    is_plain = is_plain && is_read;
    if (!has_point && !has_comma) {
      has_whole_number = true;
    } else if (with_point && with_comma) {
      (has_point ? point : comma).may_be_either = true;
    } else {
      MarkEvidence& own = with_point ? point : comma;
      own.is_proved = true;
      own.other_groups = own.other_groups || (with_point ? has_comma : has_point);
    }
  }
};

/// Gives each text its number by this `mark`, or without one, if both marks agree on it.
void read_by_mark(DataFrame::Column& column, std::optional<char> mark, bool other_mark_groups) {
  column.marks = Marks::settled;
  for (Index row = 0; row < column.size(); ++row) {
    std::string_view text = trimmed(column.written(row));
    if (text.empty()) continue;
    std::optional<double> number = mark ? parse_number(text, *mark) : std::nullopt;
    const std::optional<Amount> amount =
        number || parse_number(text) ? std::nullopt : split_amount(text);
    if (amount) text = amount->number;
    if (!number) number = parse_local_number(text, mark.value_or('.'), other_mark_groups);
    if (!mark && number != parse_local_number(text, ',', other_mark_groups)) number.reset();
    if (!number && looks_numeric(text)) column.marks = Marks::doubtful;
    column.set_number(row, number);
  }
}

/// The marks of one table.
class MarkChoice {
 public:
  MarkChoice(const std::vector<NamedColumn>& columns, const MarkHints& hints)
      : hints_(hints), is_one_column_(columns.size() == 1) {
    for (const auto& [name, cells, is_witness] : columns) {
      const MarkSurvey& own = surveys_.emplace_back(MarkSurvey::of(*cells));
      if (is_witness && !own.has_words) table_.add_proofs(own);
      table_.has_typed_fraction = table_.has_typed_fraction || own.has_typed_fraction;
    }
  }

  [[nodiscard]] std::optional<char> of_table() const {
    return hints_.given ? hints_.given : table_.proved();
  }

  void settle(std::size_t place, const std::string& name, DataFrame::Column& column) const {
    const MarkSurvey& own = surveys_[place];
    std::optional<char> mark = of_table();
    if (!hints_.given && (own.point.is_proved || own.comma.is_proved))
      mark = own.point.is_proved ? '.' : ',';
    const bool has_doubt = own.point.may_be_either || own.comma.may_be_either;
    const std::optional<char> known = has_doubt ? known_mark(name) : std::nullopt;
    if (!mark && has_doubt) mark = known ? known : usual_mark(own, column);
    column.decimal = mark;
    if (own.is_plain && (mark ? mark == '.' : !has_doubt)) {
      column.marks = Marks::settled;
      return;
    }
    read_by_mark(column, mark,
                 mark && (hints_.given || mark == known || groups_digits(own, *mark)));
  }

 private:
  [[nodiscard]] std::optional<char> known_mark(const std::string& name) const {
    const ColumnSchema* const column = hints_.known != nullptr ? hints_.known->find(name) : nullptr;
    return column != nullptr ? column->spelling.decimal : std::nullopt;
  }

  /// Programs that put commas or blanks between cells write decimal points, and so do those that
  /// make frames. A frame's fractions were read by the point, so its commas group digits.
  [[nodiscard]] std::optional<char> usual_mark(const MarkSurvey& own,
                                               const DataFrame::Column& column) const {
    const char separator = hints_.separator;
    const bool has_points = separator == 0 ? column.marks != Marks::doubtful
                                           : (separator == ',' || separator == ' ') &&
                                                 !(is_one_column_ && own.has_whole_number);
    const bool is_clear = !own.comma.may_be_either || (separator == 0 && table_.has_typed_fraction);
    return has_points && is_clear ? std::optional('.') : std::nullopt;
  }

  /// A cell with both marks shows it. With decimal points it is also taken for granted, unless
  /// another separator than the comma points to another locale.
  [[nodiscard]] bool groups_digits(const MarkSurvey& own, char mark) const {
    return own.evidence(mark).other_groups ||
           (table_.proved() == mark && table_.evidence(mark).other_groups) ||
           (mark == '.' && (hints_.separator == ',' || hints_.separator == 0));
  }

  MarkHints hints_;
  bool is_one_column_;
  std::vector<MarkSurvey> surveys_;
  MarkSurvey table_;
};

}  // namespace

std::optional<char> settle_marks(const std::vector<NamedColumn>& columns, const MarkHints& hints) {
  if (hints.given && hints.given != '.' && hints.given != ',')
    fail<OptionError>("the decimal option must be a point or a comma");
  const MarkChoice choice(columns, hints);
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j].cells->marks != Marks::settled)
      choice.settle(j, columns[j].name, *columns[j].cells);
  }
  return choice.of_table();
}

DataFrame with_settled_marks(DataFrame table, const MarkHints& hints) {
  constexpr Index fractions_sought_in = 100;  // So many rows show if a typed column has any.
  std::list<DataFrame::Column> copies;
  std::vector<NamedColumn> open;
  DataFrame::Column typed;
  typed.marks = Marks::settled;
  for (const std::string& name : table.names()) {
    const DataFrame::Column& column = table.column(name);
    if (column.has_text() && column.marks != Marks::settled)
      open.push_back({name, &copies.emplace_back(column)});
    for (Index row = 0; !column.has_text() && row < std::min(table.rows(), fractions_sought_in);
         ++row)
      typed.push_number(column.number(row).value_or(0));
  }
  if (open.empty()) return table;
  open.push_back({"", &typed});
  settle_marks(open, hints);
  open.pop_back();
  for (const auto& [name, cells, is_witness] : open) table.replace(name, std::move(*cells));
  return table;
}

}  // namespace mensura::detail
