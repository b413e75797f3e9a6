#pragma once

#include "../table/local_numbers.hpp"
#include "../table/vector_cells.hpp"
#include "csv_records.hpp"

// Finds a text's separator, and what its quotes mean.

namespace mensura::detail {

/// Bare numbers in a row may be cells that another separator would part.
inline bool is_vector(const Cell& cell) {
  return (cell.is_quoted || cell.text.find_first_of("[{(") == 0) && vector_length(cell.text) > 0;
}

/// A record that the layout is judged on.
struct SampledRecord : TextRecord {
  TextCursor start;
  Index numbers = 0;  ///< True, false and vectors among them.
  Index digits = 0;   ///< In those numbers, where true or false has one.
  Index filled = 0;
  Index used = 0;  ///< The cells up to the last filled one.

  [[nodiscard]] Index width() const { return std::ssize(cells); }

  /// Empty beyond the last cell.
  [[nodiscard]] std::string_view operator[](Index j) const {
    return j < width() ? cells[j].text : "";
  }

  bool read(TextCursor& at, const CsvDialect& dialect, CsvDialect::Flaws& flaws) {
    start = at;
    if (!dialect.read(at, *this, flaws)) return false;
    numbers = digits = filled = used = 0;
    for (const Cell& cell : cells) {
      if (cell.text.empty()) continue;
      ++filled;
      used = cell.position + 1;
      const bool is_boolean = parse_boolean(cell.text).has_value();
      if (!is_boolean && !looks_numeric(cell.text) && !is_vector(cell)) continue;
      ++numbers;
      digits += is_boolean ? 1 : 0;
      for (const char c : cell.text) digits += is_digit(c) ? 1 : 0;
    }
    return true;
  }
};

/// The first 64 records, or fewer if they are very long.
struct CsvSample {
  std::vector<SampledRecord> records = std::vector<SampledRecord>(64);
  Index size = 0;
  Index width = 0;  ///< The commonest among the records that hold a number, or else among all.

  CsvSample(TextCursor at, const CsvDialect& dialect) {
    const std::size_t text_size = at.rest.size();
    CsvDialect::Flaws flaws;
    while (size < std::ssize(records) && (size < 12 || text_size - at.rest.size() < 1 << 18) &&
           records[size].read(at, dialect, flaws)) {
      ++size;
    }
    Index most_votes = 0;
    for (Index r = 0; r < size; ++r) {
      Index votes = 0;
      for (const SampledRecord& other : from(0)) {
        if (other.width() == records[r].width()) votes += other.numbers > 0 ? 64 : 1;
      }
      if (std::pair(votes, records[r].width()) < std::pair(most_votes, width)) continue;
      most_votes = votes;
      width = records[r].width();
    }
  }

  [[nodiscard]] std::span<const SampledRecord> from(Index first) const {
    return std::span(records).first(size).subspan(first);
  }
};

/// Of tab, semicolon, comma and bar, the one under which the most of the text parses as
/// numbers. Blanks also occur within text, so they are chosen only if that separator fails and they
/// give more numbers.
char find_separator(const TextCursor& at, std::optional<Quoting> quoting);

/// Fills in the layout's separator and quoting.
CsvDialect find_dialect(TextTable& table);

}  // namespace mensura::detail
