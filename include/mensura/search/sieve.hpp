#pragma once

#include <mensura/numeric/product.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/space.hpp>

// Euclidean search by matrix products. |q|^2 + |r|^2 - 2 q.r is fast but loses digits, so it only
// rules points out, with room for its worst rounding. The few that remain are measured directly.

namespace mensura::detail {

/// What is left of a squared length once the rounding of a product in `width` dimensions is off.
template <Real S>
S sure_share(Index width) {
  return std::max(S(0), 1 - static_cast<S>(2 * width + 16) * epsilon<S>);
}

/// Points as the columns (-2 r, |r|^2), to be multiplied by rows (q, 1).
template <Real S>
Packed<S> sieve_points(const Frame<S>& frame, const Matrix<S>& points) {
  const Index width = points.cols();
  Matrix<S> terms = Matrix<S>::Zero(padded<S>(points.rows()), width + 1);
  terms.col(width).setConstant(largest<S>);  // Rules the padding out.
  for (Index i = 0; i < points.rows(); ++i) {
    const auto moved = row_span(terms, i).first(width);
    const std::optional<S> squared_length = frame.move(row_span(points, i), moved);
    as_row(moved) *= -2;
    terms(i, width) = squared_length ? sure_share<S>(width) * *squared_length : -largest<S>;
  }
  return Packed<S>(terms.transpose());
}

/// A block of queries, ready to meet the results of `sieve_points`.
template <Real S>
class Sieve {
 public:
  Sieve(const Frame<S>& frame, const ConstView<S>& queries)
      : terms_(Matrix<S>::Ones(queries.rows(), queries.cols() + 1)),
        scale_(frame.scale()),
        sure_(sure_share<S>(queries.cols())) {
    for (Index i = 0; i < queries.rows(); ++i) {
      squared_lengths_.push_back(
          frame.move(row_span(queries, i), row_span(terms_, i).first(queries.cols())));
    }
  }

  /// Calls `measure(i, j)` for each of the `count` points j that may be in reach of `lists[i]`.
  template <class Measure>
  void sift(const Packed<S>& points, Index count, std::span<const NearestList<S>> lists,
            const Measure& measure) const {
    using V = Lanes<S>;
    Scratch<S> products(tile_rows, points.cols());
    for (Index first = 0; first < terms_.rows(); first += tile_rows) {
      const Index height = std::min(tile_rows, terms_.rows() - first);
      multiply(terms_.middleRows(first, height), points, products->topRows(height));
      for (Index i = first; i < first + height; ++i) {
        const S* const row = &(*products)(i - first, 0);
        S limit = product_limit(i, lists[i].reach());
        V least = V::load(row);
        for (Index j = V::size; j < points.cols(); j += V::size)
          least = min(least, V::load(row + j));
        if (!any(least <= limit)) continue;  // Nearly always.
        for (Index run = 0; run < count; run += V::size) {
          if (!any(V::load(row + run) <= limit)) continue;
          for (Index j = run; j < std::min(run + V::size, count); ++j) {
            if (row[j] > limit) continue;
            measure(i, j);
            limit = product_limit(i, lists[i].reach());
          }
        }
      }
    }
  }

 private:
  [[nodiscard]] S product_limit(Index query, S reach) const {
    const S squared_reach = square(reach * scale_) * (2 - sure_);
    const std::optional<S>& squared_length = squared_lengths_[query];
    if (!squared_length || !is_finite(squared_reach)) return largest<S>;
    constexpr S underflow = std::numeric_limits<S>::min() / epsilon<S>;
    return squared_reach - sure_ * *squared_length + underflow;
  }

  Matrix<S> terms_;
  std::vector<std::optional<S>> squared_lengths_;
  S scale_;
  S sure_;
};

}  // namespace mensura::detail
