#pragma once

#include <mensura/io/arff.hpp>
#include <mensura/io/libsvm.hpp>
#include <mensura/io/table.hpp>
#include <mensura/io/word_vectors.hpp>

namespace mensura {
namespace detail {

inline bool has_extension(const InputFile& file, std::string_view extension) {
  return lower_case(file.name()).ends_with(extension);
}

/// Text is delimited unless it shows the marks of another format, and no option says how to cut it.
MENSURA_LAZY
FileFormat recognise_text(const InputFile& file, const TextTable& text) {
  const CsvOptions& given = text.layout;
  if (given.format) return *given.format;
  if (has_extension(file, ".arff") || is_arff(text.body)) return FileFormat::arff;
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
MENSURA_LAZY
std::shared_ptr<const TableColumns> open_table(const InputFile& file, TextTable text,
                                               std::optional<Index> rows) {
  const FileFormat format = recognise_text(file, text);
  if (format != FileFormat::csv) {
    text.layout.format = format;
    text.layout.decimal = '.';
  }
  switch (format) {
    case FileFormat::csv: lay_out_csv(text, rows); break;
    case FileFormat::arff: lay_out_arff(text); break;
    case FileFormat::libsvm: lay_out_libsvm(text); break;
    case FileFormat::word_vectors: lay_out_word_vectors(text); break;
    default:
      fail<OptionError>("the format option is ", to_string(format),
                        ", which is no table; use DataFile");
  }
  return find_columns(std::move(text));
}
MENSURA_COMPILED_LAZY(open_table);

}  // namespace detail

/// A `Table` from delimited text, ARFF, LIBSVM or word vectors, whichever the file holds.
MENSURA_LAZY
Table read_table(const InputFile& file, const CsvOptions& options = {}) {
  return Table(detail::open_table(file, {file, options}, {}));
}

}  // namespace mensura
