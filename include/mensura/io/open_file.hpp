#pragma once

#include <mensura/io/array_formats.hpp>
#include <mensura/io/read_table.hpp>

namespace mensura {

/// How a file was read.
struct FileReport {
  std::string name;
  /// Of the names and labels in options, it keeps those that the file has.
  CsvOptions layout{};
  std::vector<Warning> warnings{};
};

namespace detail {

/// By the option, else by a binary format's first bytes or extension, else by a .fvecs-like
/// content. Empty for text.
MENSURA_LAZY
std::optional<FileFormat> recognise_binary(const InputFile& file, const CsvOptions& options) {
  if (options.format) return options.format >= FileFormat::npy ? options.format : std::nullopt;
  if (file.start().starts_with(npy_magic)) return FileFormat::npy;
  if (file.start().starts_with("PK\3\4")) return FileFormat::npz;
  for (const FileFormat format :
       {FileFormat::npy, FileFormat::fvecs, FileFormat::ivecs, FileFormat::bvecs}) {
    if (has_extension(file, concat('.', to_string(format)))) return format;
  }
  return file.start().size() > 4 ? recognise_vecs(file) : std::nullopt;
}

/// A file of any format: a table in memory, or an array on disk.
struct OpenFile {
  std::shared_ptr<const TableColumns> table{};
  std::shared_ptr<const ArrayFile> array{};
  FileReport report{};

  [[nodiscard]] Index rows() const { return table ? table->rows : array->rows(); }

  void warn(Warning::Kind kind, Index count, std::string_view message) {
    report.warnings.push_back({kind, count, concat(report.name, ": ", message)});
  }

  /// Empties the labels that stand for no class, and notes those.
  MENSURA_LAZY
  Labels finish_labels(const LabelColumn& column, const std::vector<std::string>& unlabelled) {
    const Labels& labels = column.labels;
    report.layout.unlabelled.clear();
    for (const std::string& value : unlabelled) {
      if (value.empty() || std::ssize(labels.rows_except({value})) < labels.size()) {
        report.layout.unlabelled.push_back(value);
      } else {
        warn(Warning::Kind::unknown_name, 1,
             concat("has no label ", quoted_text(value), ", which the unlabelled option names"));
      }
    }
    const Index missing =
        labels.find("") ? labels.size() - std::ssize(labels.rows_except({""})) : 0;
    if (missing > 0 && std::ranges::count(unlabelled, "") == 0) {
      warn(Warning::Kind::unlabelled_rows, missing,
           concat("rows whose label is missing, and that have no class: ", missing,
                  column.mark.empty()
                      ? ""
                      : concat("; if ", quoted_text(column.mark),
                               " is a class, give the unlabelled option an empty value")));
    }

    for (const std::string& name : labels.classes()) {
      const std::optional<double> value = label_value(name);
      const std::string whole =
          value && *value == std::floor(*value) ? std::to_string(std::llround(*value)) : name;
      if (whole == name || !labels.find(whole)) continue;
      warn(Warning::Kind::doubtful_labels, 2,
           concat(quoted_text(name), " and ", quoted_text(whole),
                  " are two classes, since one column has both"));
      break;
    }
    return without_classes(labels, unlabelled);
  }
};

/// What a reader knows of its file beforehand.
struct Expectation {
  std::optional<Index> rows{};  ///< Settles a doubtful header.
  bool one_column = false;      ///< Chooses among the arrays of an archive.
  /// May settle more of a text's layout before the rest is found.
  std::function<void(TextTable&)> prepare{};
};

MENSURA_LAZY
OpenFile open_file(const InputFile& file, const CsvOptions& options,
                   const Expectation& expected = {}) {
  OpenFile opened{.report = {file.name()}};
  const std::optional<FileFormat> format = recognise_binary(file, options);
  if (options.array && format != FileFormat::npz)
    file.refuse("is no .npz archive, so it has no array " + quoted_text(*options.array));
  if (!format) {
    TextTable text(file, options);
    if (expected.prepare) expected.prepare(text);
    opened.table = open_table(file, std::move(text), expected.rows);
    CsvOptions& layout = opened.report.layout = opened.table->text.layout;
    opened.report.warnings = opened.table->text.warnings;
    if (layout.id && !opened.table->has(*layout.id)) layout.id.reset();
    layout.label.reset();  // Until it is used.
    layout.unlabelled.clear();
    return opened;
  }
  const auto open_array = [&] {
    if (format == FileFormat::npz) return open_npz_array(file, options.array, expected.one_column);
    return format == FileFormat::npy ? ArrayFile(file) : open_vecs(file, *format);
  };
  opened.array = std::make_shared<const ArrayFile>(open_array());
  opened.report.layout.format = format;
  const std::string& name = opened.array->name();  // "file, array.npy"
  if (format == FileFormat::npz)
    opened.report.layout.array =
        name.substr(file.name().size() + 2, name.size() - file.name().size() - 6);
  std::vector<std::string> names = options.ignore;
  for (const auto& column : {options.label, options.id}) {
    if (column) names.push_back(*column);
  }
  for (const std::string& column : names)
    opened.warn(Warning::Kind::unknown_name, 1,
                "has no names for its columns, so " + quoted_text(column) + " is none");
  return opened;
}
MENSURA_COMPILED_LAZY(open_file);

}  // namespace detail
}  // namespace mensura
