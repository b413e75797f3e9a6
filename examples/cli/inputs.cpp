#include "inputs.hpp"

namespace cli {
namespace {

using mensura::FileFormat;
using mensura::FileReport;

template <class Choice>
std::optional<Choice> choice_called(const Text& name, Choice last, const std::string& flag) {
  if (!name) return std::nullopt;
  std::string known;
  for (int i = 0; i <= static_cast<int>(last); ++i) {
    if (to_string(static_cast<Choice>(i)) == *name) return static_cast<Choice>(i);
    known.append(i > 0 ? ", " : "").append(to_string(static_cast<Choice>(i)));
  }
  throw mensura::OptionError(flag + " is \"" + *name + "\"; it must be one of " + known);
}

constexpr std::array<std::pair<std::string_view, char>, 4> separator_names{
    {{"tab", '\t'}, {"blanks", ' '}, {"comma", ','}, {"semicolon", ';'}}};

char separator_called(const std::string& name) {
  if (name.size() == 1) return name[0];
  if (name == "\\t") return '\t';
  for (const auto& [known, separator] : separator_names) {
    if (known == name) return separator;
  }
  throw mensura::OptionError(
      "--separator must be one character, or tab, blanks, comma or semicolon");
}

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
  if (layout.label) result["label"] = *layout.label;
  if (layout.id) result["id"] = *layout.id;
  if (!layout.ignore.empty()) result["ignore"] = layout.ignore;
  return result;
}

bool is_place(const std::string& name) { return name.starts_with("column "); }

}  // namespace

SplitPath split_path(const std::string& path) {
  const std::size_t colon = path.rfind(':');
  std::error_code unknown;
  if (colon == std::string::npos || std::filesystem::exists(path, unknown)) return {path};
  const std::string file = path.substr(0, colon);
  return std::filesystem::exists(file, unknown) ? SplitPath{file, path.substr(colon + 1)}
                                                : SplitPath{path};
}

const mensura::InputFile& Inputs::open(const std::string& path) {
  const std::string file = split_path(path).file;
  return files_.try_emplace(file, file).first->second;
}

mensura::CsvOptions Inputs::options_for(const std::string& path, bool is_data) const {
  mensura::CsvOptions options{
      .ignore = args_.ignore,
      .id = args_.id,
      .unlabelled = args_.unlabelled,
      .quoting = choice_called(args_.quoting, mensura::Quoting::none, "--quoting"),
      .array = split_path(path).array};
  if (args_.decimal) options.decimal = args_.decimal->front();
  if (is_data) {
    options.label = args_.target ? args_.target : args_.label;
    if (args_.separator) options.separator = separator_called(*args_.separator);
    options.header = args_.header;
    options.skip_lines = args_.skip_lines;
    options.format = choice_called(args_.format, FileFormat::bvecs, "--format");
  } else {
    std::erase_if(options.ignore, is_place);
    if (options.id && is_place(*options.id)) options.id.reset();
  }
  return options;
}

DataFile& Inputs::data(const std::string& path) {
  DataFile& file = data_.emplace_back(open(path), options_for(path, true));
  const bool is_data = data_.size() == 1 && path == args_.data;
  if (!is_data && path != args_.queries) return file;
  if (const std::string& ids = is_data ? args_.ids : args_.query_ids; !ids.empty())
    file.set_ids(take(read_labels(open(ids), file, {.unlabelled = {""}})));
  if (args_.id && !file.has_ids() && args_.queries.empty() && args_.labels.empty())
    throw mensura::FileError(file.report().name + ": has no column \"" + *args_.id +
                             "\", which --id names");
  return file;
}

Labels Inputs::labels(DataFile& data, const std::string& path) {
  mensura::CsvOptions options = options_for(path, false);
  if (args_.label && !(is_place(*args_.label) && data.has_labels())) options.label = args_.label;
  Labels labels = path.empty() ? data.labels() : take(read_labels(open(path), data, options));
  for (const std::string& value : args_.junk) {
    if (std::ssize(labels.rows_except({value})) < labels.size()) junk_found_.insert(value);
  }
  return labels;
}

Labels Inputs::ids(const DataFile& data, const std::string& labels_path) {
  if (data.has_ids() || !args_.id || labels_path.empty()) return data.ids();
  mensura::CsvOptions options = options_for(labels_path, false);
  if (!read_labels(open(labels_path), data, options).report.layout.id) return {};
  options.label = args_.id;
  options.unlabelled = {""};
  auto [ids, report] = read_labels(open(labels_path), data, options);
  report.layout.label.reset();
  return take<Labels>({ids, report});
}

