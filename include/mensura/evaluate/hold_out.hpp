#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <span>
#include <string>
#include <vector>

#include <mensura/core/vote.hpp>
#include <mensura/data/goal.hpp>
#include <mensura/data/selected_rows.hpp>
#include <mensura/evaluate/retrieval.hpp>
#include <mensura/evaluate/splits.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/search/vote_error.hpp>

// The one way in which a learner sets part of its supervision aside, and judges embeddings by it.

namespace mensura::detail {

/// How much a `HoldOut` sets aside. It has up to five folds, each a fifth of the supervision.
struct HoldOutPlan {
  Index tested = 1;  ///< Folds are added until so many rows or comparisons are held out.
  Index most_training_rows = std::numeric_limits<Index>::max();
  Goal goal = Goal::known_classes;
  Index most_tested = 2000;  ///< The rows or links of one fold that are judged.
};

/// One error for each group, with the mean of all `errors`, which come with their groups. Errors
/// within a group are not independent, and `standard_gain` must not take them to be.
inline VoteErrors errors_by_group(const std::vector<std::pair<Index, double>>& errors) {
  std::map<Index, double> sums;
  for (const auto& [group, error] : errors) sums[group] += error;
  VoteErrors grouped;
  for (const auto& entry : sums)
    grouped.each.push_back(entry.second * std::ssize(sums) / std::ssize(errors));
  return grouped;
}

/// Rows with `Labels`, `Tags` or `Targets` that are held out, and predicted by the soft vote of
/// training rows; or for new classes, whole classes whose rows must find one another. Too few give
/// no folds.
template <class Supervision>
class HoldOut {
 public:
  struct Fold {
    std::vector<Index> train;
    Supervision supervision;  ///< Of those.
    /// The rows whose embeddings `errors` takes: those that vote, then the held-out ones.
    std::vector<Index> judged;
    Index voters;
    Labels new_classes{};  ///< Of the judged rows, for that goal.
  };

  template <Real S>
  HoldOut(const Rows<S>& rows, const Supervision& supervision, HoldOutPlan plan, std::uint64_t seed)
      : ballots_(supervision), goal_(plan.goal) {
    if (rows.rows() < 10) return;
    if constexpr (std::same_as<Supervision, Labels>) {
      if (goal_ == Goal::new_classes) {
        hold_out_classes(supervision, plan, seed);
        return;
      }
    }
    // Only a sample is split. The other rows may all be trained on.
    Random random(seed);
    std::vector<Index> sample =
        random.sample(rows.rows(), std::min(rows.rows(), 5 * plan.most_tested));
    std::sort(sample.begin(), sample.end());
    Index tested = 0;
    for (const Split& split : fifths(rows, supervision, sample, seed)) {
      if (tested >= plan.tested || split.test.empty()) continue;
      std::vector<Index> test;
      for (const Index place : split.test) test.push_back(sample[place]);
      std::vector<Index> train = first_indices(rows.rows());
      std::erase_if(train,
                    [&](Index row) { return std::binary_search(test.begin(), test.end(), row); });
      train = thinned(train, plan.most_training_rows, random);
      std::vector<Index> judged = thinned(train, most_voters, random);
      const Index voters = std::ssize(judged);
      judged.insert(judged.end(), test.begin(), test.end());
      folds_.push_back({train, supervision.select(train), std::move(judged), voters});
      tested += std::ssize(test);
    }
  }

  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  [[nodiscard]] const char* measure() const {
    if (goal_ == Goal::new_classes) return "1 - MAP@R";
    return std::same_as<Supervision, Labels> ? "Brier score" : "mean squared error";
  }

  /// The error of each held-out row or class, given the embeddings of each fold from `first` on.
  template <Real S>
  [[nodiscard]] VoteErrors errors(std::span<const Points<S>> embeddings, const Control& control,
                                  Index first = 0) const {
    if (goal_ == Goal::known_classes) return vote_errors(embeddings, control, first);
    return retrieval_errors(std::span(folds_).subspan(first, embeddings.size()), embeddings,
                            Workers(control));
  }

