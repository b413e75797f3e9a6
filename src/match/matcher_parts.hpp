#pragma once

#include "answers.hpp"
#include "judge.hpp"

namespace mensura::detail {

/// Beyond so many, the judge has more coefficients than labels could settle.
inline constexpr Index most_fields = 500;

/// All that a `Matcher` has learned.
struct MatcherParts {
  /// The name of each field among the documents, and among the queries. Empty where one lacks it.
  std::array<std::vector<std::string>, 2> names{};
  std::vector<std::string> missing{};  ///< What else stands for a gap.
  TokenWeights weights{};
  Judge judge{};
  KeptAnswers answers{};
  /// Such a matcher compares placeholders and times of midnight as they are written, and trusts a
  /// document's lack of other queries in any batch.
  bool is_before_format_4 = false;

  [[nodiscard]] Index fields() const { return std::ssize(names[0]); }
  [[nodiscard]] const std::string& name_of(Index field) const {
    return names[names[0][field].empty() ? 1 : 0][field];
  }

  /// The column names of the documents or those of the queries, whichever suit `columns` better:
  /// first by fewer missing names, then by more names found.
  [[nodiscard]] const std::vector<std::string>& names_among(
      const std::vector<std::string>& columns) const {
    const auto fit_of = [&](const std::vector<std::string>& side) {
      const Index unnamed = std::ranges::count(side, "");
      const Index found = std::ranges::count_if(
          side, [&](const std::string& name) { return std::ranges::count(columns, name) > 0; });
      return std::pair(unnamed + found, found);
    };
    return names[fit_of(names[1]) > fit_of(names[0]) ? 1 : 0];
  }

  [[nodiscard]] FieldColumns columns_of(const DataFrame& table) const {
    return {names_among(table.names()), GapMarks(missing), is_before_format_4};
  }

  /// Those of a table that has a column for each field, under `name_of`.
  [[nodiscard]] FieldColumns all_columns() const {
    FieldColumns all{{}, GapMarks(missing), is_before_format_4};
    for (Index field = 0; field < fields(); ++field) all.names.push_back(name_of(field));
    return all;
  }
};

Bundle parts_to_bundle(const MatcherParts& parts);

/// Throws DataError if the arrays do not agree.
MatcherParts parts_from_bundle(const Bundle& bundle);

}  // namespace mensura::detail
