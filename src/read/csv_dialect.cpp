#include "csv_dialect.hpp"

namespace mensura::detail {
namespace {

/// Whether a cell looks like several: it is no number, but begins with a fraction or two numbers.
bool runs_on(std::string_view cell) {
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

/// The cells with a quote that the dialect does not explain. One that is never closed outweighs
/// all.
Index count_odd_quotes(TextCursor at, const CsvDialect& dialect) {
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
bool are_alike(const SampledRecord& a, const SampledRecord& b, Index width) {
  bool share_a_number = a.numbers + b.numbers == 0;
  for (Index j = 0; j < width && !share_a_number; ++j)
    share_a_number = looks_numeric(a[j]) && looks_numeric(b[j]);
  return width > 1 && a.width() == width && b.width() == width && share_a_number;
}

/// The line of a quote that would make one cell out of rows that are whole without it, or 0. An
/// unclosed quote in the last cell does not count, since the file may be truncated there.
Index find_stray_quote(TextCursor at, char separator) {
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

}  // namespace

char find_separator(const TextCursor& at, std::optional<Quoting> quoting) {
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
    const bool finds_more = std::tuple(fit.digits, fit.cuts_all, !fit.is_erratic) >
                            std::tuple(best.digits, best.cuts_all, !best.is_erratic);
    if (fit.rules_out(best) || (finds_more && !best.rules_out(fit))) best = fit;
  }
  const SeparatorFit blanks = fit_of(' ');
  const bool fails = (best.digits == 0 && best.is_erratic) || best.leaves_run_on_cells ||
                     best.ragged > blanks.ragged;
  if (fails && (blanks.cuts_all || !best.cuts_all) && blanks.numbers > best.numbers &&
      blanks.digits > best.digits)
    return ' ';
  return best.digits > 0 || !best.is_erratic ? best.separator : ',';
}

CsvDialect find_dialect(TextTable& table) {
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
