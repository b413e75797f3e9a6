#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/core/vote.hpp>
#include <mensura/data/goal.hpp>
#include <mensura/evaluate/retrieval.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/search/vote_error.hpp>
#include <mensura/split/splits.hpp>

// The one way in which a learner sets part of its supervision aside, and judges embeddings by it.

namespace mensura::detail {

/// How much a `HoldOut` sets aside. It takes up to five of the `Splitter`'s folds.
struct HoldOutPlan {
  Index tested = 1;  ///< Folds are added until so many rows or comparisons are held out.
  Index most_training_rows = std::numeric_limits<Index>::max();
  Goal goal = Goal::known_classes;
  Index most_tested = 2000;  ///< The rows or links of one fold that are judged.
  Index most_voters = 8000;
};

/// Reduces `errors` to one for each group, keeping their overall mean. Errors within a group are
/// not independent, so a standard error must be computed over the groups.
inline VoteErrors errors_by_group(const std::vector<std::pair<Index, double>>& errors) {
  std::map<Index, double> sums;
  for (const auto& [group, error] : errors) sums[group] += error;
  VoteErrors grouped;
  for (const auto& entry : sums)
    grouped.each.push_back(entry.second * std::ssize(sums) / std::ssize(errors));
  return grouped;
}

/// Groups differ more than rows do, so folds are added until so many are held out.
inline constexpr Index fewest_tested_groups = 30;

/// Whether a fold leaves something to learn: some of the rows of `train` differ.
template <Real S>
bool has_distinct_rows(const Rows<S>& rows, std::span<const Index> train) {
  for (std::size_t i = 1; i < train.size(); ++i) {
    const Points<S> both = rows.hold(train.subspan(i - 1, 2));
    if (point_distance(both, 0, both, 1) > 0) return true;
  }
  return false;
}

// The same for their supervision.

inline bool can_teach(const Labels& labels) { return labels.class_count() >= 2; }

inline bool can_teach(const Targets& targets) {
  const Matrix<double>& values = targets.values();
  return values.rows() > 0 && !(values.rowwise() - values.row(0)).isZero(0);
}

inline bool can_teach(const Tags& tags) {
  for (Index row = 0; row < tags.size(); ++row) {
    if (!tags[row].empty()) return true;
  }
  return false;
}

/// From 2 to 5 folds that each hold out whole classes, at least five of them if there are enough.
inline Folds folds_of_classes(const Relations& relations, const Labels& labels,
                              std::uint64_t seed) {
  return make_folds_of_units(relations, {labels.codes().begin(), labels.codes().end()},
                             std::clamp<Index>(count_filled_classes(labels) / 5, 2, 5), seed);
}

/// Rows with `Labels`, `Tags` or `Targets` that are held out, and predicted by the soft vote of
/// training rows; or for new classes, whole classes whose rows must find one another. Too few give
/// no folds. Each fold has something to learn from.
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
  HoldOut(const Rows<S>& rows, const Supervision& supervision, HoldOutPlan plan,
          const Control& control)
      : ballots_(supervision), goal_(plan.goal) {
    if (rows.rows() < 10) return;
    if constexpr (std::same_as<Supervision, Labels>) {
      if (goal_ == Goal::new_classes) {
        hold_out_classes(rows, supervision, plan, control.seed);
        return;
      }
    }
    relations_ = find_relations(rows, supervision, Workers(control));
    // Of many rows in no order, less than a fifth is enough to test on.
    const Index count =
        relations_.order.empty() ? std::clamp<Index>(rows.rows() / plan.most_tested, 5, 20) : 5;
    const Folds folds = make_folds(relations_, strata_of(supervision), count, control.seed);
    Random random(control.seed);
    Index tested = 0;
    std::set<Index> groups;
    for (Index f = 0; f < 5 && (tested < plan.tested ||
                                (plan.tested > 1 && std::ssize(groups) < fewest_tested_groups));
         ++f) {
      Split split = folds.split(f);
      const std::vector<Index> train = thinned(split.train, plan.most_training_rows, random);
      Fold fold{train, supervision.select(train), thinned(train, plan.most_voters, random), 0};
      fold.voters = std::ssize(fold.judged);
      if constexpr (std::same_as<Supervision, Labels>) {
        // No vote could get these right, and they would only favour the vaguest.
        std::erase_if(split.test,
                      [&](Index row) { return !fold.supervision.find(supervision[row]); });
      }
      const std::map<Index, std::vector<Index>> voters = by_partition(fold.judged, 0, fold.voters);
      std::erase_if(split.test, [&](Index row) { return !voters.contains(partition_of(row)); });
      if (split.test.empty() || !can_teach(fold.supervision) || !has_distinct_rows(rows, train))
        continue;
      for (const Index row : thinned(split.test, plan.most_tested, random)) {
        fold.judged.push_back(row);
        groups.insert(group_of(row));
        ++tested;
      }
      folds_.push_back(std::move(fold));
    }
  }

  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  /// For a report.
  [[nodiscard]] std::string description() const {
    return goal_ == Goal::new_classes ? "hold-outs take whole classes" : relations_.description();
  }

