#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include <mensura/core/scratch.hpp>
#include <mensura/data/points.hpp>
#include <mensura/numeric/product.hpp>

// The Euclidean distance between two rows, dense or sparse, of any magnitude.

namespace mensura::detail {

/// Whether a sum of squares has neither overflowed nor come near underflow.
template <Real S>
bool holds_its_digits(S squared) {
  return squared > std::numeric_limits<S>::min() / epsilon<S> && is_finite(squared);
}

/// |a - b| for rows whose squares may overflow or underflow.
template <Real S>
S row_distance(std::span<const S> a, std::span<const S> b) {
  const S squared = squared_distance(a, b);
  if (holds_its_digits(squared)) return std::sqrt(squared);
  S size = 0;
  for (std::size_t j = 0; j < a.size(); ++j) size = std::max(size, std::abs(a[j] - b[j]));
  if (size == 0 || !is_finite(size)) return size;
  double sum = 0;
  for (std::size_t j = 0; j < a.size(); ++j) sum += square((a[j] - b[j]) / size);
  return size * static_cast<S>(std::sqrt(sum));
}

/// The same on the columns that either has.
template <Real S>
S sparse_distance(SparseRow<S> a, SparseRow<S> b) {
  Scratch<S> both(2, std::ssize(a) + std::ssize(b));
  Index count = 0;
  for (std::size_t i = 0, j = 0; i < a.size() || j < b.size(); ++count) {
    const bool has_a = j == b.size() || (i < a.size() && a[i].column <= b[j].column);
    const bool has_b = i == a.size() || (j < b.size() && b[j].column <= a[i].column);
    (*both)(0, count) = has_a ? a[i++].value : 0;
    (*both)(1, count) = has_b ? b[j++].value : 0;
  }
  return row_distance(std::span<const S>(row_span(*both, 0).first(count)),
                      std::span<const S>(row_span(*both, 1).first(count)));
}

/// Between row `i` of `a` and row `j` of `b`, which have one form.
template <Real S>
S point_distance(const Points<S>& a, Index i, const Points<S>& b, Index j) {
  return a.sparse && b.sparse ? sparse_distance(a.sparse->row(i), b.sparse->row(j))
                              : row_distance(row_span(a.dense, i), row_span(b.dense, j));
}

/// The inner product of two of `points`.
template <Real S>
double point_product(const Points<S>& points, Index i, Index j) {
  if (!points.sparse) return dot(row_span(points.dense, i), row_span(points.dense, j));
  const SparseRow<S> other = points.sparse->row(j);
  double sum = 0;
  for (const auto [column, value] : points.sparse->row(i)) {
    const auto found = std::ranges::lower_bound(other, column, {}, &Entry<S>::column);
    if (found != other.end() && found->column == column) sum += double{value} * found->value;
  }
  return sum;
}

}  // namespace mensura::detail
