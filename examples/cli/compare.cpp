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

/// Those on the command line, or else the `usual` ones. `baseline` goes first, if there is one.
std::vector<Method> methods_to_compare(const std::vector<std::string>& usual, const Text& baseline,
                                       const DataFile& file, const Arguments& args,
                                       Inputs& inputs) {
  if (args.folds && (*args.folds < 1 || *args.folds > 5))
    throw mensura::OptionError("--folds must be between 1 and 5");
  std::vector<std::string> names = args.methods.empty() ? usual : args.methods;
  if (baseline) {
    std::erase(names, *baseline);
    names.insert(names.begin(), *baseline);
  }
  std::vector<Method> methods;
  Settings unused = args.settings;
  unused.goal.reset();
  for (const std::string& name : names) {
    make_learner(name, unused, inputs);
    Settings settings = args.settings;
    methods.push_back(suited_to(file, {name, make_learner(name, settings, inputs)}, args));
  }
  if (!unused.flags().empty()) inputs.warn("none of the methods has " + unused.flags());
  return methods;
}

Result describe(const Method& method, const mensura::CrossValidation& held_out, bool are_labels,
                Inputs& inputs) {
  for (const mensura::Warning& warning : held_out.warnings) {
    using Kind = mensura::Warning::Kind;
    if (warning.kind == Kind::doubtful_labels || warning.kind == Kind::rounding_noise ||
        warning.kind == Kind::embeddings)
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
  const std::vector<Method> methods =
      methods_to_compare({are_labels ? "straight" : "mlkr", are_labels ? "cdml" : "auto"},
                         "euclidean", file, args, inputs);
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

/// A line for the plain cosine, and one for each method, which `validate(method, control)` judges.
template <class Validate>
Result compare_retrieval(Result result, const char* measure, const Validate& validate,
                         const DataFile& file, const Arguments& args, Inputs& inputs) {
  if (args.vote || args.k)
    throw mensura::OptionError("retrieval has no vote, so --vote and -k do not apply");
  result["report"].push_back(
      "the gain is over the cosine; low and high bound it with 95% confidence");
  for (const Method& method : methods_to_compare({file.is_sparse() ? "auto" : "adapter", "cdml"},
                                                 {}, file, args, inputs)) {
    const ProgressBar bar(args, method.name);
    const auto [scores, cosine, gain, seconds, warnings] = validate(method, bar.control());
    const auto add = [&](const std::string& name, double value,
                         const mensura::RetrievalScores& all) -> Result& {
      return result["methods"].emplace_back(Result{{"method", name},
                                                   {measure, value},
                                                   {"precision_at_1", all.precision_at_1},
                                                   {"gain", {}},
                                                   {"low", {}},
                                                   {"high", {}},
                                                   {"fit_seconds", {}}});
    };
    if (!result.contains("methods")) add("cosine", gain.baseline, cosine);
    add(method.name, gain.learned, scores)
        .update({{"gain", gain.learned - gain.baseline},
                 {"low", gain.low},
                 {"high", gain.high},
                 {"fit_seconds", seconds}});
    for (const mensura::Warning& warning : warnings) {
      if (warning.kind == mensura::Warning::Kind::zero_rows) inputs.warn(warning.message);
    }
  }
  return result;
}

template <Real S>
Result compare_on_new_classes(DataFile& file, const Arguments& args, Inputs& inputs) {
  const KnownLabels known = known_labels(file, args, inputs);
  const Index classes = known.labels.class_count();
  if (classes < 4)
    throw mensura::DataError("new classes need at least 4 to hold some out; there are " +
                             std::to_string(classes));
  std::vector<mensura::Split> splits =
      mensura::class_folds(known.labels, std::clamp<Index>(classes / 5, 2, 5), args.seed);
  splits.resize(std::clamp<Index>(args.folds.value_or(5), 1, std::ssize(splits)));
  const auto validate = [&](const Method& method, const mensura::Control& control) {
    if (inputs.encoder_options() || (file.is_table() && file.has_text_or_gaps()))
      return mensura::cross_validate_retrieval<S>(
          method.for_encoded_rows(), file.frame().select(known.rows), known.labels, splits,
          inputs.encoder_options().value_or(mensura::EncoderOptions{}), control);
    return mensura::cross_validate_retrieval(
        method, mensura::SelectedRows(file.rows<S>(), known.rows), known.labels, splits, control);
  };
  return compare_retrieval(
      {{"rows", known.rows.size()}, {"classes", classes}, {"folds_tested", splits.size()}},
      "map_at_r", validate, file, args, inputs);
}

template <Real S>
Result compare_on_matches(const DataFile& file, const Arguments& args, Inputs& inputs) {
  const DataFile& query_file = queries_for(file, args, inputs);
  const mensura::Matches matches = inputs.matches(query_file, file);
  const mensura::FileRows<S> queries = query_file.rows<S>();
  const mensura::FileRows<S> documents = file.rows<S>();
  std::vector<mensura::Split> splits = mensura::match_folds(matches, 5, args.seed);
  splits.resize(std::clamp<Index>(args.folds.value_or(5), 1, 5));
  const auto validate = [&](const Method& method, const mensura::Control& control) {
    return mensura::cross_validate_retrieval(method, queries, documents, matches, splits, control);
  };
  return compare_retrieval(
      {{"rows", file.size()}, {"queries", query_file.size()}, {"folds_tested", splits.size()}},
      "mean_reciprocal_rank", validate, file, args, inputs);
}

}  // namespace

Outcome compare(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data(args.data);
  if ((args.labels + args.targets + args.queries).empty()) file.expect_labels();
  // Encoded rows suit float.
  const bool needs_double = !(file.is_table() && file.has_text_or_gaps()) && file.needs_double();
  return in_precision(args, needs_double, [&]<Real S>(S) {
    if (!args.queries.empty()) return Outcome{compare_on_matches<S>(file, args, inputs)};
    if (args.target || !args.targets.empty()) {
      const auto [rows, targets] = inputs.targets(file, args.targets);
      return Outcome{compare_on<S>(file, rows, targets, args, inputs)};
    }
    if (args.settings.goal && goal_called(*args.settings.goal) == mensura::Goal::new_classes)
      return Outcome{compare_on_new_classes<S>(file, args, inputs)};
    const auto [rows, labels] = known_labels(file, args, inputs);
    return Outcome{compare_on<S>(file, rows, labels, args, inputs)};
  });
}

}  // namespace cli