  [[nodiscard]] const char* measure() const {
    if (goal_ == Goal::new_classes) return "1 - MAP@R";
    return std::same_as<Supervision, Labels> ? "Brier score" : "mean squared error";
  }

  /// If the vote with these `errors` does next to no better than a constant guess.
  void note_if_guessing(const VoteErrors& errors, Report& report) const {
    constexpr double next_to_all = 0.99;
    const double guess = errors.votes ? ballots_.variance(errors.votes->rows) : 0;
    if (guess > 0 && errors.mean() > next_to_all * guess)
      report.notes.push_back(
          concat("the columns predict next to nothing: a constant guess has a loss of ", guess));
  }

  /// The error of each held-out row, group or class, given the embeddings of each fold from `first`
  /// on.
  template <Real S>
  [[nodiscard]] VoteErrors errors(std::span<const Points<S>> embeddings, const Control& control,
                                  Index first = 0) const {
    if (goal_ == Goal::known_classes) return vote_errors(embeddings, control, first);
    return retrieval_errors(std::span(folds_).subspan(first, embeddings.size()), embeddings,
                            Workers(control));
  }

  /// The same for known classes alone, which spares a caller the compiling of retrieval. The best
  /// `vote` of that kind judges.
  template <Real S>
  [[nodiscard]] VoteErrors vote_errors(std::span<const Points<S>> embeddings,
                                       const Control& control, Index first = 0,
                                       const Vote& vote = Vote::soft()) const {
    const Workers workers(control);
    const auto votes = std::make_shared<HeldOutVotes>(HeldOutVotes{.vote = vote});
    for (Index f = 0; f < std::ssize(embeddings); ++f)
      add_votes(folds_[first + f], embeddings[f], *votes, workers);
    const VoteErrors by_row = best_soft_vote(*votes, ballots_, workers);
    std::vector<std::pair<Index, double>> errors;
    for (std::size_t i = 0; i < votes->rows.size(); ++i)
      errors.emplace_back(group_of(votes->rows[i]), by_row.each[i]);
    return {errors_by_group(errors).each, by_row.vote, votes};
  }

 private:
  [[nodiscard]] Index partition_of(Index row) const {
    return relations_.partitions.empty() ? 0 : relations_.partitions[row];
  }

  /// The places from `first` to before `end` among the `rows`.
  [[nodiscard]] std::map<Index, std::vector<Index>> by_partition(std::span<const Index> rows,
                                                                 Index first, Index end) const {
    std::map<Index, std::vector<Index>> places;
    for (Index place = first; place < end; ++place)
      places[partition_of(rows[place])].push_back(place);
    return places;
  }

  /// `points` are those of the fold's judged rows.
  template <Real S>
  void add_votes(const Fold& fold, const Points<S>& points, HeldOutVotes& votes,
                 const Workers& workers) const {
    const Index offset = std::ssize(votes.rows) - fold.voters;
    votes.rows.insert(votes.rows.end(), fold.judged.begin() + fold.voters, fold.judged.end());
    votes.polls.resize(votes.rows.size());
    const auto all_voters = by_partition(fold.judged, 0, fold.voters);
    for (const auto& entry : by_partition(fold.judged, fold.voters, points.rows())) {
      const std::vector<Index>& voters = all_voters.at(entry.first);
      const std::vector<Index>& queries = entry.second;
      const PointStore<S> store = store_of(points.select(voters), workers);
      const Points<S> asked = points.select(queries);
      const auto keep = [&](Index i, const Voters<S>& nearest) {
        Poll& poll = votes.polls[offset + queries[i]] =
            Poll::of(nearest, votes.vote, store, asked, i, Poll::most_kept_ties);
        for (Index& row : poll.rows) row = fold.judged[voters[row]];
      };
      scan<S>(store, {asked, {}, {.k = votes.vote.voters()}, {}, keep, true}, workers);
    }
  }

  /// Equal for rows whose errors are not independent. Rows in order go by hundredths of it.
  [[nodiscard]] Index group_of(Index row) const {
    if (!relations_.groups.empty()) return relations_.groups[row];
    if (!relations_.order.empty()) return static_cast<Index>(100 * relations_.order[row]);
    return relations_.copies.empty() ? row : relations_.copies[row];
  }

  template <Real S>
  void hold_out_classes(const Rows<S>& rows, const Labels& labels, HoldOutPlan plan,
                        std::uint64_t seed) {
    if (count_filled_classes(labels) < 4) return;
    Random random(seed);
    Index tested_classes = 0;
    Index tested_rows = 0;
    for (const Split& split :
         folds_of_classes(provenance_of(rows).relations, labels, seed).splits()) {
      if (tested_classes >= fewest_tested_groups && tested_rows >= plan.tested) break;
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
      if (with_mates < 2 || !can_teach(known) || known.class_count() == known.size() ||
          !has_distinct_rows(rows, train))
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

  Ballots ballots_;
  Goal goal_;
  Relations relations_;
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
