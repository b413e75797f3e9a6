#pragma once

#include <functional>

#include <mensura/data/labels.hpp>

#include "column_names.hpp"
#include "local_numbers.hpp"

// Whether the column that was taken for the labels, without an option, is the only plausible one.

namespace mensura::detail {

/// Few values, each three times or more on average.
inline bool holds_classes(const Labels& cells, Index most) {
  return cells.class_count() >= 2 && cells.class_count() <= std::min(cells.size() / 3, most);
}

/// The least and the greatest, if all cells but gaps are whole numbers.
inline std::optional<std::pair<double, double>> whole_range(const Labels& cells) {
  std::pair range(largest<double>, -largest<double>);
  for (const std::string& text : cells.classes()) {
    if (marks_missing_value(text)) continue;
    const std::optional<double> value = parse_number(text);
    if (!value || *value != std::floor(*value)) return std::nullopt;
    range = {std::min(range.first, *value), std::max(range.second, *value)};
  }
  return range;
}

/// Whether the labels are numbers, and too many for classes of two rows each.
inline bool looks_like_measurement(const Labels& labels) {
  Index fractions = 0;
  for (const std::string& label : labels.classes()) {
    if (!label.empty() && !looks_numeric(label)) return false;
    const double value = label_value(label).value_or(0.5);
    fractions += value != std::floor(value) ? 1 : 0;
  }
  return (labels.size() >= 12 && 2 * labels.class_count() > labels.size()) || fractions > 20;
}

struct LabelChoice {
  std::vector<std::string> columns;  ///< The label's among them.
  std::function<Labels(const std::string&)> cells_of;
  bool begins_with_words = false;

  /// Empty, or why `label` may not hold the classes.
  [[nodiscard]] std::string doubt(const std::string& label, const Labels& labels) const {
    constexpr Index few = 20;  // More values make a column no rival of one that is named class.
    if (columns.size() < 2 || is_word(label, "label")) return "";
    const auto either = [&](const std::string& rival) {
      return concat("the classes could be in column ", quoted_text(label), " or in column ",
                    quoted_text(rival), "; name one in the label option");
    };
    for (const std::string& column : columns) {
      if (column != label && (is_word(column, "target") || is_word(column, "outcome")))
        return either(column);
    }
    if (label != columns.back())
      return holds_classes(cells_of(columns.back()), few) ? either(columns.back()) : "";
    if (is_word(label, "class")) return "";
    const bool has_rival = begins_with_words && whole_range(labels) && is_one_of_a_run(labels);
    if (has_rival && holds_classes(cells_of(columns[0]), labels.size())) return either(columns[0]);
    if (!looks_like_measurement(labels) || ColumnName(label).is_like_id()) return "";
    return concat("the last column, ", quoted_text(label), ", has ", labels.class_count(),
                  " values in ", labels.size(),
                  " rows, and looks more like a measurement than a class; name the classes in the "
                  "label option, or real numbers to predict in the target option");
  }

 private:
  /// Whether the column before the last has whole numbers in much the same range.
  [[nodiscard]] bool is_one_of_a_run(const Labels& last) const {
    const auto own = whole_range(last);
    const auto other = whole_range(cells_of(columns[columns.size() - 2]));
    if (!own || !other || last.class_count() < 3) return false;
    const double shared = std::min(own->second, other->second) - std::max(own->first, other->first);
    const double both = std::max(own->second, other->second) - std::min(own->first, other->first);
    return 4 * shared >= both;
  }
};

}  // namespace mensura::detail
