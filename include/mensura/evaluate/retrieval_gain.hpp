#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <span>
#include <vector>

#include <mensura/data/fit_matches.hpp>
#include <mensura/data/selected_rows.hpp>
#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/evaluate/retrieval.hpp>
#include <mensura/metric/normalized.hpp>

// Did learning help retrieval?

namespace mensura {

/// One measure under two metrics, on the same queries.
struct RetrievalGain {
  /// The mean measure of the learned metric.
  double learned = 0;
  /// That of the baseline, on the same queries.
  double baseline = 0;
  /// A 95% interval on `learned` - `baseline`, for other classes or groups like these. With one
  /// group it runs from -1 to 1.
  double low = -1;
  double high = 1;  ///< The upper end of the interval.
};

/// The result of `cross_validate_retrieval`.
struct RetrievalValidation {
  RetrievalScores scores{};  ///< Over the test queries of all folds.
  RetrievalScores cosine{};  ///< The same by the cosine of the rows as given.
  RetrievalGain gain{};      ///< In MAP at R from labels, and in the reciprocal rank from matches.
  double fit_seconds = 0;    ///< The mean time of a fit.
  std::vector<Warning> warnings{};  ///< Those of the first fit.
};

namespace detail {

/// The 97.5% point of Student's t: from a table, and then by Fisher's expansion around the normal.
inline double student_quantile(Index degrees_of_freedom) {
  constexpr std::array few{12.706, 4.303, 3.182, 2.776};
  if (degrees_of_freedom <= std::ssize(few)) return few[degrees_of_freedom - 1];
  const double x = 1 / static_cast<double>(degrees_of_freedom);
  return 1.95996 + x * (2.37227 + x * (2.8225 + x * (2.5558 + x * 1.5895)));
}

}  // namespace detail

/// Compares two metrics query by query. The queries of one class or group are not independent, so
/// the standard error comes from the groups' sums. Throws DataError unless both have the same
/// queries.
inline RetrievalGain retrieval_gain(const RetrievalScores& learned, const RetrievalScores& baseline,
                                    double QueryScores::* measure = &QueryScores::map_at_r) {
  if (measure == nullptr) detail::fail<OptionError>("measure: is null");
  if (learned.each.empty() || !std::ranges::equal(learned.each, baseline.each, {},
                                                  &QueryScores::query, &QueryScores::query))
    detail::fail<DataError>("baseline: must have been scored on the same queries");
  const auto count = static_cast<double>(learned.each.size());
  RetrievalGain gain;
  for (std::size_t i = 0; i < learned.each.size(); ++i) {
    gain.learned += learned.each[i].*measure / count;
    gain.baseline += baseline.each[i].*measure / count;
  }
  const double difference = gain.learned - gain.baseline;
  std::map<Index, double> residuals;
  for (std::size_t i = 0; i < learned.each.size(); ++i)
    residuals[learned.each[i].group] +=
        learned.each[i].*measure - baseline.each[i].*measure - difference;
  const Index groups = std::ssize(residuals);
  if (groups < 2) return gain;
  double squares = 0;
  for (const auto& entry : residuals) squares += detail::square(entry.second);
  const double margin =
      detail::student_quantile(groups - 1) * std::sqrt(squares * groups / (groups - 1)) / count;
  gain.low = difference - margin;
  gain.high = difference + margin;
  return gain;
}

namespace detail {

/// `fit(split)` gives a fitted model, and `score(metric, split)` its scores on the test queries.
/// `groups` is empty, or has each query's.
template <Real S, class Fit, class Score>
RetrievalValidation validate_retrieval(std::span<const Split> splits, const Labels& groups,
                                       double QueryScores::* measure, const Fit& fit,
                                       const Score& score) {
  if (splits.empty()) fail<DataError>("splits: the list is empty");
  RetrievalValidation result;
  std::array<RetrievalScores, 2> sums;
  for (const Split& split : splits) {
    const auto start = std::chrono::steady_clock::now();
    const auto fitted = fit(split);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    result.fit_seconds += time.count() / static_cast<double>(splits.size());
    if constexpr (requires { result.warnings = fitted.report.warnings; }) {
      if (&split == splits.data()) result.warnings = fitted.report.warnings;
    }
    std::array both{score(fitted.metric, split),
                    score(plain_cosine<S>(fitted.metric.input_dimension()), split)};
    for (std::size_t side = 0; side < 2; ++side) {
      for (QueryScores& one : both[side].each) {
        one.query = split.test[one.query];
        one.group = groups.size() > 0 ? groups.codes()[one.query] : one.query;
      }
      add_scores(sums[side], both[side], static_cast<double>(both[side].queries));
    }
  }
  add_scores(result.scores, sums[0], 1.0 / sums[0].queries);
  add_scores(result.cosine, sums[1], 1.0 / sums[1].queries);
  result.gain = retrieval_gain(result.scores, result.cosine, measure);
  return result;
}

}  // namespace detail

/// Fits `learner` on each split's training rows, and ranks its test rows against themselves. Take
/// the splits from `class_folds`, so that those are of new classes.
template <RowData X, LabelLearner<typename X::Scalar> L>
RetrievalValidation cross_validate_retrieval(const L& learner, const X& rows, const Labels& labels,
                                             std::span<const Split> splits,
                                             const Control& control = {}) {
  detail::check_one_per_row(labels.size(), rows.rows(), "labels");
  std::optional<decltype(detail::rows_of_fold<L, Labels>(rows, {}))> fold;
  const auto fit = [&](const Split& split) {
    fold.emplace(detail::rows_of_fold<L, Labels>(rows, split));
    return learner.fit(fold->train, labels.select(split.train), control);
  };
  const auto score = [&](const auto& metric, const Split& split) {
    return evaluate_retrieval(metric, fold->test, labels.select(split.test), {}, control);
  };
  return detail::validate_retrieval<typename X::Scalar>(splits, labels, &QueryScores::map_at_r, fit,
                                                        score);
}

/// The same for splits of the queries, such as those of `match_folds`. The test queries rank all
/// documents.
template <RowData Q, RowDataOf<typename Q::Scalar> D, MatchLearner<typename Q::Scalar> L>
RetrievalValidation cross_validate_retrieval(const L& learner, const Q& queries, const D& documents,
                                             const Matches& matches, std::span<const Split> splits,
                                             const Control& control = {}) {
  detail::check_matches(matches, queries.rows(), documents.rows());
  const auto fit = [&](const Split& split) {
    return fit_matches(learner, detail::rows_at(detail::Rows(queries, "queries"), split.train),
                       documents, matches.select(split.train), control);
  };
  const auto score = [&](const auto& metric, const Split& split) {
    return evaluate_retrieval(metric, SelectedRows(queries, split.test), documents,
                              matches.select(split.test), {}, control);
  };
  return detail::validate_retrieval<typename Q::Scalar>(splits, matches.groups(),
                                                        &QueryScores::reciprocal_rank, fit, score);
}

/// Random folds of the queries that have a match, which keep each group whole. Throws DataError if
/// there are fewer groups, or without groups fewer such queries, than folds. `known` is for the
/// library.
inline std::vector<Split> match_folds(const Matches& matches, Index folds = 5,
                                      std::uint64_t seed = 0, const detail::Relations& known = {}) {
  std::vector<Index> queries;
  for (const Match& match : matches) {
    if (match.grade > 0 && (queries.empty() || queries.back() != match.query))
      queries.push_back(match.query);
  }
  const Labels groups =
      matches.groups().size() > 0 ? matches.groups().select(queries) : Labels(queries);
  detail::check_folds(folds, groups.class_count(),
                      matches.groups().size() > 0 ? "groups" : "queries with a match");
  std::vector<Split> splits =
      detail::make_folds_of_units(known.select(queries),
                                  {groups.codes().begin(), groups.codes().end()}, folds, seed)
          .splits();
  for (Split& split : splits) {
    for (Index& place : split.train) place = queries[place];
    for (Index& place : split.test) place = queries[place];
  }
  return splits;
}

}  // namespace mensura
