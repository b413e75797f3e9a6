#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <mensura/data/class_probabilities.hpp>
#include <mensura/search/classes.hpp>
#include <mensura/search/voters.hpp>

namespace mensura::detail {

/// A class of at most so many rows would be outvoted everywhere, so it has a rule of its own.
inline constexpr Index small_class_size = 2;

/// A class's part in the vote on one query.
struct ClassShare {
  Index code;
  double share;
  double nearest;  ///< The distance of its nearest voter.
};

/// What a vote comes to for one query.
template <Real S>
struct Tally {
  std::vector<ClassShare> shares{};  ///< They sum to 1. The winner's is the first.
  Voters<S> nearest{};               ///< The nearest of the vote's `k` rows,
  std::vector<double> weights{};     ///< and their shares.
};

/// Counts the votes of rows, whose classes have these `codes`, and keeps at most `listed` of them.
///
/// Unless `k` is given, where the nearest row is of a small class each other class votes with its
/// nearest row alone. So a small class wins its own neighbourhood, and the probabilities elsewhere
/// stay as they are.
template <Real S>
Tally<S> count_votes(const Voters<S>& voters, const Poll& poll, std::span<const Index> codes,
                     const Classes& classes, Vote vote, Index listed) {
  const std::vector<Index>& sizes = classes.sizes();
  const S least = voters[0].distance;
  bool is_small_nearest = !vote.k;
  for (std::size_t j = 0; j < voters.size() && voters[j].distance == least; ++j)
    is_small_nearest = is_small_nearest && sizes[codes[j]] <= small_class_size;

  Tally<S> tally;
  if (is_small_nearest && vote.wide) vote.wide->share = 0;
  std::vector<double> weights = poll.weights(vote);
  std::vector<Index> places(sizes.size(), -1);  // Among the shares.
  double total = 0;
  for (std::size_t j = 0; j < voters.size(); ++j) {
    const Index code = codes[j];
    if (vote.balanced && vote.rule != Vote::Rule::centroid)
      weights[j] /= static_cast<double>(sizes[code]);
    if (places[code] < 0) {
      places[code] = std::ssize(tally.shares);
      tally.shares.push_back({code, 0, voters[j].distance});
    } else if (is_small_nearest && tally.shares[places[code]].nearest > least) {
      weights[j] = 0;
    }
    tally.shares[places[code]].share += weights[j];
    total += weights[j];
  }
  // A tie goes to the nearer class, then the larger, then the first by name: never by row order.
  const auto winner = std::ranges::min_element(tally.shares, {}, [&](const ClassShare& each) {
    return std::tuple(-each.share, each.nearest, -sizes[each.code], classes.name(each.code));
  });
  std::iter_swap(tally.shares.begin(), winner);
  // The probabilities break a tie too, so that the winner's is the largest.
  constexpr double tie_break = 1e-9;
  if (std::ranges::count(tally.shares, tally.shares[0].share, &ClassShare::share) > 1) {
    tally.shares[0].share += tie_break * total;
    total += tie_break * total;
  }
  for (ClassShare& each : tally.shares) each.share /= total;
  for (Index j = 0; j < std::min({listed, vote.voters(), std::ssize(voters)}); ++j) {
    tally.nearest.push_back(voters[j]);
    tally.weights.push_back(weights[j] / total);
  }
  return tally;
}

/// Among `count` ascending values, the place of the least that a new one like them stays within,
/// with a probability of at least `share`: the ceil((count + 1) share)-th. Errors call that `what`.
inline Index conformal_rank(Index count, double share, std::string_view what) {
  if (!is_finite(share) || share <= 0 || share >= 1)
    fail<OptionError>(what, " is ", share, "; it must be above 0 and below 1");
  constexpr double slack = 1 - 1e-12;  // So that 20 * 0.95 is not above 19.
  const auto rank = static_cast<Index>(std::ceil(static_cast<double>(count + 1) * share * slack));
  if (rank > count) {
    fail<DataError>(what, " is ", share, ", which takes at least ",
                    std::ceil(share / (1 - share) * slack), " rows, not ", count);
  }
  return rank - 1;
}

/// The threshold that keeps this share of distances like these.
template <Real S>
double conformal_threshold(std::vector<S> values, double kept) {
  const Index rank = conformal_rank(std::ssize(values), kept, "the share to keep");
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

}  // namespace mensura::detail
