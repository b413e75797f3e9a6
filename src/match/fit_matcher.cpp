#include "fit_matcher.hpp"

namespace mensura::detail {
namespace {

/// A token of a single record is left out. It tells nothing of others, and may be private.
void count_tokens(TokenWeights& weights, const TablePair& tables) {
  weights.rows = tables.rows();
  // In the order of their hashes, since that of their numbers would tell which stood together.
  std::vector<std::pair<Token, Index>> kept;
  for (Index t = 0; t < tables.token_count(); ++t) {
    if (tables.counts(t).total() >= 2) kept.emplace_back(tables.token(t), t);
  }
  std::sort(kept.begin(), kept.end());
  for (const auto& [token, number] : kept) {
    weights.known.add(token);
    weights.counts.push_back(tables.counts(number));
  }
  weights.offsets.assign(kept.size(), 0);
}

/// Sets each match against the nearest documents that are not, or are presumed not to be.
std::vector<Contrast> contrasts_for(const TablePair& tables, const KnownPairs& known,
                                    std::span<const KnownPairs::RowPair> matches,
                                    const Workers& workers) {
  constexpr Index wrong_per_match = 12;
  std::vector<Index> queries;
  for (const auto& match : matches) queries.push_back(match.first);
  const CandidateLists lists =
      find_candidates(tables, queries, wrong_per_match + 1, workers, known.entities());
  const double presumed_below =
      tables.is_one_table() ? cosine_quantile(tables, matches, presumed_quantile) : 2;
  std::vector<Contrast> contrasts;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    Contrast contrast{queries[i], {matches[i].second}};
    for (const auto [row, cosine] : lists[i]) {
      if (!known.verdict(queries[i], row).value_or(cosine >= presumed_below))
        contrast.documents.push_back(row);
    }
    if (contrast.documents.size() > 1) contrasts.push_back(std::move(contrast));
  }
  return contrasts;
}

}  // namespace

void fit_parts(MatcherParts& parts, const DataFrame& documents, const DataFrame* queries,
               const KnownPairs& known, const Control& control, Report& report) try {
  constexpr Index most_matches = 3000;  // More change the weights little.
  const Workers workers(control);
  parts.weights.of_fields.assign(parts.fields(), 1);
  parts.judge = Judge::untrained(parts.fields(), queries != nullptr);
  parts.weights.rows.queries = queries != nullptr ? static_cast<double>(queries->rows()) : 0;

  notify(control, {"reading the records", 0, 3});
  RecordIndex index(parts.fields());
  index.append(documents, {parts.names[0], GapMarks(parts.missing)}, workers);
  TablePair tables =
      queries != nullptr
          ? TablePair(index, *queries, {parts.names[1], GapMarks(parts.missing)}, workers)
          : TablePair(index);
  count_tokens(parts.weights, tables);
  if (known.queries().empty()) return;
  const auto weigh = [&] {
    index.weigh(parts.weights, workers);
    tables.weigh(parts.weights);
  };

  notify(control, {"weighing the tokens", 1, 3});
  weigh();
  Random random(control.seed);
  const std::vector<KnownPairs::RowPair> matches =
      thinned(known.matches(random), most_matches, random);
  if (const std::vector<Contrast> contrasts = contrasts_for(tables, known, matches, workers);
      !contrasts.empty()) {
    descend(parts.weights, ContrastLoss(tables, parts.weights, contrasts), workers, report);
    weigh();
  }
  notify(control, {"fitting the judge", 2, 3});
  parts.judge = queries != nullptr ? LinkJudgeFit(tables, known, matches, control).run()
                                   : fit_judge_of_duplicates(tables, known, matches, control);
  report.stop_reason = StopReason::completed;
} catch (const Stopped&) {
  report.stop_reason = StopReason::stopped;
}

}  // namespace mensura::detail
