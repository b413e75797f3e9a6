#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <mensura/core/vote.hpp>
#include <mensura/data/ballots.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/system/parallel.hpp>

// The soft vote's weights, how far a vote is from the truth, and the temperature that does best.

namespace mensura::detail {

/// The weight of a voter that is `gap` further away than the nearest. Without a temperature it
/// is 1.
inline double voter_weight(double gap, std::optional<double> temperature) {
  return temperature && gap > 0 ? std::exp(-gap / *temperature) : 1;
}

/// One query's voters, kept for trying temperatures on.
struct Poll {
  std::vector<Index> rows{};
  std::vector<double> gaps{};    ///< From the nearest, ascending.
  std::vector<double> counts{};  ///< Of the rows that each stands for.
  double nearest = 0;            ///< The distance that the gaps count from.

  /// Of very many voters at one distance it takes an even sample.
  template <Real S>
  static Poll of(const std::vector<Neighbour<S>>& voters) {
    constexpr Index most_at_one_distance = 256;
    Poll poll{.nearest = voters.empty() ? 0 : voters[0].distance};
    for (auto first = voters.begin(); first != voters.end();) {
      const Index tied =
          std::upper_bound(first, voters.end(),
                           Neighbour<S>{first->distance, std::numeric_limits<Index>::max()}) -
          first;
      const Index kept = std::min(tied, most_at_one_distance);
      for (Index n = 0; n < kept; ++n) {
        poll.rows.push_back(first[n * tied / kept].id);
        poll.gaps.push_back(static_cast<double>(first->distance) - voters[0].distance);
        poll.counts.push_back(static_cast<double>(tied) / static_cast<double>(kept));
      }
      first += tied;
    }
    return poll;
  }

  /// They sum to 1.
  [[nodiscard]] std::vector<double> weights(double temperature) const {
    std::vector<double> all = counts;
    double total = 0;
    for (std::size_t j = 0; j < all.size(); ++j)
      total += all[j] *= voter_weight(gaps[j], temperature);
    for (double& weight : all) weight /= total;
    return all;
  }
};

/// Rows that were held out or left out, each with its voters among the others.
struct HeldOutVotes {
  std::vector<Index> rows{};
  std::vector<Poll> polls{};

  void drop_rows_without_voters() {
    for (std::size_t i = 0; i < polls.size(); ++i) rows[i] = polls[i].rows.empty() ? -1 : rows[i];
    std::erase(rows, -1);
    std::erase_if(polls, [](const Poll& poll) { return poll.rows.empty(); });
  }
};

/// The error of each of some queries, by the vote that makes their sum least.
struct VoteErrors {
  std::vector<double> each{};
  Vote vote{};
  std::shared_ptr<const HeldOutVotes> votes{};  ///< Those that a `HoldOut` judged by.

  [[nodiscard]] double mean() const {
    return std::accumulate(each.begin(), each.end(), 0.0) / static_cast<double>(each.size());
  }
};

/// The median, over the queries for which it is not 0, of the last distance minus the first.
inline double usual_spread(std::span<const Poll> polls) {
  std::vector<double> spreads;
  for (const Poll& poll : polls) {
    if (poll.gaps.back() > 0 && is_finite(poll.gaps.back())) spreads.push_back(poll.gaps.back());
  }
  if (spreads.empty()) return 1;
  const auto middle = spreads.begin() + std::ssize(spreads) / 2;
  std::nth_element(spreads.begin(), middle, spreads.end());
  return *middle;
}

/// The smoothing s of the least log loss, -sum ln((1 - s) share + s / classes), for each query's
/// share of the vote for its own class. One more query with a share of 0 keeps it above 0.
inline double best_smoothing(std::vector<double> shares, Index classes) {
  shares.push_back(0);
  // The loss is convex, so bisection finds where its slope is 0.
  const double even = 1 / static_cast<double>(classes);
  double low = 0;
  double high = 1;
  for (int step = 0; step < 30; ++step) {
    const double smoothing = (low + high) / 2;
    double gain = 0;
    for (const double share : shares) gain += (even - share) / std::lerp(share, even, smoothing);
    (gain > 0 ? low : high) = smoothing;
  }
  // At 1 all classes would be equally likely, and none the answer.
  return std::min(high, 0.99);
}

/// Of the soft vote at this temperature. Each poll must have a voter.
inline VoteErrors soft_vote_errors(const HeldOutVotes& votes, double temperature,
                                   const Ballots& ballots, const Workers& workers) {
  VoteErrors errors{std::vector<double>(votes.rows.size()), Vote::soft(temperature)};
  for_each_block(std::ssize(votes.rows), 128, workers, [&](Block block) {
    std::vector<double> sums(ballots.columns(), 0);
    for (Index i = block.first; i < block.first + block.size; ++i) {
      const Poll& poll = votes.polls[i];
      errors.each[i] =
          ballots.squared_error(votes.rows[i], poll.rows, poll.weights(temperature), sums);
    }
  });
  return errors;
}

/// Tries temperatures from 4 times the usual spread down to a 128th of it, by halves and then
/// finer.
inline VoteErrors best_soft_vote(const HeldOutVotes& votes, const Ballots& ballots,
                                 const Workers& workers) {
  const auto& [queries, polls] = votes;
  const auto errors_at = [&](double temperature) {
    return soft_vote_errors(votes, temperature, ballots, workers);
  };
  const double spread = usual_spread(polls);
  VoteErrors best = errors_at(4 * spread);
  for (int power = 1; power >= -7; --power) {
    VoteErrors next = errors_at(std::ldexp(spread, power));
    if (next.mean() < best.mean()) best = std::move(next);
  }
  for (const double power : {0.5, -0.5, 0.25, -0.25}) {
    VoteErrors next = errors_at(best.vote.temperature.value_or(spread) * std::exp2(power));
    if (next.mean() < best.mean()) best = std::move(next);
  }
  if (!ballots.are_classes()) return best;
  std::vector<double> shares;
  for (Index i = 0; i < std::ssize(queries); ++i)
    shares.push_back(ballots.agreement(queries[i], polls[i].rows,
                                       polls[i].weights(best.vote.temperature.value_or(1))));
  best.vote.smoothing = best_smoothing(std::move(shares), ballots.columns());
  return best;
}

}  // namespace mensura::detail
