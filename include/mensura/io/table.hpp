#pragma once

#include <mensura/core/labels.hpp>
#include <mensura/io/file.hpp>
#include <mensura/io/table_frame.hpp>
#include <mensura/io/table_values.hpp>

namespace mensura {

/// A table in a text file. It holds the text and little more. Every error is a FileError that names
/// the file, and the line and column where there is one. Copies share the text.
class Table {
 public:
  /// Reads delimited text of up to half the memory that the process may use. For the other text
  /// formats there is `read_table`.
  MENSURA_LAZY
  explicit Table(const InputFile& file, const CsvOptions& options = {})
      : Table(detail::open_csv(file, options)) {}

  /// From the bytes of a file; `name` appears in errors.
  MENSURA_LAZY
  static Table parse(std::string bytes, std::string name, const CsvOptions& options = {}) {
    return Table(InputFile::from_bytes(std::move(bytes), std::move(name)), options);
  }

  explicit Table(std::shared_ptr<const detail::TableColumns> columns) : held_(std::move(columns)) {}

  [[nodiscard]] Index rows() const { return held_->rows; }
  [[nodiscard]] bool has_header() const { return layout().header == true; }

  /// How the file was read. `ignore` lists all the columns that were left out.
  [[nodiscard]] const CsvOptions& layout() const& { return held_->text.layout; }
  MENSURA_COPY_IF_TEMPORARY(layout)

  /// The other readings that may be right, and the names in options that the file does not have.
  [[nodiscard]] const std::vector<Warning>& warnings() const& { return held_->text.warnings; }
  MENSURA_COPY_IF_TEMPORARY(warnings)

  /// Without a header they are "column 1" and so on. An unnamed index column is not among them.
  [[nodiscard]] const std::vector<std::string>& columns() const& { return held_->names.classes(); }
  MENSURA_COPY_IF_TEMPORARY(columns)

  /// The column that `CsvOptions::label` names or stands for.
  [[nodiscard]] const std::string& label_column() const& { return held_->label_column(); }
  MENSURA_COPY_IF_TEMPORARY(label_column)

  /// All columns but those of the labels and the ids.
  [[nodiscard]] std::vector<std::string> feature_columns() const {
    return held_->columns_without(label_column());
  }

  /// The columns named, in that order. True and false are 1 and 0. The error for cells that are no
  /// finite numbers lists every column that has one.
  template <Real S>
  [[nodiscard]] Matrix<S> numbers(std::span<const std::string> columns) const {
    return detail::table_numbers<S>(*held_, held_->positions_of(columns), rows());
  }

  /// The columns named, with their text and their gaps: what a `TableEncoder` takes.
  MENSURA_LAZY
  [[nodiscard]] DataFrame frame(const std::vector<std::string>& columns) const {
    return detail::table_frame(*held_, held_->positions_of(columns), columns);
  }

  /// One column as classes. A missing value is an error, unless `CsvOptions::unlabelled` names it;
  /// what that names becomes an empty label.
  MENSURA_LAZY
  [[nodiscard]] Labels labels(const std::string& column) const {
    return detail::table_labels(*held_, column);
  }

  /// One column's cells as they are, missing values too.
  [[nodiscard]] Labels texts(const std::string& column) const { return held_->texts(column); }

 private:
  detail::Shared<detail::TableColumns> held_;
};

}  // namespace mensura
