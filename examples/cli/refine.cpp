#include "command_options.hpp"

namespace cli {
namespace {

Result describe(const char* stage, const mensura::MatrixSummary& matrix, bool with_spectrum) {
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

Result describe(const mensura::Refinement& how) {
  return {{"rule", how.strength > 0 ? to_string(how.rule) : "unchanged"},
          {"strength", how.strength}};
}

/// MODEL, or one of --head or --matrix.
Model model_from(const Arguments& args, Inputs& inputs) {
  if (!args.model.empty()) return inputs.model();
  if ((args.head + args.matrix).empty())
    throw mensura::OptionError("refine needs MODEL, --head or --matrix");
  const auto values = inputs.read(mensura::read_matrix<double>, args.head + args.matrix);
  const mensura::Precision precision = args.precision.value_or(mensura::Precision::float32);
  return args.head.empty() ? model_from_matrix(values, precision)
                           : model_from_factor(values, precision);
}

Outcome refine(const Arguments& args, Inputs& inputs) {
  if (!args.refine.rule && args.data.empty())
    throw mensura::OptionError("--rule auto needs rows of held-out classes; give --validate");
  const Model model = model_from(args, inputs);
  mensura::RefineOptions options = args.refine;
  options.junk = args.junk;
  if (const std::string path = args.data + args.spread_rows; !path.empty()) {
    DataFile& file = inputs.data_for(model, path);
    options.rows = file;
    if (!args.data.empty()) options.labels = inputs.labels(file, args.labels);
  }
  const auto [refined, report, trials, best] = mensura::refine(model, options, args.control);
  refined.save(output_path(args));

  Result result = describe(trials[best].refinement);
  if (report.stretch) {
    result.update({{"stretch", *report.stretch}, {"measured_on", report.stretch_source}});
  } else {
    result.update({{"flip", trials[best].refinement.flips()},
                   {"clipped_eigenvalues", report.clipped_eigenvalues},
                   {"matrices",
                    {describe("before", report.before, args.json),
                     describe("after", report.after, args.json)}}});
  }
  if (!options.labels) return {result};
  for (const auto& [how, scores] : trials) {
    Result& line = result["sweep"].emplace_back(describe(how));
    line.update({{"map_at_r", scores.map_at_r}, {"precision_at_1", scores.precision_at_1}});
    line["flip"] = how.flips();
  }
  return {result};
}

}  // namespace

void add_refine_command(CLI::App& app, Arguments& args) {
  CommandOptions refine(app, args, "refine", cli::refine, "Refine a model for unseen classes");
  refine.file("MODEL", args.model, "A model file");
  refine.file("--head", args.head, "Or a linear layer's weights, outputs x inputs")
      ->excludes("MODEL");
  refine.file("--matrix", args.matrix, "Or a matrix M")->excludes("MODEL", "--head");
  const auto set_rule = [&rule = args.refine.rule](const std::string& name) {
    if (name != "auto")
      rule = value_called(name, mensura::Refinement::Rule::diagonal, "--rule, unless it is auto,");
  };
  refine.each("--rule", "identity, diagonal, random or auto", set_rule)->required();
  refine.value("--strength", args.refine.strength,
               "From 0 to 1; by default the best on --validate, else 0.5");
  refine.flag("--keep-semidefinite", args.refine.keep_semidefinite,
              "Limit the diagonal rule so that the matrix stays positive semi-definite");
  refine.flag("--cosine", args.refine.cosine, "Compare by cosine");
  refine.data("Rows of held-out classes", "--validate");
  refine.labels_with_junk();
  refine.flag("--flip,!--clip", args.refine.flip,
              "Negative eigenvalues change sign, or become 0; by default the diagonal rule flips");
  refine
      .file("--rows", args.spread_rows, "For a model with no matrix: rows like its training rows")
      ->excludes("--validate");
  refine.output("the model", "PATH")->required();
}

}  // namespace cli
