#pragma once

#include "row_finder.hpp"

// What the files have in common whose cells name rows of another, by their number or their id.

namespace mensura::detail {

/// The items of an array, which may be texts, or whole numbers that no double holds.
inline DataFrame cells_of(const ArrayFile& array) {
  if (array.header().shape.size() != 2 || array.header().count == 0)
    fail<FileError>(array.name(), ": must have rows and columns");
  std::vector<Value> items;
  array.for_each_item([&](const std::string& text, std::optional<double> real) {
    items.push_back(real ? Value(*real) : Value::verbatim(text));
  });
  DataFrame cells;
  cells.set_source(array.name());
  for (Index j = 0; j < array.cols(); ++j) {
    DataFrame::Column column;
    for (Index i = 0; i < array.rows(); ++i)
      column.push_back(items[npy_position(array.header(), i * array.cols() + j)]);
    cells.add(concat("column ", j + 1), std::move(column));
  }
  return cells;
}

/// A table or an array of such cells.
struct RowList : Source {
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
    Source::operator=(open_file(file, options, {.prepare = prepare}));
    if (array) cells = cells_of(*array);
    header_doubt.clear();
    places = open_columns();
  }

  [[nodiscard]] Labels texts_at(const std::string& column) const {
    return names_in(cells.column(column), true);
  }

  [[nodiscard]] bool has_text(const std::string& column) const {
    return std::ranges::any_of(
        names_in(cells.column(column)).classes(), [](const std::string& text) {
          return !text.empty() && !looks_numeric(text) && !parse_boolean(text);
        });
  }

  [[nodiscard]] std::vector<double> numbers_at(const std::string& name) const {
    const Matrix<double> column = reading([&] { return numbers_in<double>(cells, {name}); });
    return {column.data(), column.data() + column.size()};
  }

  /// Numbers, or yes and no for 1 and 0. A blank is a pair that nobody has judged yet, and the
  /// report counts those. Throws FileError if all are, or for other words.
  std::vector<std::optional<double>> answers_at(const std::string& name) {
    std::vector<std::optional<double>> answers;
    for (Index row = 0; row < cells.rows(); ++row) {
      const Value cell = cells.column(name)[row];
      const std::optional<Index> word = truth_word(cell.text());
      if (!answers.emplace_back(word ? std::optional<double>(*word % 2) : cell.number()) &&
          !marks_missing_value(cell.text()))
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

  /// Which of the `finders` of `data` `some` columns go by. Null if they hold row
  /// numbers: that is, numbers that are no ids, or a column with a name such as query_row. Throws
  /// FileError if they could be both.
  [[nodiscard]] const RowFinder* finder_for(std::span<const std::string> some, const DataFile& data,
                                            const std::vector<RowFinder>& finders) const {
    if (lower_case(some[0]).ends_with("_row")) return nullptr;
    Labels named;
    for (const std::string& column : some) {
      for (const std::string& text : texts_at(column).classes()) named.add_class(text);
    }
    const auto is_row = [&](const std::string& text) {
      const double value = parse_number(text).value_or(-1);
      return value >= 0 && value < static_cast<double>(data.size());
    };
    const bool may_be_rows = std::ranges::all_of(named.classes(), is_row);
    for (const RowFinder& finder : finders) {
      const Index found = finder.count_found(named);
      if (data.has_ids()) return found > 0 || !are_numbers(named) ? &finder : nullptr;
      if (!may_be_rows && 2 * found > named.class_count()) return &finder;
      if (found == named.class_count() && finder.ids() != Labels(first_indices(data.size())))
        fail<FileError>(report.name, ": its numbers could be row numbers of ", data.report().name,
                        ", counted from 0, or ids from the column ", quoted_text(finder.column()),
                        "; name that in the id option, or in the ignore option");
    }
    for (const std::string& text : named.classes()) {
      if (!parse_number(text))
        fail<FileError>(report.name, ": names ", quoted_text(text), ", but the rows of ",
                        data.report().name, " have no ids");
    }
    return nullptr;
  }

  /// The rows of `data` that a column names, by `finder` or else by number. See
  /// `RowFinder::rows_of`.
  [[nodiscard]] std::vector<Index> rows_at(const std::string& column, std::string_view role,
                                           const DataFile& data, const RowFinder* finder,
                                           bool may_lack = false) const {
    return finder != nullptr ? finder->rows_of(texts_at(column), report.name, may_lack)
                             : whole_numbers(numbers_at(column), role, 0, data.size() - 1);
  }

  std::vector<std::string> places;  ///< The columns that are not left out.
};

}  // namespace mensura::detail
