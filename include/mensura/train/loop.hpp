#pragma once

#include <optional>

#include <mensura/numeric/adam.hpp>
#include <mensura/train/batch_evaluator.hpp>
#include <mensura/train/early_stopping.hpp>
#include <mensura/train/plan.hpp>

namespace mensura::detail {

/// The embeddings of `points` that `rows` has transformed, with no dropout.
template <TrainableMap Map, class S = typename Map::Scalar>
Matrix<S> map_points(Map& map, Points<S>& points, const TrainingRows<S>& rows,
                     const Workers& workers) {
  Matrix<S> embeddings(points.rows(), map.begin_step(points.rows(), nullptr));
  if constexpr (SparseMap<Map>) {
    if (points.sparse) map.forward({*points.sparse, rows.offset()}, embeddings, workers);
  }
  for_each_block(points.dense.rows(), part_size(points.rows()), workers, [&](Block part) {
    map.forward(part.first, points.dense.middleRows(part.first, part.size),
                embeddings.middleRows(part.first, part.size));
  });
  return embeddings;
}

/// The one training loop. It leaves the trained parameters in `map`, and adds to `report`. With a
/// `validation` they are the ones that did best on it.
template <TrainableMap Map, class S = typename Map::Scalar>
void train(Map& map, Objective<S>& objective, const TrainingRows<S>& rows, const TrainingPlan& plan,
           Random& shared_random, const Control& control, Report& report,
           Validation<S>* validation = nullptr) {
  const Shard shard = rows.shard();
  Random random(shared_random.bits() + shard.first);  // Each process has its own batches and noise.
  BatchEvaluator<Map> evaluator(map, objective, rows, Workers(control));
  evaluator.set_noise(plan.noise, random);
  const std::uint64_t probe_seed = random.bits();
  const auto probe = [&] {
    return shard.unless_stopped(
        report, [&] { return std::optional(evaluator.probe(probe_seed, plan.probed_batches)); },
        [] { return std::nullopt; });
  };
  const std::optional<Loss> first = probe();
  if (!first) return;
  if (!is_finite(first->value)) fail<DataError>("the loss of the starting metric overflows");

  Vector<S>& parameters = map.parameters();
  const Vector<S> start = parameters;
  EarlyStopping<S> early(plan);
  const auto should_go_on = [&](Index step) {
    if (validation == nullptr || !(early.is_due(step) || step == plan.steps)) return true;
    const Points<S> embeddings = map_points(map, validation->points, rows, Workers(control));
    if (!all_finite(values_of(embeddings.dense))) return false;
    validation->history.push_back({step, validation->errors(embeddings)});
    return early.record(validation->history.back(), parameters);
  };
  const auto take_steps = [&] {
    if (validation != nullptr && !report.held_out) {
      const VoteErrors plain = validation->errors(validation->points);
      report.held_out = {validation->measure, std::ssize(plain.each), plain.mean(), plain.mean()};
    }
    should_go_on(0);
    Vector<S> last_good = start;
    Adam<S> adam(map.step_sizes() * static_cast<S>(plan.learning_rate),
                 plan.has_constant_rate ? std::nullopt : std::optional(plan.steps));
    for (Index step = 1; step <= plan.steps; ++step) {
      if (shard.should_stop(control)) return StopReason::stopped;
      const double loss = evaluator.evaluate(random, true).value;
      if (!is_finite(loss) || !all_finite(values_of(evaluator.gradient()))) {
        parameters = last_good;
        return StopReason::diverged;
      }
      last_good = parameters;
      adam.step(parameters, evaluator.gradient());
      ++report.steps;
      notify(control, {"training", step, plan.steps, loss});
      if (!should_go_on(step)) break;
    }
    return StopReason::completed;
  };
  report.stop_reason = shard.unless_stopped(report, take_steps, [] { return StopReason::stopped; });

  if (early.best().size() > 0 && report.held_out) {
    parameters = early.best();
    report.held_out->learned = early.best_errors().mean();
    report.held_out_votes = early.best_errors().votes;
    if (report.held_out_votes) report.vote = early.best_errors().vote;
    if (report.stop_reason == StopReason::completed && early.best_step() < plan.steps)
      report.stop_reason = StopReason::stopped_early;
    report.notes.push_back(concat("kept the model of step ", early.best_step(),
                                  ", which did best on what was held out"));
  }

  evaluator.set_workers(Workers(control));  // A stopped fit gets its last loss, if that is quick.
  std::optional<Loss> last = probe();
  if (last && !is_finite(last->value)) report.stop_reason = StopReason::diverged;
  const bool distrusted = (plan.keep_better_start && validation == nullptr) ||
                          report.stop_reason == StopReason::diverged;
  if (distrusted && (!last || !is_finite(last->value) || last->value > first->value)) {
    parameters = start;
    last = first;
  }
  if (report.stop_reason == StopReason::completed && last && last->violations == 0) {
    report.stop_reason = StopReason::nothing_violated;
  }
  const bool is_first_round = !report.first_loss;
  if (is_first_round) report.first_loss = first->value;
  report.last_loss = last ? std::optional(last->value) : std::nullopt;
  if (is_first_round && std::ranges::equal(values_of(parameters), values_of(start)))
    warn_unchanged(report);
}

}  // namespace mensura::detail
