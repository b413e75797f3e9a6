#pragma once

#include "judged_pairs.hpp"
#include "known_pairs.hpp"

// Learns a `Judge`.

namespace mensura::detail {

/// A pair for the judge to learn from.
struct Example {
  Index query;
  Index document;
  bool is_match;
  double weight = 1;
  std::array<Rivals::Margins, 2> margins{};
};

/// Sets one stage of the judge, which is shrunk towards what it was.
inline void fit_stage(Vector<double>& stage, const TablePair& tables,
                      const std::vector<Example>& all, const Workers& workers) {
  constexpr Index most_values = Index{1} << 24;  // Of all features together.
  // Precisions. The cosine and the intercept are free to move, and the rest must earn it.
  constexpr double of_threshold = 0.1;
  constexpr double of_others = 0.6;
  Random random(0);
  const std::vector<Example> examples = thinned(all, most_values / stage.size(), random);
  const Index count = std::ssize(examples);
  LogisticProblem problem{Matrix<double>(count, stage.size() - 1), Eigen::ArrayXd(count),
                          Eigen::ArrayXd(count), stage,
                          Vector<double>::Constant(stage.size(), of_others)};
  problem.prior_precisions[0] = problem.prior_precisions.tail<1>()[0] = of_threshold;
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

/// The weight of the pairs that are only presumed not to match. It falls from 1 to 0 as the known
/// ones reach three for each match.
inline double weight_of_presumed(double matches, double non_matches) {
  return matches > 0 ? std::max(0.0, 1 - non_matches / (3 * matches)) : 0;
}

/// The cosine that this `share` of some matches stay below.
inline double cosine_quantile(const TablePair& tables, std::span<const KnownPairs::RowPair> matches,
                              double share) {
  PairFeatures features(tables);
  std::vector<double> cosines;
  for (const auto& [query, document] : matches) cosines.push_back(features.of(query, document)[0]);
  std::sort(cosines.begin(), cosines.end());
  return cosines.empty()
             ? 0
             : cosines[static_cast<std::size_t>(share * static_cast<double>(cosines.size()))];
}

/// In one table, a record may have any number of duplicates. So a pair without a label is presumed
/// not to match only if its cosine is below that of nine matches in ten.
inline constexpr double presumed_quantile = 0.1;

/// Fits the judge for one table. Its training pairs are those that average linkage will ask about:
/// near rows of different entities, and rows of one entity whether near or far.
inline Judge fit_judge_of_duplicates(const TablePair& tables, const KnownPairs& known,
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
  const CandidateLists nearby = find_candidates(tables, rows, candidates_per_query, workers);
  const CandidateLists others =
      find_candidates(tables, rows, candidates_per_query, workers, known.entities());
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
  const auto found = static_cast<double>(std::ranges::count_if(examples, &Example::is_match));
  const double weight = weight_of_presumed(found, static_cast<double>(examples.size()) - found);
  for (Example& example : presumed) {
    example.weight *= weight;
    if (weight > 0) examples.push_back(example);
  }
  Judge judge = Judge::untrained(tables.documents().fields(), false);
  if (!examples.empty()) fit_stage(judge.stages[0], tables, examples, workers);
  return judge;
}

/// For two tables. A matched query's other candidates are presumed not to match.
///
/// From matches alone the judge would learn that every query has one. So each matched query is also
/// used with its match removed, weighted by the estimated share of queries that have no match.
class LinkJudgeFit {
 public:
  /// It borrows its arguments.
  LinkJudgeFit(const TablePair& tables, const KnownPairs& known,
               std::span<const KnownPairs::RowPair> matches, const Control& control)
      : tables_(&tables), known_(&known), workers_(control) {
    for_all_candidates(tables, control, [&](auto /*queries*/, CandidateLists some) {
      std::ranges::move(some, std::back_inserter(lists_));
    });
    // Half of the matches are above their median cosine, and next to no other pairs.
    const double median = cosine_quantile(tables, matches, 0.5);
    const auto is_above = [&](const auto& list) {
      return !list.empty() && list[0].cosine >= median;
    };
    const double matched =
        std::clamp(2.0 * static_cast<double>(std::ranges::count_if(lists_, is_above)) /
                       static_cast<double>(lists_.size()),
                   0.02, 0.95);
    unmatched_odds_ = (1 - matched) / matched;
    std::array<double, 2> counts{};
    for (const auto& [pair, is_match] : known.judged()) {
      ++counts[is_match ? 0 : 1];
      std::vector<Candidate>& list = lists_[pair.first];
      if (std::ranges::count(list, pair.second, &Candidate::row) == 0)
        list.push_back({static_cast<std::int32_t>(pair.second), 0});
    }
    presumed_ = weight_of_presumed(counts[0], counts[1]);
  }

  [[nodiscard]] Judge run() const {
    Judge judge = Judge::untrained(tables_->documents().fields(), true);
    fit_stage(judge.stages[0], *tables_, examples_under(judge), workers_);
    // The margins depend on that stage.
    const std::vector<Example> examples = examples_under(judge);
    for (const std::size_t stage : {1, 2})
      fit_stage(judge.stages[stage], *tables_, examples, workers_);
    return judge;
  }

 private:
  [[nodiscard]] std::vector<Example> examples_under(const Judge& judge) const {
    JudgedPairs pairs(*tables_, judge);
    pairs.add(first_indices(std::ssize(lists_)), lists_, workers_);
    std::vector<Example> examples;
    for (const Index query : known_->queries()) add_examples(pairs, query, examples);
    return examples;
  }

  void add_examples(const JudgedPairs& pairs, Index query, std::vector<Example>& examples) const {
    Rivals without_match;
    double presumed = 0;
    for (const JudgedPairs::Pair& pair : pairs[query]) {
      if (known_->verdict(query, pair.document) == true) {
        presumed = presumed_;
      } else {
        without_match.add(pair.alone);
      }
    }
    for (const JudgedPairs::Pair& pair : pairs[query]) {
      const std::optional<bool> verdict = known_->verdict(query, pair.document);
      const auto margins = pairs.margins(query, pair);
      if (verdict || presumed > 0)
        examples.push_back(
            {query, pair.document, verdict == true, verdict ? 1 : presumed, margins});
      if (verdict != true && presumed > 0)
        examples.push_back({query,
                            pair.document,
                            false,
                            presumed * unmatched_odds_,
                            {without_match.margins(pair.alone), margins[1]}});
    }
  }

  const TablePair* tables_;
  const KnownPairs* known_;
  Workers workers_;
  CandidateLists lists_;  // With the pairs that were judged.
  double unmatched_odds_ = 0;
  double presumed_ = 0;
};

}  // namespace mensura::detail
