#pragma once

#include "cells.hpp"

// What a column holds, told by its cells alone.

namespace mensura::detail {

/// In fewer cells, all may be distinct by chance, so those are never taken for ids or for text.
inline constexpr Index fewest_cells_for_ids = 20;

/// Counts of a column's cells.
struct CellCensus {
  Index filled = 0;  ///< All but the gaps.
  Labels others{};   ///< The cells that are no bare numbers, as they are written.
  // Among those:
  std::map<std::string, Index> units{};  ///< The amounts, by their unit.
  bool has_measures = false;             ///< Whether some unit is no currency or percent sign.
  Index dates = 0;
  Index times = 0;
  Index durations = 0;  ///< Most times would do as durations too.
  Index blanks = 0;     ///< Within them.
  Index wordy = 0;      ///< The ones that read as language and not as a code.
  Labels spellings{};   ///< Its classes are the distinct ones, whatever their letter case.
  Index letters = 0;    ///< The bytes of those.

  /// The count of the distinct bare numbers, if there are `others`, and whether all are whole.
  Index distinct_numbers = 0;
  bool are_whole = true;

  CellCensus(const DataFrame::Column& column, const GapMarks& marks);

  [[nodiscard]] Index distinct() const { return distinct_numbers + spellings.class_count(); }
  [[nodiscard]] bool is_wordy() const { return 2 * wordy > filled; }
  /// Whether there are more categories than an encoder has outputs for, and they are long enough
  /// to share words.
  [[nodiscard]] bool has_many_words() const {
    return is_wordy() && spellings.class_count() > 64 && letters >= 5 * spellings.class_count();
  }
  /// Whether there are cells enough to tell, and at least this `share` of them are distinct.
  [[nodiscard]] bool is_distinct(double share) const {
    return filled >= fewest_cells_for_ids &&
           static_cast<double>(distinct()) >= share * static_cast<double>(filled);
  }

 private:
  void add(const std::string& text, Index count);
};

/// An input, typed by the options, else by what the column declares, else by its cells. A column of
/// numbers or dates with some stray words keeps its type, so that those are refused when it is
/// read.
ColumnSchema find_type(const DataFrame& table, const std::string& name,
                       const EncoderOptions& options);

/// A column of this `type`, with the spelling that its cells show.
ColumnSchema column_of_type(const DataFrame& table, const std::string& name, ColumnType type,
                            const EncoderOptions& options);

}  // namespace mensura::detail
