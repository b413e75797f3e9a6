// The commands that look at one file of rows under a model.

#include "command_options.hpp"

namespace cli {
namespace {

/// By its id if there are ids, else by its number.
Index row_called(const std::string& name, const DataFile& file) {
  Labels names = file.ids();
  for (Index row = names.size(); row < file.size(); ++row) names.push_back(std::to_string(row));
  const std::optional<Index> code = names.find(name);
  const std::vector<Index> rows = code ? names.rows_by_class()[*code] : std::vector<Index>{};
  if (rows.size() == 1) return rows[0];
  throw mensura::DataError(
      file.report().name + (rows.empty() ? ": has no row \"" : ": has several rows \"") + name +
      (file.has_ids() ? "\""
                      : "\"; its " + std::to_string(file.size()) + " rows are numbered from 0"));
}

/// Empty if the rows have none.
Labels labels_if_any(DataFile& file, const Arguments& args, Inputs& inputs) {
  return file.has_labels() || !args.labels.empty() ? inputs.labels(file, args.labels) : Labels();
}

Outcome embed(const Arguments& args, Inputs& inputs) {
  const DataFile& file = inputs.data_for(inputs.model(), args.data);
  return with_metric(inputs.model(), [&]<Real S>(const AnyMetric<S>& metric) -> Outcome {
    const AnyMetric<S> side =
        args.side == "query" ? AnyMetric<S>(mensura::QuerySide(metric)) : metric;
    const mensura::EmbeddedRows embedded(side, file.rows<S>(), args.control);
    if (output_extension(args) == ".npy") {
      write_npy(output_path(args), embedded);
    } else {
      write_csv(output_path(args), embedded, {}, {}, file.ids());
    }
    return {{{"rows", embedded.rows()}, {"columns", embedded.cols()}}};
  });
}

Outcome explain(const Arguments& args, Inputs& inputs) {
  const Model& model = inputs.model();
  const mensura::Metadata& metadata = model.metadata();
  const DataFile& file = inputs.data_for(model, args.data);
  std::vector<mensura::DataFrame> ends;
  for (const std::string& name : args.rows) {
    const std::array row{row_called(name, file)};
    const bool is_array = !file.is_table() && !metadata.encoder;
    ends.push_back(is_array
                       ? mensura::DataFrame(select_rows(file.rows<double>(), row), metadata.columns)
                       : file.frame().select(row));
  }
  if (args.known) ends.push_back(model.known_rows({*args.known}));
  if (!ends.empty() && ends.size() != 2)
    throw mensura::OptionError("give two rows, or one row and --known; see --help");
  const mensura::Explanation found = ends.empty() ? model.explain(file, args.control)
                                                  : model.explain(ends[0], ends[1], args.control);
  Result summary{{ends.empty() ? "typical_distance" : "distance", found.distance}};
  for (const auto& [column, word, share] : found.words)
    summary["words"].push_back({{"word", word}, {"column", column}, {"share", share}});
  if (output_extension(args) == ".svg") {
    write_bar_chart(output_path(args), found,
                    "Share of the squared distance" +
                        (ends.empty() ? ""
                                      : " between rows " + args.rows[0] + " and " +
                                            args.known.value_or(args.rows.back())));
    return {summary};
  }
  return {summary, "columns", [=](const Write& write) {
            for (const auto& [column, share] : found.shares) {
              Line line{{"column", column}, {"share", share}};
              for (const mensura::DataFrame& end : ends)
                line.emplace_back(line.size() == 2 ? "first" : "second",
                                  end.find(column) ? end.column(column)[0].text() : "");
              write(line);
            }
          }};
}

Outcome plot(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data_for(inputs.model(), args.data);
  Labels labels = labels_if_any(file, args, inputs);
  if (labels.size() == 0) labels = Labels(std::vector<std::string>(file.size(), "row"));
  std::vector<std::string> names = labels.classes();
  std::ranges::replace(names, std::string(), "(no class)");
  with_metric(inputs.model(), [&]<Real S>(const AnyMetric<S>& metric) {
    write_plot(output_path(args), metric, file.rows<S>(), labels.renamed(names));
  });
  return {{{"rows", file.size()}}};
}

Outcome cluster(const Arguments& args, Inputs& inputs) {
  DataFile& file = inputs.data_for(inputs.model(), args.data);
  const Labels labels = labels_if_any(file, args, inputs);
  const std::vector<Index> judged = labels.rows_except({""});
  const Labels truth = labels.select(judged);
  if (!args.clusters && judged.empty())
    throw mensura::OptionError("--clusters is required, since the rows have no classes to count");
  const mensura::KMeans means{args.clusters.value_or(truth.class_count()), args.restarts};
  return with_metric(inputs.model(), [&]<Real S>(const AnyMetric<S>& metric) -> Outcome {
    const auto found = means.cluster(metric, file.rows<S>(), args.control);
    Result result{
        {"rows", file.size()}, {"clusters", found.centres.rows()}, {"inertia", found.inertia}};
    if (!found.has_converged) inputs.warn("k-means had not converged when it ran out of steps");
    if (const Labels clusters = found.labels.select(judged); !judged.empty()) {
      result.update(
          {{"normalized_mutual_information", normalized_mutual_information(clusters, truth)},
           {"adjusted_mutual_information", adjusted_mutual_information(clusters, truth)},
           {"adjusted_rand_index", adjusted_rand_index(clusters, truth)}});
    }
    return {
        result, "assignments", [found, ids = inputs.ids(file, args.labels)](const Write& write) {
          for (Index i = 0; i < found.labels.size(); ++i) {
            Line line{
                {"row", i}, {"cluster", found.labels.codes()[i]}, {"distance", found.distances[i]}};
            if (ids.size() > 0) line.emplace_back("id", ids[i]);
            write(line);
          }
        }};
  });
}

}  // namespace

void add_row_commands(CLI::App& app, Arguments& args) {
  CommandOptions embed(app, args, "embed", cli::embed, "Map rows so that the metric is Euclidean");
  embed.model();
  embed.data("The rows");
  embed.value("--as", args.side, "What the rows are; by default documents")
      ->check(CLI::IsMember({"query", "document"}));
  embed.output("the embeddings", ".npy, .csv or .tsv")->required();

  CommandOptions explain(app, args, "explain", cli::explain,
                         "Which columns matter, overall or between two rows");
  explain.model();
  explain.data("The rows");
  explain.value("ROW", args.rows, "Two rows, numbered from 0, or with --id by id")->expected(1, 2);
  explain.value("--known", args.known,
                "In place of the second: the id of a row that the index keeps");
  explain.output("a bar chart or the table", ".svg, .csv, .tsv or .json");

  CommandOptions plot(app, args, "plot", cli::plot, "Draw rows before and after the metric");
  plot.model();
  plot.data("The rows");
  plot.labels();
  plot.output("the picture", ".svg")->required();

  CommandOptions cluster(app, args, "cluster", cli::cluster, "Group rows by k-means under a model");
  cluster.model();
  cluster.data("The rows; if they have labels, the clusters are judged by them");
  cluster.labels();
  cluster.value("-k,--clusters", args.clusters, "How many; by default one for each class");
  cluster.value("--restarts", args.restarts, "Runs to take the best of; by default 10");
  cluster.output("each row's cluster");
}

}  // namespace cli
