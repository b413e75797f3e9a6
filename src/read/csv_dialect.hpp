#pragma once

#include "../table/local_numbers.hpp"
#include "csv_records.hpp"
#include "vector_cells.hpp"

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

/// Whether a cell looks like several: it is no number, but begins with a fraction or two numbers.
inline bool runs_on(std::string_view cell) {
  std::string_view rest = cell;
  const std::string_view first = take_word(rest);
  return !looks_numeric(cell) && parse_number(first) &&
         (first.find('.') != std::string_view::npos || parse_number(take_word(rest)));
}

/// How well a separator cuts the sample.
struct SeparatorFit {
  char separator;
  Index numbers = 0;  ///< In the lines of the usual width, if that is 2 or more,
  Index digits = 0;   ///< and the digits in those.
  Index ragged = 0;   ///< The other lines that have a number.
  bool cuts_all = true;
  bool is_erratic = false;  ///< Over a quarter of the lines have another width.
  bool leaves_run_on_cells = false;

  /// Numbers within text, as in "9 to 11", are no sign of a separator that cuts lines erratically.
  [[nodiscard]] bool rules_out(const SeparatorFit& other) const {
    return cuts_all && other.is_erratic;
  }

  SeparatorFit(const TextCursor& at, char tried, Quoting quoting) : separator(tried) {
    const CsvSample sample(at, {separator, quoting});
    Index uneven = 0;
    for (const SampledRecord& record : sample.from(0)) {
      if (record.width() != sample.width || sample.width < 2) {
        cuts_all = false;
        is_erratic = 4 * ++uneven > sample.size;
        ragged += record.numbers > 0 ? 1 : 0;
        continue;
      }
      numbers += record.numbers;
      digits += record.digits;
      for (const Cell& cell : record.cells)
        leaves_run_on_cells = leaves_run_on_cells || (!cell.is_quoted && runs_on(cell.text));
    }
  }
};

/// Of tab, semicolon, comma and bar, the one under which the most of the text parses as
/// numbers. Blanks also occur within text, so they are chosen only if that separator fails and they
/// give more numbers.
inline char find_separator(const TextCursor& at, std::optional<Quoting> quoting) {
  const auto fit_of = [&](char separator) {
    const SeparatorFit fit(at, separator, quoting.value_or(Quoting::doubled));
    if (quoting || at.rest.find('"') == std::string_view::npos) return fit;
    const SeparatorFit by_line(at, separator,
                               Quoting::one_line);  // In case a quote is a stray one.
    return by_line.digits > fit.digits ? by_line : fit;
  };
  SeparatorFit best = fit_of('\t');
  for (const char separator : {';', ',', '|'}) {
    const SeparatorFit fit = fit_of(separator);
    const bool finds_more =
        std::pair(fit.digits, fit.cuts_all) > std::pair(best.digits, best.cuts_all);
    if (fit.rules_out(best) || (finds_more && !best.rules_out(fit))) best = fit;
  }
  const SeparatorFit blanks = fit_of(' ');
  const bool fails = best.digits == 0 || best.leaves_run_on_cells || best.ragged > blanks.ragged;
  if (fails && !best.rules_out(blanks) && blanks.numbers > best.numbers &&
      blanks.digits > best.digits)
    return ' ';
  return best.digits > 0 || best.cuts_all ? best.separator : ',';
}

/// The cells with a quote that the dialect does not explain. One that is never closed outweighs
/// all.
inline Index count_odd_quotes(TextCursor at, const CsvDialect& dialect) {
  Index count = 0;
  TextRecord record;
  for (CsvDialect::Flaws flaws; dialect.read(at, record, flaws); count += flaws.odd_quotes) {
    if (flaws.open_cell >= 0) return std::numeric_limits<Index>::max();
    for (const Cell& cell : record.cells)
      count += !cell.is_quoted && cell.text.find('"') != std::string_view::npos ? 1 : 0;
  }
  return count;
}

/// Whether two lines are each a row of one table.
inline bool are_alike(const SampledRecord& a, const SampledRecord& b, Index width) {
  bool share_a_number = a.numbers + b.numbers == 0;
  for (Index j = 0; j < width && !share_a_number; ++j)
    share_a_number = looks_numeric(a[j]) && looks_numeric(b[j]);
  return width > 1 && a.width() == width && b.width() == width && share_a_number;
}

/// The line of a quote that would make one cell out of rows that are whole without it, or 0. An
/// unclosed quote in the last cell does not count, since the file may be truncated there.
inline Index find_stray_quote(TextCursor at, char separator) {
  const CsvDialect by_line{separator, Quoting::one_line};
  const CsvSample sample(at, by_line);
  TextRecord record;
  SampledRecord opening;
  SampledRecord next;
  CsvDialect::Flaws flaws;
  for (TextCursor start = at; by_line.read(at, record, flaws); start = at) {
    if (flaws.open_cell < 0) continue;
    const bool is_last_cell = flaws.open_cell + 1 == std::ssize(record.cells);
    if (is_last_cell && at.rest.find('"') == std::string_view::npos) return 0;
    TextCursor ahead = start;
    opening.read(ahead, by_line, flaws);
    const bool has_next = next.read(ahead, by_line, flaws);
    if (are_alike(opening, has_next ? next : sample.records[sample.size - 1], sample.width))
      return record.line;
    at = start;
    CsvDialect{separator}.read(at, record, flaws);  // Past a true cell of several lines.
  }
  return 0;
}

/// Fills in the layout's separator and quoting.
inline CsvDialect find_dialect(TextTable& table) {
  const TextCursor at = table.body;
  CsvOptions& layout = table.layout;
  const char separator = layout.separator ? *layout.separator : find_separator(at, layout.quoting);
  Quoting quoting = layout.quoting.value_or(Quoting::doubled);
  if (!layout.quoting && at.rest.find('"') != std::string_view::npos) {
    if (at.rest.find("\\\"") != std::string_view::npos &&
        count_odd_quotes(at, {separator, Quoting::backslash}) < count_odd_quotes(at, {separator})) {
      quoting = Quoting::backslash;
    } else if (const Index line = find_stray_quote(at, separator); line > 0) {
      if (count_odd_quotes(at, {separator}) == 0)
        table.refuse(
            line,
            "a quote that is not closed on its line may be text, or begin a cell of several "
            "lines; set the quoting option to one_line or doubled");
      quoting = Quoting::one_line;
    }
  }
  layout.separator = separator;
  layout.quoting = quoting;
  return {separator, quoting};
}

}  // namespace mensura::detail
