#pragma once

#include <utility>
#include <vector>

#include <mensura/data/scaling.hpp>
#include <mensura/prepare/shard.hpp>

namespace mensura::detail {

/// The columns in which some sparse row has a value. A step of training visits every parameter, so
/// a fit leaves the others out, such as most of those that words are hashed to.
template <Real S>
class UsedColumns {
 public:
  /// Empty unless that at least halves the columns.
  static std::optional<UsedColumns> of(const ShardedRows<S>& rows) {
    if (!rows.is_sparse()) return std::nullopt;
    std::vector<double> is_used(rows.cols(), 0);
    for (const Entry<S>& entry : rows.sparse()->entries()) is_used[entry.column] = 1;
    rows.shard().max_all(is_used);
    std::vector<Index> used;
    for (Index j = 0; j < rows.cols(); ++j) {
      if (is_used[j] > 0) used.push_back(j);
    }
    if (used.empty() || 2 * std::ssize(used) > rows.cols()) return std::nullopt;
    return UsedColumns(std::move(used), rows.cols());
  }

  [[nodiscard]] ShardedRows<S> narrowed(const ShardedRows<S>& rows) const {
    SparseBlock<S> block(std::ssize(used_));
    for (Index i = 0; i < rows.rows(); ++i) {
      for (const auto [column, value] : rows.sparse()->row(i))
        block.add(std::ranges::lower_bound(used_, column) - used_.begin(), value);
      block.end_row();
    }
    return {Rows<S>::owning(std::move(block), rows.name()).with_provenance(rows.provenance()),
            rows.shard()};
  }

  /// With zeros in the other columns.
  [[nodiscard]] Matrix<S> widened(const Matrix<S>& narrow) const {
    check_matrix_fits<S>(narrow.rows(), all_, "the model");
    Matrix<S> wide = Matrix<S>::Zero(narrow.rows(), all_);
    for (Index i = 0; i < narrow.rows(); ++i) {
      for (Index j = 0; j < narrow.cols(); ++j) wide(i, used_[j]) = narrow(i, j);
    }
    return wide;
  }

  [[nodiscard]] Scaler<S> widened(const Scaler<S>& narrow) const {
    return {widened(Matrix<S>(narrow.centre())), widened(Matrix<S>(narrow.scale()))};
  }

  /// Counts the others among the constant columns.
  [[nodiscard]] Report widened(Report report) const {
    const Index constant = report.count(Warning::Kind::constant_columns) + all_ - std::ssize(used_);
    drop_warning(report, Warning::Kind::constant_columns);
    warn(report, Warning::Kind::constant_columns, constant, "columns that are constant");
    return report;
  }

 private:
  UsedColumns(std::vector<Index> used, Index all) : used_(std::move(used)), all_(all) {}

  std::vector<Index> used_;
  Index all_;
};

}  // namespace mensura::detail
