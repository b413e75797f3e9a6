#pragma once

#include "arff.hpp"
#include "array_formats.hpp"
#include "csv_layout.hpp"
#include "json_lines.hpp"
#include "libsvm.hpp"
#include "source.hpp"
#include "word_vectors.hpp"

namespace mensura::detail {

inline bool has_extension(const InputFile& file, std::string_view extension) {
  const std::string name = lower_case(file.name());
  return name.ends_with(extension) || name.ends_with(concat(extension, ".gz"));
}

/// By the option, else by a binary format's first bytes or extension, else by a .fvecs-like
/// content. Empty for text.
std::optional<FileFormat> recognise_binary(const InputFile& file, const CsvOptions& options);

/// All that a file holds, but for its ids and what is ignored.
template <Real S>
Matrix<S> numbers_in(const Source& file) {
  if (file.cells.cols() == 0) return file.numbers<S>().read_all();
  const Source table = file.as_table();
  return file.reading([&] {
    return numbers_in<S>(table.with_columns(table.open_columns()), table.open_columns());
  });
}

/// What a reader knows of its file beforehand.
struct Expectation {
  std::optional<Index> rows{};  ///< Settles a doubtful header.
  bool one_column = false;      ///< Chooses among the arrays of an archive.
  /// May settle more of a text's layout before the rest is found.
  std::function<void(TextTable&)> prepare{};
  Workers workers = 1;  ///< They may stop the reading of a text.
};

Source open_file(const InputFile& file, const CsvOptions& options,
                 const Expectation& expected = {});

}  // namespace mensura::detail
