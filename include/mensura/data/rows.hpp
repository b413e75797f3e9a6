#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include <mensura/core/check.hpp>
#include <mensura/core/concepts.hpp>
#include <mensura/core/control.hpp>
#include <mensura/data/points.hpp>

namespace mensura::detail {

/// Rows that are read, checked and mapped together. A multiple of the product kernel's tile.
inline constexpr Index rows_per_block = 96;

/// One sample: an Eigen vector of either orientation and any stride, or a contiguous range.
template <class V, class S>
concept RowOf = ((DenseRows<V> || SparseRows<V>) && std::same_as<typename V::Scalar, S>) ||
                (!DenseRows<V> && std::convertible_to<const V&, std::span<const S>>);

/// What a fitted model takes: rows, or one sample.
template <class X, class S>
concept InputOf = RowDataOf<X, S> || RowOf<X, S>;

template <Real S>
struct Provenance;

/// The one way in for a user's rows, whatever their type and layout. It borrows them, and hands
/// out row-major copies of a few at a time, checked for NaN and infinity.
///
/// Sparse rows are copied and checked at once. They can be read like any others; work that should
/// follow the non-zeros asks for `sparse()`, or for `hold`.
template <Real S>
class Rows {
 public:
  using Scalar = S;

  /// `name` appears in errors, and must outlive this.
  template <DenseRows X>
  explicit Rows(const X& x, std::string_view name = "rows")
      : rows_(x.rows()), cols_(x.cols()), name_(name) {
    // Eigen 3.4 also sets the flag on an indexed view, which has no `data`.
    if constexpr ((X::Flags & Eigen::DirectAccessBit) != 0 && requires { x.derived().data(); }) {
      point_at(x.derived());
    } else {  // An expression, which reading block by block could evaluate many times.
      const auto evaluated = std::make_shared<const Matrix<S>>(x);
      point_at(*evaluated);
      owned_ = evaluated;
    }
  }

  template <SparseRows X>
  explicit Rows(const X& x, std::string_view name = "rows")
      : rows_(x.rows()), cols_(x.cols()), name_(name) {
    own(SparseBlock<S>::of(x));
    nonzeros_->check_finite(name);
  }

  explicit Rows(const Points<S>& points, std::string_view name = "rows")
      : Rows(points.dense, name) {
    if (points.sparse) point_at(*points.sparse);
  }

  /// The library's own sources have a `sparse()` like this one's.
  template <RowSource X>
    requires(!std::derived_from<X, Rows>)
  explicit Rows(const X& source, std::string_view name = "rows")
      : rows_(source.rows()), cols_(source.cols()), name_(name), source_(&source) {
    if constexpr (requires {
                    { source.sparse() } -> std::same_as<const SparseBlock<S>*>;
                  }) {
      if (source.sparse() != nullptr) point_at(*source.sparse());
    }
    read_ = [](const void* x, Index first, View<S>& out) {
      static_cast<const X*>(x)->read(first, out);
    };
    gather_ = [](const void* x, std::span<const Index> indices, View<S>& out) {
      static_cast<const X*>(x)->gather(indices, out);
    };
  }

  /// Moving copies, so that what was moved from keeps its rows alive too.
  Rows(const Rows&) = default;
  Rows& operator=(const Rows&) = default;
  ~Rows() = default;

  /// Rows that already have a name keep it.
  Rows(const Rows& rows, std::string_view /*name*/) : Rows(rows) {}

  /// A single row.
  Rows(std::span<const S> row, std::string_view name) : Rows(as_row(row), name) {}

  /// Rows for a model with `inputs` inputs: a column vector of that length counts as one row.
  template <InputOf<S> X>
  static Rows for_model(const X& x, Index inputs, std::string_view name = "rows") {
    Rows rows(x, name);
    if constexpr (DenseRows<X> || SparseRows<X>) {
      if (X::ColsAtCompileTime == 1 && inputs != 1) rows.transpose();
    }
    check_columns(rows.cols(), inputs, name);
    return rows;
  }

