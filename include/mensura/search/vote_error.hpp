#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <mensura/search/wide_vote.hpp>

// How far a soft vote is from the truth, and the one that does best.

namespace mensura::detail {

/// The error of each of some queries, by the vote that makes their sum least.
struct VoteErrors {
  std::vector<double> each{};
  Vote vote{};
  std::shared_ptr<const HeldOutVotes> votes{};  ///< Those that a `HoldOut` judged by.
  /// For classes: the usual error of a query whose nearest voter alone is wrong.
  double if_misled = 0;

  [[nodiscard]] double mean() const {
    return std::accumulate(each.begin(), each.end(), 0.0) / static_cast<double>(each.size());
  }
};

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

/// Each poll must have a voter.
inline VoteErrors errors_of_vote(const HeldOutVotes& votes, const Vote& vote,
                                 const Ballots& ballots, const Workers& workers) {
  VoteErrors errors{std::vector<double>(votes.rows.size()), vote};
  std::vector<double> misled(votes.rows.size(), 0);
  for_each_block(std::ssize(votes.rows), 128, workers, [&](Block block) {
    std::vector<double> sums(ballots.columns(), 0);
    for (Index i = block.first; i < block.first + block.size; ++i) {
      const Poll& poll = votes.polls[i];
      if (poll.differences.size() == 0) {
        const std::vector<double> shares = as_shares(poll.weights(vote));
        errors.each[i] = ballots.squared_error(votes.rows[i], poll.rows, shares, sums);
        misled[i] = ballots.are_classes() ? 2 * square(shares[0]) : 0;
        continue;
      }
      const Matrix<double> own = ballots.dense({&votes.rows[i], 1}, ballots.columns());
      const Matrix<double> found = poll.mean_and_spread(vote, ballots.dense(poll.rows, own.cols()));
      for (Index t = 0; t < own.cols(); ++t) errors.each[i] += square(found(0, t) - own(0, t));
    }
  });
  for (const double each : misled) errors.if_misled += each / static_cast<double>(misled.size());
  return errors;
}

/// Tries temperatures from 4 times the usual spread down to a 128th of it, by halves and then
/// finer. Where no query is misled by its nearest voter, the lowest would win, and be sure of every
/// answer. So one more query is supposed, which is.
inline VoteErrors best_near_vote(const HeldOutVotes& votes, const Ballots& ballots,
                                 const Workers& workers) {
  const double spread = votes.usual_spread(&Poll::gaps);
  VoteErrors best = errors_of_vote(votes, Vote::soft(4 * spread), ballots, workers);
  const auto cost = [](const VoteErrors& errors) {
    return errors.mean() + errors.if_misled / static_cast<double>(errors.each.size());
  };
  const auto offer = [&](double temperature) {
    VoteErrors next = errors_of_vote(votes, Vote::soft(temperature), ballots, workers);
    if (cost(next) < cost(best)) best = std::move(next);
  };
  for (int power = 1; power >= -7; --power) offer(std::ldexp(spread, power));
  for (const double power : {0.5, -0.5, 0.25, -0.25})
    offer(best.vote.temperature.value_or(spread) * std::exp2(power));
  return best;
}

/// It is a wide one if the `votes` were polled for that.
inline VoteErrors best_soft_vote(const HeldOutVotes& votes, const Ballots& ballots,
                                 const Workers& workers) {
  VoteErrors best =
      votes.vote.wide
          ? errors_of_vote(votes, WideVoteChoice(votes, ballots, workers).best(), ballots, workers)
          : best_near_vote(votes, ballots, workers);
  if (!ballots.are_classes()) return best;
  std::vector<double> shares;
  for (std::size_t i = 0; const Poll& poll : votes.polls)
    shares.push_back(
        ballots.agreement(votes.rows[i++], poll.rows, as_shares(poll.weights(best.vote))));
  best.vote.smoothing = best_smoothing(std::move(shares), ballots.columns());
  return best;
}

}  // namespace mensura::detail
