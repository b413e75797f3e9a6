#pragma once

#include "arff.hpp"
#include "array_formats.hpp"
#include "json_lines.hpp"
#include "libsvm.hpp"
#include "table_values.hpp"
#include "word_vectors.hpp"

namespace mensura::detail {

inline bool has_extension(const InputFile& file, std::string_view extension) {
  const std::string name = lower_case(file.name());
  return name.ends_with(extension) || name.ends_with(concat(extension, ".gz"));
}

/// Text is delimited unless it shows the marks of another format, and no option says how to cut it.
inline FileFormat recognise_text(const InputFile& file, const TextTable& text) {
  const CsvOptions& given = text.layout;
  if (given.format) return *given.format;
  if (has_extension(file, ".arff") || is_arff(text.body)) return FileFormat::arff;
  if (has_extension(file, ".jsonl") || has_extension(file, ".json") || is_json(text.body))
    return FileFormat::jsonl;
  if (given.separator.value_or(' ') != ' ' || given.header == true) return FileFormat::csv;
  if (is_libsvm(text.body)) return FileFormat::libsvm;
  if (!are_word_vectors(text.body)) return FileFormat::csv;
  const CsvDialect blanks{' ', Quoting::none};
  const CsvSample sample(text.body, blanks);
  const bool may_have_header = !given.header && sample.records[0].width() == sample.width &&
                               HeaderJudge(sample.from(0), blanks).verdict() >= FirstLine::unclear;
  return may_have_header ? FileFormat::csv : FileFormat::word_vectors;
}

/// A table in any text format. If the count of `rows` is known, it settles a doubtful header.
inline std::shared_ptr<const TableColumns> open_table(const InputFile& file, TextTable text,
                                                      std::optional<Index> rows) {
  const FileFormat format = recognise_text(file, text);
  if (format != FileFormat::csv) {
    text.layout.format = format;
    text.layout.decimal = '.';
  }
  if (format == FileFormat::csv) lay_out_csv(text, rows);
  if (format == FileFormat::arff) lay_out_arff(text);
  if (format == FileFormat::libsvm) lay_out_libsvm(text);
  if (format == FileFormat::word_vectors) lay_out_word_vectors(text);
  if (format == FileFormat::jsonl) lay_out_json(text);
  if (format == FileFormat::csv || format == FileFormat::jsonl) spread_vectors(text);
  return find_columns(std::move(text));
}

/// By the option, else by a binary format's first bytes or extension, else by a .fvecs-like
/// content. Empty for text.
inline std::optional<FileFormat> recognise_binary(const InputFile& file,
                                                  const CsvOptions& options) {
  if (options.format) return options.format >= FileFormat::npy ? options.format : std::nullopt;
  if (file.start().starts_with(npy_magic)) return FileFormat::npy;
  if (file.start().starts_with("PK\3\4")) return FileFormat::npz;
  if (is_matrix_market(file.start())) return FileFormat::matrix_market;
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

    std::map<std::string, std::string> spellings;
    for (const std::string& name : labels.classes()) {
      const std::optional<double> value = label_value(name);
      const bool is_whole = value && *value == std::floor(*value);
      if (!is_whole && name.size() < 3) continue;  // Single letters differ by their case.
      const std::string& first =
          spellings.emplace(is_whole ? Value(*value).text() : folded(name), name).first->second;
      if (first == name) continue;
      warn(Warning::Kind::doubtful_labels, 2,
           concat(quoted_text(first), " and ", quoted_text(name), " are two classes"));
      break;
    }
    return without_classes(labels, unlabelled);
  }
};

template <Real S>
Matrix<S> numbers_in(const OpenFile& file) {
  if (!file.table) return Rows(ArrayRows<S>(file.array), file.report.name).read_all();
  return table_numbers<S>(*file.table, file.table->positions_of(file.table->columns_without({})),
                          file.rows());
}

/// What a reader knows of its file beforehand.
struct Expectation {
  std::optional<Index> rows{};  ///< Settles a doubtful header.
  bool one_column = false;      ///< Chooses among the arrays of an archive.
  /// May settle more of a text's layout before the rest is found.
  std::function<void(TextTable&)> prepare{};
};

inline OpenFile open_file(const InputFile& file, const CsvOptions& options,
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
    if (format == FileFormat::matrix_market)
      return ArrayFile(file, read_matrix_market(file, options));
    return format == FileFormat::npy ? ArrayFile(file) : open_vecs(file, *format);
  };
  opened.array = std::make_shared<const ArrayFile>(open_array());
  opened.report.layout.format = format;
  const std::string& name = opened.array->name();  // "file, array.npy"
  if (format == FileFormat::npz && !opened.array->sparse())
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

}  // namespace mensura::detail
