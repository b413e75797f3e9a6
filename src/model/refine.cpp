#include <mensura/model/front_end.hpp>
#include <mensura/model/refine.hpp>

#include "state.hpp"

namespace mensura {
namespace detail {
namespace {

/// The candidates that `options` leave open.
std::vector<Refinement> refinements_for(const RefineOptions& options) {
  if (options.labels ? !options.rows : !options.rule)
    fail<OptionError>("choosing a rule needs rows of held-out classes, with their labels");
  std::vector<Refinement> all = refinement_candidates();
  std::erase_if(all,
                [&](const Refinement& each) { return options.rule && each.rule != options.rule; });
  for (Refinement& each : all) {
    if (options.strength || !options.labels)
      each.strength = options.strength.value_or(Refinement{}.strength);
    each.keep_semidefinite = options.keep_semidefinite;
    each.flip = options.flip;
  }
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

template <Real S>
RefinementChoice<Model> refine(const Model& model, AnyMetric<S> metric,
                               const RefineOptions& options, const Control& control) {
  using Cosine = Normalized<AnyMetric<S>>;
  const std::vector<Refinement> candidates = refinements_for(options);
  const bool adds_cosine = options.cosine && metric.template get_if<Cosine>() == nullptr;
  if (adds_cosine) metric = Cosine(metric);
  const auto result = [&](const auto& refined, const std::vector<RefinementTrial>& trials,
                          std::size_t best) -> RefinementChoice<Model> {
    Metadata metadata = model.metadata();
    if (metadata.vote && (trials[best].refinement.strength > 0 || adds_cosine))
      metadata.vote = {metadata.vote->rule};  // Its temperature was for the old distances.
    if (trials[best].refinement.strength > 0 || adds_cosine) metadata.calibration.reset();
    return {Model(refined.metric, metadata), refined.report, trials, best};
  };
  const Refinement& first = candidates.front();
  if (!options.rows) return result(first.apply(metric, control), {{first, {}}}, 0);
  const Rows<S> rows = input_for(model, *options.rows, control).rows<S>();
  if (!options.labels) return result(first.apply(metric, rows, control), {{first, {}}}, 0);

  const auto choice = choose_refinement(
      metric, rows, *options.labels,
      {.candidates = candidates, .retrieval = {.junk = options.junk, .unlabelled = {""}}}, control);
  if (choice.trials.size() == 1)
    fail<OptionError>("the ", to_string(first.rule),
                      " rule needs a Mahalanobis metric or curves of degree 1; other models take "
                      "the identity rule");
  return result(choice, choice.trials, choice.best);
}

}  // namespace
}  // namespace detail

RefinementChoice<Model> refine(const Model& model, const RefineOptions& options,
                               const Control& control) {
  return with_metric(
      model, [&](const auto& metric) { return detail::refine(model, metric, options, control); });
}

}  // namespace mensura
