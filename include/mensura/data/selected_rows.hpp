#pragma once

#include <utility>
#include <vector>

#include <mensura/data/rows.hpp>

namespace mensura {

/// Some of the rows of a matrix or a `RowSource`, as a `RowSource` that copies none but sparse
/// ones. It borrows named rows, which must outlive it, and keeps temporary ones.
template <Real S>
class SelectedRows {
 public:
  /// The precision: float or double.
  using Scalar = S;

  /// Throws DataError for an index out of range.
  template <class X>
    requires RowDataOf<std::remove_cvref_t<X>, S>
  SelectedRows(X&& rows, std::vector<Index> indices)
      : rows_(keep(detail::borrow_or_own(std::forward<X>(rows)))), indices_(std::move(indices)) {
    for (const Index row : indices_) detail::check_row_index(row, rows_.rows(), "SelectedRows");
    if (!rows_.is_sparse()) return;
    rows_ = detail::Rows<S>::owning(rows_.hold(indices_));
    std::iota(indices_.begin(), indices_.end(), Index{0});
  }

  /// The count of rows.
  [[nodiscard]] Index rows() const { return std::ssize(indices_); }
  /// The count of columns.
  [[nodiscard]] Index cols() const { return rows_.cols(); }
  /// Only for use within the library.
  [[nodiscard]] const detail::SparseBlock<S>* sparse() const { return rows_.sparse(); }

  /// Fills `out` with the rows from `first` on.
  void read(Index first, View<S> out) const {
    detail::check_read(*this, first, out, "read");
    if (out.rows() > 0) rows_.gather(std::span(indices_).subspan(first, out.rows()), out);
  }

  /// Fills `out` with the rows at `indices`.
  void gather(std::span<const Index> indices, View<S> out) const {
    detail::check_one_per_row(std::ssize(indices), out.rows(), "indices");
    detail::check_columns(out.cols(), cols(), "out");
    std::vector<Index> among_all;
    for (const Index row : indices) {
      detail::check_row_index(row, rows(), "gather");
      among_all.push_back(indices_[row]);
    }
    rows_.gather(among_all, out);
  }

 private:
  template <class X>
  static detail::Rows<S> keep(const std::shared_ptr<const X>& rows) {
    return detail::Rows<S>(*rows).keeping(rows);
  }

  detail::Rows<S> rows_;
  std::vector<Index> indices_;
};

/// Deduces the precision from the rows.
template <class X>
SelectedRows(X&&, std::vector<Index>) -> SelectedRows<typename std::remove_cvref_t<X>::Scalar>;

}  // namespace mensura
