#pragma once

#include <map>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include <mensura/core/vote.hpp>
#include <mensura/store/stored_part.hpp>

namespace mensura {

class Matcher;
class TableEncoder;

/// What a model file may hold beside the model.
struct Metadata {
  std::vector<std::string> columns{};  ///< The name of each input, or none. None with an encoder.
  std::map<std::string, std::string> notes{};  ///< Texts by name: your own, and those below.
  StoredPart<TableEncoder> encoder{};          ///< What makes the model's inputs out of a table.
  std::optional<Vote> vote{};                  ///< The one that suits the model.
  StoredPart<Matcher> matcher{};               ///< For records, in place of an encoder.

  // The notes that name the training table's other columns.
  static constexpr const char* label_note = "label column";  ///< Of labels, or of real targets.
  /// The column of real targets.
  static constexpr const char* target_note = "target column";
  /// The column that names the rows.
  static constexpr const char* id_note = "id column";
  static constexpr const char* ignored_note = "ignored columns";  ///< One on each line.
  /// The column of groups.
  static constexpr const char* group_note = "group column";
  /// The column of times.
  static constexpr const char* time_note = "time column";
  /// If it is there, even empty, a query sees only the known rows of its own partition.
  static constexpr const char* partition_note = "partition column";
  static constexpr const char* decimal_note = "decimal mark";  ///< If the table proved one.
  /// The labels that stand for no class, one on each line.
  static constexpr const char* unlabelled_note = "unlabelled";

  /// The note called `name`, if there is one.
  [[nodiscard]] std::optional<std::string> note(const std::string& name) const {
    return notes.contains(name) ? std::optional(notes.at(name)) : std::nullopt;
  }

  /// The lines of that note, or none.
  [[nodiscard]] std::vector<std::string> lines_of(const std::string& name) const {
    std::vector<std::string> lines;
    std::istringstream text(note(name).value_or(""));
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  }

  friend bool operator==(const Metadata&, const Metadata&) = default;
};

}  // namespace mensura
