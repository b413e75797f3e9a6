#pragma once

#include <memory>

#include "../table/label_choice.hpp"
#include "csv_layout.hpp"
#include "label_column.hpp"

namespace mensura::detail {

/// A text table whose rows have been checked, and whose columns have names and roles.
struct TableColumns {
  TextTable text;
  Index rows = 0;
  std::vector<ColumnSurvey> surveys{};  ///< Of all the file's columns.
  Labels names{};                       ///< Of those that are not left out, as its classes,
  std::vector<Index> positions{};       ///< and where each is among the file's.
  /// Tags and whole vectors, by name. They are no inputs, unless a model has them.
  std::map<std::string, Index> set_aside{};
  bool is_label_a_guess = false;  ///< Nothing but being last speaks for the label column.

  [[nodiscard]] bool has(const std::string& column) const {
    return names.find(column) || set_aside.contains(column);
  }

  [[nodiscard]] Index position_of(const std::string& column) const {
    return positions_of({&column, 1})[0];
  }

  /// Throws FileError with all the names that are not there.
  [[nodiscard]] std::vector<Index> positions_of(std::span<const std::string> columns) const {
    std::vector<Index> found;
    std::string missing;
    for (const std::string& column : columns) {
      const std::optional<Index> place = names.find(column);
      if (has(column)) found.push_back(place ? positions[*place] : set_aside.at(column));
      if (!has(column)) missing += (missing.empty() ? "" : ", ") + quoted_text(column);
    }
    if (!missing.empty()) fail<FileError>(text.name, ": has no column ", missing);
    return found;
  }

  [[nodiscard]] std::string name_at(Index position) const { return text.name_at(position); }

  /// Throws FileError if the values of these columns could be read in two ways.
  void check_is_clear(std::span<const Index> wanted) const {
    if (!text.header_doubt.empty()) fail<FileError>(text.header_doubt);
    for (const Index j : wanted) {
      if (j >= 0 && surveys[j].is_ambiguous)
        fail<FileError>(text.name, ", column ", quoted_text(name_at(j)), ": a number such as 1",
                        surveys[j].comma.may_be_either ? ',' : '.',
                        "234 may hold thousands or a fraction; set the decimal option");
    }
  }

  [[nodiscard]] const std::string& label_column() const {
    const std::optional<std::string>& label = text.layout.label;
    if (!label) fail<FileError>(text.name, ": has no label column");
    static_cast<void>(position_of(*label));
    return *label;
  }

  /// Never the id column.
  [[nodiscard]] std::vector<std::string> columns_without(
      const std::optional<std::string>& label) const {
    std::vector<std::string> columns;
    for (const std::string& name : names.classes()) {
      if (name != label && name != text.layout.id) columns.push_back(name);
    }
    return columns;
  }

  [[nodiscard]] Labels texts(const std::string& column) const {
    return texts_at(position_of(column));
  }

  [[nodiscard]] Labels texts_at(Index position) const {
    Labels cells;
    for_each_cell(text, position, [&](const Cell& cell, Index) {
      cells.push_back(cell.text);
      return true;
    });
    return cells;
  }
};

/// Reads all rows once. Throws FileError.
std::shared_ptr<const TableColumns> find_columns(TextTable text);

}  // namespace mensura::detail
