#pragma once

#include <concepts>
#include <iterator>
#include <span>

#include <mensura/core/types.hpp>

namespace mensura {

/// A distance that is symmetric, 0 from a row to itself, and obeys the triangle inequality.
/// Distinct rows may be at distance 0. Its const members must be safe to call from many threads.
template <class M>
concept Metric =
    Real<typename M::Scalar> && requires(const M& metric, std::span<const typename M::Scalar> row) {
      { metric.input_dimension() } -> std::convertible_to<Index>;
      { metric.distance(row, row) } -> std::convertible_to<typename M::Scalar>;
    };

/// A metric whose `distance` is the Euclidean distance between the rows that `embed` returns.
template <class M>
concept EmbeddingMetric =
    Metric<M> && requires(const M& metric, const Matrix<typename M::Scalar>& rows) {
      { metric.output_dimension() } -> std::convertible_to<Index>;
      { metric.embed(rows) } -> std::convertible_to<Matrix<typename M::Scalar>>;
    };

/// A symmetric score that is larger when rows are closer. It obeys no metric laws.
template <class M>
concept Similarity =
    Real<typename M::Scalar> && requires(const M& model, std::span<const typename M::Scalar> row) {
      { model.input_dimension() } -> std::convertible_to<Index>;
      { model.similarity(row, row) } -> std::convertible_to<typename M::Scalar>;
    };

/// What search and evaluation take. A type that is both is used as a metric.
template <class M>
concept Proximity = Metric<M> || Similarity<M>;

/// An Eigen matrix, block, map or expression of float or double.
template <class X>
concept DenseRows = Real<typename X::Scalar> && requires(const X& x) {
  []<class Derived>(const Eigen::DenseBase<Derived>&) {}(x);
};

/// An `Eigen::SparseMatrix` or `SparseVector`, or a block, map or expression of one.
template <class X>
concept SparseRows = Real<typename X::Scalar> && !DenseRows<X> && requires(const X& x) {
  typename X::StorageIndex;
  X::IsRowMajor;
  x.derived().toDense();
};

/// Rows that need not be in memory. `read(first, out)` fills `out` with consecutive rows and
/// `gather(indices, out)` with the rows named. Both may be called from several threads at once.
template <class X>
concept RowSource =
    Real<typename X::Scalar> &&
    requires(const X& source, std::span<const Index> indices, View<typename X::Scalar> out) {
      { source.rows() } -> std::convertible_to<Index>;
      { source.cols() } -> std::convertible_to<Index>;
      source.read(Index{}, out);
      source.gather(indices, out);
    };

/// Whatever holds a row per sample.
template <class X>
concept RowData = DenseRows<X> || SparseRows<X> || RowSource<X>;

template <class X, class S>
concept RowDataOf = RowData<X> && std::same_as<typename X::Scalar, S>;

/// Whether `T` is among these types.
template <class T, class... Kinds>
concept OneOf = (std::same_as<T, Kinds> || ...);

/// Integers that stand for classes, such as a `std::vector<int>` or an `Eigen::VectorXi`. They go
/// wherever `Labels` go.
template <class Y>
concept IntegerRange = requires(const Y& labels) {
  requires std::integral<std::iter_value_t<decltype(std::begin(labels))>>;
  requires !std::same_as<std::iter_value_t<decltype(std::begin(labels))>, char>;
};

}  // namespace mensura
