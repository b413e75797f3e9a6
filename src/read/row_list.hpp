#pragma once

#include "../table/column_coder.hpp"
#include "row_finder.hpp"

// What the files have in common whose cells name rows of another, by their number or their id.

namespace mensura::detail {

/// An array as CSV, so that its cells are read as a table's are.
inline InputFile as_text(const ArrayFile& array) {
  if (array.header().shape.size() != 2 || array.header().count == 0)
    fail<FileError>(array.name(), ": must have rows and columns");
  std::vector<std::string> items;
  array.for_each_item([&](const std::string& text, std::optional<double> real) {
    items.push_back(real ? Value(*real).text() : text);
  });
  std::string csv;
  for (Index n = 0; n < std::ssize(items); ++n) {
    csv += '"';
    for (const char c : items[npy_position(array.header(), n)]) csv.append(c == '"' ? 2 : 1, c);
    csv += (n + 1) % array.cols() == 0 ? "\"\n" : "\",";
  }
  return InputFile::from_bytes(std::move(csv), array.name());
}

/// A table or an array of such cells.
struct RowList : OpenFile {
  /// `settle_header` may decide on the first line, given that line and the next.
  RowList(const InputFile& file, CsvOptions options,
          const std::function<void(TextTable&, const SampledRecord&, const SampledRecord&)>&
              settle_header) {
    const auto prepare = [&](TextTable& text) {
      text.layout.format = is_json(text.body) ? FileFormat::jsonl : FileFormat::csv;
      if (text.layout.format == FileFormat::jsonl) return;
      std::optional<char>& separator = text.layout.separator;
      if (!separator) {
        separator = find_separator(text.body, text.layout.quoting);
        if (CsvSample(text.body, {*separator}).width == 1)
          separator = ' ';  // Ids show no sign of it.
      }
      const CsvSample sample(text.body, {*separator});
      if (!text.layout.header && sample.size > 0 && sample.records[0].width() == sample.width)
        settle_header(text, sample.records[0], sample.records[1]);
    };
    options.id.reset();
    OpenFile::operator=(open_file(file, options, {.prepare = prepare}));
    if (array)
      table = open_file(as_text(*array), {.separator = ',',
                                          .header = false,
                                          .decimal = '.',
                                          .quoting = Quoting::doubled,
                                          .skip_lines = 0,
                                          .format = FileFormat::csv})
                  .table;
    places = table->positions;
  }

  [[nodiscard]] std::vector<double> numbers_at(Index place) const {
    const Matrix<double> column = table_numbers<double>(*table, {place}, rows());
    return {column.data(), column.data() + column.size()};
  }

  /// Numbers, or yes and no for 1 and 0. A blank is a pair that nobody has judged yet, and the
  /// report counts those. Throws FileError if all are, or for other words.
  std::vector<std::optional<double>> answers_at(Index place) {
    const std::string name = table->name_at(place);
    const DataFrame cells = table_frame(*table, {place}, {name});
    std::vector<std::optional<double>> answers;
    for (Index row = 0; row < cells.rows(); ++row) {
      const Value cell = cells.column(name)[row];
      const std::optional<Index> word = truth_word(cell);
      if (!answers.emplace_back(word ? std::optional<double>(*word % 2) : cell.number()) &&
          !cell.is_gap())
        fail<FileError>(cells.place(row), ", column ", quoted_text(name), ": ",
                        quoted_text(cell.text()), " is not a number, yes or no");
    }
    const Index blanks = std::ranges::count_if(answers, [](auto answer) { return !answer; });
    if (blanks == rows())
      fail<FileError>(report.name, ": column ", quoted_text(name),
                      " is empty; write 1 or yes for a match, and 0 or no for none");
    if (blanks > 0)
      warn(Warning::Kind::left_out, blanks,
           concat("pairs without an answer, which were left out: ", blanks));
    return answers;
  }

  /// Throws FileError for a number that is not whole, or is out of this range.
  [[nodiscard]] std::vector<Index> whole_numbers(const std::vector<double>& values,
                                                 std::string_view role, Index least,
                                                 Index greatest) const {
    std::vector<Index> found;
    for (const double value : values) {
      if (value < least || value > greatest || value != std::floor(value))
        fail<FileError>(report.name, ": row ", found.size(), ": ", role, " is ", value,
                        "; it must be a whole number from ", least, " to ", greatest,
                        least == 0 ? ", since rows are numbered from 0" : "");
      found.push_back(static_cast<Index>(value));
    }
    return found;
  }

  /// Which of the `finders` of `data` the columns at `some` places go by. Null if they hold row
  /// numbers: that is, numbers that are no ids, or a column with a name such as query_row. Throws
  /// FileError if they could be both.
  [[nodiscard]] const RowFinder* finder_for(std::span<const Index> some, const DataFile& data,
                                            const std::vector<RowFinder>& finders) const {
    if (lower_case(table->name_at(some[0])).ends_with("_row")) return nullptr;
    Labels cells;
    for (const Index place : some) {
      const Labels column = table->texts_at(place);
      for (const std::string& text : column.classes()) cells.add_class(text);
    }
    const auto is_row = [&](const std::string& text) {
      const double value = parse_number(text).value_or(-1);
      return value >= 0 && value < static_cast<double>(data.size());
    };
    const bool may_be_rows = std::ranges::all_of(cells.classes(), is_row);
    for (const RowFinder& finder : finders) {
      const Index found = finder.count_found(cells);
      if (data.has_ids()) return found > 0 || !are_numbers(cells) ? &finder : nullptr;
      if (!may_be_rows && 2 * found > cells.class_count()) return &finder;
      if (found == cells.class_count() && finder.ids() != Labels(first_indices(data.size())))
        fail<FileError>(report.name, ": its numbers could be row numbers of ", data.report().name,
                        ", counted from 0, or ids from the column ", quoted_text(finder.column()),
                        "; name that in the id option, or in the ignore option");
    }
    for (const std::string& text : cells.classes()) {
      if (!parse_number(text))
        fail<FileError>(report.name, ": names ", quoted_text(text), ", but the rows of ",
                        data.report().name, " have no ids");
    }
    return nullptr;
  }

  /// The rows of `data` that a column names, by `finder` or else by number. See
  /// `RowFinder::rows_of`.
  [[nodiscard]] std::vector<Index> rows_at(Index place, std::string_view role, const DataFile& data,
                                           const RowFinder* finder, bool may_lack = false) const {
    return finder != nullptr ? finder->rows_of(table->texts_at(place), report.name, may_lack)
                             : whole_numbers(numbers_at(place), role, 0, data.size() - 1);
  }

  std::vector<Index> places;  ///< Of the columns that are not left out.
};

}  // namespace mensura::detail
