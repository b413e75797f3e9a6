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
  using Scalar = S;

  template <class X>
    requires RowData<X> || std::same_as<X, detail::Points<S>>
  FileRows(const std::shared_ptr<const X>& rows, const std::string& name)
      : name_(std::make_shared<const std::string>(name)),
        rows_(detail::Rows<S>(*rows, *name_).keeping(std::make_shared<const Owner>(rows, name_))) {}

  [[nodiscard]] Index rows() const { return rows_.rows(); }
  [[nodiscard]] Index cols() const { return rows_.cols(); }
  /// For the library.
  [[nodiscard]] const detail::SparseBlock<S>* sparse() const { return rows_.sparse(); }
  [[nodiscard]] const detail::Rows<S>& held() const { return rows_; }

  void read(Index first, View<S> out) const {
    detail::check_read(*this, first, out, *name_);
    rows_.read(first, out);
  }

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
