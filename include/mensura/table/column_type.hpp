#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <mensura/core/types.hpp>

namespace mensura {

/// What a column of a table holds, which decides how it is encoded.
enum class ColumnType : std::uint8_t {
  number,  ///< Perhaps with a unit. A duration is its seconds.
  category,
  boolean,  ///< True and false, yes and no, or their initials, in any case.
  date,     ///< With or without a time of day.
  time,     ///< A time of day alone.
  id,       ///< It is left out.
  text,     ///< Free text or names, in any script.
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(ColumnType type) {
  constexpr std::array names{"number", "category", "boolean", "date", "time", "id", "text"};
  return names[static_cast<std::size_t>(type)];
}

/// How a `TableEncoder` is learned.
struct EncoderOptions {
  /// By column name. The other columns' types are found from their cells.
  std::map<std::string, ColumnType> types{};
  /// What else stands for a gap, such as "unknown" or "-9999".
  std::vector<std::string> missing{};
  /// The most outputs that a column of categories may take.
  Index max_width = 64;
  /// Categories with fewer rows are pooled. Automatic: 3, or 1 for under 100 rows.
  std::optional<Index> min_count{};
  /// Whether 03/04/2026 is in April. Automatic: as the column's other dates show.
  std::optional<bool> day_first{};
  /// Whether a column of over 12 categories becomes their mean targets, given up to 8 classes or
  /// real targets; and whether text also becomes a regression's predictions. A learner must then
  /// see them out of fold, as in `fit_table`. Automatic: for `Auto`, `ColumnWeights` and `Network`.
  std::optional<bool> mean_targets{};
  /// The decimal mark of numbers that are written as text, '.' or ','. The other may then group
  /// thousands. Automatic: as the cells show.
  std::optional<char> decimal{};
};

/// A table's column, and the outputs that an encoder makes of it.
struct EncodedColumn {
  std::string name{};                    ///< The column's name.
  ColumnType type = ColumnType::number;  ///< Its type, as given or found.
  Index first = 0;                       ///< The first of its outputs.
  Index width = 0;                       ///< 0 if it is left out, or was constant.

  friend bool operator==(const EncodedColumn&, const EncodedColumn&) = default;
};

/// One column's part in a distance.
struct ColumnShare {
  /// The column's name.
  std::string column{};
  /// Of the squared distance. It is negative where the column's difference makes up for others.
  double share = 0;
};

/// One word's part in a distance.
struct WordShare {
  std::string column{};  ///< The column of text that has the word.
  std::string word{};    ///< Or two, in lower case and without accents.
  double share = 0;      ///< Its part of the column's.
};

/// Which columns and words make up a distance.
struct Explanation {
  /// Between the two rows; overall, the root mean square over the pairs that were sampled.
  double distance = 0;
  /// The largest first. They sum to 1, unless the distance is 0, and then are all 0.
  std::vector<ColumnShare> shares{};
  /// From a `Model` that reads text: up to 10 words of each column, the largest share first.
  std::vector<WordShare> words{};
};

}  // namespace mensura
