#pragma once

#include <mensura/learn/auto_parts.hpp>
#include <mensura/learn/blend_weights.hpp>
#include <mensura/train/neighbour_descent.hpp>

namespace mensura::detail {

/// The blend of `Auto` for a large table. In such a table the parts need weights that differ by
/// factors of thousands, and thousands of validation rows can settle their weights by gradient
/// descent.
template <Real S>
struct LargeBlend {
  using Weighed = typename Joined<S>::Part;

  const std::vector<PartPlan>& plans;
  std::vector<Weighed>& parts;       ///< It fills these, one for each plan,
  std::vector<Points<S>>& embedded;  ///< and their embeddings of `judged`, which `judge` reads.
  const BlendJudge& judge;
  Points<S> judged;  ///< The `voters`, and then the validation rows.
  Index voters;
  Ballots ballots;  ///< Of those.
  Control control;

  std::vector<double> weights{};
  std::vector<double> shares{};  ///< Of each part, in the squared distance between neighbours.
  std::optional<Part> skipped{};

  /// Curves take longer than all the others, so for two classes, where they seldom help, they are
  /// skipped unless the stretched rows clearly beat the weighted columns.
  void fit_parts(const std::function<Weighed(Part)>& fit) {
    for (const PartPlan& plan : plans) {
      if (plan.part == Part::curves && ballots.columns() <= 2 &&
          standard_gain(alone(columns), alone(stretched)) < 2)
        skipped = plan.part;
      const Part part = plan.part == skipped ? Part::no_learning : plan.part;
      parts.push_back(fit(part));
      embedded.push_back(embed_points(Joined<S>({parts.back()}), Rows(judged), Workers(control)));
      // To start from, at a temperature of 1.
      const double start = is_prediction(part) ? 16 : 2;
      weights.push_back(part == Part::no_learning ? 0 : start);
    }
    if (parts[columns].weight > 0) weights[columns] = 0.5 / parts[columns].weight;
  }

  /// Each of the weighted columns moves by itself, and each other part as a whole.
  void descend() {
    choose_start();
    const Index own = embedded[columns].cols();
    std::vector<Index> tied_to = first_indices(own);
    for (std::size_t p = stretched; p < parts.size(); ++p)
      tied_to.insert(tied_to.end(), weights[p] > 0 ? embedded[p].cols() : 0,
                     own + static_cast<Index>(p - stretched));
    const Points<S> joined = joined_points(embedded, weights);
    const Relations unrelated;
    const NeighbourLoss<S> loss{joined.dense, voters, ballots, unrelated, Vote::soft().voters()};
    RowVector<double> logs = RowVector<double>::Zero(joined.cols());
    Report unused;
    NeighbourDescent{.steps = 30, .batch_size = 1000, .step_size = 0.25, .prior = 3}.run(
        loss, tied_to, logs, control, unused);

    Random random(control.seed);
    const std::vector<Index> queries = loss.draw(256, random);
    const Workers workers(control);
    const RowVector<double> of_outputs =
        loss.at(queries, loss.find(queries, logs, workers), logs, workers).shares;
    shares.assign(parts.size(), 0);
    shares[columns] = of_outputs.head(own).sum();
    for (Index p = stretched, first = own; p < std::ssize(parts); ++p) {
      if (weights[p] == 0) continue;
      shares[p] = of_outputs.segment(first, embedded[p].cols()).sum();
      weights[p] *= shares[p] < least_share ? 0 : std::exp(2 * logs[first]);
      first += embedded[p].cols();
    }
    const Euclidean<S> again(
        {RowVector<S>::Zero(own), logs.head(own).array().exp().template cast<S>()});
    embedded[columns] = embed_points(again, Rows(embedded[columns]), workers);
    parts[columns].metric = Chain(parts[columns].metric, AnyMetric<S>(again));
  }

 private:
  /// The places of the weighted columns and the stretched rows among the plans.
  static constexpr auto columns = static_cast<std::size_t>(Part::weighted_columns);
  static constexpr auto stretched = static_cast<std::size_t>(Part::stretched_rows);

  [[nodiscard]] VoteErrors alone(std::size_t part) const {
    std::vector<double> only(plans.size(), 0);
    only[part] = 1;
    return judge(only);
  }

  /// Descent would take long to go from a vote on columns to one on directions or predictions.
  void choose_start() {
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
    for (int round = 0; round < 3 && gains_by(columns, 1.0 / 16); ++round) {
    }
    gains_by(stretched, 16);
    scale(weights, 1 / square(best.vote.temperature.value_or(1)));
  }
};

}  // namespace mensura::detail
