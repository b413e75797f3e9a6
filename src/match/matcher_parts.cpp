#include "matcher_parts.hpp"

namespace mensura::detail {

Bundle parts_to_bundle(const MatcherParts& parts) {
  const TokenWeights& weights = parts.weights;
  Bundle bundle;
  bundle.set("columns", {{parts.fields()}, parts.names[0]});
  bundle.set("query_columns", {{parts.fields()}, parts.names[1]});
  if (!parts.missing.empty()) bundle.set("missing", {{std::ssize(parts.missing)}, parts.missing});
  if (parts.is_before_format_4) bundle.set_integer("is_before_format_4", 1);
  bundle.set_number("usual_size", weights.usual_size);
  parts.answers.add_to(bundle);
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

MatcherParts parts_from_bundle(const Bundle& bundle) {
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
  const bool has_evidence = bundle.contains("usual_size");
  parts.is_before_format_4 = !has_evidence || bundle.contains("is_before_format_4");
  parts.answers = KeptAnswers::from_bundle(bundle);
  TokenWeights& weights = parts.weights;
  if (has_evidence) weights.usual_size = bundle.number("usual_size");
  require(weights.usual_size >= 0);
  for (const double weight : numbers("column_weights", parts.fields(), 1e-10))
    weights.of_fields.push_back(static_cast<float>(weight));
  weights.slopes = numbers("slopes", TokenTraits::count, -1e10);
  const RowVector<double> rows = numbers("rows", 2, 0);
  weights.rows = {rows[0], rows[1]};
  parts.judge = Judge::untrained(parts.fields(), bundle.contains("judge1"));
  for (int number = 0; Vector<double> & stage : parts.judge.stages) {
    // Before format 4 there were no features of evidence and of conflict.
    std::vector<Index> places = first_indices(stage.size());
    std::erase_if(places, [&](Index place) {
      return !has_evidence && PairFeatures::is_of_evidence(place, parts.fields());
    });
    const RowVector<double> stored = numbers(concat("judge", number++), std::ssize(places), -1e10);
    stage.setZero();
    for (Index i = 0; i < stored.size(); ++i) stage[places[i]] = stored[i];
  }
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
