#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <string>
#include <vector>

#include <mensura/core/comparisons.hpp>
#include <mensura/core/selected_rows.hpp>
#include <mensura/core/vote.hpp>
#include <mensura/evaluate/splits.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/vote_error.hpp>

// The one way in which a learner sets part of its supervision aside, and judges embeddings by it.

namespace mensura::detail {

/// How much a `HoldOut` sets aside. It has up to five folds, each a fifth of the supervision.
struct HoldOutSize {
  Index tested = 1;  ///< Folds are added until so many rows or comparisons are held out.
  Index most_training_rows = std::numeric_limits<Index>::max();
};

/// Rows with `Labels`, `Tags` or `Targets` that are held out, and predicted by the soft vote of
/// training rows. Too few rows give no folds.
template <class Supervision>
class HoldOut {
 public:
  struct Fold {
    std::vector<Index> train;
    Supervision supervision;  ///< Of those.
    /// The rows whose embeddings `errors` takes: those that vote, then the held-out ones.
    std::vector<Index> judged;
    Index voters;
  };

  static constexpr const char* measure =
      std::same_as<Supervision, Labels> ? "Brier score" : "mean squared error";

  template <Real S>
  HoldOut(const Rows<S>& rows, const Supervision& supervision, HoldOutSize size, std::uint64_t seed)
      : ballots_(supervision) {
    if (rows.rows() < 10) return;
    // Only a sample is split. The other rows may all be trained on.
    Random random(seed);
    std::vector<Index> sample = random.sample(rows.rows(), std::min(rows.rows(), most_split_rows));
    std::sort(sample.begin(), sample.end());
    Index tested = 0;
    for (const Split& split : fifths(rows, supervision, sample, seed)) {
      if (tested >= size.tested || split.test.empty()) continue;
      std::vector<Index> test;
      for (const Index place : split.test) test.push_back(sample[place]);
      std::vector<Index> train = first_indices(rows.rows());
      std::erase_if(train,
                    [&](Index row) { return std::binary_search(test.begin(), test.end(), row); });
      train = at_most(size.most_training_rows, std::move(train), random);
      std::vector<Index> judged = at_most(most_voters, train, random);
      const Index voters = std::ssize(judged);
      judged.insert(judged.end(), test.begin(), test.end());
      folds_.push_back({train, supervision.select(train), std::move(judged), voters});
      tested += std::ssize(test);
    }
  }

  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  /// The squared error of each held-out row, given each of the first folds' embeddings.
  template <Real S>
  [[nodiscard]] VoteErrors errors(std::span<const Matrix<S>> embeddings,
                                  const Control& control) const {
    Index k = Vote::soft().voters();
    std::vector<Index> queries;
    for (const Fold& fold : std::span(folds_).first(embeddings.size())) {
      k = std::min(k, fold.voters);
      queries.insert(queries.end(), fold.judged.begin() + fold.voters, fold.judged.end());
    }
    Neighbours<S> all{Matrix<Index>(std::ssize(queries), k), Matrix<S>(std::ssize(queries), k)};
    for (Index f = 0, next = 0; f < std::ssize(embeddings); ++f) {
      const Matrix<S>& points = embeddings[f];
      const Fold& fold = folds_[f];
      const NeighbourIndex index(Euclidean<S>(points.cols()),
                                 as_matrix(points.data(), fold.voters, points.cols()), control);
      const Neighbours<S> found = index.search(
          as_matrix(&points(fold.voters, 0), points.rows() - fold.voters, points.cols()), k,
          control);
      for (Index n = 0; n < found.ids.size(); ++n, ++next) {
        all.ids(next) = fold.judged[found.ids(n)];
        all.distances(next) = found.distances(n);
      }
    }
    return best_soft_vote(all, queries, ballots_, Workers(control));
  }

 private:
  static constexpr Index most_split_rows = 10000;
  static constexpr Index most_voters = 8000;

  static std::vector<Index> at_most(Index count, std::vector<Index> rows, Random& random) {
    if (std::ssize(rows) <= count) return rows;
    random.sample_to_front(rows, count);
    rows.resize(count);
    std::sort(rows.begin(), rows.end());
    return rows;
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
  std::vector<Fold> folds_;
};

/// Pairs or triplets that are held out: those that name any of a few rows, which training then
/// never compares. Too few comparisons give no folds.
template <class Item>
class HoldOut<Comparisons<Item>> {
 public:
  struct Fold {
    std::vector<Index> train;
    Comparisons<Item> supervision;  ///< Numbered among those.
    std::vector<Index> judged;      ///< The rows of each held-out comparison in turn.
    std::vector<Item> tested;
  };

