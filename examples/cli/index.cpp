#include "commands.hpp"
#include "known_rows.hpp"

namespace cli {
namespace {

Result describe_contents(const mensura::IndexContents& file, Index rows, mensura::IdType ids) {
  Result result{{"rows", rows}, {"ids", to_string(ids)}};
  if (const std::optional<Labels>& labels = file.labels)
    result["classes"] = labels->class_count() - (labels->find("") ? 1 : 0);
  if (file.targets) result["targets"] = file.targets->values().cols();
  if (file.tags) result["tags"] = file.tags->tag_count();
  if (file.vote && !file.tags) result["vote"] = to_string(file.vote->rule);
  if (file.vote) result["k"] = file.vote->voters();
  if (file.threshold) result["threshold"] = *file.threshold;
  return result;
}

/// Makes now the choices that each later command would make again.
template <Real S>
void settle_vote(KnownRows<S>& known, const Arguments& args, Inputs& inputs) {
  mensura::IndexFile<S>& file = known.file;
  const bool has_classes = file.labels && !file.labels->rows_except({""}).empty();
  if (!has_classes && (args.keep || args.threshold || args.balanced))
    throw mensura::OptionError("--keep, --threshold and --balanced need rows with classes");
  if (has_classes) {
    const auto classifier = classifier_for(known, args, inputs);
    file.vote = classifier.vote();
    file.threshold = classifier.threshold();
  } else if (file.targets) {
    file.vote = vote_for(file, args);
    file.vote = file.regressor(control_from(args)).vote();
  } else if (args.vote || (args.k && !file.tags)) {
    throw mensura::OptionError("--vote and -k need rows with classes or real targets");
  } else if (file.tags) {
    file.vote = mensura::Vote::majority(args.k.value_or(20));
  }
}

}  // namespace

void take_index_file(Arguments& args, Inputs& inputs) {
  const std::set<std::string> commands{"search", "classify", "predict", "annotate", "info"};
  if (!commands.contains(args.command)) return;
  args.has_index = mensura::is_index_file(inputs.open(args.model));
  if (args.has_index) {
    if (!(args.queries + args.labels + args.ids + args.tags + args.targets).empty() ||
        !args.junk.empty())
      throw mensura::OptionError(args.model +
                                 ": is an index file, which takes the place of MODEL, DATA, "
                                 "--labels, --ids, --tags, --targets and --junk");
    std::swap(args.data, args.queries);
  }
  const bool lacks_data = args.command != "info" && !args.has_index && args.data.empty();
  const bool needs_queries =
      (args.command != "info" && args.command != "search") || !args.query_ids.empty();
  if (!lacks_data && (!needs_queries || !args.queries.empty())) return;
  // A damaged index file is the likelier cause, if it is no model file either.
  if (!args.has_index) static_cast<void>(mensura::load_as_saved(inputs.open(args.model)));
  throw mensura::OptionError(std::string(lacks_data ? "DATA" : "QUERIES") +
                             " is required; see --help");
}

Outcome index(const Arguments& args, Inputs& inputs) {
  return with_known_rows(args, inputs, Supervision::any, [&]<Real S>(KnownRows<S>& known) {
    const mensura::IndexFile<S>& file = known.file;
    settle_vote(known, args, inputs);
    if (const Index missing = std::ssize(known.names.rows) - file.index.size();
        missing > 0 && file.targets)
      inputs.warn("rows without a target, which are left out: " + std::to_string(missing));
    if (known.names) {
      const auto ids = known.names.ids.select(file.index.ids()).template as<std::string>();
      save(mensura::IndexFile<S, std::string>{file, file.index.with_ids(ids)}, output_path(args));
    } else {
      save(file, output_path(args));
    }
    return Outcome{describe_contents(
        file, file.index.size(), known.names ? mensura::IdType::text : mensura::IdType::numbers)};
  });
}

Outcome index_info(const Arguments& args, Inputs& inputs) {
  const mensura::IndexInfo info = mensura::index_info(inputs.open(args.model));
  return with_known_rows(args, inputs, Supervision::none, [&]<Real S>(KnownRows<S>& known) {
    const mensura::IndexFile<S>& file = known.file;
    Result result{{"kind", "index"},
                  {"format_version", info.format_version},
                  {"precision", info.saved_in_double ? "double" : "float"},
                  {"model", file.index.metric().to_bundle().text("kind")},
                  {"inputs", file.index.metric().input_dimension()},
                  {"outputs", file.index.metric().output_dimension()}};
    result.update(describe_contents(file, file.index.size(), info.id_type));
    result["notes"] = file.metadata.notes;
    return Outcome{result};
  });
}

}  // namespace cli
