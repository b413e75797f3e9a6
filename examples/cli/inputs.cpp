#include "inputs.hpp"

namespace cli {
namespace {

using mensura::FileFormat;
using mensura::FileReport;

/// Each member that is no default, under the name of the flag that sets it.
Result describe_layout(const FileReport& report) {
  const mensura::CsvOptions& layout = report.layout;
  Result result{{"file", report.name},
                {"format", to_string(layout.format.value_or(FileFormat::csv))}};
  if (layout.array) result["array"] = *layout.array;
  if (layout.format == FileFormat::csv && layout.separator) {
    result["separator"] = std::string(1, *layout.separator);
    for (const auto& [name, separator] : separator_names) {
      if (separator == layout.separator) result["separator"] = name;
    }
    result["header"] = layout.header == true;
  }
  if (layout.skip_lines > 0) result["skip_lines"] = layout.skip_lines.value_or(0);
  if (layout.decimal == ',') result["decimal"] = ",";
  if (layout.quoting && layout.quoting != mensura::Quoting::doubled)
    result["quoting"] = to_string(*layout.quoting);
  if (layout.encoding) result["encoding"] = *layout.encoding;
  if (layout.label) result["label"] = *layout.label;
  if (layout.id) result["id"] = *layout.id;
  if (!layout.ignore.empty()) result["ignore"] = layout.ignore;
  return result;
}

bool is_place(const std::string& name) { return name.starts_with("column "); }

}  // namespace

std::pair<std::string, Text> split_path(const std::string& path) {
  const std::size_t colon = path.rfind(':');
  std::error_code unknown;
  if (colon == std::string::npos || std::filesystem::exists(path, unknown) ||
      !std::filesystem::exists(path.substr(0, colon), unknown))
    return {path, {}};
  return {path.substr(0, colon), path.substr(colon + 1)};
}

const mensura::InputFile& Inputs::open(const std::string& path) {
  const std::string file = split_path(path).first;
  return files_.try_emplace(file, file).first->second;
}

const Model& Inputs::model() {
  const auto precision = args_.command == "info" ? std::nullopt : args_.precision;
  if (!model_) model_ = Model::load(open(args_.model), precision, args_.control);
  return *model_;
}

mensura::CsvOptions Inputs::options_for(const std::string& path, bool is_data) const {
  mensura::CsvOptions options = args_.csv;
  options.array = split_path(path).second;
  if (model_)
    std::ranges::copy(model_->schema().unlabelled, std::back_inserter(options.unlabelled));
  if (args_.target) options.label = args_.target;
  if (is_data && model_ && args_.partition) options.ignore.push_back(*args_.partition);
  if (is_data) return options;
  std::erase_if(options.ignore, is_place);
  if (options.id && is_place(*options.id)) options.id.reset();
  return {.ignore = options.ignore,
          .id = options.id,
          .unlabelled = options.unlabelled,
          .decimal = options.decimal,
          .quoting = options.quoting,
          .array = options.array,
          .encoding = options.encoding};
}

DataFile& Inputs::data(const std::string& path) {
  DataFile& file = data_.emplace_back(open(path), options_for(path, true));
  const bool is_data = data_.size() == 1 && path == args_.data;
  if (!is_data && path != args_.queries) return file;
  if (const std::string& ids = is_data ? args_.ids : args_.query_ids; !ids.empty())
    file.set_ids(take(read_ids(open(ids), file, options_for(ids, false))));
  if (args_.csv.id && !file.has_ids() && args_.queries.empty() && args_.labels.empty())
    throw mensura::FileError(file.report().name + ": has no column \"" + *args_.csv.id +
                             "\", which --id names");
  return file;
}

DataFile& Inputs::data_for(const Model& model, const std::string& path) {
  DataFile& file = data(path);
  file.match(model.metadata(), model.input_dimension());
  for (const mensura::Warning& warning : model.check(file, args_.control)) {
    if (warning.kind != mensura::Warning::Kind::unknown_name) warn(warning.message);
  }
  return file;
}

Labels Inputs::labels(DataFile& data, const std::string& path) {
  mensura::CsvOptions options = options_for(path, false);
  if (args_.csv.label && !(is_place(*args_.csv.label) && data.has_labels()))
    options.label = args_.csv.label;
  Labels labels = path.empty() ? data.labels() : take(read_labels(open(path), data, options));
  for (const std::string& value : args_.junk) {
    if (std::ssize(labels.rows_except({value})) < labels.size()) junk_found_.insert(value);
  }
  return labels;
}

mensura::Supervision Inputs::supervision(DataFile& data) {
  if (!args_.labels.empty()) return labels(data, args_.labels);
  if (!args_.tags.empty()) return read(mensura::read_tags, args_.tags, data);
  if (!args_.targets.empty()) return read(mensura::read_targets, args_.targets, data);
  if (!args_.pairs.empty()) return read(mensura::read_pairs, args_.pairs, data);
  if (!args_.triplets.empty()) return read(mensura::read_triplets, args_.triplets, data);
  if (!args_.quadruplets.empty()) return read(mensura::read_quadruplets, args_.quadruplets, data);
  return {};
}

Labels Inputs::ids(const DataFile& data, const std::string& labels_path) {
  if (data.has_ids() || !args_.csv.id || labels_path.empty()) return data.ids();
  mensura::CsvOptions options = options_for(labels_path, false);
  if (!read_labels(open(labels_path), data, options).report.layout.id) return {};
  options.label = args_.csv.id;
  options.unlabelled = {""};
  auto [ids, report] = read_labels(open(labels_path), data, options);
  report.layout.label.reset();
  return take<Labels>({ids, report});
}

mensura::Matches Inputs::matches(const DataFile& queries, const DataFile& documents) {
  return args_.matches.empty() ? mensura::Matches::one_to_one(queries.size(), documents.size(),
                                                              queries.ids(), documents.ids())
                               : read(mensura::read_matches, args_.matches, queries, documents);
}

std::vector<std::string> Inputs::partitions(const DataFile& data, const std::string& path) {
  if (path.empty()) return {};
  return take(read_ids(open(path), data,
                       {.id = args_.partition,
                        .array = split_path(path).second,
                        .encoding = args_.csv.encoding}))
      .as<std::string>();
}

std::vector<std::string> Inputs::listed_ids(const std::string& path) {
  mensura::CsvOptions options = options_for(path, false);
  if (!options.id) options.id = model().schema().name(mensura::ColumnRole::id);
  return take(read_ids(open(path), options)).as<std::string>();
}

Model Inputs::within(const Model& model, const Labels& ids) {
  if (args_.within.empty()) return model;
  const Labels listed(listed_ids(args_.within));
  std::vector<std::string> wanted = ids.size() > 0 ? std::vector<std::string>() : listed.classes();
  for (Index row = 0; row < ids.size(); ++row) {
    if (listed.find(ids[row])) wanted.push_back(std::to_string(row));
  }
  Model some = model.within(wanted, args_.control);
  if (some.size() < listed.class_count())
    warn(args_.within +
         ": ids that no known row has: " + std::to_string(listed.class_count() - some.size()));
  return some;
}

Labels Inputs::groups(const DataFile& data) {
  std::error_code unknown;
  const bool is_file =
      args_.groups == "-" || std::filesystem::exists(split_path(args_.groups).first, unknown);
  if (!is_file || std::ranges::count(data.columns(), args_.groups) > 0) return {};
  return take(read_labels(open(args_.groups), data, options_for(args_.groups, false)));
}

std::vector<FileReport> Inputs::all_reports() const {
  std::vector<FileReport> reports;
  for (const DataFile& file : data_) reports.push_back(file.report());
  if (schema_) {
    mensura::CsvOptions& layout = reports.front().layout;
    layout.label =
        schema_->name(args_.target ? mensura::ColumnRole::target : mensura::ColumnRole::label);
    if (args_.labels.empty()) layout.unlabelled = schema_->unlabelled;
  }
  reports.insert(reports.end(), reports_.begin(), reports_.end());
  return reports;
}

void Inputs::note(const mensura::ModelReport& report) {
  std::set<std::string> of_files;
  for (const DataFile& file : data_) {
    for (const mensura::Warning& warning : file.warnings()) of_files.insert(warning.message);
  }
  for (const mensura::Warning& warning : report.warnings) {
    if (!of_files.contains(warning.message)) warn(warning.message);
  }
  schema_ = report.schema;
}

void Inputs::refuse_unknown_columns() const {
  for (const std::string& name : args_.csv.ignore) {
    const auto has = [&](const FileReport& each) {
      return std::ranges::count(each.layout.ignore, name) > 0;
    };
    if (std::ranges::none_of(all_reports(), has))
      throw mensura::OptionError("--ignore names \"" + name + "\", but no file has such a column");
  }
}

void Inputs::describe(Result& summary) const {
  Result warnings = Result::array();
  const auto add_new = [](Result& list, const Result& entry) {
    if (std::ranges::count(list, entry) == 0) list.push_back(entry);
  };
  std::set<std::string> columns;
  std::set<std::string> unlabelled;
  for (const FileReport& report : all_reports()) {
    const mensura::CsvOptions& layout = report.layout;
    if (layout.format && layout.format != FileFormat::npy)
      add_new(summary["layout"], describe_layout(report));
    columns.insert(layout.ignore.begin(), layout.ignore.end());
    columns.insert({layout.label.value_or(""), layout.id.value_or("")});
    unlabelled.insert(layout.unlabelled.begin(), layout.unlabelled.end());
    for (const mensura::Warning& warning : report.warnings) {
      // Another file may have the name.
      if (warning.kind != mensura::Warning::Kind::unknown_name)
        add_new(warnings, as_message(warning.message));
    }
  }
  const auto check = [&](const char* flag, const char* what, const std::vector<std::string>& names,
                         const std::set<std::string>& found) {
    for (const std::string& name : names) {
      const std::string text = flag + (" names \"" + name) + "\", but no file has such a " + what;
      if (!name.empty() && !found.contains(name)) warnings.push_back(as_message(text));
    }
  };
  check("--ignore", "column", args_.csv.ignore, columns);
  check("--label", "column", {args_.csv.label.value_or("")}, columns);
  check("--target", "column", {args_.target.value_or("")}, columns);
  check("--id", "column", {args_.csv.id.value_or("")}, columns);
  check("--unlabelled", "label in use", args_.csv.unlabelled, unlabelled);
  check("--junk", "label in use", args_.junk, junk_found_);
  for (const std::string& warning : warnings_) add_new(warnings, as_message(warning));
  if (!warnings.empty() || summary.contains("warnings")) summary["warnings"] = warnings;
}

Result describe(const mensura::Schema& schema) {
  Result lines = Result::array();
  for (const mensura::ColumnSchema& each : schema.columns) {
    lines.push_back({{"column", each.name},
                     {"role", to_string(each.role)},
                     {"type", to_string(each.type)},
                     {"unit", each.spelling.unit},
                     {"reason", each.reason}});
  }
  return lines;
}

Result describe(const std::vector<mensura::EncodedColumn>& columns) {
  Result lines;
  for (const mensura::EncodedColumn& each : columns)
    lines.push_back({{"column", each.name}, {"type", to_string(each.type)}, {"width", each.width}});
  return lines;
}

}  // namespace cli