  static constexpr const char* measure =
      std::same_as<Item, Pair> ? "1 - AUC" : "share of triplets violated";

  template <Real S>
  HoldOut(const Rows<S>& rows, const Comparisons<Item>& given, HoldOutSize size,
          std::uint64_t seed) {
    check_comparisons(given, rows.rows());
    const std::vector<Index> order = Random(seed).sample(rows.rows(), rows.rows());
    Index tested = 0;
    for (Index f = 0; f < 5 && tested < size.tested; ++f) {
      const auto is_held_out = [&](Index row) { return order[row] % (5 * arity) == f; };
      Fold fold{first_indices(rows.rows()), {}, {}, {}};
      std::erase_if(fold.train, is_held_out);
      fold.supervision = given.select(fold.train);
      for (const Item& item : given) {
        if (item.weight > 0 && std::ranges::any_of(rows_of(item), is_held_out))
          fold.tested.push_back(item);
      }
      thin_out(fold.tested, seed);
      if (!has_all_kinds(fold.tested) || !has_all_kinds(fold.supervision)) continue;
      for (const Item& item : fold.tested) {
        for (const Index row : rows_of(item)) fold.judged.push_back(row);
      }
      tested += std::ssize(fold.tested);
      folds_.push_back(std::move(fold));
    }
  }

  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }

  /// An error for each held-out comparison, whose mean is the `measure`. Weights play no part.
  template <Real S>
  [[nodiscard]] VoteErrors errors(std::span<const Matrix<S>> embeddings,
                                  const Control& /*control*/) const {
    VoteErrors errors;
    std::array<std::vector<double>, 2> by_kind;  // The distances of dissimilar and similar pairs.
    for (std::size_t f = 0; f < embeddings.size(); ++f) {
      for (Index i = 0; i < std::ssize(folds_[f].tested); ++i) {
        const auto distance_to = [&](Index other) {
          return row_distance(row_span(embeddings[f], i * arity),
                              row_span(embeddings[f], i * arity + other));
        };
        if constexpr (std::same_as<Item, Pair>) {
          by_kind[folds_[f].tested[i].similar ? 1 : 0].push_back(distance_to(1));
        } else {
          errors.each.push_back(distance_to(1) < distance_to(2) ? 0 : 1);
        }
      }
    }
    if constexpr (std::same_as<Item, Pair>) errors.each = misorderings(by_kind[1], by_kind[0]);
    return errors;
  }

 private:
  static constexpr Index arity = std::tuple_size_v<decltype(rows_of(Item{}))>;
  static constexpr Index most_tested = 4000;

  static void thin_out(std::vector<Item>& items, std::uint64_t seed) {
    std::vector<Item> kept;
    for (const Index i :
         Random(seed).sample(std::ssize(items), std::min(std::ssize(items), most_tested)))
      kept.push_back(items[i]);
    items = std::move(kept);
  }

  template <class List>
  static bool has_all_kinds(const List& items) {
    std::array<bool, 2> seen{!std::same_as<Item, Pair>, false};
    for (const Item& item : items) {
      if constexpr (std::same_as<Item, Pair>) {
        seen[item.similar ? 1 : 0] |= item.weight > 0;
      } else {
        seen[1] |= item.weight > 0;
      }
    }
    return seen[0] && seen[1];
  }

  /// For each pair, the share of the other kind that it is out of order with, a tie counting half.
  /// Deviations from the mean, which is 1 - AUC, are stretched as the jackknife's are, so that the
  /// usual standard error of a mean holds.
  static std::vector<double> misorderings(const std::vector<double>& similar,
                                          const std::vector<double>& dissimilar) {
    const auto shares_below = [](const std::vector<double>& values, std::vector<double> others) {
      std::sort(others.begin(), others.end());
      std::vector<double> shares;
      for (const double value : values) {
        const auto [first, end] = std::equal_range(others.begin(), others.end(), value);
        shares.push_back(static_cast<double>((first - others.begin()) + (end - others.begin())) /
                         static_cast<double>(2 * others.size()));
      }
      return shares;
    };
    std::vector<double> each = shares_below(similar, dissimilar);
    const double mean = VoteErrors{each}.mean();
    const auto all = static_cast<double>(similar.size() + dissimilar.size());
    for (double& share : each) share = mean + (share - mean) * all / similar.size();
    for (const double share : shares_below(dissimilar, similar))
      each.push_back(mean + (1 - share - mean) * all / dissimilar.size());
    return each;
  }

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