  static Rows owning(Points<S> points, std::string_view name = "rows") {
    const auto kept = std::make_shared<const Points<S>>(std::move(points));
    return Rows(*kept, name).keeping(kept);
  }

  /// The same rows, which are those of `*x`, and now keep it alive.
  [[nodiscard]] Rows keeping(std::shared_ptr<const void> x) const {
    Rows kept = *this;
    if (!kept.owned_) kept.owned_ = std::move(x);
    return kept;
  }

  /// The same rows, which a `TwoSided` model then maps as queries.
  [[nodiscard]] Rows as_queries() const {
    Rows queries = *this;
    queries.are_queries_ = true;
    return queries;
  }

  [[nodiscard]] Rows with_provenance(std::shared_ptr<const Provenance<S>> provenance) const {
    Rows known = *this;
    known.provenance_ = std::move(provenance);
    return known;
  }

  /// The same rows, in which NaN is a gap. Nothing is checked.
  [[nodiscard]] Rows with_gaps() const {
    Rows unchecked = *this;
    unchecked.has_gaps_ = true;
    return unchecked;
  }

  /// The same rows, for work that has no sparse form.
  [[nodiscard]] Rows as_dense() const {
    Rows dense = *this;
    dense.is_sparse_ = false;
    return dense;
  }

  /// The same for work that must have it, whatever the count of zeros.
  [[nodiscard]] Rows as_sparse() const {
    Rows sparse = *this;
    sparse.is_sparse_ = true;
    return nonzeros_ != nullptr ? sparse : owning(Points(read_all()).nonzeros(), name_);
  }

  /// One row of `inputs` values: a vector of either orientation, or a contiguous range.
  template <class V>
  static Rows single(const V& vector, Index inputs, std::string_view name) {
    Rows row = [&] {
      if constexpr (DenseRows<V> || SparseRows<V>) {
        return Rows(vector, name);
      } else {
        return Rows(std::span<const S>(vector), name);
      }
    }();
    if (row.cols() == 1) row.transpose();
    if (row.rows() != 1 || row.cols() != inputs) {
      fail<DataError>(name, ": is ", row.rows(), " x ", row.cols(),
                      ", but the metric takes a vector of length ", inputs);
    }
    return row;
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] std::string_view name() const { return name_; }
  [[nodiscard]] bool are_queries() const { return are_queries_; }
  /// Null unless it was given.
  [[nodiscard]] std::shared_ptr<const Provenance<S>> provenance() const { return provenance_; }
  /// All rows, if they are worth keeping sparse; else null.
  [[nodiscard]] const SparseBlock<S>* sparse() const { return is_sparse_ ? nonzeros_ : nullptr; }
  [[nodiscard]] bool is_sparse() const { return is_sparse_; }

  /// Fills `out` with the rows from `first` on.
  void read(Index first, View<S> out) const {
    if (source_ != nullptr) read_(source_, first, out);
    for (Index i = 0; i < out.rows(); ++i) deliver(first + i, row_span(out, i));
  }

  void gather(std::span<const Index> indices, View<S> out) const {
    if (source_ != nullptr) gather_(source_, indices, out);
    for (Index i = 0; i < out.rows(); ++i) deliver(indices[i], row_span(out, i));
  }

  [[nodiscard]] Matrix<S> gather(std::span<const Index> indices) const {
    check_matrix_fits<S>(std::ssize(indices), cols_, name_);
    Matrix<S> out(std::ssize(indices), cols_);
    gather(indices, out);
    return out;
  }

  /// A copy of these rows, which is sparse if they are.
  [[nodiscard]] Points<S> hold(std::span<const Index> indices) const {
    if (!is_sparse_) return gather(indices);
    SparseBlock<S> block(cols_);
    for (const Index row : indices) block.add_row(nonzeros_->row(row));
    return block;
  }

