// The commands that set queries against known rows: those of an index file, or of MODEL and DATA.

#include "command_options.hpp"

namespace cli {
namespace {

using mensura::Prediction;

/// What a command takes from DATA beside its rows.
enum class Wanted : std::uint8_t { nothing, labels, targets, tags, any };

struct Known {
  Model model;
  Labels ids{};  ///< Of DATA. Unlike those of an index, they may repeat.
  DataFile* queries = nullptr;
  std::vector<std::string> partitions{};  ///< Of the queries, if a file has them.

  [[nodiscard]] bool has_ids() const {
    return ids.size() > 0 || model.info().id_type != mensura::IdType::numbers;
  }
  [[nodiscard]] const std::string& id_of(const mensura::NearRow& nearby) const {
    return ids.size() > 0 ? ids[nearby.row] : nearby.id;
  }
};

mensura::AddOptions supervision_of(DataFile& data, Wanted wanted, const Arguments& args,
                                   Inputs& inputs) {
  const bool keeps_cells =
      !args.keep_columns.empty() || !inputs.model().metadata().kept_columns.empty();
  if (wanted == Wanted::nothing && keeps_cells) wanted = Wanted::any;
  if (wanted == Wanted::nothing && args.junk.empty())
    return {.supervision = mensura::Supervision()};
  if (const auto given = inputs.supervision(data); given.has_value()) return {.supervision = given};
  if (data.has_tags() && (wanted == Wanted::tags || wanted == Wanted::any)) return {};
  if (wanted == Wanted::tags) throw mensura::OptionError("--tags is required; see --help");
  if (wanted == Wanted::targets && !data.has_labels())
    throw mensura::OptionError(data.report().name +
                               ": has no column of targets; give --target or --targets");
  const bool had_target =
      wanted == Wanted::any && !args.csv.label && args.labels.empty() && data.has_labels() &&
      data.label_column() == inputs.model().schema().name(mensura::ColumnRole::target);
  if (wanted == Wanted::targets || args.target || had_target)
    return {.target = data.label_column()};
  if (wanted == Wanted::any && !data.has_labels() && args.junk.empty()) return {};
  return {.supervision = inputs.labels(data, "")};
}

Known known_rows(const Arguments& args, Inputs& inputs, Wanted wanted) {
  Known known{inputs.model()};
  Model& model = known.model;
  DataFile* const data = args.data.empty() ? nullptr : &inputs.data_for(model, args.data);
  if (!args.queries.empty()) known.queries = &inputs.data_for(model, args.queries);
  if (!args.vote.empty() && wanted != Wanted::nothing)
    model.set_vote(args.vote.applied_to(model.vote()), args.control);
  if (data != nullptr) {
    mensura::AddOptions options = supervision_of(*data, wanted, args, inputs);
    options.junk = args.junk;
    options.partition = args.partition;
    options.keep_columns = args.keep_columns;
    options.replace = args.replace;
    if (!args.groups.empty()) options.group_of_row = inputs.groups(*data).as<std::string>();
    options.partitions = inputs.partitions(*data, args.partitions);
    known.ids = inputs.ids(*data, args.labels);
    options.ids = (wanted == Wanted::any ? known.ids : Labels()).as<std::string>();
    const Index all = data->size() + model.size();
    model.add(*data, options, args.control);
    if (wanted == Wanted::any && options.target && !args.replace && all > model.size())
      inputs.warn("rows without a target, which are left out: " +
                  std::to_string(all - model.size()));
  }
  if (data == nullptr && !args.keep_columns.empty())
    throw mensura::OptionError(args.model + ": its rows have kept their columns already");
  if (args.partition && args.partition != model.metadata().note(mensura::Metadata::partition_note))
    throw mensura::OptionError(args.model + ": the index was not saved with that --partition");
  if (known.queries != nullptr)
    known.partitions = inputs.partitions(*known.queries, args.query_partitions);
  const mensura::IndexContents& has = model.contents();
  for (const auto& [kind, is_there, name] :
       {std::tuple(Wanted::labels, has.labels.has_value(), "labels"),
        {Wanted::targets, has.targets.has_value(), "real targets"},
        {Wanted::tags, has.tags.has_value(), "tags"}}) {
    if (wanted == kind && !is_there)
      throw mensura::DataError(args.model + ": the index was saved without " + name);
  }
  if (args.threshold) model.set_threshold(args.threshold);
  if (args.keep && args.held_out.empty()) model.calibrate_threshold(*args.keep, {}, args.control);
  if (args.keep && !args.held_out.empty())
    model.calibrate_threshold(*args.keep, inputs.data_for(model, args.held_out), args.control);
  model = inputs.within(model, known.ids);
  return known;
}

Result describe_rows(const Model& model) {
  const mensura::IndexContents& has = model.contents();
  Result result{{"rows", model.size()}, {"ids", to_string(model.info().id_type)}};
  if (!has.partitions.empty()) result["partitions"] = has.partitions.size();
  if (has.labels) result["classes"] = model.classes().size();
  if (has.targets) result["targets"] = has.targets->values().cols();
  if (has.tags) result["tags"] = has.tags->tag_count();
  if (has.vote && !has.tags) result["vote"] = to_string(has.vote->rule);
  if (has.vote) result["k"] = has.vote->voters();
  if (has.threshold) result["threshold"] = *has.threshold;
  if (!has.metadata.kept_columns.empty()) result["kept_columns"] = has.metadata.kept_columns;
  return result;
}

std::vector<Prediction> answers(const Known& known, mensura::PredictOptions options,
                                const Arguments& args, Inputs& inputs) {
  options.partitions = known.partitions;
  std::vector<Prediction> all = known.model.predict(*known.queries, options, args.control);
  const auto is_alone = [](const Prediction& each) {
    return each.is_rejected && each.probability == 0;
  };
  if (const Index count = std::ranges::count_if(all, is_alone); count > 0)
    inputs.warn("queries that have no value or may see no known row, and so have no answer: " +
                std::to_string(count));
  return all;
}

/// Of these `rows`, which have this `truth`, as far as they have an answer.
void add_rmse(const std::vector<Prediction>& all, const std::vector<Index>& rows,
              const mensura::Targets& truth, Result& result) {
  std::vector<Prediction> answered;
  std::vector<Index> places;
  for (Index i = 0; i < std::ssize(rows); ++i) {
    if (all[rows[i]].values.empty()) continue;
    answered.push_back(all[rows[i]]);
    places.push_back(i);
  }
  if (places.empty()) return;
  const mensura::Matrix<double> right = truth.select(places).values();
  result["rmse"] = root_mean_square_error(targets_of(answered), truth.select(places));
  if (answered[0].intervals.empty()) return;
  Index covered = 0;
  for (Index i = 0; i < right.rows(); ++i) {
    for (Index t = 0; const auto& [low, high] : answered[i].intervals) {
      const double value = right(i, t++);
      covered += low <= value && value <= high ? 1 : 0;
    }
  }
  result["covered_percent"] =
      100.0 * static_cast<double>(covered) / static_cast<double>(right.size());
}

std::vector<Prediction> some_of(const std::vector<Prediction>& all,
                                const std::vector<Index>& rows) {
  std::vector<Prediction> some;
  for (const Index row : rows) some.push_back(all[row]);
  return some;
}

Result judge(const mensura::ClassProbabilities& found, const Labels& truth, const Arguments& args) {
  const Index classes = found.values.cols();
  Result result{{"error_percent", 100 * error_rate(found.predicted, truth)},
                {"balanced_accuracy", balanced_accuracy(found.predicted, truth)}};
  if (classes > 0) result["log_loss"] = log_loss(found, truth);
  if (classes > 0 && truth.class_count() > 1) result["auc"] = roc_auc(found, truth);
  if (truth.class_count() + found.predicted.class_count() > (args.json ? 2000 : 10)) return result;
  const auto [names, counts] = confusion_table(found.predicted, truth);
  for (Index n = 0; n < counts.size(); ++n) {
    if (counts(n) > 0)
      result["confusion"].push_back({{"true", names[n / counts.cols()]},
                                     {"predicted", names[n % counts.cols()]},
                                     {"rows", counts(n)}});
  }
  return result;
}

/// Its label or targets, its kept cells, and any reasons. `nearby` may be blank.
void add_case(const Known& known, const mensura::NearRow& nearby, const std::string& prefix,
              const Arguments& args, Line& line) {
  const std::optional<mensura::Targets>& targets = known.model.contents().targets;
  for (Index t = 0, count = targets ? targets->values().cols() : 0; t < count; ++t)
    line.emplace_back(prefix + "target" + (count > 1 ? "_" + std::to_string(t) : ""),
                      nearby.targets.empty() ? 0 : nearby.targets[t]);
  for (const std::string& column : known.model.metadata().kept_columns) {
    const mensura::Value cell = nearby.cells.empty() ? mensura::Value() : nearby.cells.at(column);
    line.emplace_back(prefix + mensura::kept_column_name(column), cell.is_typed() && !cell.is_gap()
                                                                      ? Result::parse(cell.text())
                                                                      : Result(cell.text()));
  }
  if (args.predict.reasons == 0) return;
  for (const auto& [name, shares] : {std::pair("agree", nearby.agree), {"differ", nearby.differ}}) {
    std::string columns;
    for (const mensura::ColumnShare& each : shares)
      columns += (columns.empty() ? "" : ", ") + each.column;
    line.emplace_back(prefix + name, columns);
  }
}

std::size_t most_neighbours(const std::vector<Prediction>& all) {
  std::size_t most = 0;
  for (const Prediction& each : all) most = std::max(most, each.neighbours.size());
  return most;
}

/// So many, of which some are blank if the query may see fewer rows.
void add_neighbours(const Known& known, const std::vector<mensura::NearRow>& nearest,
                    std::size_t count, const Arguments& args, Line& line) {
  for (std::size_t n = 0; n < count; ++n) {
    const std::string prefix = "neighbour_" + std::to_string(n + 1) + "_";
    const std::size_t before = line.size();
    const mensura::NearRow nearby = n < nearest.size() ? nearest[n] : mensura::NearRow{};
    line.emplace_back(prefix + "row", nearby.row);
    if (known.model.contents().labels) line.emplace_back(prefix + "label", nearby.label);
    line.emplace_back(prefix + "distance", nearby.distance);
    if (known.has_ids()) line.emplace_back(prefix + "id", known.id_of(nearby));
    add_case(known, nearby, prefix, args, line);
    for (std::size_t j = before; n >= nearest.size() && j < line.size(); ++j) line[j].second = "";
  }
}

/// The places among `classes` of those that some query may see.
std::vector<std::size_t> classes_seen(const std::vector<Prediction>& all,
                                      const std::vector<std::string>& classes) {
  Labels seen;
  for (const Prediction& each : all) {
    for (const auto& entry : each.classes) seen.add_class(entry.first);
  }
  std::vector<std::size_t> places;
  for (std::size_t c = 0; c < classes.size(); ++c) {
    if (seen.find(classes[c])) places.push_back(c);
  }
  return places;
}

Outcome classify(const Arguments& args, Inputs& inputs) {
  const Known known = known_rows(args, inputs, Wanted::labels);
  const Model& model = known.model;
  DataFile& queries = *known.queries;
  const std::vector<std::string> classes = model.classes();
  const bool has_truth = queries.has_labels() || !args.query_labels.empty();
  const Labels truth =
      has_truth ? inputs.labels(queries, args.query_labels).spelled_as(Labels(classes)) : Labels();
  // Probabilities take queries x classes of memory, so very many come only on request.
  const bool has_probabilities =
      args.predict.probabilities || (model.vote().rule != mensura::Vote::Rule::majority &&
                                     queries.size() * classes.size() <= 1U << 25U);
  mensura::PredictOptions options = args.predict;
  options.probabilities = has_probabilities;
  options.classes = args.predict.probabilities ? std::ssize(classes) : 0;
  auto all = answers(known, options, args, inputs);

  Result result{{"rows", all.size()}, {"vote", to_string(model.vote().rule)}};
  if (const std::optional<double> threshold = model.contents().threshold)
    result.update({{"threshold", *threshold},
                   {"rejected", std::ranges::count_if(all, &Prediction::is_rejected)}});
  std::vector<std::string> unjudged = args.junk;
  unjudged.emplace_back();
  if (const std::vector<Index> judged = truth.rows_except(unjudged); !judged.empty()) {
    const Labels right = truth.select(judged);
    result.update(judge(classes_of(some_of(all, judged), model), right, args));
    const auto is_right = [&](const std::string& name) { return right.find(name).has_value(); };
    // With a threshold, queries of other classes are what it is tried on.
    if (std::ranges::none_of(classes, is_right) && !model.contents().threshold)
      throw mensura::DataError(
          "no label of the queries is a class of " + (args.data.empty() ? args.model : args.data) +
          "; to label them all the same, leave their column out with --ignore");
  }
  const Labels ids = inputs.ids(queries, args.query_labels);
  const std::size_t listed = most_neighbours(all);
  const std::vector<std::size_t> seen = classes_seen(all, classes);
  auto list = [=, &args, all = std::move(all)](const Write& write) {
    for (Index i = 0; i < std::ssize(all); ++i) {
      Line line{{"row", i}, {"label", all[i].label}};
      if (has_probabilities) line.emplace_back("probability", all[i].probability);
      for (const std::size_t c : seen)
        line.emplace_back("probability of " + classes[c], all[i].probabilities[c]);
      if (ids.size() > 0) line.emplace_back("id", ids[i]);
      add_neighbours(known, all[i].neighbours, listed, args, line);
      write(line);
    }
  };
  return {result, "predictions", std::move(list), {"row", "label"}};
}

Outcome predict(const Arguments& args, Inputs& inputs) {
  const Known known = known_rows(args, inputs, Wanted::targets);
  DataFile& queries = *known.queries;
  auto all = answers(known, args.predict, args, inputs);
  Result result{{"rows", all.size()}, {"vote", to_string(known.model.vote().rule)}};
  if (!args.query_targets.empty()) {
    const auto truth = inputs.read(mensura::read_targets, args.query_targets, queries);
    std::vector<Index> rows(all.size());
    std::iota(rows.begin(), rows.end(), 0);
    add_rmse(all, rows, truth, result);
  } else if (args.targets.empty() && queries.has_labels()) {
    const auto [rows, truth] = queries.targets();
    add_rmse(all, rows, truth, result);
  }
  const std::size_t listed = most_neighbours(all);
  const std::optional<mensura::Targets>& known_targets = known.model.contents().targets;
  const Index targets = known_targets ? known_targets->values().cols() : 0;
  auto list = [=, &args, all = std::move(all), ids = queries.ids()](const Write& write) {
    for (Index i = 0; i < std::ssize(all); ++i) {
      for (Index t = 0; t < targets; ++t) {
        Line line{{"row", i}, {"value", ""}, {"spread", ""}};
        if (args.predict.coverage) line.insert(line.end(), {{"low", ""}, {"high", ""}});
        if (!all[i].values.empty()) {
          line[1].second = all[i].values[t];
          line[2].second = all[i].spreads[t];
          if (args.predict.coverage) std::tie(line[3].second, line[4].second) = all[i].intervals[t];
        }
        if (targets > 1) line.emplace_back("target", t);
        if (ids.size() > 0) line.emplace_back("id", ids[i]);
        add_neighbours(known, all[i].neighbours, listed, args, line);
        write(line);
      }
    }
  };
  return {result, "predictions", std::move(list), {"row", "value", "spread"}};
}

Outcome annotate(const Arguments& args, Inputs& inputs) {
  const Known known = known_rows(args, inputs, Wanted::tags);
  auto all = answers(known, args.predict, args, inputs);
  Result result{{"rows", all.size()}};
  if (!args.query_tags.empty() || known.queries->has_tags()) {
    const auto truth = args.query_tags.empty()
                           ? known.queries->tags()
                           : inputs.read(mensura::read_tags, args.query_tags, *known.queries);
    const auto scores = evaluate_annotation(tags_of(all, known.model), truth, args.predict.tags);
    result.update({{"precision", scores.precision},
                   {"recall", scores.recall},
                   {"f1", scores.f1},
                   {"untagged_rows", scores.untagged_rows}});
  }
  auto list = [all = std::move(all), ids = known.queries->ids()](const Write& write) {
    for (Index i = 0; i < std::ssize(all); ++i) {
      for (const auto& [tag, share] : all[i].tags) {
        Line line{{"row", i}, {"tag", tag}, {"vote", share}};
        if (ids.size() > 0) line.emplace_back("id", ids[i]);
        write(line);
      }
    }
  };
  return {result, "annotations", std::move(list), {"row", "tag", "vote"}};
}

Outcome search(const Arguments& args, Inputs& inputs) {
  const Known known = known_rows(args, inputs, Wanted::nothing);
  const DataFile* const queries = known.queries;
  const bool keeps_cells = !known.model.metadata().kept_columns.empty();
  const auto list = [=, &args](const Write& write) {
    const Labels ids = queries != nullptr ? queries->ids() : Labels();
    const auto found = [&](const mensura::NearRow& query, const auto& nearest) {
      for (int rank = 0; const mensura::NearRow& nearby : nearest) {
        Line line{{"query", query.row},
                  {"rank", ++rank},
                  {"row", nearby.row},
                  {"distance", nearby.distance}};
        if (ids.size() > 0) line.emplace_back("query_id", ids[query.row]);
        if (queries == nullptr && known.has_ids())
          line.emplace_back("query_id", known.id_of(query));
        if (known.has_ids()) line.emplace_back("id", known.id_of(nearby));
        if (keeps_cells && known.model.contents().labels) line.emplace_back("label", nearby.label);
        if (keeps_cells) add_case(known, nearby, "", args, line);
        write(line);
      }
    };
    mensura::SearchOptions options = args.search;
    options.partitions = known.partitions;
    known.model.search_each(
        queries != nullptr ? std::optional<mensura::Data>(*queries) : std::nullopt, options, found,
        args.control);
  };
  const Result result{{"queries", queries != nullptr ? queries->size() : known.model.size()}};
  return {result, "neighbours", list, {"query", "rank", "row", "distance"}};
}

Outcome index(const Arguments& args, Inputs& inputs) {
  const Model model = known_rows(args, inputs, Wanted::any).model;
  const mensura::IndexContents& has = model.contents();
  if (model.classes().empty() && (args.threshold || args.vote.balanced == true))
    throw mensura::OptionError("--threshold and --balanced need rows with classes");
  if (model.classes().empty() && !has.targets && (args.vote.rule || (args.vote.k && !has.tags)))
    throw mensura::OptionError("--vote and -k need rows with classes or real targets");
  model.save(output_path(args));
  return {describe_rows(model)};
}

Outcome remove(const Arguments& args, Inputs& inputs) {
  Model model = inputs.model();
  if (!model.has_index())
    throw mensura::OptionError(args.model + ": is a model file, which has no rows to remove");
  if (args.ids.empty() && args.rows.empty())
    throw mensura::OptionError("--ids or --partition is required; see --help");
  if (!args.ids.empty()) model.remove(inputs.listed_ids(args.ids));
  for (const std::string& name : args.rows) model.remove_partition(name);
  model.save(output_path(args));
  return {describe_rows(model)};
}

Outcome info(const Arguments& /*args*/, Inputs& inputs) {
  const Model& model = inputs.model();
  const mensura::Metadata& metadata = model.metadata();
  const auto bundle = with_metric(model, [](const auto& metric) { return metric.to_bundle(); });
  Result result{{"kind", model.has_index() ? "index" : bundle.text("kind")},
                {"format_version", model.info().format_version},
                {"precision", model.info().saved_in_double ? "double" : "float"}};
  if (model.has_index()) result["model"] = bundle.text("kind");
  result.update({{"inputs", model.input_dimension()}, {"outputs", model.output_dimension()}});
  if (!model.schema().columns.empty()) result["schema"] = cli::describe(model.schema());
  if (model.has_index()) {
    result.update(describe_rows(model));
    result["notes"] = metadata.notes;
    return {result};
  }
  if (bundle.contains("coefficients")) result["degree"] = bundle.at("coefficients", 3).shape[1];
  if (bundle.contains("kernel.name")) result["kernel"] = bundle.text("kernel.name");
  result.update({{"columns", metadata.columns}, {"notes", metadata.notes}});
  if (metadata.vote) result["vote"] = to_string(metadata.vote->rule);
  if (metadata.encoder) result["encoder"] = describe(metadata.encoder->columns());
  for (const auto& [name, array] : bundle.arrays()) {
    if (!array.shape.empty()) result["arrays"].push_back({{"array", name}, {"shape", array.shape}});
  }
  return {result};
}

}  // namespace

void add_answering_commands(CLI::App& app, Arguments& args) {
  CommandOptions index(app, args, "index", cli::index,
                       "Embed rows once, and save them for search, classify, predict or annotate");
  index.model();
  index.data("The rows");
  index.labels_with_junk();
  index.file("--tags", args.tags, "A file with the tags of DATA")->excludes("--labels", "--junk");
  for (CLI::Option* const targets : index.targets())
    targets->excludes("--labels", "--junk", "--tags");
  index.vote();
  index.rejection();
  index.partition();
  index.keep_columns();
  index.flag("--replace", args.replace, "A row takes the place of the index's row with its id");
  index.file("--partitions", args.partitions,
             "A file with the partition of each row, in place of a column");
  index.output("the index", "PATH")->required();

  CommandOptions remove(app, args, "remove", cli::remove, "Take rows out of an index file");
  remove.value("INDEX", args.model, "An index file, which may be the output too")->required();
  remove.file("--ids", args.ids, "A file with their ids");
  remove.repeated("--partition", args.rows, "The name of a partition whose rows all go");
  remove.output("the index", "PATH")->required();

  CommandOptions classify(app, args, "classify", cli::classify, "Label rows by their neighbours");
  classify.known_rows("Labelled rows", "The rows to label");
  classify.labels_with_junk();
  classify.file("--query-labels", args.query_labels, "A file with the true labels of QUERIES");
  classify.query_ids();
  classify.vote();
  classify.rejection();
  classify.neighbours();
  classify.flag("--probabilities", args.predict.probabilities, "Give each class's probability");
  classify.output("the labels");

  CommandOptions predict(app, args, "predict", cli::predict, "Give rows their neighbours' targets");
  predict.known_rows("Rows with targets", "The rows to predict");
  predict.targets();
  predict.file("--query-targets", args.query_targets, "A file with the true targets of QUERIES");
  predict.vote();
  predict.neighbours();
  predict.value("--coverage", args.predict.coverage,
                "Give intervals that hold this share of the true targets, such as 0.9");
  predict.output("the predictions");

  CommandOptions annotate(app, args, "annotate", cli::annotate, "Tag rows by their neighbours");
  annotate.known_rows("Tagged rows", "The rows to tag");
  annotate.file("--tags", args.tags, "A file with the tags of DATA");
  annotate.file("--query-tags", args.query_tags, "A file with the true tags of QUERIES");
  annotate.value("-k", args.vote.k, "Neighbours that vote; by default 20");
  annotate.value("-t,--top", args.predict.tags, "Tags to give each row; by default 5");
  annotate.output("the tags");

  CommandOptions search(app, args, "search", cli::search, "Find nearest rows");
  search.known_rows("The rows to search among", "By default each row of DATA, without itself");
  search.labels_with_junk();
  search.query_ids();
  search.reranking();
  search.value("-k", args.search.k, "Neighbours of each query; by default 10");
  search.output("the neighbours");

  CommandOptions(app, args, "info", cli::info, "Describe a model file or an index file").model();
}

}  // namespace cli
