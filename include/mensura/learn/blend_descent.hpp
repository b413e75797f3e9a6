#pragma once

#include <mensura/learn/blend_weights.hpp>
#include <mensura/metric/joined.hpp>
#include <mensura/train/neighbour_descent.hpp>

// The weights of a blend for a large table. There the parts work at scales that differ by factors
// of thousands, and thousands of held-out rows can settle them by gradient descent.

namespace mensura::detail {

struct DescendedBlend {
  std::vector<double> weights;
  RowVector<double> column_factors;  ///< On each output of the part of weighted columns.
  std::vector<double> shares;        ///< Of each part, in the squared distance between neighbours.
};

/// `parts` embed the `voters` and then the held-out rows, which `ballots` is about. Part 0 is no
/// learning and gets no weight. Part 1 has the weighted columns, each of which moves by itself, and
/// part 2 the stretched rows.
template <Real S>
DescendedBlend descend_on_blend(const std::vector<Points<S>>& parts, std::vector<double> weights,
                                Index voters, const Ballots& ballots, const BlendJudge& judge,
                                const Control& control) {
  // Descent would take long to go from a vote on columns to one on directions or predictions.
  VoteErrors best = judge(weights);
  const auto gains_by = [&](std::size_t part, double factor) {
    std::vector<double> next = weights;
    next[part] *= factor;
    VoteErrors errors = judge(next);
    if (errors.mean() >= best.mean()) return false;
    best = std::move(errors);
    weights = std::move(next);
    return true;
  };
  for (int round = 0; round < 3 && gains_by(1, 1.0 / 16); ++round) {
  }
  gains_by(2, 16);
  scale(weights, 1 / square(best.vote.temperature.value_or(1)));

  const Index columns = parts[1].cols();
  std::vector<Index> tied_to = first_indices(columns);
  for (std::size_t p = 2; p < parts.size(); ++p)
    tied_to.insert(tied_to.end(), weights[p] > 0 ? parts[p].cols() : 0,
                   columns + static_cast<Index>(p) - 2);
  const Points<S> joined = joined_points(parts, weights);
  const Relations unrelated;
  const NeighbourLoss<S> loss{joined.dense, voters, ballots, unrelated, Vote::soft().voters()};
  RowVector<double> logs = RowVector<double>::Zero(joined.cols());
  Report unused;
  NeighbourDescent{.steps = 30, .batch_size = 1000, .step_size = 0.25, .prior = 3}.run(
      loss, tied_to, logs, control, unused);

  Random random(control.seed);
  const std::vector<Index> queries = loss.draw(256, random);
  const Workers workers(control);
  const RowVector<double> shares =
      loss.at(queries, loss.find(queries, logs, workers), logs, workers).shares;
  DescendedBlend found{weights, logs.head(columns).array().exp(),
                       std::vector<double>(parts.size(), 0)};
  for (Index j = 0; j < logs.size(); ++j) {
    const Index part = j < columns ? 1 : tied_to[j] - columns + 2;
    found.shares[part] += shares[j];
    if (part > 1) found.weights[part] = weights[part] * std::exp(2 * logs[j]);
  }
  return found;
}

}  // namespace mensura::detail
