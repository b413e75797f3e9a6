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
  bool is_guess = false;  ///< It has no label, and the judge without labels was sure of it.
};

/// Sets one stage of the judge, which is shrunk towards what it was.
void fit_stage(Vector<double>& stage, const TablePair& tables, const std::vector<Example>& all,
               const Workers& workers);

/// The `pairs` of these `rows` that their judge is sure of, either way, and that have no label.
std::vector<Example> sure_pairs(const JudgedPairs& pairs, std::span<const Index> rows,
                                const KnownPairs& known);

/// People tend to label a judge's mistakes, and from those alone the next judge would learn that
/// alike records differ and unlike ones match. So the `sure` pairs stand for all that went well.
void add_sure_pairs(std::vector<Example>& examples, std::span<const Example> sure);

/// The cosine that this `share` of some matches stay below.
double cosine_quantile(const TablePair& tables, std::span<const KnownPairs::RowPair> matches,
                       double share);

/// Fits the `judge` for one table. Its training pairs are those that average linkage will ask
/// about: near rows of different entities, and rows of one entity whether near or far.
Judge fit_judge_of_duplicates(Judge judge, const TablePair& tables, const KnownPairs& known,
                              std::span<const Example> sure, const Control& control);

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
    for (const auto& entry : known.judged()) ++counts[entry.second ? 0 : 1];
    add_judged(lists_, first_indices(std::ssize(lists_)), known);
    constexpr double enough_non_matches = 3;  // For each match. Then none need be presumed.
    if (counts[0] > 0) presumed_ = std::max(0.0, 1 - counts[1] / (enough_non_matches * counts[0]));
  }

  [[nodiscard]] Judge run(Judge judge, std::span<const Example> sure) const {
    fit_stage(judge.stages[0], *tables_, examples_under(judge, sure), workers_);
    // The margins depend on that stage.
    const std::vector<Example> examples = examples_under(judge, sure);
    for (const std::size_t stage : {1, 2})
      fit_stage(judge.stages[stage], *tables_, examples, workers_);
    return judge;
  }

 private:
  [[nodiscard]] std::vector<Example> examples_under(const Judge& judge,
                                                    std::span<const Example> sure) const {
    std::vector<Example> examples;
    JudgedPairs pairs(*tables_, judge);
    pairs.add(first_indices(std::ssize(lists_)), lists_, workers_);
    for (const Index query : known_->queries()) add_examples(pairs, query, examples);
    add_sure_pairs(examples, sure);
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
  double presumed_ = 0;  // The weight of a pair that is only presumed not to match.
};

}  // namespace mensura::detail
