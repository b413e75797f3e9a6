#pragma once

#include <mensura/read/row_list.hpp>
#include <mensura/read/supervision_files.hpp>

// Files of query, document and perhaps grade.

namespace mensura::detail {

/// 0, 1 or 2 for a name of those three.
inline std::optional<std::size_t> match_role(std::string_view name) {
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

/// The place of each role's column, or -1: by name, or else by the count of columns.
inline std::array<Index, 3> match_columns(RowList& list) {
  const std::vector<Index>& places = list.places;
  std::array<Index, 3> named{-1, -1, -1};
  std::string other;
  for (const Index place : list.table ? places : std::vector<Index>{}) {
    const std::optional<std::size_t> role = match_role(list.table->name_at(place));
    if (role && named[*role] < 0) {
      named[*role] = place;
    } else {
      other = list.table->name_at(place);
    }
  }
  if (named[0] >= 0 && named[1] >= 0) {
    if (named[2] < 0 && !other.empty())
      list.warn(Warning::Kind::doubtful_layout, 1,
                quoted_text(other) + " was left out; if it holds the grades, call it grade");
    return named;
  }
  if (named[0] > places[0] || named[1] == places[0])
    fail<FileError>(list.report.name,
                    ": its columns are in another order, so call them query and document");
  if (places.size() == 2) return {places[0], places[1], -1};
  if (places.size() == 3) return {places[0], places[1], places[2]};
  if (places.size() == 4 && list.report.layout.header != true)
    return {places[0], places[2], places[3]};
  fail<FileError>(list.report.name, ": has ", places.size(),
                  " columns; it must have query, document and perhaps grade, or be TREC qrels, "
                  "which have four and no header");
}

/// `sides` are the queries and the documents.
inline FromFile<Matches> matches_in(const InputFile& file, std::array<const DataFile*, 2> sides,
                                    const CsvOptions& options) {
  const std::array finders{RowFinder(sides[0]->ids(), sides[0]->report().name),
                           RowFinder(sides[1]->ids(), sides[1]->report().name)};
  // A first line is a header if none of its cells is a number or an id. pandas' 0, 1, 2 gets a
  // warning where the next line shows that it is out of order.
  RowList list(file, options, [&](TextTable& text, const SampledRecord& first, const auto& next) {
    const auto is_id = [&](const Cell& cell) {
      return finders[0].has(cell.text) || finders[1].has(cell.text);
    };
    text.layout.header = first.numbers == 0 && std::ranges::none_of(first.cells, is_id);
    if (first[0] == "0" && first[1] == "1" && (first.width() == 2 || first[2] == "2") &&
        next[0] == "0" && next[1] == "0")
      text.doubt(first.line,
                 "the first line was taken as a match; if it is a header, write query, document");
  });

  const std::array<Index, 3> columns = match_columns(list);
  const auto rows_of_side = [&](std::size_t side, const char* role) {
    const Labels cells = list.texts_at(columns[side], finders[side]);
    if (finders[side].are_ids(cells)) return list.rows_by_id(columns[side], finders[side]);
    for (const std::string& text : cells.classes()) {
      if (!parse_number(text))
        fail<FileError>(list.report.name, ": names the ", role, ' ', quoted_text(text),
                        ", but the rows of ", sides[side]->report().name, " have no ids");
    }
    return list.whole_numbers(columns[side], role, 0, sides[side]->size() - 1);
  };
  const std::vector<Index> queries = rows_of_side(0, "query");
  const std::vector<Index> documents = rows_of_side(1, "document");
  const std::vector<double> grades =
      columns[2] >= 0 ? list.numbers_at(columns[2]) : std::vector<double>(queries.size(), 1);
  std::vector<Match> items;
  // TREC marks spam and unreadable documents with negative grades.
  for (std::size_t i = 0; i < queries.size(); ++i)
    items.push_back({queries[i], documents[i], std::max(grades[i], 0.0)});
  return {naming_file(file, [&] { return Matches(std::move(items)); }), list.report};
}

}  // namespace mensura::detail
