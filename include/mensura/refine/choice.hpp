#pragma once

#include <optional>
#include <vector>

#include <mensura/evaluate/retrieval.hpp>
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
/// If `control` asks to stop, the best so far is returned.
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
  const detail::Refiner refiner(detail::linear_part(metric), control);
  choice.report = refiner.clipped(unchanged).report;

  // A decomposition runs on one thread, so as many are made at a time as there are threads.
  const int threads = detail::thread_count(control);
  const Index total = std::ssize(sweep.candidates);
  for (Index first = 0; first < total && !control.stop.stop_requested(); first += threads) {
    std::vector<std::optional<Refined<Mahalanobis<S>>>> made(
        std::min<Index>(threads, total - first));
    detail::for_each_block(std::ssize(made), 1, threads, [&](detail::Block one) {
      made[one.index] = refiner.clipped(sweep.candidates[first + one.index]);
    });
    for (auto& refined : made) {
      if (!refined) continue;
      M tried(std::move(refined->metric));
      choice.trials.push_back({sweep.candidates[choice.trials.size() - 1], score(tried)});
      if (choice.trials.back().scores.*sweep.measure >
          choice.trials[choice.best].scores.*sweep.measure) {
        choice.metric = std::move(tried);
        choice.report = std::move(refined->report);
        choice.best = choice.trials.size() - 1;
      }
      detail::notify(control, {"refining", std::ssize(choice.trials) - 1, total});
    }
  }
  return choice;
}

}  // namespace mensura
