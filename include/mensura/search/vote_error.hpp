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

/// Weights that sum to 1, for ascending `distances`. Without a temperature they are equal.
template <Real S>
void weigh_voters(std::span<const S> distances, std::optional<double> temperature,
                  std::span<double> weights) {
  double total = 0;
  for (std::size_t j = 0; j < distances.size(); ++j) {
    const double gap = static_cast<double>(distances[j]) - distances[0];
    total += weights[j] = temperature && gap > 0 ? std::exp(-gap / *temperature) : 1;
  }
  for (double& weight : weights) weight /= total;
}

/// The error of each of some queries, by the vote that makes their sum least.
struct VoteErrors {
  std::vector<double> each{};
  Vote vote{};

  [[nodiscard]] double mean() const {
    return std::accumulate(each.begin(), each.end(), 0.0) / static_cast<double>(each.size());
  }
};

/// The median, over the queries for which it is not 0, of the last distance minus the first.
template <Real S>
double usual_spread(const Matrix<S>& distances) {
  std::vector<double> spreads;
  for (Index i = 0; i < distances.rows(); ++i) {
    const double spread = static_cast<double>(distances(i, distances.cols() - 1)) - distances(i, 0);
    if (spread > 0 && is_finite(spread)) spreads.push_back(spread);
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
  // Expectation-maximisation for the weight of one of two known components.
  double smoothing = 0.1;
  for (int step = 0; step < 50; ++step) {
    const double even = smoothing / static_cast<double>(classes);
    double sum = 0;
    for (const double share : shares) sum += even / ((1 - smoothing) * share + even);
    smoothing = sum / static_cast<double>(shares.size());
  }
  return smoothing;
}

/// Tries temperatures from 4 times the usual spread down to a 128th of it, by halves. Query i
/// is row `queries[i]` of `ballots`, and `found` has the rows of its neighbours there.
template <Real S>
VoteErrors best_soft_vote(const Neighbours<S>& found, std::span<const Index> queries,
                          const Ballots& ballots, const Workers& workers) {
  const auto errors_at = [&](double temperature) {
    VoteErrors errors{std::vector<double>(queries.size()), Vote::soft(temperature)};
    for_each_block(std::ssize(queries), 128, workers, [&](Block block) {
      std::vector<double> weights(found.ids.cols());
      std::vector<double> sums(ballots.columns(), 0);
      for (Index i = block.first; i < block.first + block.size; ++i) {
        weigh_voters(row_span(found.distances, i), temperature, weights);
        errors.each[i] = ballots.squared_error(queries[i], row_span(found.ids, i), weights, sums);
      }
    });
    return errors;
  };
  const double spread = usual_spread(found.distances);
  VoteErrors best = errors_at(4 * spread);
  for (int power = 1; power >= -7; --power) {
    VoteErrors next = errors_at(std::ldexp(spread, power));
    if (next.mean() < best.mean()) best = std::move(next);
  }
  if (!ballots.are_classes()) return best;
  std::vector<double> shares;
  std::vector<double> weights(found.ids.cols());
  for (Index i = 0; i < std::ssize(queries); ++i) {
    weigh_voters(row_span(found.distances, i), best.vote.temperature, weights);
    shares.push_back(ballots.agreement(queries[i], row_span(found.ids, i), weights));
  }
  best.vote.smoothing = best_smoothing(std::move(shares), ballots.columns());
  return best;
}
MENSURA_COMPILED(best_soft_vote);

}  // namespace mensura::detail
