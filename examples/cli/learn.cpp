#include <mensura/core/selected_rows.hpp>
#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/evaluate/learner_choice.hpp>

#include "commands.hpp"
#include "methods.hpp"
#include "progress_bar.hpp"

namespace cli {
namespace {

Result describe(const mensura::Report& report, Inputs& inputs) {
  Result result{{"stop_reason", to_string(report.stop_reason)}, {"steps", report.steps}};
  if (report.first_loss) result["first_loss"] = *report.first_loss;
  if (report.last_loss) result["last_loss"] = *report.last_loss;
  result["rank"] = report.rank;
  if (report.eigengap) result["eigengap"] = *report.eigengap;
  result["chosen"] = report.chosen;
  result["warnings"] = Result::array();
  for (const mensura::Warning& warning : report.warnings) inputs.warn(warning.message);
  return result;
}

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

/// The rows that have a class, and their labels.
template <Real S>
struct LabelledPart {
  mensura::SelectedRows<S> rows;
  Labels labels;
};

template <Real S>
LabelledPart<S> labelled_part(DataFile& file, const Arguments& args, Inputs& inputs) {
  mensura::FileRows<S> rows = file.rows<S>();
  const Labels labels = inputs.labels(file, args.labels);
  std::vector<Index> kept = inputs.rows_with_class(labels);
  if (kept.empty()) throw mensura::DataError(file.report().name + ": no row has a label");
  Labels of_kept = labels.select(kept);
  return {{std::move(rows), std::move(kept)}, std::move(of_kept)};
}

template <Real S>
Result compare_in(DataFile& file, const Arguments& args, Inputs& inputs) {
  std::vector<std::string> names = args.methods;
  if (names.empty()) names = {"straight", "cdml"};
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

  const auto [rows, labels] = labelled_part<S>(file, args, inputs);
  std::vector<mensura::Split> splits =
      mensura::keep_copies_together(folds_for(labels, args), rows, labels);
  if (args.folds && (*args.folds < 1 || *args.folds > 5))
    throw mensura::OptionError("--folds must be between 1 and 5");
  splits.resize(args.folds.value_or(rows.rows() <= 2500 && rows.cols() <= 100 ? 5 : 1));

  const Index k = args.k.value_or(5);
  Result result{{"rows", rows.rows()},
                {"features", rows.cols()},
                {"classes", labels.class_count()},
                {"folds_tested", splits.size()},
                {"k", k}};
  for (const Method& method : methods) {
    const ProgressBar bar(args, method.name);
    const auto held_out = mensura::cross_validate(method, rows, labels, splits, k, bar.control());
    for (const mensura::Warning& warning : held_out.warnings) {
      using Kind = mensura::Warning::Kind;
      if (warning.kind == Kind::doubtful_labels || warning.kind == Kind::rounding_noise)
        inputs.warn(warning.message);
    }
    result["methods"].push_back(
        {{"method", method.name},
         {"error_percent", 100 * held_out.error},
         {"spread_percent", splits.size() > 1 ? Result(100 * held_out.spread) : Result()},
         {"fit_seconds", held_out.fit_seconds}});
  }
  return result;
}

/// The methods on the command line; when tuning, cdml stands for its ready list of settings.
std::vector<Method> methods_to_fit(const Arguments& args, Inputs& inputs) {
  std::vector<Method> methods;
  Settings unused = args.settings;
  for (const std::string& name :
       args.methods.empty() ? std::vector<std::string>{"cdml"} : args.methods) {
    make_learner(name, unused, inputs);
    Settings settings = args.settings;
    const Learner learner = make_learner(name, settings, inputs);
    if (!args.tune || name != "cdml") {
      methods.push_back({name, learner});
      continue;
    }
    for (const mensura::Cdml& each : mensura::cdml_candidates(std::get<mensura::Cdml>(learner))) {
      const std::string dropout = each.dropout ? " --dropout " + as_text(*each.dropout) : "";
      methods.push_back({"cdml --degree " + std::to_string(each.degree.value_or(2)) + " --noise " +
                             as_text(each.noise) + dropout,
                         each});
    }
  }
  if (!unused.flags().empty())
    throw mensura::OptionError("the method does not have " + unused.flags() + "; see fit --help");
  if (args.tune != (methods.size() > 1)) {
    throw mensura::OptionError(args.tune ? "--tune needs cdml, or several methods"
                                         : "several methods need --tune");
  }
  return methods;
}

template <Real S>
Result fit_in(DataFile& file, const std::vector<Method>& methods, const Arguments& args,
              Inputs& inputs) {
  const ProgressBar bar(args, "fit");
  const auto finish = [&](const auto& fitted, const Method& method, Index rows) {
    mensura::Metadata metadata = file.metadata();
    metadata.notes["method"] = method.name;
    mensura::save(fitted.metric, output_path(args), metadata);
    Result result{{"method", method.name},
                  {"rows", rows},
                  {"inputs", fitted.metric.input_dimension()},
                  {"outputs", fitted.metric.output_dimension()}};
    result.update(describe(fitted.report, inputs));
    return result;
  };
  const auto from_all = [&](const auto& supervision) {
    return finish(methods[0].fit(file.rows<S>(), supervision, bar.control()), methods[0],
                  file.size());
  };
  if (!args.tags.empty()) return from_all(inputs.tags(file, args.tags));
  if (!args.targets.empty()) return from_all(inputs.targets(file));
  if (!args.pairs.empty()) return from_all(inputs.pairs(file));
  if (!args.triplets.empty()) return from_all(inputs.triplets(file));
  if (!args.tune && methods[0].is_unsupervised())
    return from_all(Labels(std::vector<int>(file.size())));

  const auto [rows, labels] = labelled_part<S>(file, args, inputs);
  if (!args.tune)
    return finish(methods[0].fit(rows, labels, bar.control()), methods[0], rows.rows());
  const auto choice = mensura::choose_learner(methods, rows, labels, {}, bar.control());
  Result result = finish(choice, methods[choice.best], rows.rows());
  for (std::size_t i = 0; i < choice.trials.size(); ++i) {
    result["candidates"].push_back({{"method", methods[i].name},
                                    {"error_percent", 100 * choice.trials[i].error},
                                    {"spread_percent", 100 * choice.trials[i].spread},
                                    {"chosen", i == choice.best}});
  }
  return result;
}

}  // namespace

Outcome compare(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data(args.data);
  if (args.labels.empty()) file.expect_labels();
  return in_precision(args, file.needs_double(),
                      [&]<Real S>(S) { return Outcome{compare_in<S>(file, args, inputs)}; });
}

Outcome fit(const Arguments& args, Inputs& inputs) {
  const std::vector<Method> methods = methods_to_fit(args, inputs);
  DataFile& file = inputs.data(args.data);
  const bool has_supervision_file =
      !(args.labels + args.pairs + args.triplets + args.tags + args.targets).empty();
  const bool needs_labels = !has_supervision_file && (args.tune || !methods[0].is_unsupervised());
  if (needs_labels || (args.label && args.labels.empty())) file.expect_labels();
  return in_precision(args, file.needs_double(),
                      [&]<Real S>(S) { return Outcome{fit_in<S>(file, methods, args, inputs)}; });
}

}  // namespace cli
