#include <mensura/core/selected_rows.hpp>
#include <mensura/evaluate/annotation.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/evaluate/splits.hpp>
#include <mensura/io/csv.hpp>
#include <mensura/io/npy.hpp>
#include <mensura/io/plot.hpp>
#include <mensura/metric/embedded_rows.hpp>
#include <mensura/search/annotator.hpp>
#include <mensura/search/classifier.hpp>

#include "commands.hpp"
#include "progress_bar.hpp"

namespace cli {
namespace {

/// Queries are embedded so many at a time.
constexpr Index queries_per_batch = 3072;

/// A listing whose first column is a query's row. It gains a last one for that row's id, if there
/// are ids.
Listing with_ids(Listing listing, const Labels& ids) {
  if (ids.size() == 0) return listing;
  listing.columns.emplace_back("id");
  listing.make_lines = [make_lines = listing.make_lines, ids](const Listing::Write& write) {
    make_lines([&](Listing::Line line) {
      line.emplace_back(ids[line[0].get<Index>()]);
      write(line);
    });
  };
  return listing;
}

}  // namespace

Outcome embed(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const DataFile& file = inputs.data_for(model, args.data);
    const mensura::EmbeddedRows embedded(model.metric, file.rows<S>(), control_from(args));
    if (output_extension(args) == ".npy") {
      mensura::write_npy(output_path(args), embedded);
    } else {
      mensura::write_csv(output_path(args), embedded, {}, {}, file.ids());
    }
    return Outcome{Result{{"rows", embedded.rows()}, {"columns", embedded.cols()}}};
  });
}

Outcome classify(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const mensura::Control control = control_from(args);
    DataFile& known = inputs.data_for(model, args.data);
    DataFile& queries = inputs.data_for(model, args.queries);
    const Labels labels = inputs.labels(known, args.labels);
    const bool has_truth = queries.has_labels() || !args.query_labels.empty();
    const Labels truth =
        has_truth ? inputs.labels(queries, args.query_labels).spelled_as(labels) : Labels();
    const std::vector<Index> voters = inputs.rows_with_class(labels);
    const mensura::KnnClassifier classifier(
        model.metric, mensura::SelectedRows(rows_to_compare(model, known, inputs, control), voters),
        labels.select(voters), args.k.value_or(5), control);

    const mensura::FileRows<S> rows = rows_to_compare(model, queries, inputs, control);
    Labels predicted;
    in_batches(all_rows(rows.rows()), queries_per_batch, [&](std::span<const Index> batch) {
      const Labels part = classifier.predict(mensura::select_rows(rows, batch), control);
      for (Index i = 0; i < part.size(); ++i) predicted.push_back(part[i]);
    });

    Result result{{"rows", predicted.size()}};
    if (const std::vector<Index> judged = inputs.rows_with_class(truth); !judged.empty()) {
      result["error_percent"] =
          100 * mensura::error_rate(predicted.select(judged), truth.select(judged));
      if (std::ranges::none_of(judged,
                               [&](Index row) { return labels.find(truth[row]).has_value(); }))
        inputs.warn("no label of the queries is a class of " + known.report().name);
    }
    const auto make_lines = [predicted](const Listing::Write& write) {
      for (Index i = 0; i < predicted.size(); ++i) write({i, predicted[i]});
    };
    return Outcome{result, with_ids({"predictions", {"row", "label"}, make_lines},
                                    inputs.ids(queries, args.query_labels))};
  });
}

Outcome annotate(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const mensura::Control control = control_from(args);
    const DataFile& known = inputs.data_for(model, args.data);
    const DataFile& queries = inputs.data_for(model, args.queries);
    const mensura::Tags tags = inputs.tags(known, args.tags);
    const mensura::Annotator annotator(model.metric, rows_to_compare(model, known, inputs, control),
                                       tags, args.k.value_or(20), control);

    const mensura::FileRows<S> rows = rows_to_compare(model, queries, inputs, control);
    mensura::Tags found(tags.tag_count(), tags.names());
    in_batches(all_rows(rows.rows()), queries_per_batch, [&](std::span<const Index> batch) {
      const mensura::Tags part =
          annotator.annotate(mensura::select_rows(rows, batch), args.top, control);
      for (Index i = 0; i < part.size(); ++i) found.push_back(part[i]);
    });

    Result result{{"rows", found.size()}};
    if (!args.query_tags.empty()) {
      const auto scores =
          mensura::evaluate_annotation(found, inputs.tags(queries, args.query_tags), args.top);
      result.update({{"precision", scores.precision},
                     {"recall", scores.recall},
                     {"f1", scores.f1},
                     {"untagged_rows", scores.untagged_rows}});
    }
    const auto make_lines = [found](const Listing::Write& write) {
      for (Index i = 0; i < found.size(); ++i) {
        for (const auto [tag, share] : found[i]) write({i, found.name(tag), share});
      }
    };
    return Outcome{result,
                   with_ids({"annotations", {"row", "tag", "vote"}, make_lines}, queries.ids())};
  });
}

Outcome plot(const Arguments& args, Inputs& inputs) {
  // In double whatever the model's precision: a picture is small.
  const auto model = mensura::load_with_metadata<double>(inputs.open(args.model));
  DataFile& file = inputs.data_for(model, args.data);
  const bool has_labels = file.has_labels() || !args.labels.empty();
  const Labels labels = has_labels ? inputs.labels(file, args.labels)
                                   : Labels(std::vector<std::string>(file.size(), "row"));
  std::vector<std::string> names = labels.classes();
  std::ranges::replace(names, std::string(), "(no class)");
  mensura::write_plot(output_path(args), model.metric, file.rows<double>(), labels.renamed(names));
  return {Result{{"rows", file.size()}}};
}

Outcome info(const Arguments& args, Inputs& inputs) {
  const auto model = mensura::load_with_metadata<double>(inputs.open(args.model));
  const mensura::Bundle bundle = model.metric.to_bundle();
  Result result{{"kind", bundle.text("kind")},
                {"format_version", model.format_version},
                {"precision", model.saved_in_double ? "double" : "float"},
                {"inputs", model.metric.input_dimension()},
                {"outputs", model.metric.output_dimension()}};
  if (const auto* const curves = model.metric.get_if<mensura::Curvilinear<double>>()) {
    result["degree"] = curves->degree();
  }
  if (bundle.contains("kernel.name")) result["kernel"] = bundle.text("kernel.name");
  result["columns"] = model.metadata.columns;
  result["notes"] = model.metadata.notes;
  for (const auto& [name, array] : bundle.arrays()) {
    if (!array.shape.empty()) result["arrays"].push_back({{"array", name}, {"shape", array.shape}});
  }
  return {result};
}

}  // namespace cli
