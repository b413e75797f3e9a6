#include <algorithm>

#include <mensura/core/selected_rows.hpp>

#include "commands.hpp"
#include "learning.hpp"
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
  result["choices"] = report.choices;
  if (!report.notes.empty()) result["report"] = report.notes;
  if (const std::optional<mensura::HeldOutScore>& score = report.held_out) {
    result["held_out"] = {{"measure", score->measure},
                          {"count", score->count},
                          {"learned", score->learned},
                          {"untrained", score->untrained}};
  }
  result["warnings"] = Result::array();
  for (const mensura::Warning& warning : report.warnings) inputs.warn(warning.message);
  return result;
}

/// The methods on the command line; when tuning, cdml stands for its ready list of settings,
/// and no learning comes last.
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
  if (!args.tune && methods.size() > 1) throw mensura::OptionError("several methods need --tune");
  if (args.tune && std::ranges::count(args.methods, "euclidean") == 0) {
    Settings settings = args.settings;
    methods.push_back({"euclidean", make_learner("euclidean", settings, inputs)});
  }
  return methods;
}

/// One run of the command, in precision `S`.
template <Real S>
class FitCommand {
 public:
  FitCommand(DataFile& file, std::vector<Method> methods, bool is_encoded, const Arguments& args,
             Inputs& inputs)
      : file_(file),
        methods_(std::move(methods)),
        args_(args),
        inputs_(inputs),
        bar_(args, "fit"),
        metadata_(file.metadata()),
        fits_encoder_(is_encoded) {
    if (const Text& start =
            args.settings.warm_start ? args.settings.warm_start : args.settings.prior)
      take_encoder_of(*start);
    if (!fits_encoder_ && !metadata_.encoder) return;
    for (Method& method : methods_) method = method.for_encoded_rows();
  }

  Result run() {
    const std::vector<Index> all = all_rows(file_.size());
    if (!args_.queries.empty()) {
      const DataFile& queries = queries_for(file_, args_, inputs_);
      const mensura::Matches matches = inputs_.matches(queries, file_);
      Result result =
          finish(methods_[0].fit(queries.rows<S>(), file_.rows<S>(), matches, bar_.control()),
                 methods_[0], all);
      result.update({{"queries", queries.size()}, {"matches", matches.size()}});
      return result;
    }
    if (!args_.tags.empty()) return fit(all, inputs_.tags(file_, args_.tags));
    if (!args_.pairs.empty()) return fit(all, inputs_.pairs(file_));
    if (!args_.triplets.empty()) return fit(all, inputs_.triplets(file_));
    if (!args_.quadruplets.empty()) return fit(all, inputs_.quadruplets(file_));
    if (args_.target || !args_.targets.empty()) {
      const auto [rows, targets] = inputs_.targets(file_, args_.targets);
      return fit(rows, targets);
    }
    if (!args_.tune && methods_[0].is_unsupervised())
      return fit(all, Labels(std::vector<int>(all.size())));
    const auto [rows, labels] = known_labels(file_, args_, inputs_);
    return args_.tune ? tune(rows, labels) : fit(rows, labels);
  }

 private:
  /// A fit that starts from a model must see the rows as that does.
  void take_encoder_of(const std::string& path) {
    const auto start = mensura::load_with_metadata<double>(inputs_.open(path));
    if (!start.metadata.encoder && !fits_encoder_) return;
    if (!start.metadata.encoder)
      throw mensura::DataError(path + ": was fitted to plain numbers, and " + file_.report().name +
                               " needs an encoder");
    if (inputs_.encoder_options())
      throw mensura::OptionError(path + ": its encoder has settled the columns' types and gaps");
    file_.match(start.metadata, start.metric.input_dimension());
    metadata_ = file_.metadata(*start.metadata.encoder);
    fits_encoder_ = false;
  }

  /// `rows` are those of the file that `supervision` is about.
  template <class Supervision>
  Result fit(const std::vector<Index>& rows, const Supervision& supervision) {
    const Method& method = methods_[0];
    if (!fits_encoder_)
      return finish(
          method.fit(mensura::SelectedRows(file_.rows<S>(), rows), supervision, bar_.control()),
          method, rows);
    const auto fitted = mensura::fit_table<S>(method, file_.frame().select(rows), supervision,
                                              encoder_options(), bar_.control());
    metadata_ = file_.metadata(fitted.encoder);
    return finish(fitted, method, rows);
  }

  Result tune(const std::vector<Index>& rows, const Labels& labels) {
    const auto choice = [&]() -> mensura::LearnerChoice<mensura::AnyMetric<S>> {
      if (!fits_encoder_)
        return mensura::choose_learner(methods_, mensura::SelectedRows(file_.rows<S>(), rows),
                                       labels, {}, bar_.control());
      auto on_table = mensura::choose_learner<S>(methods_, file_.frame().select(rows), labels, {},
                                                 encoder_options(), bar_.control());
      metadata_ = file_.metadata(on_table.encoder);
      return on_table;
    }();
    Result result = finish(choice, methods_[choice.best], rows);
    for (std::size_t i = 0; i < choice.trials.size(); ++i) {
      result["candidates"].push_back({{"method", methods_[i].name},
                                      {"error_percent", 100 * choice.trials[i].error},
                                      {"spread_percent", 100 * choice.trials[i].spread},
                                      {"chosen", i == choice.best}});
    }
    return result;
  }

  template <class Fit>
  Result finish(const Fit& fitted, const Method& method, const std::vector<Index>& rows) {
    metadata_.notes["method"] = method.name;
    metadata_.vote = fitted.report.vote;
    mensura::save(fitted.metric, output_path(args_), metadata_);
    Result result{{"method", method.name},
                  {"rows", rows.size()},
                  {"inputs", fitted.metric.input_dimension()},
                  {"outputs", fitted.metric.output_dimension()}};
    result.update(describe(fitted.report, inputs_));
    if (metadata_.encoder) result["encoder"] = describe(*metadata_.encoder, args_, inputs_);
    if (!args_.json) result.erase("encoder");  // info lists it.
    return result;
  }

  [[nodiscard]] mensura::EncoderOptions encoder_options() const {
    return inputs_.encoder_options().value_or(mensura::EncoderOptions{});
  }

  DataFile& file_;
  std::vector<Method> methods_;
  const Arguments& args_;
  Inputs& inputs_;
  ProgressBar bar_;
  mensura::Metadata metadata_;
  bool fits_encoder_;
};

}  // namespace

Outcome fit(const Arguments& args, Inputs& inputs) {
  std::vector<Method> methods = methods_to_fit(args, inputs);
  DataFile& file = inputs.data(args.data);
  const bool has_supervision_file = !(args.labels + args.pairs + args.triplets + args.quadruplets +
                                      args.tags + args.targets + args.queries)
                                         .empty();
  const bool needs_labels = !has_supervision_file && (args.tune || !methods[0].is_unsupervised());
  if (needs_labels || args.target || (args.label && args.labels.empty())) file.expect_labels();
  for (Method& method : methods) method = suited_to(file, method, args);
  const bool is_encoded =
      args.queries.empty() && std::ranges::any_of(methods, [&](const Method& method) {
        return encodes(method, file, args, inputs);
      });
  return in_precision(args, !is_encoded && file.needs_double(), [&]<Real S>(S) {
    return Outcome{FitCommand<S>(file, methods, is_encoded, args, inputs).run()};
  });
}

}  // namespace cli
