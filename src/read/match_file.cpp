#include "match_file.hpp"

#include <map>

namespace mensura::detail {
namespace {

/// 0, 1 or 2 for a name of those three.
std::optional<std::size_t> match_role(std::string_view name) {
  std::string word = lower_case(name);
  std::erase_if(word, [](char c) { return c == '_' || c == '-' || c == ' '; });
  constexpr std::array<std::string_view, 3> spellings{
      " query queryid queryrow qid topic ",
      " document documentid documentrow doc docid docno corpusid ", " grade relevance rel score "};
  for (std::size_t role = 0; role < spellings.size(); ++role) {
    if (spellings[role].find(' ' + word + ' ') != std::string_view::npos) return role;
  }
  return std::nullopt;
}

/// Each role's column, if it has one: by name, or else by the count of columns.
std::array<std::string, 3> match_columns(const RowList& list) {
  const std::vector<std::string>& places = list.places;
  std::array<std::string, 3> named;
  std::string other;
  for (const std::string& column : places) {
    const std::optional<std::size_t> role = match_role(column);
    if (role && named[*role].empty()) {
      named[*role] = column;
    } else if (!list.has_text(column) && !is_word(column, "iteration")) {
      other = column;
    }
  }
  if (!named[0].empty() && !named[1].empty()) {
    if (named[2].empty() && !other.empty())
      fail<FileError>(list.report.name, ": if ", quoted_text(other),
                      " holds the grades, call it grade; if not, name it in the ignore option");
    return named;
  }
  if ((!named[0].empty() && named[0] != places[0]) || named[1] == places[0])
    fail<FileError>(list.report.name,
                    ": its columns are in another order, so call them query and document");
  if (places.size() == 2) return {places[0], places[1], ""};
  if (places.size() == 3) return {places[0], places[1], places[2]};
  if (places.size() == 4 && list.report.layout.header != true)
    return {places[0], places[2], places[3]};
  fail<FileError>(list.report.name, ": has ", places.size(),
                  " columns; it must have query, document and perhaps grade, or be TREC qrels, "
                  "which have four and no header");
}

}  // namespace

FromFile<Matches> matches_in(const InputFile& file, std::array<const DataFile*, 2> sides,
                             const CsvOptions& options) {
  const std::array finders{finders_of(*sides[0]), finders_of(*sides[1])};
  // A first line is a header if none of its cells is a number or an id.
  RowList list(file, options, [&](TextTable& text, const SampledRecord& first, const auto& next) {
    const auto is_known = [&](const Cell& cell) {
      return is_id(finders[0], cell.text) || is_id(finders[1], cell.text);
    };
    text.layout.header = first.numbers == 0 && std::ranges::none_of(first.cells, is_known);
    if (first[0] == "0" && first[1] == "1" && (first.width() == 2 || first[2] == "2") &&
        next[0] == "0" && next[1] == "0" && text.layout.separator == ',')
      text.refuse(first.line,
                  "this may be a match, or the header that pandas writes; begin the file with the "
                  "header query, document");
  });

  const std::array<std::string, 3> columns = match_columns(list);
  const auto rows_of_side = [&](std::size_t side, const char* role) {
    const RowFinder* const finder =
        list.finder_for({&columns[side], 1}, *sides[side], finders[side]);
    const std::vector<Index> rows = list.rows_at(columns[side], role, *sides[side], finder, true);
    const bool has_none = std::ranges::count(rows, -1) == std::ssize(rows);
    return has_none ? list.rows_at(columns[side], role, *sides[side], finder) : rows;
  };
  const std::vector<Index> queries = rows_of_side(0, "query");
  const std::vector<Index> documents = rows_of_side(1, "document");
  const auto grades = !columns[2].empty() ? list.answers_at(columns[2])
                                          : std::vector<std::optional<double>>(queries.size(), 1);
  const Labels names = list.texts_at(columns[1]);
  std::vector<Match> items;
  std::vector<Match> absent;
  std::map<std::pair<Index, Index>, double> earlier;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    if (!grades[i]) continue;
    // TREC marks spam and unreadable documents with negative grades.
    const double grade = std::max(grades[i].value_or(0), 0.0);
    if (queries[i] >= 0 && documents[i] >= 0) {
      const auto line = static_cast<Index>(i);
      if (earlier.try_emplace({queries[i], documents[i]}, grade).first->second != grade)
        fail<DataError>(list.cells.place(line), ": the answers contradict each other: query ",
                        quoted_text(list.texts_at(columns[0])[line]), " and document ",
                        quoted_text(names[line]), " have two different grades");
      items.push_back({queries[i], documents[i], grade});
    }
    if (queries[i] >= 0 && documents[i] < 0 && grade > 0)
      absent.push_back({queries[i], names.codes()[i], grade});
  }
  const auto tell = [&](Index count, const std::string& what) {
    if (count > 0) list.warn(Warning::Kind::left_out, count, concat(what, ": ", count));
  };
  tell(std::ssize(absent), "matches whose document is not in " + sides[1]->report().name +
                               ", which count as not found");
  tell(std::ranges::count(queries, -1),
       "judgements whose query is not in " + sides[0]->report().name + ", which were left out");
  return {naming_file(file,
                      [&] {
                        return Matches(std::move(items))
                            .with_absent(std::move(absent))
                            .with_own_documents(own_documents(*sides[0], *sides[1]));
                      }),
          list.report};
}

}  // namespace mensura::detail
