#include <mensura/evaluate/cross_validation.hpp>
#include <mensura/evaluate/learner_choice.hpp>

#include "commands.hpp"
#include "methods.hpp"
#include "progress_bar.hpp"
#include "supervision_files.hpp"

namespace cli {
namespace {

Result describe(const mensura::Report& report) {
  Result result{{"stop_reason", to_string(report.stop_reason)}, {"steps", report.steps}};
  if (report.first_loss) result["first_loss"] = *report.first_loss;
  if (report.last_loss) result["last_loss"] = *report.last_loss;
  result["rank"] = report.rank;
  if (report.eigengap) result["eigengap"] = *report.eigengap;
  result["chosen"] = report.chosen;
  result["warnings"] = Result::array();
  for (const mensura::Warning& warning : report.warnings)
    result["warnings"].push_back(warning.message);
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

template <Real S>
Result compare_in(const DataFile& file, const Arguments& args) {
  std::vector<std::string> names = args.methods;
  if (names.empty()) names = {"straight", "cdml"};
  std::erase(names, "euclidean");
  names.insert(names.begin(), "euclidean");
  std::vector<Method> methods;
  for (const std::string& name : names) {
    Settings settings = args.settings;
    methods.push_back({name, make_learner(name, settings)});
  }

  const FileRows<S> rows = file.rows<S>();
  const Labels labels = file.labels(args.labels);
  std::vector<mensura::Split> splits = folds_for(labels, args);
  mensura::detail::check_between(args.folds, 1, 5, "--folds");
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
    result["methods"].push_back(
        {{"method", method.name},
         {"error_percent", 100 * held_out.error},
         {"spread_percent", splits.size() > 1 ? Result(100 * held_out.spread) : Result()},
         {"fit_seconds", held_out.fit_seconds}});
  }
  return result;
}

/// The methods on the command line; when tuning, cdml stands for its ready list of settings.
std::vector<Method> methods_to_fit(const Arguments& args) {
  std::vector<Method> methods;
  Settings unused = args.settings;
  for (const std::string& name :
       args.methods.empty() ? std::vector<std::string>{"cdml"} : args.methods) {
    make_learner(name, unused);
    Settings settings = args.settings;
    const Learner learner = make_learner(name, settings);
    if (!args.tune || name != "cdml") {
      methods.push_back({name, learner});
      continue;
    }
    for (const mensura::Cdml& each : mensura::cdml_candidates(std::get<mensura::Cdml>(learner))) {
      methods.push_back(
          {mensura::detail::concat(
               "cdml --degree ", each.degree.value_or(2), " --noise ", each.noise,
               each.dropout ? mensura::detail::concat(" --dropout ", *each.dropout) : ""),
           each});
    }
  }
  if (unused != Settings{})
    fail<mensura::OptionError>("an option was given that the method does not have; see fit --help");
  if (args.tune != (methods.size() > 1)) {
    fail<mensura::OptionError>(args.tune ? "--tune needs cdml, or several methods"
                                         : "several methods need --tune");
  }
  return methods;
}

template <Real S>
Result fit_in(const DataFile& file, const std::vector<Method>& methods, const Arguments& args) {
  const FileRows<S> rows = file.rows<S>();
  const ProgressBar bar(args, "fit");
  const auto finish = [&](const auto& fitted, const Method& method) {
    mensura::Metadata metadata = file.metadata();
    metadata.notes["method"] = method.name;
    mensura::save(fitted.metric, args.output, metadata);
    Result result{{"method", method.name},
                  {"rows", rows.rows()},
                  {"inputs", fitted.metric.input_dimension()},
                  {"outputs", fitted.metric.output_dimension()}};
    result.update(describe(fitted.report));
    return result;
  };
  const auto from = [&](const auto& supervision) {
    return finish(methods[0].fit(rows, supervision, bar.control()), methods[0]);
  };
  if (!args.tags.empty()) return from(read_tags(args.tags));
  if (!args.targets.empty()) return from(mensura::Targets(read_numbers<double>(args.targets)));
  if (!args.pairs.empty()) return from(read_comparisons<mensura::Pair>(args.pairs));
  if (!args.triplets.empty()) return from(read_comparisons<mensura::Triplet>(args.triplets));
  if (!args.tune && methods[0].is_unsupervised())
    return from(Labels(std::vector<char>(rows.rows())));
  if (!args.tune) return from(file.labels(args.labels));

  const auto choice =
      mensura::choose_learner(methods, rows, file.labels(args.labels), {}, bar.control());
  Result result = finish(choice, methods[choice.best]);
  for (std::size_t i = 0; i < choice.trials.size(); ++i) {
    result["candidates"].push_back({{"method", methods[i].name},
                                    {"error_percent", 100 * choice.trials[i].error},
                                    {"spread_percent", 100 * choice.trials[i].spread},
                                    {"chosen", i == choice.best}});
  }
  return result;
}

}  // namespace

Result compare(const Arguments& args) {
  DataFile file(args.data, args);
  if (args.labels.empty()) file.expect_label_column();
  return in_precision(args, file.needs_double(),
                      [&]<Real S>(S) { return compare_in<S>(file, args); });
}

Result fit(const Arguments& args) {
  const std::vector<Method> methods = methods_to_fit(args);
  DataFile file(args.data, args);
  const bool has_supervision_file =
      !(args.labels + args.pairs + args.triplets + args.tags + args.targets).empty();
  const bool needs_labels = !has_supervision_file && (args.tune || !methods[0].is_unsupervised());
  if (needs_labels || file.ends_with_text()) file.expect_label_column();
  return in_precision(args, file.needs_double(),
                      [&]<Real S>(S) { return fit_in<S>(file, methods, args); });
}

}  // namespace cli
