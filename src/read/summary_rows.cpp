#include "summary_rows.hpp"

namespace mensura::detail {
namespace {

enum class Summary : std::uint8_t { none, sum, mean, other };

Summary summary_called(std::string_view cell) {
  if (cell.size() > 80 || cell.size() < 2 || is_digit(cell.back())) return Summary::none;
  std::string word = folded(cell);
  std::erase_if(word, [](char c) { return c == ':' || c == '.' || c == '*'; });
  const auto is_among = [&](std::string_view words) {
    return words.find(concat('|', word, '|')) != std::string_view::npos;
  };
  if (word.ends_with(" total") || word.starts_with("total ") ||
      is_among("|total|totals|subtotal|sub-total|sum|all|summe|gesamt|totaal|totale|somme|suma|"))
    return Summary::sum;
  if (is_among("|mean|average|avg|mittelwert|moyenne|media|promedio|")) return Summary::mean;
  return is_among("|min|max|minimum|maximum|median|count|std|stdev|sd|std dev|") ? Summary::other
                                                                                 : Summary::none;
}

/// What the rows above a possible summary hold in one column.
struct ColumnTotals {
  Index numbers = 0;
  Index words = 0;
  double sum = 0;
  double least = largest<double>;
  double greatest = -largest<double>;

  static std::optional<double> number(std::string_view text) {
    const std::optional<double> by_point = parse_local_number(text, '.', true);
    return by_point ? by_point : parse_local_number(text, ',', true);
  }

  void add(std::string_view text) {
    const std::optional<double> value = number(text);
    words += !value && !marks_missing_value(text) ? 1 : 0;
    if (!value) return;
    ++numbers;
    sum += *value;
    least = std::min(least, *value);
    greatest = std::max(greatest, *value);
  }

  /// To the digits that the cell shows. A mean must not be whole, as one could be by chance.
  [[nodiscard]] bool gives(std::string_view cell, Summary kind) const {
    const double value = number(cell).value_or(0);
    const double wanted = kind == Summary::sum ? sum : sum / static_cast<double>(numbers);
    const std::size_t mark = cell.find_last_of(".,");
    const double step = mark == std::string_view::npos ? 1 : std::pow(0.1, cell.size() - 1 - mark);
    const bool stands_out =
        kind == Summary::sum ? value > greatest || value < least : 20 * step <= greatest - least;
    return numbers >= 2 && stands_out &&
           std::abs(value - wanted) <= 0.51 * step + 1e-9 * std::abs(wanted);
  }
};

/// The column of a row's first summary word, or -1.
Index summary_column(const TextRecord& record) {
  const auto named = std::ranges::find_if(
      record.cells, [](const Cell& cell) { return summary_called(cell.text) != Summary::none; });
  return named == record.cells.end() ? -1 : named->position;
}

/// A row is a summary if a word such as Total stands in a column of numbers, or stands beside an
/// empty cell, or if most of the row's numbers are the sums or means that the word announces.
/// Without such a word, all of its numbers must be sums.
bool is_summary(const TextRecord& record, const std::vector<ColumnTotals>& above) {
  const Index named = summary_column(record);
  const Summary kind = named < 0 ? Summary::sum : summary_called(record.cells[named].text);
  Index numbers = 0;
  Index right = 0;
  bool has_gap = record.cells.size() < above.size();
  for (const auto& [text, j, is_quoted] : record.cells) {
    if (j >= std::ssize(above)) break;
    if (j == named && above[j].numbers > 0 && above[j].words == 0) return true;
    has_gap = has_gap || (text.empty() && above[j].words + above[j].numbers > 0);
    numbers += ColumnTotals::number(text) ? 1 : 0;
    right += kind != Summary::other && above[j].gives(text, kind) ? 1 : 0;
  }
  if (named < 0) return has_gap && right == numbers && right >= 2;
  return 2 * right > numbers ||
         (has_gap && is_word(trimmed(record.cells[named].text).substr(0, 5), "total"));
}

}  // namespace

void skip_summary_rows(TextTable& table, char separator) {
  const std::string_view body = table.body.rest;
  const std::array padding{separator, ' ', '\t', '\r', '\n'};
  const std::size_t end =
      body.find_last_not_of(padding.data(), std::string_view::npos, padding.size());
  const std::size_t start = body.find_last_of("\r\n", end);
  if (end == std::string_view::npos || start == std::string_view::npos) return;
  TextRecord last;
  TextCursor at{body.substr(start)};
  if (std::ranges::count(at.rest, '"') % 2 == 1 || !table.read_row(at, last)) return;
  const Index named = summary_column(last);
  const auto is_empty = [](const Cell& cell) { return cell.text.empty(); };
  if (named < 0 && std::ranges::none_of(last.cells, is_empty)) return;

  // The candidates are the rows with a word in that column, or else the last row.
  const auto is_candidate = [named](const TextRecord& record) {
    return named >= 0 && named < std::ssize(record.cells) &&
           summary_called(record.cells[named].text) != Summary::none;
  };
  std::vector<ColumnTotals> above(table.names.size());
  std::vector<Index> at_end;
  std::vector<Index> subtotals;
  bool is_proved = false;
  at = table.body;
  for (TextRecord record; table.read_row(at, record);) {
    const bool is_last = at.rest.size() <= body.size() - end - 1;
    if (is_candidate(record) || is_last) {
      at_end.push_back(record.line);
      is_proved = is_proved || is_summary(record, above);
      if (is_candidate(record) && folded(record.cells[named].text).ends_with("total"))
        subtotals.push_back(record.line);
      continue;
    }
    at_end.clear();
    is_proved = false;
    for (const Cell& cell : record.cells) {
      if (cell.position < std::ssize(above)) above[cell.position].add(cell.text);
    }
  }
  if (!is_proved) return;
  std::set<Index> lines(at_end.begin(), at_end.end());
  lines.insert(subtotals.begin(), subtotals.end());
  table.warnings.push_back({Warning::Kind::left_out, std::ssize(lines),
                            concat(table.name, ": summary rows, from line ", *lines.begin(),
                                   " on, which were left out: ", lines.size())});
  table.read_row = [lines, read = table.read_row](TextCursor& cursor, TextRecord& record) {
    while (read(cursor, record)) {
      const bool is_spacer =
          record.line > *lines.begin() - 3 &&
          std::ranges::all_of(record.cells, [](const Cell& cell) { return cell.text.empty(); });
      if (!lines.contains(record.line) && !is_spacer) return true;
    }
    return false;
  };
}

}  // namespace mensura::detail
