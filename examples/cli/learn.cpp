// The commands that train.

#include "command_options.hpp"

namespace cli {
namespace {

mensura::FitOptions options_from(const Arguments& args, Inputs& inputs, DataFile& file) {
  std::string names;
  for (const std::string& name : args.methods) names += (names.empty() ? "" : ",") + name;
  mensura::FitOptions options{
      .label = args.labels.empty() && file.is_table() ? args.csv.label : std::nullopt,
      .target = args.target,
      .time = args.time,
      .unlabelled = args.csv.unlabelled,
      .supervision = inputs.supervision(file),
      .method = {names, args.settings, args.precision},
      .tune = args.tune,
      .keep_rows = false,
      .partition = args.partition,
      .keep_columns = args.keep_columns};
  if (!args.encoder.types.empty() || !args.encoder.missing.empty()) options.encoder = args.encoder;
  DataFile& grouped = args.queries.empty() ? file : inputs.data(args.queries);
  if (!args.queries.empty()) {
    options.queries = grouped;
    if (!args.matches.empty()) options.supervision = inputs.matches(grouped, file);
  }
  if (!args.groups.empty()) options.group_of_row = inputs.groups(grouped).as<std::string>();
  if (!args.groups.empty() && options.group_of_row.empty()) options.groups = args.groups;
  inputs.refuse_unknown_columns();
  return options;
}

void add_findings(const mensura::ModelReport& report, const Arguments& args, Inputs& inputs,
                  Result& result) {
  if (!report.notes.empty()) result["report"] = report.notes;
  if (args.json && !report.columns.empty()) result["encoder"] = cli::describe(report.columns);
  if (args.json) result["schema"] = cli::describe(report.schema);
  inputs.note(report);
}

Result describe(const mensura::MethodScore& each, const mensura::ModelReport& report) {
  Result line{{"method", each.method}};
  if (report.measure == "error") {
    line.update(
        {{"error_percent", 100 * each.score}, {"spread_percent", or_null(each.spread, 100)}});
  } else if (report.measure == "rmse" || report.measure == "f1") {
    line.update({{report.measure, each.score}, {"spread", or_null(each.spread)}});
  } else {
    line.update({{report.measure, each.score},
                 {"precision_at_1", or_null(each.precision_at_1)},
                 {"gain", each.gain_low ? Result(each.score - report.methods[0].score) : Result()},
                 {"low", or_null(each.gain_low)},
                 {"high", or_null(each.gain_high)}});
  }
  for (const auto& [name, score] :
       {std::pair<std::string, std::optional<double>>("mean", each.mean),
        {"known_groups", each.known}}) {
    if (score)
      line[report.measure == "error" ? name + "_percent" : name] =
          *score * (report.measure == "error" ? 100 : 1);
  }
  return line;
}

Outcome compare(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data(args.data);
  mensura::CompareOptions how{args.folds};
  if (!args.vote.empty()) how.vote = args.vote.applied_to({});
  const mensura::ModelReport report =
      Model::compare(file, options_from(args, inputs, file), how, args.control);
  Result result{{"rows", report.rows}};
  if (report.features > 0) result["features"] = report.features;
  if (report.classes > 0) result["classes"] = report.classes;
  if (report.queries > 0) result["queries"] = report.queries;
  result["folds_tested"] = report.folds;
  if (report.features > 0) result["k"] = how.vote.value_or(mensura::Vote{}).voters();
  add_findings(report, args, inputs, result);
  for (const mensura::MethodScore& each : report.methods)
    result["methods"].emplace_back(describe(each, report))["fit_seconds"] =
        or_null(each.fit_seconds);
  return {result};
}

Outcome fit(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data(args.data);
  const mensura::FitOptions options = options_from(args, inputs, file);
  const auto [model, report] = Model::fit(file, options, args.control);
  model.save(output_path(args));

  const std::string method = model.metadata().notes.at("method");
  Result result{{"method", method},
                {"rows", report.rows},
                {"inputs", model.input_dimension()},
                {"outputs", model.output_dimension()},
                {"stop_reason", to_string(report.stop_reason)},
                {"steps", report.steps}};
  if (report.first_loss) result["first_loss"] = *report.first_loss;
  if (report.last_loss) result["last_loss"] = *report.last_loss;
  result["rank"] = report.rank;
  if (report.eigengap) result["eigengap"] = *report.eigengap;
  result.update({{"chosen", report.chosen}, {"choices", report.choices}});
  add_findings(report, args, inputs, result);
  if (const std::optional<mensura::HeldOutScore>& score = report.held_out) {
    result["held_out"] = {{"measure", score->measure},
                          {"count", score->count},
                          {"learned", score->learned},
                          {"untrained", score->untrained}};
  }
  result["warnings"] = Result::array();
  if (report.queries > 0) result.update({{"queries", report.queries}, {"matches", report.matches}});
  for (const mensura::MethodScore& each : report.methods)
    result["candidates"].emplace_back(describe(each, report))["chosen"] = each.method == method;
  return {result};
}

}  // namespace

void add_learning_commands(CLI::App& app, Arguments& args) {
  CommandOptions compare(app, args, "compare", cli::compare,
                         "Held-out k-NN error or retrieval, and fit time, of several methods");
  compare.data("Labelled rows, or documents");
  compare.encoder();
  compare.labels();
  for (CLI::Option* const targets : compare.targets()) targets->excludes("--labels");
  compare.matches(
      compare.file("--queries", args.queries, "Rows that should find their documents in DATA")
          ->excludes("--labels", "--target", "--targets"));
  compare.list("--methods", args.methods,
               "The methods to compare with no learning; by default straight,cdml,auto; for "
               "targets mlkr,auto; for "
               "retrieval adapter,cdml");
  compare.value("--folds", args.folds, "How many of the five folds to test on");
  compare.hold_outs();
  compare.vote();
  compare.settings();

  CommandOptions fit(app, args, "fit", cli::fit, "Learn a metric and save it");
  fit.data("The rows, or the documents");
  fit.encoder();
  fit.list("--method", args.methods,
           "auto (the default), tokens, column-weights, network, cdml, adapter, straight, rkml, "
           "adaptive-rkml, nystrom, nca, lmnn, "
           "mlkr, itml, mmc, sdml, lsml, scml, lfda, rca, kissme, whitening, pca or euclidean");
  fit.output("the model", "PATH")->required();
  const auto [targets, target] = fit.targets();
  const std::vector<CLI::Option*> supervision{
      fit.labels(),
      fit.file("--tags", args.tags, "A file of rows x tags, or text with a line of tags per row"),
      targets,
      target,
      fit.file("--pairs", args.pairs, "A file of first, second, similar and perhaps weight"),
      fit.file("--triplets", args.triplets, "A file of anchor, positive, negative, perhaps weight"),
      fit.file("--quadruplets", args.quadruplets,
               "A file of near_first, near_second, far_first, far_second and perhaps weight"),
      fit.file("--queries", args.queries, "Rows that should find their documents in DATA")};
  fit.matches(supervision.back());
  CLI::Option* const tune = fit.flag(
      "--tune", args.tune, "Cross-validate cdml's settings or several methods, and no learning");
  for (std::size_t i = 1; i < supervision.size(); ++i) {
    tune->excludes(supervision[i]);
    for (std::size_t j = 0; j < i; ++j) supervision[i]->excludes(supervision[j]);
  }
  fit.hold_outs();
  fit.partition();
  fit.keep_columns();
  fit.settings();
}

}  // namespace cli
