#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/store/metadata.hpp>

namespace mensura {

/// The newest version of the index files. This library reads it and every earlier one.
inline constexpr int index_format_version = 3;

/// What an index file holds beside its model and its rows. Labels, targets and tags have an entry
/// for each row, in order of adding; with partitions, for those of one after another.
struct IndexContents {
  Metadata metadata{};               ///< That of the model.
  std::optional<Labels> labels{};    ///< A row with an empty one is searched, but does not vote.
  std::optional<Targets> targets{};  ///< The real targets of the rows, if they have any.
  std::optional<Tags> tags{};        ///< Their tags, if they have any.
  std::optional<Vote> vote{};        ///< For tags, only its `k` counts.
  /// The distance beyond which a query is rejected.
  std::optional<double> threshold{};
  /// The cells that a `Matcher` reads, and those of `Metadata::kept_columns`: the file's lists of
  /// texts, by their names there.
  std::map<std::string, std::vector<std::string>> records{};
  /// The name and the count of rows of each, in order of name. Empty unless `Metadata` has the
  /// note.
  std::vector<std::pair<std::string, Index>> partitions{};
  std::vector<std::int64_t> groups{};  ///< Equal for the rows of one group, or empty.
  std::vector<double> times{};         ///< When each row was taken, or empty.
};

/// What the rows of an index file are called.
enum class IdType : std::uint8_t { numbers, int64, uint64, text };

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(IdType type) {
  constexpr std::array<std::string_view, 4> names{"numbers", "int64", "uint64", "text"};
  return names.at(static_cast<std::size_t>(type));
}

/// What tells how to load an index file.
struct IndexInfo {
  int format_version = index_format_version;  ///< The version of the file's format.
  bool saved_in_double = false;               ///< Whether it is in double, as opposed to float.
  IdType id_type = IdType::numbers;           ///< What its rows are called.
};

}  // namespace mensura
