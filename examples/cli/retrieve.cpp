#include <mensura/evaluate/verification.hpp>
#include <mensura/refine/choice.hpp>
#include <mensura/search/neighbour_index.hpp>

#include "commands.hpp"
#include "model_input.hpp"
#include "progress_bar.hpp"
#include "supervision_files.hpp"

namespace cli {
namespace {

using mensura::Mahalanobis;
using mensura::Refinement;

Result describe(const mensura::RetrievalScores& scores) {
  Result result{{"precision_at_1", scores.precision_at_1},
                {"r_precision", scores.r_precision},
                {"map_at_r", scores.map_at_r},
                {"map", scores.map},
                {"mean_reciprocal_rank", scores.mean_reciprocal_rank},
                {"queries", scores.queries},
                {"queries_without_match", scores.queries_without_match},
                {"excluded_by_camera", scores.excluded_by_camera}};
  for (const auto& [k, recall] : scores.recall_at) {
    result["at_k"].push_back({{"k", k}, {"recall", recall}, {"map", scores.map_at.at(k)}});
  }
  return result;
}

Result describe(const mensura::Verification& verification, double false_accept_rate) {
  Result result{{"auc", verification.auc()}, {"equal_error_rate", verification.equal_error_rate()}};
  const auto add = [&](const char* aim, const mensura::OperatingPoint& point) {
    result["thresholds"].push_back({{"aim", aim},
                                    {"threshold", point.threshold},
                                    {"accuracy", point.accuracy},
                                    {"true_accept_rate", point.true_accept_rate},
                                    {"false_accept_rate", point.false_accept_rate}});
  };
  add("accuracy", verification.best_accuracy());
  add("F1", verification.best_f_beta());
  add("false accepts", verification.at_false_accept_rate(false_accept_rate));
  return result;
}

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

/// The candidates that the rule and strength on the command line leave open.
std::vector<Refinement> candidates_for(const Arguments& args) {
  std::vector<Refinement> candidates = mensura::refinement_candidates();
  if (args.rule != "auto") {
    std::erase_if(candidates,
                  [&](const Refinement& each) { return to_string(each.rule) != args.rule; });
  }
  if (args.strength || args.data.empty()) {
    for (Refinement& each : candidates)
      each.strength = args.strength.value_or(Refinement{}.strength);
    candidates.erase(std::ranges::unique(candidates).begin(), candidates.end());
  }
  for (Refinement& each : candidates) each.keep_semidefinite = args.keep_semidefinite;
  return candidates;
}

template <class M, Real S>
Result refine_and_save(const M& metric, const mensura::ModelFile<S>& model, const Arguments& args) {
  const ProgressBar bar(args, "refine");
  const std::vector<Refinement> candidates = candidates_for(args);
  const auto finish = [&](const auto& refined, const Refinement& how) {
    mensura::save(refined.metric, args.output, model.metadata);
    return Result{{"rule", how.strength > 0 ? to_string(how.rule) : "unchanged"},
                  {"strength", how.strength},
                  {"clipped_eigenvalues", refined.report.clipped_eigenvalues},
                  {"matrices",
                   {describe("before", refined.report.before, args.json),
                    describe("after", refined.report.after, args.json)}}};
  };
  if (args.data.empty())
    return finish(candidates.front().apply(metric, bar.control()), candidates.front());

  const DataFile file = open_for(model, args.data, args);
  const auto choice = mensura::choose_refinement(metric, file.rows<S>(), file.labels(args.labels),
                                                 {.candidates = candidates}, bar.control());
  Result result = finish(choice, choice.trials[choice.best].refinement);
  for (const auto& [how, scores] : choice.trials) {
    result["sweep"].push_back({{"rule", how.strength > 0 ? to_string(how.rule) : "unchanged"},
                               {"strength", how.strength},
                               {"map_at_r", scores.map_at_r},
                               {"precision_at_1", scores.precision_at_1}});
  }
  return result;
}

template <Real S>
Result refine_model(const mensura::ModelFile<S>& model, const Arguments& args) {
  const auto* const cosine =
      model.metric.template get_if<mensura::Normalized<mensura::AnyMetric<S>>>();
  const auto* const linear =
      (cosine ? cosine->inner() : model.metric).template get_if<Mahalanobis<S>>();
  if (linear == nullptr)
    fail<mensura::DataError>(args.model, ": only a Mahalanobis metric can be refined");
  return cosine || args.cosine ? refine_and_save(mensura::Normalized(*linear), model, args)
                               : refine_and_save(*linear, model, args);
}

}  // namespace

Result refine(const Arguments& args) {
  if (args.rule == "auto" && args.data.empty()) {
    fail<mensura::OptionError>("--rule auto needs rows of held-out classes; give --validate");
  }
  if (!args.model.empty())
    return with_model(args, [&](const auto& model) { return refine_model(model, args); });
  if (args.head.empty() && args.matrix.empty())
    fail<mensura::OptionError>("refine needs MODEL, --head or --matrix");
  return in_precision(args, false, [&]<Real S>(S) {
    const auto metric = args.head.empty()
                            ? Mahalanobis<S>::from_matrix(read_numbers<double>(args.matrix))
                            : Mahalanobis<S>::from_factor(read_numbers<double>(args.head));
    return refine_model<S>({metric, {}}, args);
  });
}

Result evaluate(const Arguments& args) {
  return with_model(args, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const DataFile gallery = open_for(model, args.data, args);
    const FileRows<S> rows = gallery.rows<S>();
    if (!args.pairs.empty()) {
      const auto pairs = read_comparisons<mensura::Pair>(args.pairs);
      return describe(mensura::evaluate_verification(model.metric, rows, pairs, control_from(args)),
                      args.false_accept_rate);
    }
    mensura::RetrievalOptions options;
    if (!args.ks.empty()) options.ks = args.ks;
    if (!args.cameras.empty()) options.gallery_cameras = gallery.labels(args.cameras);
    if (args.queries.empty()) {
      return describe(mensura::evaluate_retrieval(model.metric, rows, gallery.labels(args.labels),
                                                  options, control_from(args)));
    }
    const DataFile queries = open_for(model, args.queries, args);
    if (!args.query_cameras.empty()) options.query_cameras = queries.labels(args.query_cameras);
    return describe(mensura::evaluate_retrieval(
        model.metric, queries.rows<S>(), queries.labels(args.query_labels), rows,
        gallery.labels(args.labels), options, control_from(args)));
  });
}

Result search(const Arguments& args) {
  return with_model(args, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const mensura::Control control = control_from(args);
    const mensura::NeighbourIndex index(
        model.metric, open_for(model, args.data, args).template rows<S>(), control);
    const Index k = args.k.value_or(10);
    const auto [ids, distances] =
        args.queries.empty()
            ? index.search_self(k, control)
            : index.search(open_for(model, args.queries, args).template rows<S>(), k, control);
    Result found = Result::array();
    for (Index i = 0; i < ids.rows(); ++i) {
      for (Index n = 0; n < ids.cols(); ++n) {
        found.push_back(
            {{"query", i}, {"rank", n + 1}, {"row", ids(i, n)}, {"distance", distances(i, n)}});
      }
    }
    return deliver({{"queries", ids.rows()}}, "neighbours", std::move(found), args);
  });
}

}  // namespace cli
