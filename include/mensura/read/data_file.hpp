#pragma once

#include <mensura/data/file_rows.hpp>
#include <mensura/data/tags.hpp>
#include <mensura/match/matcher.hpp>
#include <mensura/read/csv_options.hpp>
#include <mensura/store/input_file.hpp>
#include <mensura/store/metadata.hpp>
#include <mensura/table/encoder.hpp>

namespace mensura {

namespace detail {
struct Source;
}  // namespace detail

/// A file of rows in any `FileFormat`, and perhaps of their labels and ids: the one way to read a
/// table. The format is told by its content. A table's cells are held in memory, where copies share
/// them, and an array stays on disk. Errors are FileErrors that name the file, and the line and the
/// column where there is one; or OptionErrors for options that cannot be.
///
/// At first a table has labels only if a column is named for them, or if its last holds text.
class DataFile {
 public:
  /// Opens a file in any of the formats. Throws FileError if it is malformed or ambiguous.
  explicit DataFile(const InputFile& file, const CsvOptions& options = {});
  /// A copy shares the file's contents, and has its own roles and report.
  DataFile(const DataFile& other);
  /// As the copy constructor.
  DataFile& operator=(const DataFile& other);
  ~DataFile();

  /// The count of rows.
  [[nodiscard]] Index size() const;
  /// Whether it is a text table, as opposed to an array.
  [[nodiscard]] bool is_table() const;

  /// What has been found and chosen so far.
  [[nodiscard]] const FileReport& report() const&;
  MENSURA_COPY_IF_TEMPORARY(report)

  /// The warnings of the report: rows that were left out, and names in options that the file lacks.
  [[nodiscard]] const std::vector<Warning>& warnings() const& { return report().warnings; }
  MENSURA_COPY_IF_TEMPORARY(warnings)

  /// The options that would read the file so. `ignore` lists all the columns that were left out.
  [[nodiscard]] CsvOptions layout() const;

  // The rows as a learner or a model takes them.

  /// From now on the rows are read by the schema of a model with this metadata, whose metric takes
  /// so many `inputs`: by name where both sides have names, else by place. If there is an encoder
  /// or a matcher, the rows are encoded, and the report counts the values that it has not seen.
  void match(const Metadata& metadata, Index inputs);

  /// Whether a table's rows need a `TableEncoder`, as declared categories and dates also do.
  [[nodiscard]] bool has_text_or_gaps() const;

  /// The inputs as numbers. After `match` with an encoder they are encoded. Throws FileError, which
  /// lists every column that is missing or is not numeric.
  template <Real S>
  [[nodiscard]] FileRows<S> rows() const;

  /// The rows in memory, with their text and their gaps. In an array, NaN is a gap.
  [[nodiscard]] DataFrame frame() const;

  /// Whether a column has been taken for the labels.
  [[nodiscard]] bool has_labels() const { return report().layout.label.has_value(); }

  /// A label for each row, empty where it has no class. Throws FileError if no option names the
  /// column, and another could as well hold the classes.
  [[nodiscard]] Labels labels();

  /// Whether it is a multi-label ARFF or LIBSVM file. Its tags are no inputs.
  [[nodiscard]] bool has_tags() const;

  /// The tags of a multi-label file, or the one label of each row of a LIBSVM file.
  [[nodiscard]] Tags tags() const;

  /// The rows that have a real target in the label column, and those targets. The report counts
  /// the others. Throws DataError at a cell that is no number.
  [[nodiscard]] std::pair<std::vector<Index>, Targets> targets();

  /// Whether the rows have ids.
  [[nodiscard]] bool has_ids() const;

  /// The text that names each row, or none at all.
  [[nodiscard]] Labels ids() const;

  /// Names the rows, as of an array. Throws DataError unless there is an id for each.
  void set_ids(Labels ids);

  // A table's columns by name. Without a header they are "column 1" and so on.

  /// The columns' names. An unnamed index column is not among them, and an array has none.
  [[nodiscard]] std::vector<std::string> columns() const;

  /// The column that `CsvOptions::label` names or stands for.
  [[nodiscard]] std::string label_column() const;

  /// All columns but those of the labels and the ids.
  [[nodiscard]] std::vector<std::string> feature_columns() const;

  /// These columns as numbers, where true and false are 1 and 0. The error for cells that are no
  /// finite numbers lists every column that has one.
  template <Real S>
  [[nodiscard]] Matrix<S> numbers(std::span<const std::string> columns) const;

  /// The cells of some columns, in all rows or in the given ones, which must ascend.
  [[nodiscard]] DataFrame frame(const std::vector<std::string>& columns,
                                std::span<const Index> rows = {}) const;

  /// The cells as they are written.
  [[nodiscard]] Labels texts(const std::string& column) const;

  /// The labels in a column. A missing value is an error, unless `CsvOptions::unlabelled` names it;
  /// what that names becomes an empty label.
  [[nodiscard]] Labels labels(const std::string& column) const;

  /// Only for use within the library.
  explicit DataFile(detail::Source source);
  /// The same.
  [[nodiscard]] const detail::Source& source() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// What `read_csv` returns.
template <Real S>
struct LabelledRows {
  Matrix<S> rows;                    ///< The numbers.
  Labels labels;                     ///< The class of each row.
  std::vector<std::string> columns;  ///< The name of each column of `rows`.
};

/// A whole table whose columns are all numbers, but for one of labels. The rows whose label
/// `CsvOptions::unlabelled` names are left out. It has no report, so it throws FileError if an
/// option names a column that the file lacks.
template <Real S>
LabelledRows<S> read_csv(const InputFile& file, const CsvOptions& options = {});

}  // namespace mensura
