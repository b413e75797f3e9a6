#pragma once

#include <memory>
#include <string>

#include <mensura/data/rows.hpp>

namespace mensura {

/// The rows of a `DataFile` or a `Matcher`, as a `RowSource`. A table's are in memory; an array's
/// stay on disk. Reading throws DataError, with the file's name, at a NaN or an infinity.
template <Real S>
class FileRows {
 public:
  /// The precision: float or double.
  using Scalar = S;

  /// Shares `rows`. The `name` appears in errors.
  template <class X>
    requires RowData<X> || std::same_as<X, detail::Points<S>>
  FileRows(const std::shared_ptr<const X>& rows, const std::string& name)
      : name_(std::make_shared<const std::string>(name)),
        rows_(detail::Rows<S>(*rows, *name_).keeping(std::make_shared<const Owner>(rows, name_))) {}

  /// The count of rows.
  [[nodiscard]] Index rows() const { return rows_.rows(); }
  /// The count of columns.
  [[nodiscard]] Index cols() const { return rows_.cols(); }
  /// Only for use within the library.
  [[nodiscard]] const detail::SparseBlock<S>* sparse() const { return rows_.sparse(); }
  /// The same rows in the library's internal form.
  [[nodiscard]] const detail::Rows<S>& held() const { return rows_; }

  /// Fills `out` with the rows from `first` on.
  void read(Index first, View<S> out) const {
    detail::check_read(*this, first, out, *name_);
    rows_.read(first, out);
  }

  /// Fills `out` with the rows at `indices`.
  void gather(std::span<const Index> indices, View<S> out) const {
    detail::check_one_per_row(std::ssize(indices), out.rows(), "indices");
    detail::check_columns(out.cols(), cols(), "out");
    for (const Index row : indices) detail::check_row_index(row, rows(), *name_);
    rows_.gather(indices, out);
  }

 private:
  using Owner = std::pair<std::shared_ptr<const void>, detail::Shared<std::string>>;

  detail::Shared<std::string> name_;
  detail::Rows<S> rows_;
};

}  // namespace mensura
