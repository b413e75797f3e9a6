#include "label_choice.hpp"

#include "find_type.hpp"
#include "local_numbers.hpp"

namespace mensura::detail {
namespace {

/// The least and the greatest, if all cells but gaps are whole numbers.
std::optional<std::pair<double, double>> whole_range(const DataFrame::Column& cells) {
  std::pair range(largest<double>, -largest<double>);
  for (Index row = 0; row < cells.size(); ++row) {
    const std::optional<double> value = cells.number(row);
    if (!value && marks_missing_value(cells.written(row))) continue;
    if (!value || *value != std::floor(*value)) return std::nullopt;
    range = {std::min(range.first, *value), std::max(range.second, *value)};
  }
  return range;
}

/// Whether both columns have whole numbers in much the same range, as two measurements may.
bool have_one_range(const DataFrame::Column& a, const DataFrame::Column& b) {
  const auto own = whole_range(a);
  const auto other = whole_range(b);
  if (!own || !other) return false;
  const double shared = std::min(own->second, other->second) - std::max(own->first, other->first);
  const double both = std::max(own->second, other->second) - std::min(own->first, other->first);
  return 4 * shared >= both;
}

bool holds_words(const DataFrame& table, const std::string& name) {
  const ColumnType type = find_type(table, name, {}).type;
  return type == ColumnType::category || type == ColumnType::boolean || type == ColumnType::id;
}

/// Another column that could as well hold the classes.
std::optional<std::string> rival_of(const std::string& label, const Labels& labels,
                                    const DataFrame& table,
                                    const std::vector<std::string>& columns) {
  constexpr Index few = 20;  // More values make a column no rival of one that is called class.
  const auto has_classes = [&](const std::string& name, Index most) {
    return holds_classes(names_in(table.column(name)), most) ? std::optional(name) : std::nullopt;
  };
  for (const std::string& name : columns) {
    if (name != label && (is_word(name, "target") || is_word(name, "outcome"))) return name;
  }
  if (label != columns.back()) return has_classes(columns.back(), few);
  const bool ends_in_a_measurement =
      !is_word(label, "class") && labels.class_count() >= 3 &&
      have_one_range(table.column(label), table.column(columns[columns.size() - 2]));
  return ends_in_a_measurement && holds_words(table, columns[0])
             ? has_classes(columns[0], table.rows())
             : std::nullopt;
}

}  // namespace

bool holds_classes(const Labels& cells, Index most) {
  return cells.class_count() >= 2 && cells.class_count() <= std::min(cells.size() / 3, most);
}

bool looks_like_measurement(const Labels& labels) {
  constexpr Index most_fractions = 20;
  Index fractions = 0;
  for (const std::string& label : labels.classes()) {
    if (!label.empty() && !looks_numeric(label)) return false;
    const double value = label_value(label).value_or(0.5);
    fractions += value != std::floor(value) ? 1 : 0;
  }
  const Index alone = std::ranges::count_if(labels.rows_by_class(),
                                            [](const auto& rows) { return rows.size() == 1; });
  const bool are_many =
      2 * labels.class_count() > labels.size() && 4 * alone > labels.class_count();
  return (labels.size() >= 12 && are_many) || fractions > most_fractions;
}

std::optional<std::string> column_called_label(const std::vector<std::string>& columns) {
  for (const char* const usual : {"label", "class"}) {
    for (const std::string& name : columns) {
      if (is_word(name, usual)) return name;
    }
  }
  return std::nullopt;
}

std::optional<std::string> likely_label(const DataFrame& table,
                                        const std::vector<std::string>& columns) {
  if (auto called = column_called_label(columns)) return called;
  if (columns.size() > 1 && holds_words(table, columns.back())) return columns.back();
  return std::nullopt;
}

void check_label_choice(const DataFrame& table, const std::vector<std::string>& columns,
                        const std::string& label) {
  if (columns.size() < 2 || is_word(label, "label")) return;
  const Labels labels = names_in(table.column(label));
  if (const std::optional<std::string> rival = rival_of(label, labels, table, columns))
    fail<DataError>(table.source(), ": the classes could be in column ", quoted_text(label),
                    " or in column ", quoted_text(*rival), "; name one in the label option");
  const bool has_no_classes = labels.class_count() == 1 ||
                              (labels.class_count() == labels.size() && !looks_numeric(labels[0]));
  if (!is_word(label, "class") && labels.size() >= fewest_cells_for_ids && has_no_classes)
    fail<DataError>(
        table.source(), ": the last column, ", quoted_text(label), ", has ",
        labels.class_count() == 1 ? "one value in all rows" : "another value in each row",
        "; name the classes in the label option");
  if (!is_word(label, "class") && looks_like_measurement(labels))
    fail<DataError>(
        table.source(), ": the last column, ", quoted_text(label), ", has ", labels.class_count(),
        " values in ", labels.size(),
        " rows, and looks more like a measurement than a class; name the classes in the "
        "label option, or real numbers to predict in the target option");
}

}  // namespace mensura::detail
