#include "fit_matcher.hpp"

#include <mensura/numeric/selection.hpp>

#include "field_agreement.hpp"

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
  // In one table, a record may have any number of duplicates. So a pair without a label is presumed
  // not to match only if its cosine is below that of nine matches in ten.
  constexpr double presumed_quantile = 0.1;
  std::vector<Index> queries;
  for (const auto& match : matches) queries.push_back(match.first);
  const CandidateLists lists =
      find_candidates(tables, queries, {wrong_per_match + 1, known.entities()}, workers);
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

/// A few matches that share next to nothing, as after a new name and address, are exceptions or
/// slips. They are obeyed, but would only teach that unlike records match.
KnownPairs without_exceptions(KnownPairs known, const TablePair& tables) {
  constexpr double next_to_nothing = 0.15;
  constexpr std::size_t few = 10;
  PairFeatures features(tables);
  std::vector<KnownPairs::RowPair> unlike;
  for (const auto& [pair, is_match] : known.judged()) {
    if (is_match && features.of(pair.first, pair.second)[0] < next_to_nothing)
      unlike.push_back(pair);
  }
  if (unlike.size() > few) return known;
  for (const KnownPairs::RowPair& pair : unlike) known.forget(pair);
  return known;
}

/// Of the side with the shorter records.
double usual_record_size(const TablePair& tables, std::span<const float> weights) {
  constexpr Index most_rows = 2000;
  Random random(0);
  double least = largest<double>;
  for (const Records* const side : {&tables.queries(), &tables.documents()}) {
    std::vector<double> sizes;
    for (const Index row : thinned(first_indices(side->size()), most_rows, random))
      sizes.push_back(field_sum((*side)[row], weights));
    least = std::min(least, usual_size(std::move(sizes), 0));
  }
  return least;
}

/// The judge that the fields' agreement suggests. Known `matches` overrule that where they differ.
Judge judge_without_labels(const TablePair& tables, const FieldAgreement& agreement,
                           std::span<const KnownPairs::RowPair> matches) {
  const Index fields = tables.documents().fields();
  std::vector<double> leads(fields, 0);  // Of the matches' cosines over a half.
  std::vector<double> conflicts(fields, 0);
  PairFeatures features(tables);
  for (const auto& [query, document] : matches) {
    const RowVector<double>& values = features.of(query, document);
    for (Index field = 0; field < fields; ++field) {
      leads[field] += values[PairFeatures::count(field)];
      conflicts[field] += values[PairFeatures::count(field) + PairFeatures::conflict];
    }
  }
  Judge judge = Judge::untrained(fields, !tables.is_one_table(), agreement.cut);
  for (Index field = 0; field < fields; ++field) {
    if (leads[field] >= 0) judge.demand_agreement(field, agreement.disagreement_penalties[field]);
    if (conflicts[field] == 0) judge.forbid_conflict(field, agreement.conflict_penalties[field]);
  }
  return judge;
}

void describe(const FieldAgreement& agreement, const MatcherParts& parts, const TablePair& tables,
              const JudgedPairs& pairs, Report& report) {
  std::string weights;
  for (Index field = 0; field < parts.fields(); ++field)
    weights += concat(field > 0 ? ", " : "", quoted_text(parts.name_of(field)), ' ',
                      std::llround(100 * agreement.weights[field]), '%',
                      agreement.disagreement_penalties[field] > 0 ? " and must agree" : "");
  report.notes.push_back("by the records alone, the columns weigh: " + weights);

  Index matched = 0;
  for (Index i = 0; i < pairs.size(); ++i) {
    const auto is_likely = [&](const JudgedPairs::Pair& pair) {
      return pairs.log_odds(i, pair) > 0;
    };
    matched += std::ranges::any_of(pairs[i], is_likely) ? 1 : 0;
  }
  report.notes.push_back(
      concat("by the same, about ", 100 * matched / pairs.size(), "% of the ",
             tables.is_one_table() ? "rows have a duplicate" : "queries have a match"));
}

}  // namespace

void fit_parts(MatcherParts& parts, const DataFrame& documents, const DataFrame* queries,
               const KnownPairs& answers, const Control& control, Report& report) try {
  constexpr Index most_matches = 3000;  // More change the weights little.
  constexpr Index most_sampled = 1000;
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
  parts.answers = KeptAnswers::of(answers, tables);
  const auto weigh = [&] {
    parts.weights.usual_size = usual_record_size(tables, parts.weights.of_fields);
    index.weigh(parts.weights, workers);
    tables.weigh(parts.weights);
  };

  notify(control, {"weighing the tokens", 1, 3});
  weigh();
  const FieldAgreement agreement = estimate_agreement(tables, control.seed, workers);
  parts.weights.of_fields = agreement.weights;
  weigh();
  const KnownPairs known = without_exceptions(answers, tables);
  Random random(control.seed);
  const std::vector<KnownPairs::RowPair> matches =
      thinned(known.matches(random), most_matches, random);
  parts.judge = judge_without_labels(tables, agreement, matches);
  const std::vector<Index> rows =
      thinned(first_indices(tables.queries().size()), most_sampled, random);
  JudgedPairs sample(tables, parts.judge, 0);
  sample.add(rows, find_candidates(tables, rows, {}, workers), workers);
  describe(agreement, parts, tables, sample, report);
  if (known.queries().empty()) return;
  const std::vector<Example> sure = sure_pairs(sample, rows, known);
  if (const std::vector<Contrast> contrasts = contrasts_for(tables, known, matches, workers);
      !contrasts.empty()) {
    descend(parts.weights, ContrastLoss(tables, parts.weights, contrasts), workers, report);
    weigh();
  }
  notify(control, {"fitting the judge", 2, 3});
  parts.judge = queries != nullptr
                    ? LinkJudgeFit(tables, known, matches, control).run(parts.judge, sure)
                    : fit_judge_of_duplicates(parts.judge, tables, known, sure, control);
  report.stop_reason = StopReason::completed;
} catch (const Stopped&) {
  report.stop_reason = StopReason::stopped;
}

}  // namespace mensura::detail
