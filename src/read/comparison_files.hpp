#pragma once

#include <mensura/read/supervision_files.hpp>

#include "row_list.hpp"

// Files of pairs, triplets or quadruplets. Each has some `roles` that it must have, and perhaps a
// weight.

namespace mensura::detail {

inline std::string listed(const std::vector<std::string>& roles) {
  std::string list;
  for (const std::string& role : roles) list += (list.empty() ? "" : ", ") + role;
  return list;
}

/// Each role's column, and then the weight's if there is one: the column of that
/// name, else the next that has no role's name.
inline std::vector<std::string> comparison_columns(RowList& list,
                                                   const std::vector<std::string>& roles) {
  const Index required = std::ssize(roles);
  const Index width = std::ssize(list.places);
  std::vector<std::string> others = list.places;
  std::vector<std::string> columns(required + 1);
  for (Index role = 0; role <= required; ++role) {
    const auto named = std::ranges::find_if(others, [&](const std::string& column) {
      const std::string name = role < required ? roles[role] : "weight";
      return is_word(column, name) || is_word(column, name + "_row");
    });
    if (named == others.end()) continue;
    columns[role] = *named;
    others.erase(named);
  }
  const Index usable = width - (columns[required].empty() || width > required ? 0 : 1);
  if (std::count(columns.begin(), columns.end() - 1, "") > 0 && usable != required &&
      usable != required + 1)
    fail<FileError>(list.report.name, ": has ", usable, " columns; it must have ", listed(roles),
                    " and perhaps weight");
  for (Index role = 0; role <= required && !others.empty(); ++role) {
    if (!columns[role].empty()) continue;
    if (role == required) {
      if (width > required + 1 || list.has_text(others[0])) break;
      if (list.report.layout.header == true)
        fail<FileError>(list.report.name, ": if ", quoted_text(others[0]),
                        " is the weight, call it weight; if not, name it in the ignore option");
    }
    columns[role] = others[0];
    others.erase(others.begin());
  }
  std::ranges::copy(others, std::back_inserter(list.report.layout.ignore));
  if (columns[required].empty()) columns.pop_back();
  return columns;
}

template <OneOf<Pair, Triplet, Quadruplet> Item>
FromFile<Comparisons<Item>> read_comparisons(const InputFile& file, const DataFile& data,
                                             const CsvOptions& options,
                                             const std::vector<std::string>& roles) {
  constexpr bool are_pairs = std::same_as<Item, Pair>;
  const std::vector<RowFinder> finders = finders_of(data);
  // A first line is a row if it begins with two ids or is all numbers, and a header if it has a
  // role.
  RowList list(
      file, options, [&](TextTable& text, const SampledRecord& first, const auto& /*next*/) {
        std::optional<bool>& header = text.layout.header;
        if (first.numbers == first.width() ||
            (is_id(finders, first[0]) && is_id(finders, first[1])))
          header = false;
        for (const Cell& cell : first.cells) {
          const std::string word = lower_case(cell.text);
          if (!header && (word == "weight" || std::ranges::count(roles, word) > 0)) header = true;
        }
        const bool has_four = roles.size() == 4;
        if (first[0] != "0" || first[1] != "1" || first[2] != "2" || (has_four && first[3] != "3"))
          return;
        header = are_pairs;  // As pandas names columns; no pair has a 2 there.
        if (!are_pairs && text.layout.separator == ',')
          text.refuse(first.line, "this may be a ", name_of<Item>,
                      ", or the header that pandas writes; begin the file with the header ",
                      listed(roles));
      });

  const std::vector<std::string> columns = comparison_columns(list, roles);
  const auto of_rows = std::span(columns).first(are_pairs ? 2 : roles.size());
  const RowFinder* const finder = list.finder_for(of_rows, data, finders);
  std::vector<std::vector<Index>> cells;
  for (const std::string& column : of_rows)
    cells.push_back(list.rows_at(column, roles[cells.size()], data, finder));
  const auto answers =
      are_pairs ? list.answers_at(columns[2]) : std::vector<std::optional<double>>();
  std::vector<double> similar;
  for (const std::optional<double> answer : answers) similar.push_back(answer.value_or(0));
  cells.push_back(list.whole_numbers(similar, "similar", -1, 1));
  const std::vector<double> weights = columns.size() > roles.size()
                                          ? list.numbers_at(columns.back())
                                          : std::vector<double>(list.rows(), 1);

  Comparisons<Item> items;
  for (Index i = 0; i < list.rows(); ++i) {
    if constexpr (are_pairs) {
      if (answers[i]) items.push_back({cells[0][i], cells[1][i], cells[2][i] == 1, weights[i]});
    } else if constexpr (std::same_as<Item, Triplet>) {
      items.push_back({cells[0][i], cells[1][i], cells[2][i], weights[i]});
    } else {
      items.push_back({cells[0][i], cells[1][i], cells[2][i], cells[3][i], weights[i]});
    }
  }
  return {std::move(items), list.report};
}

}  // namespace mensura::detail