  /// The same for known classes alone, which spares a caller the compiling of retrieval.
  template <Real S>
  [[nodiscard]] VoteErrors vote_errors(std::span<const Points<S>> embeddings,
                                       const Control& control, Index first = 0) const {
    const std::span<const Fold> folds = std::span(folds_).subspan(first, embeddings.size());
    Index k = Vote::soft().voters();
    std::vector<Index> queries;
    for (const Fold& fold : folds) {
      k = std::min(k, fold.voters);
      queries.insert(queries.end(), fold.judged.begin() + fold.voters, fold.judged.end());
    }
    Neighbours<S> all{Matrix<Index>(std::ssize(queries), k), Matrix<S>(std::ssize(queries), k)};
    for (Index f = 0, next = 0; f < std::ssize(embeddings); ++f) {
      const Points<S>& points = embeddings[f];
      const Fold& fold = folds[f];
      const Workers workers(control);
      const Neighbours<S> found = k_nearest<S>(
          store_of(points.middle_rows(0, fold.voters), workers),
          points.middle_rows(fold.voters, points.rows() - fold.voters), {}, k, {}, workers);
      for (Index n = 0; n < found.ids.size(); ++n, ++next) {
        all.ids(next) = fold.judged[found.ids(n)];
        all.distances(next) = found.distances(n);
      }
    }
    return best_soft_vote(all, queries, ballots_, Workers(control));
  }

 private:
  static constexpr Index most_voters = 8000;

  /// Classes differ more than rows do, so folds are added until 30 are held out. A fold of under
  /// five classes would be too easy to tell anything, unless there are only two folds.
  void hold_out_classes(const Labels& labels, HoldOutPlan plan, std::uint64_t seed) {
    const Index classes = count_filled_classes(labels);
    if (classes < 4) return;
    Random random(seed);
    Index tested_classes = 0;
    Index tested_rows = 0;
    for (const Split& split : class_folds(labels, std::clamp<Index>(classes / 5, 2, 5), seed)) {
      if (tested_classes >= 30 && tested_rows >= plan.tested) break;
      const std::vector<std::vector<Index>> members = labels.select(split.test).rows_by_class();
      const Index share = std::max<Index>(plan.most_tested / std::ssize(members), 10);
      std::vector<Index> judged;
      Index with_mates = 0;
      for (const Index c : random.sample(std::ssize(members), std::ssize(members))) {
        if (std::ssize(judged) >= plan.most_tested) break;
        for (const Index place : thinned(members[c], share, random))
          judged.push_back(split.test[place]);
        with_mates += members[c].size() > 1 ? 1 : 0;
      }
      const std::vector<Index> train = thinned(split.train, plan.most_training_rows, random);
      const Labels known = labels.select(train);
      if (with_mates < 2 || known.class_count() < 2 || known.class_count() == known.size())
        continue;
      folds_.push_back({train, known, judged, 0, labels.select(judged)});
      tested_classes += with_mates;
      tested_rows += std::ssize(judged);
    }
  }

  template <Real S>
  static VoteErrors retrieval_errors(std::span<const Fold> folds,
                                     std::span<const Points<S>> embeddings,
                                     const Workers& workers) {
    std::vector<std::pair<Index, double>> errors;
    for (Index f = 0; f < std::ssize(folds); ++f) {
      const Labels& classes = folds[f].new_classes;
      const Relevance relevance(classes, classes, {.ks = {}}, true);
      for (const QueryScores& one :
           score_points<S>(nullptr, embeddings[f], {}, relevance, {}, workers).each)
        errors.emplace_back(one.group * std::ssize(folds) + f, 1 - one.map_at_r);
    }
    return errors_by_group(errors);
  }

  /// Of the places in `sample`. Each has its share of every class, and all copies of a row, unless
  /// the distinct rows are too few for that.
  template <Real S>
  static std::vector<Split> fifths(const Rows<S>& rows, const Supervision& supervision,
                                   const std::vector<Index>& sample, std::uint64_t seed) {
    Labels classes(std::vector<int>(sample.size()));
    if constexpr (std::same_as<Supervision, Labels>) classes = supervision.select(sample);
    const std::vector<Split> splits = stratified_folds(classes, 5, seed);
    return with_copies_together(splits, Rows<S>(SelectedRows(rows, sample)), classes);
  }

  Ballots ballots_;
  Goal goal_;
  std::vector<Fold> folds_;
};

/// By how many standard errors the mean of `after` lies below that of `before`, row by row.
inline double standard_gain(const VoteErrors& before, const VoteErrors& after) {
  const double gain = before.mean() - after.mean();
  const auto count = static_cast<double>(before.each.size());
  double squares = 0;
  for (std::size_t i = 0; i < before.each.size(); ++i)
    squares += square(before.each[i] - after.each[i] - gain);
  return gain / std::max(std::sqrt(squares) / count, 1e-6 * before.mean() + 1e-300);
}

}  // namespace mensura::detail
