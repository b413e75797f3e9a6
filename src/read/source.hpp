#pragma once

#include <mensura/data/tags.hpp>
#include <mensura/data/targets.hpp>
#include <mensura/read/csv_options.hpp>
#include <mensura/store/array_file.hpp>

#include "../table/cells.hpp"

namespace mensura::detail {

/// What a file, a frame or a matrix holds, before any schema says what that means.
struct Source {
  /// Its `label`, `id` and `ignore` are the columns that the user has named, and any index.
  FileReport report{};
  /// A table. Beside an array, the columns that are not in that.
  DataFrame cells{};
  Labels ids{};  ///< If they came from elsewhere.

  std::vector<std::string> tag_columns{};
  std::vector<std::string>
      vectors{};  ///< The columns of whole vectors, beside those of their items.
  std::optional<std::string> usual_label{};  ///< Where the format has its classes.
  bool may_end_in_tags = false;
  /// Why the header may be a row. Nothing can be read unless a model's names settle it.
  std::string header_doubt{};
  bool is_header_a_comment = false;

  // At most one of these three is set.
  std::shared_ptr<const ArrayFile> array{};
  std::shared_ptr<const Rows<float>> floats{};
  std::shared_ptr<const Rows<double>> doubles{};
  /// The names of a sparse text format's columns, as its classes.
  std::shared_ptr<const Labels> array_names{};

  [[nodiscard]] const std::string& name() const { return report.name; }
  [[nodiscard]] const CsvOptions& named() const { return report.layout; }
  [[nodiscard]] bool has_array() const { return array || floats || doubles; }
  [[nodiscard]] bool is_file() const { return named().format || cells.is_file; }
  [[nodiscard]] bool has(const std::string& column) const {
    return cells.find(column) || (array_names && array_names->find(column));
  }
  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index array_columns() const;
  [[nodiscard]] bool is_sparse() const;
  /// The entries of a file in a sparse format, else none.
  [[nodiscard]] const SparseBlock<double>& entries() const;

  /// Whether each column may have its own unit and type, unlike those of arrays and word vectors.
  [[nodiscard]] bool is_raw_table() const;

  /// Those of `cells`, but for tags and whole vectors.
  [[nodiscard]] std::vector<std::string> columns() const;
  /// Of those, the ones that are not ignored, and are not the ids.
  [[nodiscard]] std::vector<std::string> open_columns() const;

  /// These columns, also from the array. Throws with all the names that are not there.
  [[nodiscard]] DataFrame with_columns(const std::vector<std::string>& names) const;

  /// The array, which stays where it is.
  template <Real S>
  [[nodiscard]] Rows<S> numbers() const;

  /// With the array among the cells, where NaN is a gap.
  [[nodiscard]] Source as_table() const;

  /// With an array of only these columns of its sparse one. Those that it lacks are 0.
  [[nodiscard]] Source with_array_columns(const std::vector<std::string>& names) const;

  /// With the `label`, `id`, `ignore` and `unlabelled` of `more` too. Throws if it lacks a column.
  [[nodiscard]] Source with_roles(const CsvOptions& more) &&;

  /// Spreads its vectors, and ignores a first column that has no name, as pandas and R write their
  /// index.
  void lay_out_cells(bool begins_unnamed = false);

  /// The named column, else the format's, else one called `label` or `class`, else the last.
  [[nodiscard]] std::string label_column() const;
  /// The same, but the last only if it holds words.
  [[nodiscard]] std::optional<std::string> likely_label() const;
  /// Throws if nothing names this column, and the classes could as well be in another.
  void check_label(const std::string& column) const;

  /// Empty where a row has no class. `findings` gets the warnings, and the labels of `unlabelled`
  /// that are in use.
  [[nodiscard]] Labels labels(const std::optional<std::string>& column, FileReport& findings,
                              bool marks_are_classes = false) const;
  /// The same, but it throws FileError at a gap that the option `unlabelled` does not name.
  [[nodiscard]] Labels complete_labels(const std::string& column) const;

  /// Those of a multi-label file, or the one label of each row of a LIBSVM file.
  [[nodiscard]] Tags tags() const;

  /// A file's fault is a FileError, and any other a DataError.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    is_file() ? fail<FileError>(name(), ": ", parts...) : fail<DataError>(name(), ": ", parts...);
  }

  /// `read()`, with its faults likewise.
  template <std::invocable Read>
  auto reading(const Read& read) const try {
    return read();
  } catch (const DataError& error) {
    if (is_file()) fail<FileError>(error.what());
    throw;
  }

  void warn(Warning::Kind kind, Index count, std::string_view message) {
    report.warnings.push_back({kind, count, concat(name(), ": ", message)});
  }
};

inline bool is_among(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

/// The rows that have all their targets, which NaN is none of, and those targets.
std::pair<std::vector<Index>, Targets> known_targets(const Matrix<double>& values,
                                                     const std::string& source,
                                                     std::vector<Warning>& warnings);

/// The numbers of a column, with NaN for a gap. Throws DataError at any other cell.
Matrix<double> targets_in(const DataFrame& table, const ColumnSchema& column,
                          const GapMarks& marks);

}  // namespace mensura::detail
