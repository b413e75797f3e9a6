#include <mensura/refine/choice.hpp>

#include "commands.hpp"
#include "progress_bar.hpp"

namespace cli {
namespace {

using mensura::Mahalanobis;
using mensura::Refinement;

Result describe(const char* stage, const mensura::MatrixSummary& matrix, bool with_spectrum) {
  const auto or_null = [](const Number& value) { return value ? Result(*value) : Result(); };
  Result result{{"matrix", stage},
                {"trace", matrix.trace},
                {"frobenius_norm", matrix.frobenius_norm},
                {"trace_over_norm", or_null(matrix.trace_over_norm)},
                {"norm_over_trace", or_null(matrix.norm_over_trace)},
                {"largest_eigenvalue", matrix.spectrum.maxCoeff()},
                {"least_eigenvalue", matrix.spectrum.minCoeff()}};
  if (with_spectrum)
    result["spectrum"] = std::vector(matrix.spectrum.begin(), matrix.spectrum.end());
  return result;
}

Result describe(const Refinement& how) {
  return {{"rule", how.strength > 0 ? to_string(how.rule) : "unchanged"},
          {"strength", how.strength}};
}

/// The candidates that the rule and strength on the command line leave open.
std::vector<Refinement> candidates_for(const Arguments& args) {
  std::vector<Refinement> candidates = mensura::refinement_candidates();
  std::erase_if(candidates, [&](const Refinement& each) {
    return args.rule == "auto" ? args.flip && each.flip
                               : to_string(each.rule) != args.rule || each.flip;
  });
  if (args.strength || args.data.empty()) {
    for (Refinement& each : candidates)
      each.strength = args.strength.value_or(Refinement{}.strength);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  }
  for (Refinement& each : candidates) {
    each.keep_semidefinite = args.keep_semidefinite;
    each.flip = each.flip || args.flip;
  }
  return candidates;
}

template <Real S>
Result refine_model(const mensura::ModelFile<S>& model, const Arguments& args, Inputs& inputs) {
  using Any = mensura::AnyMetric<S>;
  const bool adds_cosine =
      args.cosine && model.metric.template get_if<mensura::Normalized<Any>>() == nullptr;
  const Any metric = adds_cosine ? Any(mensura::Normalized<Any>(model.metric)) : model.metric;
  const ProgressBar bar(args, "refine");
  const std::vector<Refinement> candidates = candidates_for(args);
  const auto finish = [&](const auto& refined, const Refinement& how) {
    mensura::Metadata metadata = model.metadata;
    if (metadata.vote && (how.strength > 0 || adds_cosine))
      metadata.vote = {metadata.vote->rule};  // Distances change.
    mensura::save(refined.metric, output_path(args), metadata);
    const mensura::RefinementReport& report = refined.report;
    Result result = describe(how);
    if (report.stretch) {
      result.update({{"stretch", *report.stretch}, {"measured_on", report.stretch_source}});
      return result;
    }
    result.update({{"flip", how.flip},
                   {"clipped_eigenvalues", report.clipped_eigenvalues},
                   {"matrices",
                    {describe("before", report.before, args.json),
                     describe("after", report.after, args.json)}}});
    return result;
  };
  const Refinement& first = candidates.front();
  if (!args.spread_rows.empty())
    return finish(first.apply(metric, inputs.data_for(model, args.spread_rows).template rows<S>(),
                              bar.control()),
                  first);
  if (args.data.empty()) return finish(first.apply(metric, bar.control()), first);

  DataFile& file = inputs.data_for(model, args.data);
  const auto choice = mensura::choose_refinement(
      metric, file.rows<S>(), inputs.labels(file, args.labels),
      {.candidates = candidates, .retrieval = {.junk = args.junk, .unlabelled = {""}}},
      bar.control());
  if (choice.trials.size() == 1)
    throw mensura::OptionError(
        "the " + args.rule +
        " rule needs a Mahalanobis metric; other models take the identity rule");
  Result result = finish(choice, choice.trials[choice.best].refinement);
  for (const auto& [how, scores] : choice.trials) {
    result["sweep"]
        .emplace_back(describe(how))
        .update({{"map_at_r", scores.map_at_r},
                 {"precision_at_1", scores.precision_at_1},
                 {"flip", how.flip}});
  }
  return result;
}

}  // namespace

Outcome refine(const Arguments& args, Inputs& inputs) {
  if (args.rule == "auto" && args.data.empty())
    throw mensura::OptionError("--rule auto needs rows of held-out classes; give --validate");
  if (!args.model.empty())
    return with_model(args, inputs, [&](const auto& model) {
      return Outcome{refine_model(model, args, inputs)};
    });
  if (args.head.empty() && args.matrix.empty())
    throw mensura::OptionError("refine needs MODEL, --head or --matrix");
  return in_precision(args, false, [&]<Real S>(S) {
    const auto metric = args.head.empty() ? Mahalanobis<S>::from_matrix(inputs.matrix(args.matrix))
                                          : Mahalanobis<S>::from_factor(inputs.matrix(args.head));
    return Outcome{refine_model<S>({metric, {}}, args, inputs)};
  });
}

}  // namespace cli
