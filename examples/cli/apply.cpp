#include <mensura/evaluate/annotation.hpp>
#include <mensura/evaluate/classification.hpp>
#include <mensura/io/plot.hpp>
#include <mensura/metric/embedded_rows.hpp>
#include <mensura/search/annotator.hpp>
#include <mensura/search/classifier.hpp>

#include "commands.hpp"
#include "model_input.hpp"
#include "progress_bar.hpp"
#include "supervision_files.hpp"

namespace cli {

Result deliver(Result summary, const char* name, Result table, const Arguments& args) {
  if (args.output.empty()) {
    summary[name] = std::move(table);
    return summary;
  }
  mensura::write_file(args.output, [&](std::ostream& out) {
    const auto write_line = [&](const Result& row, const auto& text_of) {
      const char* separator = "";
      for (const auto& item : row.items()) {
        out << std::exchange(separator, args.output.ends_with(".tsv") ? "\t" : ",")
            << mensura::csv_cell(text_of(item));
      }
      out << '\n';
    };
    if (!table.empty()) write_line(table.front(), [](const auto& item) { return item.key(); });
    for (const Result& row : table) {
      write_line(row, [](const auto& item) {
        return item.value().is_string() ? item.value().template get<std::string>()
                                        : item.value().dump();
      });
    }
  });
  return summary;
}

Result embed(const Arguments& args) {
  return with_model(args, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const FileRows<S> rows = open_for(model, args.data, args).template rows<S>();
    const mensura::EmbeddedRows embedded(model.metric, rows, control_from(args));
    if (is_npy(args.output)) {
      mensura::write_npy(args.output, embedded);
    } else {
      mensura::write_csv(args.output, embedded);
    }
    return Result{{"rows", embedded.rows()}, {"columns", embedded.cols()}};
  });
}

Result classify(const Arguments& args) {
  return with_model(args, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const DataFile known = open_for(model, args.data, args);
    const DataFile queries = open_for(model, args.queries, args);
    const mensura::KnnClassifier classifier(model.metric, known.rows<S>(),
                                            known.labels(args.labels), args.k.value_or(5),
                                            control_from(args));
    const Labels predicted = classifier.predict(queries.rows<S>(), control_from(args));

    Result result{{"rows", predicted.size()}};
    if (queries.has_labels() || !args.query_labels.empty()) {
      result["error_percent"] =
          100 * mensura::error_rate(predicted, queries.labels(args.query_labels));
    }
    Result table = Result::array();
    for (Index i = 0; i < predicted.size(); ++i)
      table.push_back({{"row", i}, {"label", predicted[i]}});
    return deliver(std::move(result), "predictions", std::move(table), args);
  });
}

Result annotate(const Arguments& args) {
  return with_model(args, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const mensura::Annotator annotator(
        model.metric, open_for(model, args.data, args).template rows<S>(), read_tags(args.tags),
        args.k.value_or(20), control_from(args));
    const mensura::Tags found = annotator.annotate(
        open_for(model, args.queries, args).template rows<S>(), args.top, control_from(args));

    Result result{{"rows", found.size()}};
    if (!args.query_tags.empty()) {
      const auto scores = mensura::evaluate_annotation(found, read_tags(args.query_tags), args.top);
      result.update({{"precision", scores.precision},
                     {"recall", scores.recall},
                     {"f1", scores.f1},
                     {"untagged_rows", scores.untagged_rows}});
    }
    Result table = Result::array();
    for (Index i = 0; i < found.size(); ++i) {
      for (const auto [tag, share] : found[i])
        table.push_back({{"row", i}, {"tag", found.name(tag)}, {"vote", share}});
    }
    return deliver(std::move(result), "annotations", std::move(table), args);
  });
}

Result plot(const Arguments& args) {
  // In double whatever the model's precision: a picture is small.
  const auto model = mensura::load_with_metadata<double>(args.model);
  const DataFile file = open_for(model, args.data, args);
  const FileRows<double> rows = file.rows<double>();
  const bool has_labels = file.has_labels() || !args.labels.empty();
  mensura::write_plot(
      args.output, model.metric, rows,
      has_labels ? file.labels(args.labels) : Labels(std::vector<std::string>(rows.rows(), "row")));
  return {{"rows", rows.rows()}};
}

Result info(const Arguments& args) {
  const auto model = mensura::load_with_metadata<double>(args.model);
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
  return result;
}

}  // namespace cli
