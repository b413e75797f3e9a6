#pragma once

#include <optional>
#include <vector>

#include <mensura/evaluate/retrieval.hpp>
#include <mensura/refine/blends.hpp>
#include <mensura/refine/refinement.hpp>

namespace mensura {

/// The identity rule in steps of 0.1, which all share one decomposition, and a few strengths of the
/// other rules, which need one each.
inline std::vector<Refinement> refinement_candidates() {
  std::vector<Refinement> candidates;
  for (int tenths = 1; tenths <= 10; ++tenths) candidates.push_back({.strength = tenths / 10.0});
  for (const double r : {0.25, 0.5, 0.75, 1.0}) candidates.push_back({Refinement::Rule::random, r});
  for (const double r : {0.5, 1.0}) candidates.push_back({Refinement::Rule::diagonal, r});
  return candidates;
}

struct RefinementSweep {
  /// Tried after "unchanged", which is always the first.
  std::vector<Refinement> candidates = refinement_candidates();
  double RetrievalScores::* measure = &RetrievalScores::map_at_r;
  RetrievalOptions retrieval{};
};

struct RefinementTrial {
  Refinement refinement;
  RetrievalScores scores;
};

template <class M>
struct RefinementChoice {
  M metric;
  RefinementReport report;
  std::vector<RefinementTrial> trials;  ///< The first has strength 0: the metric unchanged.
  std::size_t best = 0;                 ///< The earliest of the trials with the highest measure.
};

/// The refinement of `metric` that retrieves best among `rows`, and so is never worse there than
/// `metric` is. The rows should be of classes that `metric` was not trained on: see `class_folds`.
/// If `control` asks to stop, the best so far is returned. Throws Stopped if even the unchanged
/// metric has not been scored by then.
template <Refinable M, RowDataOf<typename M::Scalar> X>
RefinementChoice<M> choose_refinement(const M& metric, const X& rows, const Labels& labels,
                                      const RefinementSweep& sweep = {},
                                      const Control& control = {}) {
  using S = typename M::Scalar;
  for (const Refinement& candidate : sweep.candidates) detail::check_options(candidate);
  if (sweep.measure == nullptr) detail::fail<OptionError>("RefinementSweep::measure is null");
  const auto score = [&](const M& tried) {
    return evaluate_retrieval(tried, rows, labels, sweep.retrieval, control);
  };
  const Refinement unchanged{.strength = 0};
  RefinementChoice<M> choice{metric, {}, {{unchanged, score(metric)}}};
  std::optional<detail::Refiner<S>> refiner;
  std::optional<Refined<Mahalanobis<S>>> winner;  // Made at the end, if it is of the identity rule.
  try {
    const detail::Workers workers(control);
    refiner.emplace(detail::linear_part(metric), control.seed, workers);
    const auto is_blend = [](const Refinement& how) {
      return how.rule == Refinement::Rule::identity && how.strength > 0;
    };
    std::vector<double> strengths;
    for (const Refinement& how : sweep.candidates) {
      if (is_blend(how)) strengths.push_back(how.strength);
    }
    std::vector<RetrievalScores> blends;
    if (!strengths.empty()) {
      blends = detail::score_blends<S>(
          detail::linear_part(metric), !std::same_as<M, Mahalanobis<S>>, strengths,
          detail::Rows<S>::for_model(rows, metric.input_dimension()),
          detail::Relevance(labels, labels, sweep.retrieval, true), workers);
    }
    auto next_blend = blends.begin();
    for (const Refinement& how : sweep.candidates) {
      if (control.stop.stop_requested()) break;
      std::optional<Refined<Mahalanobis<S>>> made;
      if (is_blend(how)) {
        choice.trials.push_back({how, *next_blend++});
      } else {
        made = refiner->clipped(how);
        choice.trials.push_back({how, score(M(made->metric))});
      }
      if (choice.trials.back().scores.*sweep.measure >
          choice.trials[choice.best].scores.*sweep.measure) {
        winner = std::move(made);
        choice.best = choice.trials.size() - 1;
      }
      detail::notify(control,
                     {"refining", std::ssize(choice.trials) - 1, std::ssize(sweep.candidates)});
    }
  } catch (const Stopped&) {
    if (!refiner) return choice;
  }
  if (!winner) {
    refiner->disregard_stop();
    winner = refiner->clipped(choice.trials[choice.best].refinement);
  }
  choice.metric = M(std::move(winner->metric));
  choice.report = std::move(winner->report);
  return choice;
}

}  // namespace mensura
