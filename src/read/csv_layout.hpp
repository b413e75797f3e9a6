#pragma once

#include "csv_header.hpp"
#include "formula_guard.hpp"

// Finds the table in delimited text: where it starts, and which name goes with which column.

namespace mensura::detail {

class CsvLayoutFinder {
 public:
  /// If the count of `rows` is known, it settles a header that has no sure sign.
  CsvLayoutFinder(TextTable& table, std::optional<Index> rows)
      : table_(table), dialect_(find_dialect(table)), sample_(table.body, dialect_), rows_(rows) {}

  /// Sets the table's body, its names, and the rest of its layout.
  void find() {
    if (sample_.size == 0) fail<FileError>(table_.name, ": is empty");
    const Index top = find_top();
    dialect_.keeps_blank_lines = has_gaps_as_blank_lines(top);
    const FirstLine verdict = HeaderJudge(sample_.from(top), dialect_).verdict();
    const SampledRecord* const above = top > 0 ? &sample_.records[top - 1] : nullptr;
    const bool may_be_above =
        table_.layout.header.value_or(true) && above != nullptr && verdict < FirstLine::lone_words;
    if (may_be_above && is_comment(*above) && take_names_from_comment(*above)) {
      start_at(top - 1, true);
    } else if (may_be_above && can_be_header(*above, top)) {
      take_names(*above, sample_.from(top));
      start_at(top - 1, true);
    } else if (is_header(top, verdict)) {
      take_names(sample_.records[top], sample_.from(top + 1));
      start_at(top, true);
    } else {
      // With no header to mark the start, a line is skipped only if it cannot be a row.
      Index first = top;
      while (first > 0 && !is_title(sample_.records[first - 1]) &&
             !is_comment(sample_.records[first - 1]))
        --first;
      if (!table_.layout.skip_lines) first = below_titles(first);
      table_.names.resize(sample_.width);
      start_at(table_.layout.skip_lines ? 0 : first, false);
    }
    table_.read_row = [dialect = dialect_, name = table_.name](TextCursor& at, TextRecord& record) {
      return read_row(dialect, name, at, record);
    };
  }

 private:
  /// Lines of nothing but separators at the end are no rows.
  static bool read_row(const CsvDialect& dialect, const std::string& name, TextCursor& at,
                       TextRecord& record) {
    const TextCursor start = at;
    CsvDialect::Flaws flaws;
    if (!dialect.read(at, record, flaws)) return false;
    if (flaws.open_cell >= 0 && dialect.quoting != Quoting::one_line) {
      fail<FileError>(name, ", line ", record.line,
                      ": a quote opens here and is never closed; if it is text, set the quoting "
                      "option to none");
    }
    const std::array padding{dialect.separator, ' ', '\t', '\r', '\n', '"'};
    return !record.cells[0].text.empty() ||
           start.rest.find_first_not_of(padding.data(), 0, padding.size()) !=
               std::string_view::npos;
  }

  /// In one column a blank line is a gap, unless one follows each line, or the rows are all there
  /// without them.
  [[nodiscard]] bool has_gaps_as_blank_lines(Index top) const {
    const auto lines = sample_.from(top);
    const auto are_adjacent = [](const SampledRecord& a, const SampledRecord& b) {
      return b.line == a.line + 1;
    };
    return sample_.width == 1 && std::ranges::adjacent_find(lines, are_adjacent) != lines.end() &&
           (!rows_ ||
            count_records(lines[0].start) < *rows_ + (is_usual_name(lines[0][0]) ? 1 : 0));
  }

  static bool is_comment(const SampledRecord& record) {
    return record[0].starts_with('#') && !record.cells[0].is_quoted;
  }

  /// A spreadsheet pads a title to the table's width, so it is told by its filled cells.
  [[nodiscard]] bool is_title(const SampledRecord& record) const {
    return record.filled < std::min<Index>(2, sample_.width) && record.numbers == 0;
  }

  /// Above the `first` sure row of a table without a header, a line with all of its cells may be a
  /// row with gaps. It is one if its text comes again below.
  [[nodiscard]] Index below_titles(Index first) const {
    for (Index above = 0; above < first; ++above) {
      const SampledRecord& line = sample_.records[above];
      if (line.width() != sample_.width || line.filled == 0 || is_comment(line)) continue;
      const auto has_its_text = [&](const SampledRecord& row) {
        return row[line.used - 1] == line[line.used - 1];
      };
      if (std::ranges::any_of(sample_.from(first), has_its_text)) return above;
      table_.refuse(line.line,
                    "this may be a title or a row with gaps; set the skip_lines option to ",
                    sample_.records[first].line - 1, " or to ", line.line - 1);
    }
    return first;
  }

