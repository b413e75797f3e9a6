#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <limits>
#include <span>
#include <type_traits>

#include <Eigen/Core>

#include <mensura/core/lifetime.hpp>
#include <mensura/core/toolkit_link.hpp>

namespace mensura {

/// `Eigen::Index`, unless a build narrows that: products of sizes need all these bits.
using Index = std::ptrdiff_t;

/// The scalar types that the library computes in.
template <class S>
concept Real = std::same_as<S, float> || std::same_as<S, double>;

/// A row per sample, each row contiguous: the layout that FAISS and hnswlib take.
template <class S>
using Matrix = Eigen::Matrix<S, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// A column vector.
template <class S>
using Vector = Eigen::Matrix<S, Eigen::Dynamic, 1>;

/// A row vector, as one sample is.
template <class S>
using RowVector = Eigen::Matrix<S, 1, Eigen::Dynamic>;

/// A writable block of rows that belongs to someone else. `S` is never deduced from it.
template <class S>
using View = Eigen::Ref<Matrix<std::type_identity_t<S>>>;

/// A read-only block of rows. Never store one: it may hold a converted copy.
template <class S>
using ConstView = Eigen::Ref<const Matrix<std::type_identity_t<S>>>;

namespace detail {

template <Real S>
inline constexpr S epsilon = std::numeric_limits<S>::epsilon();

/// Stands in for infinity, which -ffast-math does not honour.
template <Real S>
inline constexpr S largest = std::numeric_limits<S>::max();

constexpr Index ceil_divide(Index n, Index d) { return (n + d - 1) / d; }

constexpr Index round_up(Index n, Index multiple) { return ceil_divide(n, multiple) * multiple; }

constexpr auto square(auto x) { return x * x; }

/// Row `i` of a matrix whose rows are contiguous.
template <class Dense>
auto row_span(Dense& matrix, Index i) {
  return std::span(matrix.data() + i * matrix.outerStride(),
                   static_cast<std::size_t>(matrix.cols()));
}

/// All entries of a matrix that has no gaps between its rows.
template <class Dense>
auto values_of(Dense& matrix) {
  return std::span(matrix.data(), static_cast<std::size_t>(matrix.size()));
}

template <class T>
auto as_row(std::span<T> values) {
  using Plain = RowVector<std::remove_const_t<T>>;
  using Mapped = std::conditional_t<std::is_const_v<T>, const Plain, Plain>;
  return Eigen::Map<Mapped>(values.data(), std::ssize(values));
}

template <class T>
auto as_matrix(T* values, Index rows, Index cols) {
  using Plain = Matrix<std::remove_const_t<T>>;
  return Eigen::Map<std::conditional_t<std::is_const_v<T>, const Plain, Plain>>(values, rows, cols);
}

}  // namespace detail
}  // namespace mensura
