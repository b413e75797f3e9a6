#include "open_file.hpp"

#include "read_cells.hpp"

namespace mensura::detail {
namespace {

/// Text is delimited unless it shows the marks of another format, and no option says how to cut it.
FileFormat recognise_text(const InputFile& file, const TextTable& text) {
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
Source open_table(const InputFile& file, TextTable text, std::optional<Index> rows) {
  const FileFormat format = recognise_text(file, text);
  text.layout.format = format;
  if (format == FileFormat::csv) lay_out_csv(text, rows);
  if (format == FileFormat::arff) lay_out_arff(text);
  if (format == FileFormat::libsvm) lay_out_libsvm(text);
  if (format == FileFormat::word_vectors) lay_out_word_vectors(text);
  if (format == FileFormat::jsonl) lay_out_json(text);
  return read_cells(text);
}

}  // namespace

std::optional<FileFormat> recognise_binary(const InputFile& file, const CsvOptions& options) {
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

Source open_file(const InputFile& file, const CsvOptions& options, const Expectation& expected) {
  const std::optional<FileFormat> format = recognise_binary(file, options);
  if (options.array && format != FileFormat::npz)
    file.refuse("is no .npz archive, so it has no array " + quoted_text(*options.array));
  if (!format) {
    TextTable text(file, options);
    text.workers = expected.workers;
    if (expected.prepare) expected.prepare(text);
    return open_table(file, std::move(text), expected.rows);
  }
  const auto open_array = [&] {
    if (format == FileFormat::npz) return open_npz_array(file, options.array, expected.one_column);
    if (format == FileFormat::matrix_market)
      return ArrayFile(file, read_matrix_market(file, options));
    return format == FileFormat::npy ? ArrayFile(file) : open_vecs(file, *format);
  };
  Source opened{.report = {file.name(), {.unlabelled = options.unlabelled, .format = format}},
                .array = std::make_shared<const ArrayFile>(open_array())};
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
