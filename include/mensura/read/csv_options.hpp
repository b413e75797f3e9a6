#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <mensura/core/report.hpp>

namespace mensura {

/// The formats that `DataFile` reads.
enum class FileFormat : std::uint8_t {
  csv,           ///< Text with any separator.
  arff,          ///< Weka's, dense or sparse.
  libsvm,        ///< A label, then index:value.
  word_vectors,  ///< The text files of word2vec, fastText and GloVe.
  jsonl,         ///< JSON Lines, or a JSON array of records.
  npy,
  npz,  ///< NumPy's, or a sparse matrix of SciPy's.
  matrix_market,
  fvecs,
  ivecs,
  bvecs,
};

/// What a double quote at the start of a cell means.
enum class Quoting : std::uint8_t {
  doubled,    ///< RFC 4180: the cell may hold separators and line ends, and "" for a quote.
  backslash,  ///< The same with \" for a quote, as R's write.table has it.
  one_line,   ///< As `doubled`, but a quote that is not closed on its own line is text.
  none,       ///< It is text.
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(FileFormat format) {
  constexpr std::array names{"csv", "arff",          "libsvm", "word_vectors", "jsonl", "npy",
                             "npz", "matrix_market", "fvecs",  "ivecs",        "bvecs"};
  return names[static_cast<std::size_t>(format)];
}

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Quoting quoting) {
  constexpr std::array names{"doubled", "backslash", "one_line", "none"};
  return names[static_cast<std::size_t>(quoting)];
}

/// The layout of a file of rows. What is left empty is worked out from the file, and `layout()`
/// gives what was found: change what is wrong, and pass it back.
struct CsvOptions {
  /// The label column's name. Automatic: the one called `label` or `class`, else the last.
  std::optional<std::string> label{};
  /// The character between cells, where ' ' stands for any run of blanks. Automatic: the one of
  /// tab, semicolon, comma and bar under which the most cells parse as numbers.
  std::optional<char> separator{};
  /// Whether the first line has the columns' names.
  std::optional<bool> header{};
  /// Columns that are no features, such as names or remarks.
  std::vector<std::string> ignore{};
  /// The column that names the rows. It is no feature.
  std::optional<std::string> id{};
  /// Labels that stand for no class, beside an empty cell, NA, ? and their like. An empty entry
  /// makes those marks classes.
  std::vector<std::string> unlabelled{};
  /// The decimal mark, '.' or ','. The other may then group thousands. Automatic: the mark that a
  /// cell such as 1.234,5 proves.
  std::optional<char> decimal{};
  /// How a quote is written inside a quoted cell.
  std::optional<Quoting> quoting{};
  /// The lines above the header, or above the first row if there is none.
  std::optional<Index> skip_lines{};
  /// The file's format. Automatic: as its content shows.
  std::optional<FileFormat> format{};
  /// Which array of an .npz file.
  std::optional<std::string> array{};
  /// The encoding of a text file that is not UTF-8, such as "windows-1252" or "utf-16". It is never
  /// guessed.
  std::optional<std::string> encoding{};
  /// Whether 03/04/2026 is in April. Automatic: as other dates show, or as a model's table had it.
  std::optional<bool> day_first{};
  /// Whether a LIBSVM file's indices count from 0. Automatic: as the file or the model shows.
  std::optional<bool> zero_based{};

  friend bool operator==(const CsvOptions&, const CsvOptions&) = default;
};

/// How a file was read.
struct FileReport {
  /// The file's name, as errors give it.
  std::string name;
  /// Of the names and labels in options, it keeps those that the file has.
  CsvOptions layout{};
  std::vector<Warning> warnings{};  ///< What was left out or looked doubtful.
};

}  // namespace mensura
