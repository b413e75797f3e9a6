#pragma once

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
    return {names_among(table.names()), GapMarks(missing)};
  }

  /// Those of a table that has a column for each field, under `name_of`.
  [[nodiscard]] FieldColumns all_columns() const {
    FieldColumns all{{}, GapMarks(missing)};
    for (Index field = 0; field < fields(); ++field) all.names.push_back(name_of(field));
    return all;
  }
};

inline Bundle parts_to_bundle(const MatcherParts& parts) {
  const TokenWeights& weights = parts.weights;
  Bundle bundle;
  bundle.set("columns", {{parts.fields()}, parts.names[0]});
  bundle.set("query_columns", {{parts.fields()}, parts.names[1]});
  if (!parts.missing.empty()) bundle.set("missing", {{std::ssize(parts.missing)}, parts.missing});
  bundle.set("column_weights", {{parts.fields()}, weights.of_fields});
  bundle.set_vector<double>("slopes", weights.slopes);
  bundle.set_vector<double>("rows",
                            RowVector<double>{{weights.rows.documents, weights.rows.queries}});
  for (std::size_t stage = 0; stage < parts.judge.stages.size(); ++stage)
    bundle.set_vector<double>(concat("judge", stage), parts.judge.stages[stage].transpose());
  if (weights.known.size() == 0) return bundle;
  weights.known.add_to(bundle);
  Matrix<float> facts(weights.known.size(), 3);
  for (Index t = 0; t < facts.rows(); ++t)
    facts.row(t) << static_cast<float>(weights.counts[t].documents),
        static_cast<float>(weights.counts[t].queries), weights.offsets[t];
  bundle.set_matrix("counts_and_offsets", facts);
  return bundle;
}

/// Throws DataError if the arrays do not agree.
inline MatcherParts parts_from_bundle(const Bundle& bundle) {
  const auto require = [](bool holds) {
    if (!holds) fail<DataError>("the matcher's arrays do not agree with one another");
  };
  const auto numbers = [&](const std::string& name, Index count, double least) {
    RowVector<double> values = bundle.vector<double>(name);
    require(values.size() == count && values.minCoeff() >= least && values.maxCoeff() < 1e10);
    return values;
  };
  MatcherParts parts{{bundle.texts("columns"), bundle.texts("query_columns")}};
  require(parts.names[0].size() == parts.names[1].size() && parts.fields() <= most_fields);
  if (bundle.contains("missing")) parts.missing = bundle.texts("missing");
  TokenWeights& weights = parts.weights;
  for (const double weight : numbers("column_weights", parts.fields(), 1e-10))
    weights.of_fields.push_back(static_cast<float>(weight));
  weights.slopes = numbers("slopes", TokenTraits::count, -1e10);
  const RowVector<double> rows = numbers("rows", 2, 0);
  weights.rows = {rows[0], rows[1]};
  parts.judge = Judge::untrained(parts.fields(), bundle.contains("judge1"));
  for (int number = 0; Vector<double> & stage : parts.judge.stages)
    stage = numbers(concat("judge", number++), stage.size(), -1e10).transpose();
  if (!bundle.contains("tokens")) return parts;
  weights.known = Vocabulary::from_bundle(bundle);
  const Matrix<float> facts = bundle.numbers<float>("counts_and_offsets");
  require(facts.rows() == weights.known.size() && facts.cols() == 3 &&
          facts.leftCols(2).minCoeff() >= 0 && facts.maxCoeff() < 1e10);
  for (Index t = 0; t < facts.rows(); ++t) {
    weights.counts.push_back({facts(t, 0), facts(t, 1)});
    weights.offsets.push_back(facts(t, 2));
  }
  return parts;
}

}  // namespace mensura::detail
