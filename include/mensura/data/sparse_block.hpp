#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <mensura/core/concepts.hpp>
#include <mensura/system/limits.hpp>

namespace mensura::detail {

template <Real S>
struct Entry {
  std::int32_t column;
  S value;

  friend bool operator==(const Entry&, const Entry&) = default;
};

/// The entries of one row, by ascending column. All others are 0.
template <Real S>
using SparseRow = std::span<const Entry<S>>;

/// Whether such rows are best kept as their non-zeros. Dense products are ten times as fast for
/// each number, and narrow rows cost little either way.
constexpr bool is_worth_keeping_sparse(Index rows, Index cols, Index nonzeros) {
  return cols > 512 && 8 * nonzeros <= rows * cols;
}

/// Rows in compressed sparse row form.
template <Real S>
class SparseBlock {
 public:
  explicit SparseBlock(Index cols = 0) : cols_(cols) {
    if (cols > std::numeric_limits<std::int32_t>::max())
      fail<DataError>("sparse rows may have 2^31 - 1 columns, not ", cols);
  }

  /// From Eigen's, stored by rows or by columns.
  template <SparseRows X>
  static SparseBlock of(const X& x) {
    constexpr bool is_by_rows = X::IsRowMajor != 0;
    const auto& matrix = x.derived().eval();
    SparseBlock block(is_by_rows ? x.cols() : x.rows());
    for (Index outer = 0; outer < (is_by_rows ? x.rows() : x.cols()); ++outer) {
      for (Eigen::InnerIterator<std::remove_cvref_t<decltype(matrix)>> it(matrix, outer); it; ++it)
        block.add(it.index(), it.value());
      block.end_row();
    }
    return is_by_rows ? block.sorted() : block.transposed();
  }

  [[nodiscard]] Index rows() const { return std::ssize(ends_); }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] Index nonzeros() const { return std::ssize(entries_); }

  [[nodiscard]] SparseRow<S> row(Index i) const {
    return {entries_.data() + start(i), entries_.data() + ends_[i]};
  }
  std::span<Entry<S>> row(Index i) {
    return {entries_.data() + start(i), entries_.data() + ends_[i]};
  }
  [[nodiscard]] SparseRow<S> entries() const { return entries_; }
  std::span<Entry<S>> entries() { return entries_; }

  /// To the row after the last, in ascending order of column unless `sorted` follows. A zero is
  /// passed over.
  void add(Index column, S value) {
    if (magnitude_bits(value) != 0) entries_.push_back({static_cast<std::int32_t>(column), value});
  }

  void end_row() { ends_.push_back(nonzeros()); }

  void add_row(SparseRow<S> row) {
    entries_.insert(entries_.end(), row.begin(), row.end());
    end_row();
  }

  void add_row(std::span<const S> dense) {
    for (Index j = 0; j < cols_; ++j) add(j, dense[j]);
    end_row();
  }

  /// Writes row `i` with its zeros.
  void expand(Index i, std::span<S> out) const {
    std::ranges::fill(out, S(0));
    for (const auto [column, value] : row(i)) out[column] = value;
  }

  template <Real T>
  [[nodiscard]] SparseBlock<T> cast() const {
    SparseBlock<T> result(cols_);
    for (Index i = 0; i < rows(); ++i) {
      for (const auto [column, value] : row(i)) result.add(column, static_cast<T>(value));
      result.end_row();
    }
    return result;
  }

  /// A row for each column: an inverted index.
  [[nodiscard]] SparseBlock transposed() const {
    SparseBlock result(rows());
    result.entries_.resize(entries_.size());
    std::vector<Index>& next = result.ends_;  // Each moves from its row's start to its end.
    next.assign(cols_, 0);
    for (const Entry<S>& entry : entries_) ++next[entry.column];
    std::exclusive_scan(next.begin(), next.end(), next.begin(), Index{0});
    for (Index i = 0; i < rows(); ++i) {
      for (const auto [column, value] : row(i))
        result.entries_[next[column]++] = {static_cast<std::int32_t>(i), value};
    }
    return result;
  }

  [[nodiscard]] SparseBlock sorted() const {
    return is_sorted() ? *this : transposed().transposed();
  }

  [[nodiscard]] bool is_sorted() const {
    for (Index i = 0; i < rows(); ++i) {
      const auto out_of_order = [](Entry<S> a, Entry<S> b) { return a.column >= b.column; };
      if (std::adjacent_find(row(i).begin(), row(i).end(), out_of_order) != row(i).end())
        return false;
    }
    return true;
  }

  /// Throws DataError at the first NaN or infinity.
  void check_finite(std::string_view name) const {
    for (Index i = 0; i < rows(); ++i) {
      for (const auto [column, value] : row(i)) {
        if (!is_finite(value)) refuse_value(value, name, i, column);
      }
    }
  }

  friend bool operator==(const SparseBlock&, const SparseBlock&) = default;

 private:
  [[nodiscard]] Index start(Index i) const { return i > 0 ? ends_[i - 1] : 0; }

  Index cols_;
  std::vector<Index> ends_;
  std::vector<Entry<S>> entries_;
};

}  // namespace mensura::detail