  /// The first record that has the table's width and is no title.
  [[nodiscard]] Index find_top() const {
    const auto& records = sample_.records;
    const bool is_given = table_.layout.skip_lines.has_value();
    Index top = 0;
    const auto is_passed = [&](const SampledRecord& record) {
      const SampledRecord& next = records[top + 1];
      const bool is_remark = is_comment(record) && record.numbers == 0 &&
                             records[sample_.size - 1].numbers > 0 &&
                             (is_comment(next) || next.numbers == 0);
      return record.width() != sample_.width || (!is_given && (is_title(record) || is_remark));
    };
    while (top + 1 < sample_.size && !(is_given && top == 1) && is_passed(records[top])) ++top;
    // A title may happen to have as many cells as the table, above a line that is surely a header.
    const bool has_header_below =
        !is_given && top + 2 < sample_.size && 2 * records[top].numbers < records[top].filled &&
        records[top + 1].numbers == 0 && records[top + 1].width() == sample_.width &&
        records[top + 2].numbers > 0 &&
        std::ranges::any_of(records[top + 1].cells, is_label_name, &Cell::text);
    return has_header_below ? top + 1 : top;
  }

  /// For a record of another width than the rows, which begin at `top`.
  [[nodiscard]] bool can_be_header(const SampledRecord& record, Index top) const {
    if (table_.layout.skip_lines)
      return table_.layout.header.value_or(record.numbers == 0 || record.cells[0].is_quoted);
    if (is_comment(record)) return false;
    const bool is_asked = table_.layout.header.has_value();
    const bool are_quoted = record.cells[0].is_quoted && sample_.records[top].cells[0].is_quoted;
    const Index used = used_by(sample_.from(top));
    const auto has_its_text = [&](const SampledRecord& row) { return row[1] == record[1]; };
    if (used == 2 && record[0].empty() && record.used == 2)  // As pandas writes a series.
      return std::ranges::none_of(sample_.from(top), has_its_text);
    if (is_title(record))
      return record.width() == 1 && record.used == 1 &&
             (used == 1 || (used == 2 && (is_asked || are_quoted)));
    const bool is_as_from_r = are_quoted && record.used + 1 == used &&
                              std::ranges::all_of(record.cells, &Cell::is_quoted);
    if (is_as_from_r || is_asked) return true;
    // Separators at the end of the rows alone, or of the header alone.
    const bool lines_up =
        record.used == used &&
        HeaderJudge(sample_.from(top - 1), dialect_).verdict() == FirstLine::header;
    return record.numbers == 0 || lines_up;
  }

  static Index used_by(std::span<const SampledRecord> rows) {
    Index used = 0;
    for (const SampledRecord& row : rows) used = std::max(used, row.used);
    return used;
  }

  bool is_header(Index top, FirstLine verdict) {
    if (table_.layout.header) return *table_.layout.header;
    const SampledRecord& record = sample_.records[top];
    const CsvOptions& layout = table_.layout;
    for (const Cell& cell : record.cells) {
      if (cell.text == layout.label || cell.text == layout.id) return true;
    }
    if (verdict == FirstLine::header) return true;
    if (rows_) {
      const bool has_one_more = count_records(record.start) == *rows_ + 1;
      const bool is_from_pandas = record[0] == "0" && (record.width() == 1 || record[1] == "1");
      if (has_one_more && verdict == FirstLine::row && !is_from_pandas)
        table_.refuse(record.line, "this looks like a row, but then there are ", *rows_ + 1,
                      " entries for ", *rows_, " rows; if it is a header, call the column label");
      return has_one_more;
    }
    const std::string doubt =
        concat(table_.name, ", line ", record.line,
               ": it is unclear whether this is a header or a row of data; set the header option");
    if (verdict == FirstLine::unclear) fail<FileError>(doubt);
    if (verdict == FirstLine::lone_words) table_.header_doubt = doubt;
    return verdict != FirstLine::row;
  }

