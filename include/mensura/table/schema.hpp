#pragma once

#include <mensura/table/column_type.hpp>

namespace mensura {

class Bundle;

/// What a column of a table is for.
enum class ColumnRole : std::uint8_t {
  input,
  label,
  target,
  id,
  group,  ///< Named as the groups, and so no input.
  partition,
  ignored,   ///< By the user.
  left_out,  ///< It copies the supervision, numbers the rows, or can carry nothing.
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(ColumnRole role) {
  constexpr std::array names{"input", "label",     "target",  "id",
                             "group", "partition", "ignored", "left out"};
  return names[static_cast<std::size_t>(role)];
}

namespace detail {
/// Of a column that the training table did not have.
inline constexpr const char* apart_reason = "it came apart from the rows";
}  // namespace detail

/// How the cells of a column are written.
struct Spelling {
  /// The decimal mark. It settles a later cell such as 1.200, if that table does not.
  std::optional<char> decimal{};
  /// Of numbers: such as "$" or "bhp", and "seconds" for durations. Of dates and times: "UTC" if
  /// they say which instant they are, or a zone's name that is not known.
  std::string unit{};
  std::optional<bool> day_first{};  ///< Whether 03/04/2026 is in April, if that is known.
  std::string date_pattern{};       ///< If the table declared one.
  int first_year = 1969;            ///< A year of two digits is in the century from this one on.
  bool has_gaps = false;            ///< If so, a record may leave the column out.
  bool marks_are_values = false;    ///< Whether NA, ? and their like are values, and not gaps.
  bool is_exact = false;            ///< Whether categories that differ in letter case are two.
  /// Whether later cells may have any currency or zone, which is passed over: after dates with no
  /// time of day, and in the models of format 3.
  bool takes_any_unit = false;
  /// Whether a later table's own dates overrule `day_first`, as in the models of format 3.
  bool takes_any_order = false;

  friend bool operator==(const Spelling&, const Spelling&) = default;
};

/// What one column of a table means.
struct ColumnSchema {
  std::string name{};                    ///< Without a header, "column 1" and so on.
  ColumnRole role = ColumnRole::input;   ///< What it is for.
  ColumnType type = ColumnType::number;  ///< What it holds.
  Spelling spelling{};                   ///< How that is written.
  /// Whether this input's values name groups of rows, such as patients or products. A new value is
  /// equally far from all that are known.
  bool names_groups = false;
  std::string reason{};  ///< Why it has this role and this type.

  friend bool operator==(const ColumnSchema&, const ColumnSchema&) = default;
};

/// Where the numbers of an input lay in training.
struct ColumnRange {
  std::string column{};  ///< Its name; in an array, "column 1" and so on.
  double low = 0;        ///< The least, rounded down.
  double high = 0;       ///< The greatest, rounded up.

  friend bool operator==(const ColumnRange&, const ColumnRange&) = default;
};

/// How a table is read. A fit infers it once, the model file holds it, and all later rows are read
/// by it.
struct Schema {
  /// In the table's order. Those of an array or of sparse rows are not listed.
  std::vector<ColumnSchema> columns{};
  bool has_names = true;                  ///< False if the columns went by place.
  std::string group_column{};             ///< The column whose groups were held out, if any.
  std::string time_column{};              ///< The column whose latest rows were held out, if any.
  std::vector<std::string> missing{};     ///< What else stands for a gap.
  std::vector<std::string> unlabelled{};  ///< The labels that stand for no class.
  std::vector<ColumnRange> ranges{};      ///< What `Model::check` holds later numbers against.
  bool had_group_list = false;            ///< Whether groups were held out that no column has.

  /// The column of this name, or null.
  [[nodiscard]] const ColumnSchema* find(std::string_view name) const;
  /// The names of the columns with this role.
  [[nodiscard]] std::vector<std::string> names(ColumnRole role) const;
  /// The first of those, if there is one.
  [[nodiscard]] std::optional<std::string> name(ColumnRole role) const;

  /// For people: a line for each decision, with the columns that it is about and its reason.
  [[nodiscard]] std::vector<std::string> lines() const;

  /// From the arrays of a file. Throws DataError unless they are valid.
  static Schema from_bundle(const Bundle& bundle);
  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const;

  friend bool operator==(const Schema&, const Schema&) = default;
};

}  // namespace mensura
