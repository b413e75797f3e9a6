#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include <mensura/core/matches.hpp>
#include <mensura/io/supervision_files.hpp>

namespace mensura {
namespace detail {

MENSURA_LAZY
class MatchReader {
 public:
  MatchReader(const InputFile& file, const DataFile& queries, const DataFile& documents,
              CsvOptions options)
      : sides_{&queries, &documents},
        finders_{RowFinder(queries.ids(), queries.report().name),
                 RowFinder(documents.ids(), documents.report().name)} {
    options.id.reset();
    options.format = recognise_binary(file, options).value_or(FileFormat::csv);
    file_ = open_file(file, options, {.prepare = [&](TextTable& text) { settle_header(text); }});
    if (!file_.table) cells_ = numbers_in<double>(file_);
  }

  FromFile<Matches> read() {
    const std::array<std::optional<Index>, 3> columns = assign_roles();
    const std::vector<Index> queries = rows_in(columns[0].value_or(0), 0);
    const std::vector<Index> documents = rows_in(columns[1].value_or(0), 1);
    const std::vector<double> grades =
        columns[2] ? numbers_in_column(*columns[2]) : std::vector<double>(queries.size(), 1);
    std::vector<Match> items;
    // TREC marks spam and unreadable documents with negative grades.
    for (std::size_t i = 0; i < queries.size(); ++i)
      items.push_back({queries[i], documents[i], std::max(grades[i], 0.0)});
    try {
      return {Matches(std::move(items)), file_.report};
    } catch (const DataError& error) {
      fail<FileError>(file_.report.name, ": ", error.what());
    }
  }

 private:
  static constexpr std::array<const char*, 3> roles{"query", "document", "grade"};

  static std::optional<std::size_t> role_of(std::string_view name) {
    std::string word = lower_case(name);
    std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == ' '; });
    constexpr std::array<std::string_view, 3> spellings{
        " query queryid qid topic ", " document documentid doc docid docno corpusid ",
        " grade relevance rel score "};
    for (std::size_t role = 0; role < spellings.size(); ++role) {
      if (spellings[role].find(' ' + word + ' ') != std::string_view::npos) return role;
    }
    return std::nullopt;
  }

  /// A first line is a header if none of its cells is a number or an id. pandas' 0, 1, 2 gets a
  /// warning where the next line shows that it is out of order.
  void settle_header(TextTable& text) const {
    const CsvSample sample = sample_of_names(text);
    if (text.layout.header || sample.size == 0 || sample.records[0].width() != sample.width) return;
    const SampledRecord& first = sample.records[0];
    const bool has_id = std::ranges::any_of(first.cells, [&](const Cell& cell) {
      return finders_[0].ids().find(std::string(cell.text)) ||
             finders_[1].ids().find(std::string(cell.text));
    });
    text.layout.header = first.numbers == 0 && !has_id;
    if (first[0] == "0" && first[1] == "1" && (first.width() == 2 || first[2] == "2") &&
        sample.records[1][0] == "0" && sample.records[1][1] == "0")
      text.doubt(first.line,
                 "the first line was taken as a match; if it is a header, write query, document");
  }

  /// The place of each role's column: by name, or else by the count of columns.
  [[nodiscard]] std::array<std::optional<Index>, 3> assign_roles() {
    std::vector<Index> places = first_indices(cells_.cols());
    if (file_.table) {
      const std::vector<std::string> names = file_.table->columns_without({});
      places = file_.table->positions_of(names);
      std::array<std::optional<Index>, 3> named;
      std::vector<std::string> others;
      for (std::size_t j = 0; j < names.size(); ++j) {
        const std::optional<std::size_t> role = role_of(names[j]);
        if (role && !named[*role]) {
          named[*role] = places[j];
        } else {
          others.push_back(names[j]);
        }
      }
      if (named[0] && named[1]) {
        if (!named[2] && !others.empty())
          file_.warn(
              Warning::Kind::doubtful_layout, 1,
              quoted_text(others.back()) + " was left out; if it holds the grades, call it grade");
        return named;
      }
      if ((named[0] && named[0] != places[0]) || (named[1] && named[1] == places[0]))
        fail<FileError>(file_.report.name,
                        ": its columns are in another order, so call them query and document");
    }
    if (places.size() == 2) return {places[0], places[1]};
    if (places.size() == 3) return {places[0], places[1], places[2]};
    if (places.size() == 4 && file_.report.layout.header != true)
      return {places[0], places[2], places[3]};
    fail<FileError>(file_.report.name, ": has ", places.size(),
                    " columns; it must have query, document and perhaps grade, or be TREC qrels, "
                    "which have four and no header");
  }

  [[nodiscard]] std::vector<double> numbers_in_column(Index place) const {
    std::vector<double> values;
    const Matrix<double> own =
        file_.table ? table_numbers<double>(*file_.table, {place}, file_.rows()) : Matrix<double>();
    for (Index i = 0; i < file_.rows(); ++i)
      values.push_back(file_.table ? own(i) : cells_(i, place));
    return values;
  }

  [[nodiscard]] std::vector<Index> rows_in(Index place, std::size_t role) const {
    const RowFinder& finder = finders_[role];
    const DataFile& data = *sides_[role];
    const Labels cells =
        file_.table ? file_.table->texts(file_.table->name_at(place)).spelled_as(finder.ids())
                    : Labels();
    std::vector<Index> rows;
    if (finder.are_ids(cells)) {
      for (Index i = 0; i < cells.size(); ++i)
        rows.push_back(finder.row_of(cells[i], file_.report.name));
      return rows;
    }
    for (const std::string& text : cells.classes()) {
      if (!parse_number(text))
        fail<FileError>(file_.report.name, ": names the ", roles[role], ' ', quoted_text(text),
                        ", but the rows of ", data.report().name, " have no ids");
    }
    for (const double row : numbers_in_column(place)) {
      if (row < 0 || row >= static_cast<double>(data.size()) || row != std::floor(row))
        fail<FileError>(file_.report.name, ": row ", rows.size(), ": ", roles[role], " is ", row,
                        ", but the ", data.size(), " rows of ", data.report().name,
                        " are numbered from 0");
      rows.push_back(static_cast<Index>(row));
    }
    return rows;
  }

  std::array<const DataFile*, 2> sides_;
  std::array<RowFinder, 2> finders_;
  OpenFile file_;
  Matrix<double> cells_;  // Of an array.
};

}  // namespace detail

/// From a table or an array of query, document and perhaps grade; or from TREC qrels. Columns go by
/// those names or their usual others, such as query-id, corpus-id and score, and otherwise in that
/// order. Rows go by their number from 0, or by their id if their file has ids. Throws FileError.
template <class Lazy = void>
FromFile<Matches> read_matches(const InputFile& file, const DataFile& queries,
                               const DataFile& documents, const CsvOptions& options = {}) {
  return detail::MatchReader<Lazy>(file, queries, documents, options).read();
}

}  // namespace mensura
