#include <mensura/model/front_end.hpp>

#include "calibration.hpp"
#include "kept_cells.hpp"
#include "problem.hpp"
#include "record_problem.hpp"
#include "state.hpp"

namespace mensura {
namespace detail {

/// When tuning, "cdml" is the usual method and stands for its ready list of settings, and no
/// learning comes last.
inline std::vector<Learner> learners_to_fit(Learners& learners, bool tune) {
  std::vector<Learner> all;
  const std::vector<std::string> names = learners.names(tune ? "cdml" : learners.usual_method());
  for (const std::string& name : names) {
    const Learner learner = learners.make(name);
    if (!tune || name != "cdml") {
      all.push_back(learner);
      continue;
    }
    for (const Cdml& each : cdml_candidates(std::get<Cdml>(learner.options))) {
      all.push_back({concat("cdml --degree ", each.degree.value_or(2), " --noise ", each.noise,
                            each.dropout ? concat(" --dropout ", *each.dropout) : ""),
                     each, learner.is_scaling_given});
    }
  }
  if (!learners.unused().empty()) fail<OptionError>("the method does not have ", learners.unused());
  if (!tune && all.size() > 1) fail<OptionError>("several methods need the tune option");
  if (tune && std::ranges::count(names, "euclidean") == 0)
    all.push_back(learners.make("euclidean"));
  return all;
}

/// A fit that starts from a model must see the rows as that does, so it takes its encoder.
inline std::optional<TableEncoder> inherited_encoder(const Learners& learners,
                                                     const Problem& problem,
                                                     const FitOptions& options, bool is_encoded) {
  const std::optional<Model>& start = learners.start();
  if (!start) return std::nullopt;
  if (is_encoded && !start->metadata().encoder)
    fail<DataError>(learners.start_name(), ": was fitted to plain numbers, and ",
                    problem.rows.name(), " needs an encoder");
  if (options.encoder)
    fail<OptionError>(learners.start_name(),
                      ": its encoder has settled the columns' types and gaps");
  return start->metadata().encoder;
}

/// For a learner that holds no rows out by itself: the votes on some, from fits without them. There
/// are none if the rows are too few, or the fit is stopped.
template <Real S>
VoteErrors validate_anew(const Learner& learner, const Rows<S>& rows, const Targets& targets,
                         const Report& report, const Control& control) try {
  if (report.stop_reason == StopReason::stopped) return {};
  constexpr Index enough = 250;  // A coverage of 90% then has a standard error of 2 points.
  const Control quiet{.seed = control.seed, .threads = control.threads, .stop = control.stop};
  const HoldOut<Targets> held_out(rows, targets, {.tested = enough, .most_voters = rows.rows()},
                                  quiet);
  std::vector<Points<S>> embeddings;
  for (const auto& fold : held_out.folds()) {
    const RefitRows<S> seen = refit_on(rows, fold.train);
    const auto fitted =
        learner.fit(rows_at(seen.to_learn_from, fold.train), fold.supervision, quiet);
    if (fitted.report.stop_reason == StopReason::stopped) return {};
    embeddings.push_back(
        embed_points(fitted.metric, rows_at(seen.to_embed(), fold.judged), Workers(quiet)));
  }
  return embeddings.empty() ? VoteErrors{} : held_out.vote_errors<S>(embeddings, quiet);
} catch (const Stopped&) {
  return {};
}

/// The model without its known rows. Unless an `encoder` is given, one is learned if `is_encoded`.
template <Real S>
FittedModel fit_problem(const Problem& problem, std::vector<Learner> candidates,
                        std::optional<TableEncoder> encoder, bool is_encoded,
                        const FitOptions& options, const Control& control) {
  ModelReport report;
  std::optional<DataFrame> table;
  if (is_encoded && !encoder)
    encoder = problem.fit_encoder(table.emplace(problem.table()), candidates, report);
  // A model that is trained on keeps the form of its metric, so its groups are no case apart.
  for (Learner& each : candidates)
    each = table ? each.suited(encoder) : each.suited(encoder.has_value());
  const Rows<S> rows = table && !problem.queries ? problem.encoded<S>(*encoder, std::move(*table))
                                                 : problem.numbers<S>(encoder);

  std::size_t best = 0;
  auto [metric, learned] = [&]() -> Fitted<AnyMetric<S>> {
    if (problem.queries && !options.tune)
      return candidates[0].fit(problem.query_rows<S>(encoder), rows,
                               *problem.supervision.get_if<Matches>(), control);
    if (!options.tune) return candidates[0].fit(rows, problem.supervision, control);
    if (!problem.has<Labels>()) fail<OptionError>("the tune option needs labels");
    auto choice =
        choose_learner(candidates, rows, *problem.supervision.get_if<Labels>(), {}, control);
    report.measure = "error";
    for (const CrossValidation& trial : choice.trials)
      report.methods.push_back(
          {candidates[report.methods.size()].name, trial.error, trial.spread, trial.fit_seconds});
    best = choice.best;
    return {std::move(choice.metric), std::move(choice.report)};
  }();
  if (encoder) add_encoding(report, learned);
  static_cast<Report&>(report) = std::move(learned);
  if (encoder) report.columns = encoder->columns();

  Metadata metadata = problem.metadata(encoder);
  metadata.notes["method"] = candidates[best].name;
  metadata.vote = report.vote;
  if (const auto* const targets = problem.supervision.get_if<Targets>()) {
    VoteErrors held_out{.vote = report.vote.value_or(Vote{}), .votes = report.held_out_votes};
    // Leaving rows out in turn will do for a metric that saw no target, unless that shows them
    // their future.
    const bool needs_hold_out =
        !candidates[best].is_unsupervised() || problem.relations().has_time();
    if (!held_out.votes && options.intervals && needs_hold_out)
      held_out = validate_anew(candidates[best], rows, *targets, report, control);
    if (held_out.votes)
      metadata.calibration = Calibration::of(*held_out.votes, held_out.vote, *targets,
                                             !problem.relations().partitions.empty());
  }
  report.held_out_votes.reset();
  return {Model(metric, metadata), std::move(report)};
}

/// The model of a table or an array, without its known rows.
inline FittedModel fit_rows(const Sources& sources, const FitOptions& options, Learners& learners,
                            const Control& control) {
  std::vector<Learner> candidates = learners_to_fit(learners, options.tune);
  LabelNeed need = LabelNeed::certain;
  if (!options.tune && candidates[0].is_unsupervised()) {
    const bool is_labelled =
        options.labelled.value_or(options.keep_rows || candidates[0].name == "euclidean");
    need = is_labelled ? LabelNeed::likely : LabelNeed::none;
  }
  const Problem problem(sources, options, learners, need);
  bool is_encoded = std::ranges::any_of(
      candidates, [&](const auto& each) { return problem.is_encoded_for(each); });
  const std::optional<TableEncoder> encoder =
      inherited_encoder(learners, problem, options, is_encoded);
  is_encoded = is_encoded || encoder;

  const auto fit = problem.is_in_double(is_encoded) ? fit_problem<double> : fit_problem<float>;
  FittedModel fitted = fit(problem, candidates, encoder, is_encoded, options, control);
  problem.describe(fitted.report);
  return fitted;
}

}  // namespace detail

FittedModel Model::fit(const Data& data, const FitOptions& options, const Control& control) {
  detail::Learners learners(options.method);
  detail::Sources sources(data, options, control);
  FittedModel fitted = detail::RecordProblem::suits(sources, options, learners)
                           ? detail::RecordProblem(sources, options, learners, control).fit()
                           : detail::fit_rows(sources, options, learners, control);
  if (!options.keep_columns.empty()) {
    const Model& model = fitted.model;
    Metadata metadata = model.metadata();
    metadata.kept_columns = detail::columns_to_keep(
        options.keep_columns, detail::input_for(model, DataFile(sources.rows), control));
    fitted.model = with_metric(model, [&](const auto& metric) { return Model(metric, metadata); });
  }
  if (!options.keep_rows) return fitted;

  AddOptions known{.target = options.target, .partitions = options.partitions};
  if (!options.queries) known.group_of_row = options.group_of_row;
  const Supervision& given = options.supervision;
  if (given.has_value() && (sources.has<Tags>() || sources.has<Labels>() ||
                            sources.has<Targets>() || sources.has<TargetsWithGaps>()))
    known.supervision = given;
  fitted.model.add(DataFile(sources.rows), known,
                   {.seed = control.seed, .threads = control.threads});
  return fitted;
}

}  // namespace mensura
