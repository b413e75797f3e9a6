#include <mensura/io/bar_chart.hpp>
#include <mensura/io/csv.hpp>
#include <mensura/io/npy.hpp>
#include <mensura/io/plot.hpp>
#include <mensura/metric/embedded_rows.hpp>

#include "commands.hpp"
#include "learning.hpp"
#include "progress_bar.hpp"

namespace cli {
namespace {

/// By its id if there are ids, else by its number.
Index row_called(const std::string& name, const DataFile& file) {
  const Labels names = file.has_ids() ? file.ids() : Labels(all_rows(file.size()));
  const std::optional<Index> code = names.find(name);
  const std::vector<Index> rows = code ? names.rows_by_class()[*code] : std::vector<Index>{};
  if (rows.size() == 1) return rows[0];
  throw mensura::DataError(
      file.report().name + (rows.empty() ? ": has no row \"" : ": has several rows \"") + name +
      (file.has_ids() ? "\""
                      : "\"; its " + std::to_string(file.size()) + " rows are numbered from 0"));
}

/// With the cells of `records`, if there are any.
Listing list_shares(const mensura::Explanation& explanation,
                    const std::vector<mensura::Record>& records) {
  Listing listing{"columns", {"column", "share"}, [=](const Listing::Write& write) {
                    for (const auto& [column, share] : explanation.shares) {
                      Listing::Line line{column, share};
                      for (const mensura::Record& record : records)
                        line.emplace_back(record.contains(column) ? record.at(column).text() : "");
                      write(line);
                    }
                  }};
  if (!records.empty()) listing.columns.insert(listing.columns.end(), {"first", "second"});
  return listing;
}

}  // namespace

Outcome embed(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const DataFile& file = inputs.data_for(model, args.data);
    const mensura::AnyMetric<S> side = args.side == "query"
                                           ? mensura::AnyMetric<S>(mensura::QuerySide(model.metric))
                                           : model.metric;
    const mensura::EmbeddedRows embedded(side, file.rows<S>(), control_from(args));
    if (output_extension(args) == ".npy") {
      mensura::write_npy(output_path(args), embedded);
    } else {
      mensura::write_csv(output_path(args), embedded, {}, {}, file.ids());
    }
    return Outcome{Result{{"rows", embedded.rows()}, {"columns", embedded.cols()}}};
  });
}

Outcome explain(const Arguments& args, Inputs& inputs) {
  return with_model(args, inputs, [&]<Real S>(const mensura::ModelFile<S>& model) {
    const DataFile& file = inputs.data_for(model, args.data);
    const mensura::FileRows<S> rows = file.rows<S>();
    const mensura::Metadata& metadata = model.metadata;
    const std::vector<std::string> names =
        metadata.columns.empty() ? file.metadata().columns : metadata.columns;
    const mensura::ColumnGroups columns =
        metadata.encoder ? mensura::ColumnGroups(*metadata.encoder) : names;

    mensura::Explanation explanation;
    std::vector<mensura::Record> records;
    std::string title = "Share of the squared distance";
    if (args.rows.empty()) {
      explanation = mensura::explain(model.metric, rows, columns, control_from(args));
    } else {
      const std::array ends{row_called(args.rows[0], file), row_called(args.rows[1], file)};
      const Matrix<S> both = mensura::select_rows(rows, ends);
      explanation =
          mensura::explain(model.metric, both.row(0), both.row(1), columns, control_from(args));
      const mensura::DataFrame cells =
          metadata.encoder ? file.frame().select(ends) : mensura::DataFrame(both, names);
      records = {cells.record(0), cells.record(1)};
      title += " between rows " + args.rows[0] + " and " + args.rows[1];
    }
    const Result summary{
        {args.rows.empty() ? "typical_distance" : "distance", explanation.distance}};
    if (output_extension(args) != ".svg")
      return Outcome{summary, list_shares(explanation, records)};
    mensura::write_bar_chart(output_path(args), explanation, title);
    return Outcome{summary};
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
  if (args.has_index) return index_info(args, inputs);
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
  if (model.metadata.vote) result["vote"] = to_string(model.metadata.vote->rule);
  if (model.metadata.encoder) result["encoder"] = describe(*model.metadata.encoder, args, inputs);
  for (const auto& [name, array] : bundle.arrays()) {
    if (!array.shape.empty()) result["arrays"].push_back({{"array", name}, {"shape", array.shape}});
  }
  return {result};
}

}  // namespace cli
