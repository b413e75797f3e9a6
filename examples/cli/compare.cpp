#include <algorithm>
#include <cmath>

#include <mensura/core/selected_rows.hpp>

#include "commands.hpp"
#include "learning.hpp"
#include "progress_bar.hpp"

namespace cli {

namespace {

/// Row i is in fold i mod 5, unless the classes repeat in step with that.
std::vector<mensura::Split> folds_for(const Labels& labels, const Arguments& args) {
  std::vector<mensura::Split> splits = mensura::interleaved_folds(labels.size());
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    const auto in_first_fold = [&](Index row) { return row % 5 == members.front() % 5; };
    if (members.size() >= 8 && std::ranges::all_of(members, in_first_fold)) {
      return mensura::stratified_folds(labels, 5, args.seed);
    }
  }
  return splits;
}

template <class X>
std::vector<mensura::Split> splits_for(const X& rows, const Labels& labels, const Arguments& args) {
  return mensura::keep_copies_together(folds_for(labels, args), rows, labels);
}

template <class X>
std::vector<mensura::Split> splits_for(const X& rows, const mensura::Targets& targets,
                                       const Arguments& /*args*/) {
  return mensura::keep_copies_together(mensura::interleaved_folds(targets.size()), rows);
}

std::vector<Method> methods_to_compare(const Arguments& args, Inputs& inputs, bool has_targets) {
  std::vector<std::string> names = args.methods;
  if (names.empty()) names = {has_targets ? "mlkr" : "straight", has_targets ? "auto" : "cdml"};
  std::erase(names, "euclidean");
  names.insert(names.begin(), "euclidean");
  std::vector<Method> methods;
  Settings unused = args.settings;
  for (const std::string& name : names) {
    make_learner(name, unused, inputs);
    Settings settings = args.settings;
    methods.push_back({name, make_learner(name, settings, inputs)});
  }
  if (!unused.flags().empty()) inputs.warn("none of the methods has " + unused.flags());
  return methods;
}

Result describe(const Method& method, const mensura::CrossValidation& held_out, bool are_labels,
                Inputs& inputs) {
  for (const mensura::Warning& warning : held_out.warnings) {
    using Kind = mensura::Warning::Kind;
    if (warning.kind == Kind::doubtful_labels || warning.kind == Kind::rounding_noise)
      inputs.warn(warning.message);
  }
  const double factor = are_labels ? 100 : 1;
  return {{"method", method.name},
          {are_labels ? "error_percent" : "rmse", factor * held_out.error},
          {are_labels ? "spread_percent" : "spread",
           held_out.fold_errors.size() > 1 ? Result(factor * held_out.spread) : Result()},
          {"fit_seconds", held_out.fit_seconds}};
}

/// `known` has the rows of `file` that `supervision` is about.
template <Real S, class Supervision>
Result compare_on(const DataFile& file, const std::vector<Index>& known,
                  const Supervision& supervision, const Arguments& args, Inputs& inputs) {
  constexpr bool are_labels = std::same_as<Supervision, Labels>;
  const std::vector<Method> methods = methods_to_compare(args, inputs, !are_labels);
  if (args.folds && (*args.folds < 1 || *args.folds > 5))
    throw mensura::OptionError("--folds must be between 1 and 5");
  const auto is_encoded = [&](const Method& method) { return encodes(method, file, args, inputs); };
  const mensura::EncoderOptions options =
      inputs.encoder_options().value_or(mensura::EncoderOptions{});

  // The encoder of all rows only finds copies, and what the user should know. No fold uses it.
  Result encoding;
  mensura::DataFrame table;
  std::optional<mensura::SelectedRows<S>> rows;
  std::vector<mensura::Split> splits;
  if (std::ranges::any_of(methods, is_encoded)) {
    table = file.frame().select(known);
    const auto [encoder, report] = mensura::TableEncoder::fit(table, supervision, options);
    splits = splits_for(encoder.template encode<S>(table, control_from(args)), supervision, args);
    for (const mensura::Warning& warning : report.warnings) inputs.warn(warning.message);
    encoding = {{"report", report.notes}, {"encoder", describe(encoder, args, inputs)}};
    if (!args.json) encoding.erase("encoder");
  }
  const bool needs_encoder =
      is_encoded(methods[0]) || (!encoding.empty() && file.has_text_or_gaps());
  if (!needs_encoder) splits = splits_for(rows.emplace(file.rows<S>(), known), supervision, args);
  const Index features = rows ? rows->cols() : table.cols();
  splits.resize(args.folds.value_or(known.size() <= 2500 && features <= 100 ? 5 : 1));

  // Unless a flag says otherwise, each method has its own vote.
  const std::optional<mensura::Vote> vote =
      args.vote || args.k ? std::optional(vote_from(args, {})) : std::nullopt;
  Result result{{"rows", known.size()}, {"features", features}};
  if constexpr (are_labels) result["classes"] = supervision.class_count();
  result.update({{"folds_tested", splits.size()}, {"k", vote_from(args, {}).voters()}});
  if (!encoding.empty()) result.update(encoding);
  for (const Method& method : methods) {
    const ProgressBar bar(args, method.name);
    const mensura::CrossValidation held_out =
        !rows || is_encoded(method)
            ? mensura::cross_validate<S>(method.for_encoded_rows(), table, supervision, splits,
                                         vote, options, bar.control())
            : mensura::cross_validate(method, *rows, supervision, splits, vote, bar.control());
    result["methods"].push_back(describe(method, held_out, are_labels, inputs));
    if (method.name == "auto" && !vote)
      result["report"].push_back("auto uses the soft vote; --vote majority judges all alike");
  }
  return result;
}

}  // namespace

Outcome compare(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data(args.data);
  if (args.labels.empty() && args.targets.empty()) file.expect_labels();
  // Encoded rows suit float.
  return in_precision(args, !(file.is_table() && file.has_text_or_gaps()) && file.needs_double(),
                      [&]<Real S>(S) {
                        if (args.target || !args.targets.empty()) {
                          const auto [rows, targets] = inputs.targets(file, args.targets);
                          return Outcome{compare_on<S>(file, rows, targets, args, inputs)};
                        }
                        const auto [rows, labels] = known_labels(file, args, inputs);
                        return Outcome{compare_on<S>(file, rows, labels, args, inputs)};
                      });
}

}  // namespace cli
