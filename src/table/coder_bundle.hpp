#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <mensura/core/bundle.hpp>

#include "column_coder.hpp"

// A table's coders as a few arrays, however many columns it has.

namespace mensura::detail {

inline constexpr Index most_category_outputs = 4096;

struct TableCoders {
  std::vector<ColumnCoder> columns{};
  std::vector<std::string> missing{};
  /// The model format that it was first saved in, by whose rules it reads categories. Until 4, a
  /// number is its value however it is written. In 2, no spellings are folded, and unknown
  /// categories get no offsets.
  int format = 4;
  GapMarks marks{missing};

  /// A cell of categories or of text. It has a number only if it stands for that.
  [[nodiscard]] Value cell(const ColumnCoder& coder, const DataFrame::Column& cells,
                           Index row) const {
    Value value = marks.cell(cells, row, coder.spelling.marks_are_values);
    if (value.is_typed()) return value;
    const bool keeps_blanks = coder.spelling.is_exact && format >= 4;
    if (cells.is_verbatim(row) && !keeps_blanks && !marks_missing_value(value.text()))
      value = {value.text(), value.number()};
    if (format < 4) return by_value(value);
    return value.number() && !whole_value(value.text()) ? Value(value.text(), std::nullopt) : value;
  }

  /// All of them.
  [[nodiscard]] std::vector<Value> cells(const ColumnCoder& coder, const DataFrame& table) const {
    const DataFrame::Column& column = table.column(coder.name);
    std::vector<Value> all;
    all.reserve(column.size());
    for (Index row = 0; row < column.size(); ++row) all.push_back(cell(coder, column, row));
    return all;
  }

  [[nodiscard]] std::optional<Index> level_of(const ColumnCoder& coder, const Value& value) const {
    return coder.categories.level_of(value, coder.type, format > 2, format < 4 || value.is_typed());
  }

  /// Of each of these `values`, or -1.
  [[nodiscard]] std::vector<Index> levels_of(const ColumnCoder& coder,
                                             const std::vector<Value>& values) const {
    std::vector<Index> levels;
    levels.reserve(values.size());
    for (const Value& value : values) levels.push_back(level_of(coder, value).value_or(-1));
    return levels;
  }
};

/// An empty list has no array.
inline void set_texts(Bundle& bundle, const std::string& name,
                      const std::vector<std::string>& texts) {
  if (!texts.empty()) bundle.set(name, {{std::ssize(texts)}, texts});
}

inline std::vector<std::string> texts_in(const Bundle& bundle, const std::string& name) {
  return bundle.contains(name) ? bundle.texts(name) : std::vector<std::string>{};
}

/// The value up to `last` that a file calls `name`. Throws DataError if there is none.
template <OneOf<ColumnType, ColumnRole> Enum>
Enum stored_value(const std::string& name, Enum last) {
  for (int value = 0; value <= static_cast<int>(last); ++value) {
    if (to_string(static_cast<Enum>(value)) == name) return static_cast<Enum>(value);
  }
  fail<DataError>("a column has the unknown type or role ", quoted_text(name));
}

Bundle coders_to_bundle(const TableCoders& coders);

/// Throws DataError if the arrays do not agree.
TableCoders coders_from_bundle(const Bundle& bundle);

}  // namespace mensura::detail
