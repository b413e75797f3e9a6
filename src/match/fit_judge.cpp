#include "fit_judge.hpp"

namespace mensura::detail {

void fit_stage(Vector<double>& stage, const TablePair& tables, const std::vector<Example>& all,
               const Workers& workers) {
  constexpr Index most_values = Index{1} << 24;  // Of all features together.
  // Precisions. The cosine and the intercept are free to move, and the rest must earn it.
  constexpr double of_threshold = 0.1;
  constexpr double of_others = 0.6;
  constexpr double of_conflicts = 0.15;  // So that a few twins can teach that first names count.
  Random random(0);
  const std::vector<Example> examples = thinned(all, most_values / stage.size(), random);
  const Index count = std::ssize(examples);
  LogisticProblem problem{Matrix<double>(count, stage.size() - 1), Eigen::ArrayXd(count),
                          Eigen::ArrayXd(count), stage,
                          Vector<double>::Constant(stage.size(), of_others)};
  problem.prior_precisions[0] = problem.prior_precisions.tail<1>()[0] = of_threshold;
  for (Index field = 0; field < tables.documents().fields(); ++field)
    problem.prior_precisions[PairFeatures::count(field) + PairFeatures::conflict] = of_conflicts;
  for_each_block(count, 256, workers, [&](Block block) {
    PairFeatures features(tables);
    RowVector<double> row(PairFeatures::count(tables.documents().fields()) + 2 * Rivals::features);
    for (Index i = block.first; i < block.first + block.size; ++i) {
      const auto& [query, document, is_match, weight, margins] = examples[i];
      row << features.of(query, document), margins[0], margins[1];
      problem.features.row(i) = row.head(problem.features.cols());
      problem.outcomes[i] = is_match ? 1 : 0;
      problem.weights[i] = weight;
    }
  });
  stage = problem.solve(workers);
}

std::vector<Example> presumed_matches(const TablePair& tables, const Judge& judge,
                                      const KnownPairs& known, const Workers& workers) {
  constexpr double enough = 10;
  constexpr double sure = 0.9;
  constexpr Index most_rows = 500;
  std::array<double, 2> counts{};
  for (const auto& entry : known.judged())
    counts[entry.second ? 0 : 1] += tables.is_one_table() ? 0.5 : 1;
  const double lack = std::min(counts[1] / 2, enough) - counts[0];
  if (lack <= 0) return {};
  Random random(0);
  const std::vector<Index> rows =
      thinned(first_indices(tables.queries().size()), most_rows, random);
  JudgedPairs pairs(tables, judge);
  pairs.add(rows, find_candidates(tables, rows, {}, workers), workers);
  std::vector<Example> examples;
  for (Index i = 0; i < pairs.size(); ++i) {
    for (const JudgedPairs::Pair& pair : pairs[i]) {
      if (pairs.probability(i, pair) < sure || known.verdict(rows[i], pair.document)) continue;
      examples.push_back({rows[i], pair.document, true});
      if (pairs.sees_rivals()) examples.back().margins = pairs.margins(i, pair);
    }
  }
  for (Example& each : examples) each.weight = lack / static_cast<double>(examples.size());
  return examples;
}

double cosine_quantile(const TablePair& tables, std::span<const KnownPairs::RowPair> matches,
                       double share) {
  PairFeatures features(tables);
  std::vector<double> cosines;
  for (const auto& [query, document] : matches) cosines.push_back(features.of(query, document)[0]);
  std::sort(cosines.begin(), cosines.end());
  return cosines.empty()
             ? 0
             : cosines[static_cast<std::size_t>(share * static_cast<double>(cosines.size()))];
}

Judge fit_judge_of_duplicates(Judge judge, const TablePair& tables, const KnownPairs& known,
                              std::span<const KnownPairs::RowPair> matches,
                              const Control& control) {
  constexpr Index most_rows = 20'000;
  constexpr double each = 0.5;  // A pair may come from both of its rows.
  const Workers workers(control);
  Random random(control.seed);
  const std::vector<Index> rows = thinned(known.queries(), most_rows, random);
  std::vector<Example> examples;
  for (const auto& [pair, is_match] : known.judged())
    examples.push_back({pair.first, pair.second, is_match, each});
  std::vector<Example> presumed;
  const double low = cosine_quantile(tables, matches, presumed_quantile);
  const CandidateLists nearby = find_candidates(tables, rows, {}, workers);
  const CandidateLists others =
      find_candidates(tables, rows, {.groups = known.entities()}, workers);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto is_new = [&](Index row) { return !known.judged().contains({rows[i], row}); };
    for (const auto [row, cosine] : nearby[i]) {
      if (is_new(row) && known.verdict(rows[i], row) == true)
        examples.push_back({rows[i], row, true, each});
    }
    for (const auto [row, cosine] : others[i]) {
      const bool is_known = known.verdict(rows[i], row).has_value();
      if (is_known ? is_new(row) : cosine < low)
        (is_known ? examples : presumed).push_back({rows[i], row, false, each});
    }
    const std::optional<Index> mate = known.random_mate(rows[i], random);
    if (mate && std::ranges::count(nearby[i], *mate, &Candidate::row) == 0)
      examples.push_back({rows[i], *mate, true, each});
  }
  // A reviewer's "no" is about a doubtful pair, and a few of those tell where matches end.
  const double enough = known.judged().empty() ? 3 : 0.1;
  const auto found = static_cast<double>(std::ranges::count_if(examples, &Example::is_match));
  const double weight =
      weight_of_presumed(found, static_cast<double>(examples.size()) - found, enough);
  for (Example& example : presumed) {
    example.weight *= weight;
    if (weight > 0) examples.push_back(example);
  }
  std::ranges::copy(presumed_matches(tables, judge, known, workers), std::back_inserter(examples));
  if (!examples.empty()) fit_stage(judge.stages[0], tables, examples, workers);
  return judge;
}

}  // namespace mensura::detail
