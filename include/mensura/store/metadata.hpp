#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <mensura/core/vote.hpp>
#include <mensura/store/stored_part.hpp>

namespace mensura {

class Matcher;
class TableEncoder;
struct Schema;

namespace detail {
struct Calibration;
}  // namespace detail

/// What a model file may hold beside the model.
struct Metadata {
  std::vector<std::string> columns{};  ///< The name of each input, or none. None with an encoder.
  std::map<std::string, std::string> notes{};  ///< Texts by name, such as your own.
  StoredPart<TableEncoder> encoder{};          ///< What makes the model's inputs out of a table.
  std::optional<Vote> vote{};                  ///< The one that suits the model.
  StoredPart<Matcher> matcher{};               ///< For records, in place of an encoder.
  StoredPart<Schema> schema{};                 ///< How the training table was read.
  std::vector<std::string> kept_columns{};     ///< Those whose cells a `Model`'s known rows keep.
  /// What makes prediction intervals. It holds for this metric and these targets alone.
  StoredPart<detail::Calibration> calibration{};

  /// A note that names the column of partitions. If it is there, even empty, a query sees only the
  /// known rows of its own partition.
  static constexpr const char* partition_note = "partition column";

  /// The note called `name`, if there is one.
  [[nodiscard]] std::optional<std::string> note(const std::string& name) const {
    return notes.contains(name) ? std::optional(notes.at(name)) : std::nullopt;
  }

  friend bool operator==(const Metadata&, const Metadata&) = default;
};

}  // namespace mensura
