#include "fit_judge.hpp"

namespace mensura::detail {
namespace {

// Between these the labels alone decide. Most candidates do not match, so doubt starts early.
constexpr double sure_non_match = 0.1;
constexpr double sure_match = 0.7;

}  // namespace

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
      const auto& [query, document, is_match, weight, margins, is_guess] = examples[i];
      row << features.of(query, document), margins[0], margins[1];
      problem.features.row(i) = row.head(problem.features.cols());
      problem.outcomes[i] = is_match ? 1 : 0;
      problem.weights[i] = weight;
    }
  });
  stage = problem.solve(workers);

  // A guessed match that the labels put in doubt would speak against them, as twins who were not
  // asked about do against those who were. So it is left out, and the rest are fitted again.
  const Eigen::ArrayXd log_odds = problem.log_odds(stage);
  bool is_changed = false;
  for (Index i = 0; i < count; ++i) {
    if (examples[i].is_guess && examples[i].is_match && logistic(log_odds[i]) < sure_match) {
      problem.weights[i] = 0;
      is_changed = true;
    }
  }
  if (is_changed) stage = problem.solve(workers);
}

std::vector<Example> sure_pairs(const JudgedPairs& pairs, std::span<const Index> rows,
                                const KnownPairs& known) {
  std::vector<Example> examples;
  for (Index i = 0; i < pairs.size(); ++i) {
    for (const JudgedPairs::Pair& pair : pairs[i]) {
      const double probability = pairs.probability(i, pair);
      const bool is_doubtful = probability > sure_non_match && probability < sure_match;
      if (is_doubtful || known.verdict(rows[i], pair.document)) continue;
      examples.push_back({rows[i], pair.document, probability >= sure_match});
      if (pairs.sees_rivals()) examples.back().margins = pairs.margins(i, pair);
      if (!examples.back().is_match) break;  // The further ones are easier, and would say little.
    }
  }
  return examples;
}

void add_sure_pairs(std::vector<Example>& examples, std::span<const Example> sure) {
  // As counts of labels: they outweigh a handful, and yield to a sheet of 50.
  constexpr double of_non_matches = 30;
  constexpr double of_matches = 10;
  constexpr double of_matches_alone = 60;  // If no label shows what a match is like.
  double labelled_matches = 0;
  for (const Example& each : examples) labelled_matches += each.is_match ? each.weight : 0;
  const double match_weight = std::max(of_matches, of_matches_alone / (1 + labelled_matches));
  const auto matches = static_cast<double>(std::ranges::count_if(sure, &Example::is_match));
  const double non_matches = static_cast<double>(sure.size()) - matches;
  for (Example each : sure) {
    each.weight = each.is_match ? match_weight / matches : of_non_matches / non_matches;
    each.is_guess = true;
    examples.push_back(each);
  }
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
                              std::span<const Example> sure, const Control& control) {
  constexpr Index most_rows = 20'000;
  constexpr double each = 0.5;  // A pair may come from both of its rows.
  const Workers workers(control);
  Random random(control.seed);
  const std::vector<Index> rows = thinned(known.queries(), most_rows, random);
  std::vector<Example> examples;
  for (const auto& [pair, is_match] : known.judged())
    examples.push_back({pair.first, pair.second, is_match, each});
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
      if (is_new(row) && known.verdict(rows[i], row) == false)
        examples.push_back({rows[i], row, false, each});
    }
    const std::optional<Index> mate = known.random_mate(rows[i], random);
    if (mate && std::ranges::count(nearby[i], *mate, &Candidate::row) == 0)
      examples.push_back({rows[i], *mate, true, each});
  }
  add_sure_pairs(examples, sure);
  if (!examples.empty()) fit_stage(judge.stages[0], tables, examples, workers);
  return judge;
}

}  // namespace mensura::detail
