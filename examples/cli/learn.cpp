#include <mensura/evaluate/cross_validation.hpp>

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

template <Real S>
Result fit_in(const DataFile& file, const Method& method, const Arguments& args) {
  const FileRows<S> rows = file.rows<S>();
  const ProgressBar bar(args, method.name);
  const auto from = [&](const auto& supervision) {
    return method.fit(rows, supervision, bar.control());
  };
  const auto [metric, report] = [&] {
    if (!args.tags.empty()) return from(read_tags(args.tags));
    if (!args.targets.empty()) return from(mensura::Targets(read_numbers<double>(args.targets)));
    if (!args.pairs.empty()) return from(read_comparisons<mensura::Pair>(args.pairs));
    if (!args.triplets.empty()) return from(read_comparisons<mensura::Triplet>(args.triplets));
    return from(file.labels(args.labels));
  }();
  mensura::Metadata metadata = file.metadata();
  metadata.notes["method"] = method.name;
  mensura::save(metric, args.output, metadata);

  Result result{{"method", method.name},
                {"rows", rows.rows()},
                {"inputs", metric.input_dimension()},
                {"outputs", metric.output_dimension()}};
  result.update(describe(report));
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
  Settings unused = args.settings;
  const Method method{args.method, make_learner(args.method, unused)};
  if (unused != Settings{}) {
    fail<mensura::OptionError>("an option was given that ", args.method,
                               " does not have; see fit --help");
  }
  DataFile file(args.data, args);
  if ((args.labels + args.pairs + args.triplets + args.tags + args.targets).empty())
    file.expect_label_column();
  return in_precision(args, file.needs_double(),
                      [&]<Real S>(S) { return fit_in<S>(file, method, args); });
}

}  // namespace cli