  /// A copy of so many sparse rows.
  [[nodiscard]] SparseBlock<S> nonzeros(Index first, Index count) const {
    SparseBlock<S> block(cols_);
    for (Index row = first; row < first + count; ++row) block.add_row(nonzeros_->row(row));
    return block;
  }

  [[nodiscard]] Matrix<S> read_all() const {
    check_matrix_fits<S>(rows_, cols_, name_);
    Matrix<S> out(rows_, cols_);
    read(0, out);
    return out;
  }

  /// Calls `visit(block, first_row)` for all rows in order, some thousands at a time.
  template <std::invocable<Matrix<S>&, Index> Visit>
  void in_blocks(const Visit& visit) const {
    const Index block_rows = std::min(32 * rows_per_block, (Index{1} << 23) / (cols_ + 1) + 1);
    Matrix<S> block;
    for (Index first = 0; first < rows_; first += block_rows) {
      block.resize(std::min(block_rows, rows_ - first), cols_);
      read(first, block);
      visit(block, first);
    }
  }

 private:
  template <class X>
  void point_at(const X& x) {
    data_ = x.data();
    row_stride_ = x.rowStride();
    col_stride_ = x.colStride();
  }

  void point_at(const SparseBlock<S>& block) {
    rows_ = block.rows();
    cols_ = block.cols();
    nonzeros_ = &block;
    is_sparse_ = true;
    source_ = nullptr;
  }

  void own(SparseBlock<S> block) {
    const auto kept = std::make_shared<const SparseBlock<S>>(std::move(block));
    point_at(*kept);
    owned_ = kept;
    is_sparse_ = is_worth_keeping_sparse(rows_, cols_, kept->nonzeros());
  }

  void transpose() {
    if (nonzeros_ != nullptr) return own(nonzeros_->transposed());
    std::swap(rows_, cols_);
    std::swap(row_stride_, col_stride_);
  }

  /// Copies a row that is in memory (a source has written its own), and checks it.
  void deliver(Index row, std::span<S> out) const {
    if (nonzeros_ != nullptr) return nonzeros_->expand(row, out);
    if (source_ == nullptr) {
      const S* const from = data_ + row * row_stride_;
      if (col_stride_ == 1) {
        std::copy_n(from, cols_, out.data());
      } else {
        for (Index j = 0; j < cols_; ++j) out[j] = from[j * col_stride_];
      }
    }
    if (!has_gaps_) check_finite<S>(out, name_, row);
  }

  Index rows_;
  Index cols_;
  std::string_view name_;
  bool are_queries_ = false;
  bool has_gaps_ = false;
  std::shared_ptr<const Provenance<S>> provenance_;

  const S* data_ = nullptr;
  Index row_stride_ = 0;
  Index col_stride_ = 0;
  const SparseBlock<S>* nonzeros_ = nullptr;
  bool is_sparse_ = false;
  std::shared_ptr<const void> owned_;

  const void* source_ = nullptr;
  void (*read_)(const void*, Index, View<S>&) = nullptr;
  void (*gather_)(const void*, std::span<const Index>, View<S>&) = nullptr;
};

/// Throws DataError unless `out` fits the rows of `source` from `first` on.
template <class Source, Real S>
void check_read(const Source& source, Index first, const Eigen::Ref<Matrix<S>>& out,
                std::string_view name) {
  check_columns(out.cols(), source.cols(), "out");
  if (out.rows() == 0) return;
  check_row_index(first, source.rows(), name);
  check_row_index(first + out.rows() - 1, source.rows(), name);
}

template <RowData X>
Rows(const X&, std::string_view = {}) -> Rows<typename X::Scalar>;

/// Rows whose type does not rule out that they are sparse.
template <class X>
concept MayBeSparse = SparseRows<X> || requires(const X& rows) {
  { rows.sparse() } -> std::same_as<const SparseBlock<typename X::Scalar>*>;
};

}  // namespace mensura::detail
