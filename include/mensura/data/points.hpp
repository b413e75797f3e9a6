#pragma once

#include <map>
#include <optional>
#include <utility>

#include <mensura/data/sparse_block.hpp>

namespace mensura::detail {

/// Rows in memory: a matrix, or else their non-zeros.
template <Real S>
struct Points {
  Matrix<S> dense{};
  std::optional<SparseBlock<S>> sparse{};

  // NOLINTBEGIN(*-explicit-*)
  Points() = default;
  Points(Matrix<S> rows) : dense(std::move(rows)) {}
  Points(SparseBlock<S> rows) : sparse(std::move(rows)) {}
  // NOLINTEND(*-explicit-*)

  /// A row of some points.
  struct Source {
    const Points* points;
    Index row;
  };

  /// So many rows in the form of `like`, of which row i is `source(i)`, which has that form too.
  template <std::invocable<Index> Find>
  static Points gathered(Index count, const Points& like, const Find& source) {
    if (like.sparse) {
      SparseBlock<S> block(like.cols());
      for (Index i = 0; i < count; ++i) {
        const Source from = source(i);
        if (const auto& rows = from.points->sparse) block.add_row(rows->row(from.row));
      }
      return block;
    }
    check_matrix_fits<S>(count, like.cols(), "a copy of the rows");
    Matrix<S> matrix(count, like.cols());
    for (Index i = 0; i < count; ++i) {
      const Source from = source(i);
      std::ranges::copy(row_span(from.points->dense, from.row), row_span(matrix, i).begin());
    }
    return matrix;
  }

  [[nodiscard]] Index rows() const { return sparse ? sparse->rows() : dense.rows(); }
  [[nodiscard]] Index cols() const { return sparse ? sparse->cols() : dense.cols(); }
  [[nodiscard]] bool is_sparse() const { return sparse.has_value(); }

  /// Whatever their form.
  [[nodiscard]] SparseBlock<S> nonzeros() && {
    if (sparse) return std::move(*sparse);
    SparseBlock<S> block(cols());
    for (Index i = 0; i < rows(); ++i) block.add_row(row_span(std::as_const(dense), i));
    return block;
  }

  /// Likewise. Throws OptionError if the zeros do not fit in memory.
  [[nodiscard]] Matrix<S> matrix() && {
    if (!sparse) return std::move(dense);
    check_matrix_fits<S>(rows(), cols(), "sparse rows with their zeros");
    Matrix<S> whole(rows(), cols());
    for (Index i = 0; i < rows(); ++i) sparse->expand(i, row_span(whole, i));
    return whole;
  }

  [[nodiscard]] Points in_form(bool as_sparse) && {
    return as_sparse ? Points(std::move(*this).nonzeros()) : Points(std::move(*this).matrix());
  }

  template <Real T>
  [[nodiscard]] Points<T> cast() const {
    return sparse ? Points<T>(sparse->template cast<T>())
                  : Points<T>(Matrix<T>(dense.template cast<T>()));
  }

  [[nodiscard]] Points select(std::span<const Index> indices) const {
    return gathered(std::ssize(indices), *this, [&](Index i) { return Source{this, indices[i]}; });
  }

  [[nodiscard]] Points middle_rows(Index first, Index count) const {
    return gathered(count, *this, [&](Index i) { return Source{this, first + i}; });
  }

  /// The sum of these rows, each times its weight, as one row.
  [[nodiscard]] Points weighted_sum(std::span<const double> weights) const {
    if (!sparse) {
      RowVector<double> sum = RowVector<double>::Zero(cols());
      for (Index i = 0; i < rows(); ++i) sum += weights[i] * dense.row(i).template cast<double>();
      return Matrix<S>(sum.cast<S>());
    }
    std::map<Index, double> sums;
    for (Index i = 0; i < rows(); ++i) {
      for (const auto [column, value] : sparse->row(i)) sums[column] += weights[i] * value;
    }
    SparseBlock<S> block(cols());
    for (const auto& [column, sum] : sums) block.add(column, static_cast<S>(sum));
    block.end_row();
    return block;
  }

  /// Row `i` with its zeros, which if need be is written to `buffer`.
  [[nodiscard]] std::span<const S> whole_row(Index i, std::span<S> buffer) const {
    if (!sparse) return row_span(dense, i);
    sparse->expand(i, buffer);
    return buffer;
  }
};

}  // namespace mensura::detail