  [[nodiscard]] Index count_records(TextCursor at) const {
    Index count = 0;
    for (TextRecord record; read_row(dialect_, table_.name, at, record);) ++count;
    return count;
  }

  /// As numpy.savetxt writes a header. Its names may be between blanks, whatever the separator.
  bool take_names_from_comment(const SampledRecord& comment) {
    const std::string_view text = comment.start.rest.substr(comment.start.rest.find('#') + 1);
    for (const char separator : {dialect_.separator, ' ', ','}) {
      TextCursor at{TextCursor{text}.take_line()};
      SampledRecord names;
      CsvDialect::Flaws flaws;
      if (!names.read(at, {separator, Quoting::one_line}, flaws) || names.filled != sample_.width ||
          names.width() != sample_.width)
        continue;
      Labels distinct;
      for (const Cell& cell : names.cells) distinct.push_back(cell.text);
      if (distinct.class_count() < sample_.width || 2 * names.numbers > sample_.width) continue;
      table_.names = distinct.classes();
      table_.is_header_a_comment = true;
      return true;
    }
    return false;
  }

  /// A header that is one name short leaves out the first column's, as R does for row names, unless
  /// that column can hold neither names nor classes.
  void take_names(const SampledRecord& header, std::span<const SampledRecord> rows) {
    std::vector<std::string>& names = table_.names;
    for (const Cell& cell : header.cells) names.emplace_back(unguarded(cell.text));
    if (names[0].starts_with("# ") && !header.cells[0].is_quoted)
      names[0].erase(0, 2);  // From numpy.savetxt.
    const Index used = used_by(rows);
    const bool is_short = header.used + 1 == used && header.width() < sample_.width;
    if (is_short) {
      Labels firsts;
      bool are_numbers = true;
      bool has_fraction = false;
      for (const SampledRecord& row : rows) {
        firsts.push_back(row[0]);
        are_numbers = are_numbers && looks_numeric(row[0]) && !row.cells[0].is_quoted;
        has_fraction = has_fraction || row[0].find_first_of(".,") != std::string_view::npos;
      }
      const bool repeat = firsts.class_count() < firsts.size();
      const bool is_last =
          are_numbers && (has_fraction || (repeat && !looks_numeric(rows[0][used - 1])));
      if (!is_last) names.insert(names.begin(), "");
      if (are_numbers && (has_fraction || repeat) && looks_numeric(rows[0][used - 1]))
        table_.refuse(header.line,
                      "the header is one name short, and it is unclear which column has none; name "
                      "it, or set the header option to no and the skip_lines option to ",
                      header.line);
    }
    if (is_short || used <= header.width() || header.width() == sample_.width) {
      names.resize(std::max<Index>(std::ssize(names), sample_.width));
      return;
    }
    table_.refuse(header.line, "has ", header.used, " names for ", used,
                  " columns; if it is no header, set the skip_lines option");
  }

  void start_at(Index first, bool has_header) {
    const SampledRecord& record = sample_.records[first];
    for (const SampledRecord& skipped : sample_.from(0).first(first)) {
      if (skipped.numbers < 2 || 2 * skipped.numbers <= skipped.filled || is_comment(skipped))
        continue;
      table_.refuse(
          skipped.line,
          "this line of numbers above the table may be a row with cells missing; if it is "
          "none, set the skip_lines option to ",
          record.line - 1);
    }
    table_.layout.header = has_header;
    table_.layout.skip_lines = record.line - 1;
    table_.body = record.start;
    TextRecord header;
    while (table_.body.line < record.line) table_.body.take_line();
    if (has_header) read_row(dialect_, table_.name, table_.body, header);
  }

  TextTable& table_;
  CsvDialect dialect_;
  CsvSample sample_;
  std::optional<Index> rows_;
};

/// Delimited text. See `CsvLayoutFinder` for `rows`.
inline void lay_out_csv(TextTable& table, std::optional<Index> rows = {}) {
  CsvOptions& layout = table.layout;
  if (layout.separator && (is_line_end(*layout.separator) || layout.separator == '"'))
    fail<OptionError>("the separator option cannot be a quote or a line end");
  if (layout.decimal && layout.decimal != '.' && layout.decimal != ',')
    fail<OptionError>("the decimal option must be a point or a comma");
  layout.format = FileFormat::csv;
  CsvLayoutFinder(table, rows).find();
}

}  // namespace mensura::detail
