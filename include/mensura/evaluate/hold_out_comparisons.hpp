#pragma once

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <vector>

#include <mensura/data/comparisons.hpp>
#include <mensura/evaluate/hold_out.hpp>

namespace mensura::detail {

/// Pairs or triplets that are held out: a few rows are chosen, and every comparison that names one
/// of them is kept from training. Too few comparisons give no folds.
template <class Item>
class HoldOut<Comparisons<Item>> {
 public:
  struct Fold {
    std::vector<Index> train;
    Comparisons<Item> supervision;  ///< Numbered among those.
    std::vector<Index> judged;      ///< The rows of each held-out comparison in turn.
    std::vector<Item> tested;
  };

  [[nodiscard]] static const char* measure() {
    return std::same_as<Item, Pair> ? "1 - AUC" : "share of triplets violated";
  }

  template <Real S>
  HoldOut(const Rows<S>& rows, const Comparisons<Item>& given, HoldOutPlan plan,
          const Control& control) {
    check_comparisons(given, rows.rows());
    const Relations relations = find_relations(rows, given, Workers(control));
    description_ = relations.description();
    const Folds folds = make_folds(relations, one_class(rows.rows()), 5 * arity, control.seed);
    Random random(control.seed);
    Index tested = 0;
    for (Index f = 0; f < 5 && tested < plan.tested; ++f) {
      Fold fold{folds.split(f).train, {}, {}, {}};
      if (std::ssize(fold.train) > plan.most_training_rows)
        fold.train = rows_of_some(given, fold.train, plan.most_training_rows, random);
      fold.supervision = given.select(fold.train);
      for (const Item& item : given) {
        const auto is_held_out = [&](Index row) { return folds.of_row[row] == f; };
        if (item.weight > 0 && std::ranges::any_of(rows_of(item), is_held_out))
          fold.tested.push_back(item);
      }
      fold.tested = thinned(fold.tested, most_tested, random);
      if (!has_all_kinds(fold.tested) || !has_all_kinds(fold.supervision)) continue;
      for (const Item& item : fold.tested) {
        for (const Index row : rows_of(item)) fold.judged.push_back(row);
      }
      tested += std::ssize(fold.tested);
      folds_.push_back(std::move(fold));
    }
  }

  [[nodiscard]] const std::vector<Fold>& folds() const { return folds_; }
  [[nodiscard]] std::string description() const { return description_; }

  /// An error for each held-out comparison, whose mean is the `measure`. Weights play no part.
  template <Real S>
  [[nodiscard]] VoteErrors errors(std::span<const Points<S>> embeddings, const Control& /*control*/,
                                  Index first = 0) const {
    VoteErrors errors;
    std::array<std::vector<double>, 2> by_kind;  // The distances of dissimilar and similar pairs.
    for (std::size_t f = 0; f < embeddings.size(); ++f) {
      for (Index i = 0; i < std::ssize(folds_[first + f].tested); ++i) {
        const auto distance_to = [&](Index other) {
          return point_distance(embeddings[f], i * arity, embeddings[f], i * arity + other);
        };
        if constexpr (std::same_as<Item, Pair>) {
          by_kind[folds_[first + f].tested[i].similar ? 1 : 0].push_back(distance_to(1));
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

  /// At most `count` of the ascending rows `train`: those of comparisons that are drawn at random.
  static std::vector<Index> rows_of_some(const Comparisons<Item>& given,
                                         const std::vector<Index>& train, Index count,
                                         Random& random) {
    const Comparisons<Item> among = given.select(train);
    std::set<Index> rows;
    for (const Index drawn : random.sample(among.size(), among.size())) {
      if (std::ssize(rows) + arity > count) break;
      for (const Index place : rows_of(among[drawn])) rows.insert(train[place]);
    }
    return {rows.begin(), rows.end()};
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

  /// Jackknife pseudo-values of 1 - AUC, one for each pair, so that the usual standard error of a
  /// mean applies. Each comes from the share of pairs of the other kind that are ranked wrongly
  /// against it, where a tie counts half.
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

  std::string description_;
  std::vector<Fold> folds_;
};

}  // namespace mensura::detail
