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
  /// An encoder that was first saved in format 2 reads cells as it did then: it heeds nothing that
  /// a file declares, folds no spellings, and gives unknown categories no offsets.
  bool is_literal = false;
  GapMarks marks{missing};

  [[nodiscard]] Value cell(const Value& given) const {
    return marks.apply(is_literal && !given.number() ? Value(given.text()) : given);
  }
};

Bundle coders_to_bundle(const TableCoders& coders);

/// Throws DataError if the arrays do not agree.
TableCoders coders_from_bundle(const Bundle& bundle);

}  // namespace mensura::detail