Labels Inputs::cameras(const DataFile& data, const std::string& path) {
  return take(read_cameras(open(path), data, options_for(path, false)));
}

mensura::Tags Inputs::tags(const DataFile& data, const std::string& path) {
  return take(read_tags(open(path), data, options_for(path, false)));
}

mensura::KnownTargets Inputs::targets(DataFile& data, const std::string& path) {
  if (path.empty()) return data.targets();
  return {all_rows(data.size()), take(read_targets(open(path), data, options_for(path, false)))};
}

mensura::Pairs Inputs::pairs(const DataFile& data) {
  return take(read_pairs(open(args_.pairs), data, options_for(args_.pairs, false)));
}

mensura::Triplets Inputs::triplets(const DataFile& data) {
  return take(read_triplets(open(args_.triplets), data, options_for(args_.triplets, false)));
}

mensura::Quadruplets Inputs::quadruplets(const DataFile& data) {
  return take(
      read_quadruplets(open(args_.quadruplets), data, options_for(args_.quadruplets, false)));
}

mensura::Matches Inputs::matches(const DataFile& queries, const DataFile& documents) {
  mensura::Matches all = args_.matches.empty()
                             ? mensura::Matches::one_to_one(queries.size(), documents.size())
                             : take(read_matches(open(args_.matches), queries, documents,
                                                 options_for(args_.matches, false)));
  if (args_.groups.empty()) return all;
  return all.with_groups(
      take(read_labels(open(args_.groups), queries, options_for(args_.groups, false))));
}

Matrix<double> Inputs::matrix(const std::string& path) {
  return take(mensura::read_matrix<double>(open(path), options_for(path, false)));
}

std::optional<mensura::EncoderOptions> Inputs::encoder_options() const {
  using mensura::ColumnType;
  mensura::EncoderOptions options{.missing = args_.missing, .day_first = args_.day_first};
  for (const std::string& name : args_.categorical) options.types[name] = ColumnType::category;
  for (const std::string& entry : args_.types) {
    const std::size_t sign = entry.rfind('=');
    if (sign == std::string::npos)
      throw mensura::OptionError("--type is \"" + entry + "\"; it must be COLUMN=TYPE");
    options.types[entry.substr(0, sign)] =
        choice_called(entry.substr(sign + 1), ColumnType::text, "--type").value_or(ColumnType{});
  }
  if (options.types.empty() && options.missing.empty() && !options.day_first) return std::nullopt;
  return options;
}

std::vector<Index> Inputs::rows_with_class(const Labels& labels) const {
  std::vector<std::string> others = args_.junk;
  others.emplace_back();
  return labels.rows_except(others);
}

std::string Inputs::doubts() const {
  using Kind = mensura::Warning::Kind;
  std::string text;
  for (const DataFile& file : data_) {
    for (const mensura::Warning& warning : file.report().warnings) {
      if (warning.kind == Kind::doubtful_labels || warning.kind == Kind::doubtful_layout)
        text += "; " + warning.message;
    }
  }
  return text;
}

void Inputs::describe(Result& summary) const {
  std::vector<FileReport> reports;
  for (const DataFile& file : data_) reports.push_back(file.report());
  reports.insert(reports.end(), reports_.begin(), reports_.end());

  Result warnings = Result::array();
  const auto add_new = [](Result& list, const Result& entry) {
    if (std::ranges::count(list, entry) == 0) list.push_back(entry);
  };
  std::set<std::string> columns;
  std::set<std::string> unlabelled;
  for (const FileReport& report : reports) {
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
      if (!name.empty() && !found.contains(name))
        warnings.push_back(
            as_message(flag + (" names \"" + name) + "\", but no file has such a " + what));
    }
  };
  check("--ignore", "column", args_.ignore, columns);
  check("--label", "column", {args_.label.value_or("")}, columns);
  check("--target", "column", {args_.target.value_or("")}, columns);
  check("--id", "column", {args_.id.value_or("")}, columns);
  check("--unlabelled", "label in use", args_.unlabelled, unlabelled);
  check("--junk", "label in use", args_.junk, junk_found_);
  for (const std::string& warning : warnings_) add_new(warnings, as_message(warning));
  if (!warnings.empty() || summary.contains("warnings")) summary["warnings"] = warnings;
}

mensura::Vote vote_from(const Arguments& args, const std::optional<mensura::Vote>& remembered) {
  mensura::Vote vote = remembered.value_or(mensura::Vote{});
  const auto rule = choice_called(args.vote, mensura::Vote::Rule::centroid, "--vote");
  if (rule && rule != vote.rule) vote = {*rule};
  if (args.k) vote.k = args.k;
  if (args.balanced) vote.balanced = true;
  return vote;
}

}  // namespace cli
