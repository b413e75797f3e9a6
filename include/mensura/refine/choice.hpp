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
  for (const double r : {0.25, 0.5, 0.75, 1.0})
    candidates.push_back({Refinement::Rule::diagonal, r});
  return candidates;
}

/// What `choose_refinement` tries, and how it judges.
struct RefinementSweep {
  /// Tried after "unchanged", which is always the first.
  std::vector<Refinement> candidates = refinement_candidates();
  /// The measure that is maximised.
  double RetrievalScores::* measure = &RetrievalScores::map_at_r;
  RetrievalOptions retrieval{};  ///< The options of the retrieval that is measured.
};

/// One candidate of a sweep.
struct RefinementTrial {
  Refinement refinement;   ///< The candidate.
  RetrievalScores scores;  ///< Its retrieval on the held-out classes.
};

/// The first trial has strength 0: the metric unchanged.
template <class M>
using RefinementChoice = Choice<M, RefinementTrial, RefinementReport>;

namespace detail {

inline void check_sweep(const RefinementSweep& sweep) {
  for (const Refinement& candidate : sweep.candidates) check_options(candidate);
  if (sweep.measure == nullptr) fail<OptionError>("RefinementSweep::measure is null");
  if (sweep.retrieval.rerank)
    fail<OptionError>("RefinementSweep::retrieval: a sweep does not re-rank");
}

inline bool is_blend(const Refinement& how) {
  return how.rule == Refinement::Rule::identity && how.strength > 0;
}

/// The scores of each candidate of `sweep` that `is_blend`.
template <EmbeddingMetric M, class S = typename M::Scalar>
std::vector<RetrievalScores> score_sweep(const M& model, const AnyMetric<S>& scaled_row,
                                         double stretch, bool by_cosine, const Rows<S>& rows,
                                         const Labels& labels, const RefinementSweep& sweep,
                                         const Workers& workers) {
  std::vector<double> strengths;
  for (const Refinement& how : sweep.candidates) {
    if (is_blend(how)) strengths.push_back(how.strength);
  }
  if (strengths.empty()) return {};
  return score_blends<S>(embed_rows(model, rows, workers), embed_rows(scaled_row, rows, workers),
                         stretch, by_cosine, strengths,
                         Relevance(labels, labels, sweep.retrieval, true), workers);
}

}  // namespace detail

/// The refinement of `metric` that retrieves best among `rows`, and so is never worse there than
/// `metric` is. The rows should be of classes that `metric` was not trained on: see `class_folds`.
/// If `control` asks to stop, the best so far is returned. Throws Stopped if even the unchanged
/// metric has not been scored by then.
template <Refinable M, RowDataOf<typename M::Scalar> X>
RefinementChoice<M> choose_refinement(const M& metric, const X& rows, const Labels& labels,
                                      const RefinementSweep& sweep = {},
                                      const Control& control = {}) {
  using S = typename M::Scalar;
  detail::check_sweep(sweep);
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
    const Mahalanobis<S>& linear = detail::linear_part(metric);
    const Matrix<double> factor = linear.scaled_factor().template cast<double>();
    const std::vector<RetrievalScores> blends = detail::score_sweep(
        linear, AnyMetric<S>(Euclidean<S>(linear.scaler())),
        detail::length(detail::values_of(factor)) / std::sqrt(factor.cols()),
        !std::same_as<M, Mahalanobis<S>>,
        detail::Rows<S>::for_model(rows, metric.input_dimension()), labels, sweep, workers);
    auto next_blend = blends.begin();
    for (const Refinement& how : sweep.candidates) {
      if (control.stop.stop_requested()) break;
      std::optional<Refined<Mahalanobis<S>>> made;
      if (detail::is_blend(how)) {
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

/// The same for a model of any other kind. Unless it holds a `Mahalanobis` or curves of degree 1,
/// only the candidates of the identity rule are tried, with the spread that these rows have.
template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
  requires(!Refinable<M>)
RefinementChoice<AnyMetric<typename M::Scalar>> choose_refinement(const M& metric, const X& rows,
                                                                  const Labels& labels,
                                                                  const RefinementSweep& sweep = {},
                                                                  const Control& control = {}) {
  using S = typename M::Scalar;
  const auto given = detail::Rows<S>::for_model(rows, metric.input_dimension());
  const detail::Unwrapped<S> model = detail::unwrapped(metric);
  if (const auto* const linear = model.inner.template get_if<Mahalanobis<S>>()) {
    const auto erased = [&](auto choice) -> RefinementChoice<AnyMetric<S>> {
      return {model.wrap(detail::linear_part(choice.metric)), std::move(choice.report),
              std::move(choice.trials), choice.best};
    };
    return model.by_cosine
               ? erased(choose_refinement(Normalized(*linear), given, labels, sweep, control))
               : erased(choose_refinement(*linear, given, labels, sweep, control));
  }
  detail::check_sweep(sweep);
  RefinementChoice<AnyMetric<S>> choice{
      metric,
      {},
      {{{.strength = 0}, evaluate_retrieval(metric, given, labels, sweep.retrieval, control)}}};
  try {
    const detail::ModelBlend<S> blend(model.inner, &given, control);
    const std::vector<RetrievalScores> blends =
        detail::score_sweep(model.inner, blend.scaled_row(), blend.stretch(), model.by_cosine,
                            given, labels, sweep, detail::Workers(control));
    for (const Refinement& how : sweep.candidates) {
      if (!detail::is_blend(how)) continue;
      choice.trials.push_back({how, blends[choice.trials.size() - 1]});
      if (choice.trials.back().scores.*sweep.measure >
          choice.trials[choice.best].scores.*sweep.measure)
        choice.best = choice.trials.size() - 1;
    }
    choice.metric = model.wrap(blend.at(choice.trials[choice.best].refinement.strength));
    choice.report = {.stretch = blend.stretch(), .stretch_source = blend.source()};
  } catch (const Stopped&) {
    return choice;
  }
  return choice;
}

}  // namespace mensura
