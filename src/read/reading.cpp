#include "../table/coder_bundle.hpp"
#include "input.hpp"

namespace mensura::detail {
namespace {

/// The number in a name such as "column 2", which a table without a header gives.
std::optional<Index> place_in(const std::string& name) {
  return name.starts_with("column ") ? parse_count(name.substr(7)) : std::nullopt;
}

/// For a model that was built from parts, or saved in a format before 4. Those have the roles in
/// their notes, and numbers in any currency.
Schema schema_from_notes(const Metadata& metadata) {
  const auto lines_of = [&](const char* note) {
    std::vector<std::string> lines;
    std::istringstream text(metadata.note(note).value_or(""));
    for (std::string line; std::getline(text, line);) lines.push_back(line);
    return lines;
  };
  Schema schema{.group_column = metadata.note("group column").value_or(""),
                .time_column = metadata.note("time column").value_or(""),
                .unlabelled = lines_of("unlabelled")};
  Spelling spelling{.takes_any_unit = true};
  if (const auto mark = metadata.note("decimal mark")) spelling.decimal = mark == "," ? ',' : '.';
  for (const std::string& name : metadata.columns)
    schema.columns.push_back({.name = name, .spelling = spelling});
  for (const ColumnCoder& coder :
       metadata.encoder ? metadata.encoder->coders().columns : std::vector<ColumnCoder>()) {
    ColumnSchema& column = schema.columns.emplace_back(coder);
    if (column.type == ColumnType::id) column.role = ColumnRole::left_out;
    if (!column.spelling.decimal) column.spelling.decimal = spelling.decimal;
  }
  if (metadata.encoder) schema.missing = metadata.encoder->coders().missing;
  for (const auto& [note, role] : {std::pair("target column", ColumnRole::target),
                                   {"label column", ColumnRole::label},
                                   {"id column", ColumnRole::id},
                                   {"ignored columns", ColumnRole::ignored}}) {
    const ColumnType type = role == ColumnRole::target ? ColumnType::number : ColumnType::category;
    for (const std::string& name : lines_of(note)) {
      if (schema.find(name) == nullptr) schema.columns.push_back({name, role, type, spelling});
    }
  }
  for (ColumnSchema& column : schema.columns) column.reason = "the model file has it so";
  schema.has_names =
      !std::ranges::all_of(schema.names(ColumnRole::input),
                           [](const std::string& name) { return place_in(name).has_value(); }) ||
      metadata.matcher;
  if (!schema.has_names)
    std::ranges::sort(schema.columns, {},
                      [](const ColumnSchema& column) { return place_in(column.name); });
  return schema;
}

}  // namespace

Reading::Reading(const Metadata& metadata, Index metric_inputs)
    : schema(metadata.schema ? *metadata.schema : schema_from_notes(metadata)),
      width(metric_inputs),
      encoder(metadata.encoder),
      matcher(metadata.matcher),
      inputs(metadata.columns),
      knows_order(metadata.schema || (!schema.has_names && schema.name(ColumnRole::input))) {
  for (const ColumnSchema& column : schema.columns) known.add_class(column.name);
  for (const EncodedColumn& column : encoder ? encoder->columns() : std::vector<EncodedColumn>()) {
    if (column.width > 0) inputs.push_back(column.name);
  }
  if (inputs.empty() && !matcher) inputs = schema.names(ColumnRole::input);
}

}  // namespace mensura::detail
