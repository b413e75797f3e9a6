#include <mensura/evaluate/splits.hpp>
#include <mensura/evaluate/verification.hpp>
#include <mensura/refine/choice.hpp>
#include <mensura/search/neighbour_index.hpp>

#include "commands.hpp"
#include "progress_bar.hpp"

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

mensura::RetrievalOptions retrieval_options(const Arguments& args) {
  mensura::RetrievalOptions options{.junk = args.junk, .unlabelled = {""}};
  if (!args.ks.empty()) options.ks = args.ks;
  return options;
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
Result refine_and_save(const M& metric, const mensura::ModelFile<S>& model, const Arguments& args,
                       Inputs& inputs) {
  const ProgressBar bar(args, "refine");
  const std::vector<Refinement> candidates = candidates_for(args);
  const auto finish = [&](const auto& refined, const Refinement& how) {
    mensura::save(refined.metric, output_path(args), model.metadata);
    return Result{{"rule", how.strength > 0 ? to_string(how.rule) : "unchanged"},
                  {"strength", how.strength},
                  {"clipped_eigenvalues", refined.report.clipped_eigenvalues},
                  {"matrices",
                   {describe("before", refined.report.before, args.json),
                    describe("after", refined.report.after, args.json)}}};
  };
  if (args.data.empty())
    return finish(candidates.front().apply(metric, bar.control()), candidates.front());

  DataFile& file = inputs.data_for(model, args.data);
  const auto choice = mensura::choose_refinement(
      metric, file.rows<S>(), inputs.labels(file, args.labels),
      {.candidates = candidates, .retrieval = retrieval_options(args)}, bar.control());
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
Result refine_model(const mensura::ModelFile<S>& model, const Arguments& args, Inputs& inputs) {
  const auto* const cosine =
      model.metric.template get_if<mensura::Normalized<mensura::AnyMetric<S>>>();
  const auto* const linear =
      (cosine ? cosine->inner() : model.metric).template get_if<Mahalanobis<S>>();
  if (linear == nullptr)
    throw mensura::DataError(args.model + ": only a Mahalanobis metric can be refined");
  return cosine || args.cosine ? refine_and_save(mensura::Normalized(*linear), model, args, inputs)
                               : refine_and_save(*linear, model, args, inputs);
}

/// The lines of a search, which runs a batch of queries at a time as they are written.
template <Real S>
struct SearchLines {
  std::shared_ptr<const mensura::NeighbourIndex<mensura::AnyMetric<S>>> index;
  std::optional<mensura::FileRows<S>> rows;  ///< Empty for the index's own.
  std::vector<Index> queries;
  Labels query_ids;
  Labels ids;
  Index k;
  mensura::Control control;

  [[nodiscard]] std::vector<std::string> columns() const {
    std::vector<std::string> names{"query", "rank", "row", "distance"};
    if (query_ids.size() > 0) names.emplace_back("query_id");
    if (ids.size() > 0) names.emplace_back("id");
    return names;
  }

  void operator()(const Listing::Write& write) const {
    Listing::Line line;
    const Index batch_size = std::clamp<Index>(500'000 / std::min(k, index->size() + 1), 1, 3072);
    in_batches(queries, batch_size, [&](std::span<const Index> batch) {
      const auto [found, distances] =
          rows ? index->search(mensura::select_rows(*rows, batch), k, control)
               : index->search_self(batch, k, control);
      for (Index i = 0; i < found.rows(); ++i) {
        for (Index n = 0; n < found.cols(); ++n) {
          line = {batch[i], n + 1, found(i, n), distances(i, n)};
          if (query_ids.size() > 0) line.emplace_back(query_ids[batch[i]]);
          if (ids.size() > 0) line.emplace_back(ids[found(i, n)]);
          write(line);
        }
      }
    });
  }
};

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

Outcome evaluate(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) -> Outcome {
    const mensura::Control control = control_from(args);
    DataFile& gallery = inputs.data_for(model, args.data);
    const mensura::FileRows<S> rows = rows_to_compare(model, gallery, inputs, control);
    if (!args.pairs.empty()) {
      return {describe(
          mensura::evaluate_verification(model.metric, rows, inputs.pairs(gallery), control),
          args.false_accept_rate)};
    }
    const Labels labels = inputs.labels(gallery, args.labels);
    mensura::RetrievalOptions options = retrieval_options(args);
    if (!args.cameras.empty()) options.gallery_cameras = inputs.cameras(gallery, args.cameras);
    if (args.queries.empty())
      return {describe(mensura::evaluate_retrieval(model.metric, rows, labels, options, control))};
    DataFile& queries = inputs.data_for(model, args.queries);
    if (!args.query_cameras.empty())
      options.query_cameras = inputs.cameras(queries, args.query_cameras);
    return {describe(mensura::evaluate_retrieval(
        model.metric, rows_to_compare(model, queries, inputs, control),
        inputs.labels(queries, args.query_labels), rows, labels, options, control))};
  });
}

Outcome search(const Arguments& args, Inputs& inputs) {
  const Index k = args.k.value_or(10);
  if (k < 1) throw mensura::OptionError("k is " + std::to_string(k) + "; it must be at least 1");
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const mensura::Control control = control_from(args);
    DataFile& gallery = inputs.data_for(model, args.data);
    const auto index = std::make_shared<mensura::NeighbourIndex<mensura::AnyMetric<S>>>(
        model.metric, rows_to_compare(model, gallery, inputs, control), control);
    const Labels ids = inputs.ids(gallery, args.labels);
    SearchLines<S> lines{index, {}, all_rows(gallery.size()), ids, ids, k, control};
    if (!args.junk.empty()) {
      lines.queries = inputs.labels(gallery, args.labels).rows_except(args.junk);
      for (Index row = 0; row < gallery.size(); ++row) {
        if (!std::ranges::binary_search(lines.queries, row)) index->remove(row);
      }
    }
    if (!args.queries.empty()) {
      const DataFile& queries = inputs.data_for(model, args.queries);
      const mensura::FileRows<S>& rows =
          lines.rows.emplace(rows_to_compare(model, queries, inputs, control));
      lines.queries = all_rows(queries.size());
      lines.query_ids = queries.ids();
      // Nothing may be printed before a bad query is refused.
      in_batches(lines.queries, 3072, [&](std::span<const Index> batch) {
        static_cast<void>(model.metric.embed(mensura::select_rows(rows, batch), control));
      });
    }
    return Outcome{Result{{"queries", lines.queries.size()}},
                   Listing{"neighbours", lines.columns(), lines}};
  });
}

}  // namespace cli
