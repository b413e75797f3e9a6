#pragma once

#include <utility>
#include <vector>

#include "methods.hpp"

// What compare and fit both need.

namespace cli {

/// The rows that have a class, and their labels.
struct KnownLabels {
  std::vector<Index> rows;
  Labels labels;
};

inline KnownLabels known_labels(DataFile& file, const Arguments& args, Inputs& inputs) {
  const Labels labels = inputs.labels(file, args.labels);
  std::vector<Index> kept = inputs.rows_with_class(labels);
  if (kept.empty()) throw mensura::DataError(file.report().name + ": no row has a label");
  Labels of_kept = labels.select(kept);
  return {std::move(kept), std::move(of_kept)};
}

/// Whether `method` learns from `file` through a `TableEncoder`. In an array, NaN is a gap only for
/// the methods that are made for tables.
inline bool encodes(const Method& method, const DataFile& file, const Arguments& args,
                    const Inputs& inputs) {
  if (inputs.encoder_options()) return true;
  const bool is_made_for_tables = method.is_made_for_tables();
  if (!file.is_table()) return is_made_for_tables && file.has_text_or_gaps();
  // Word vectors and sparse counts share a unit, and have neither ids nor gaps.
  const auto format = file.report().layout.format;
  const bool has_own_units =
      format == mensura::FileFormat::csv || format == mensura::FileFormat::arff;
  if (file.has_text_or_gaps()) return true;
  if (file.is_sparse()) return false;
  return is_made_for_tables && has_own_units && !args.settings.scaling &&
         !(method.name == "auto" && mensura::looks_like_embeddings(file.rows<double>()));
}

/// Counts and TF-IDF share a unit, and standardising would let their rare columns rule.
inline Method suited_to(const DataFile& file, const Method& method, const Arguments& args) {
  return file.is_sparse() && !args.settings.scaling && method.name != "auto"
             ? method.for_encoded_rows()
             : method;
}

/// The queries that go with `documents`: the same columns, found by name where they have names.
inline DataFile& queries_for(const DataFile& documents, const Arguments& args, Inputs& inputs) {
  if (inputs.encoder_options())
    throw mensura::OptionError(
        "queries and documents must be plain numbers, so no flag can set their types or gaps");
  DataFile& queries = inputs.data(args.queries);
  if (const mensura::Metadata metadata = documents.metadata(); !metadata.columns.empty())
    queries.match(metadata, std::ssize(metadata.columns));
  return queries;
}

/// Each column that the encoder met, for the summary; and a warning of what it overrules.
inline Result describe(const mensura::TableEncoder& encoder, const Arguments& args,
                       Inputs& inputs) {
  if (args.settings.scaling == "standardize")
    inputs.warn("--scaling standardize was not used: encoded columns share a unit");
  Result columns = Result::array();
  for (const mensura::EncodedColumn& column : encoder.columns())
    columns.push_back(
        {{"column", column.name}, {"type", to_string(column.type)}, {"width", column.width}});
  return columns;
}

}  // namespace cli
