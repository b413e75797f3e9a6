#pragma once

#include <mensura/numeric/copies.hpp>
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

/// Points made ready for the sieve. Copies of a point pass or fail together, so only the first of
/// them goes through it.
template <Real S>
struct SievedPoints {
  Packed<S> columns;                    ///< (-2 r, |r|^2), to be multiplied by rows (q, 1).
  std::vector<std::int32_t> distinct;   ///< The point of each column.
  std::vector<std::int32_t> next_copy;  ///< Of each point, or -1.

  SievedPoints() = default;

  SievedPoints(const Frame<S>& frame, const Matrix<S>& points) : next_copy(points.rows(), -1) {
    std::vector<Index> last_copy = first_copies(points);
    for (std::int32_t i = 0; i < points.rows(); ++i) {
      if (const Index first = last_copy[i]; first == i) {
        distinct.push_back(i);
      } else {
        next_copy[std::exchange(last_copy[first], i)] = i;
      }
    }
    const Index width = points.cols();
    Matrix<S> terms = Matrix<S>::Zero(padded<S>(std::ssize(distinct)), width + 1);
    for (Index i = 0; i < terms.rows(); ++i) terms(i, width) = largest<S>;  // Rules padding out.
    for (Index i = 0; i < std::ssize(distinct); ++i) {
      const auto moved = row_span(terms, i).first(width);
      const std::optional<S> squared_length = frame.move(row_span(points, distinct[i]), moved);
      for (S& x : moved) x *= -2;
      terms(i, width) = squared_length ? sure_share<S>(width) * *squared_length : -largest<S>;
    }
    columns.assign(terms.transpose());
  }
};

/// A block of queries, ready to meet `SievedPoints`.
template <Real S>
class Sieve {
 public:
  Sieve(const Frame<S>& frame, const Matrix<S>& queries, Block block)
      : terms_(block.size, queries.cols() + 1),
        scale_(frame.scale()),
        sure_(sure_share<S>(queries.cols())) {
    for (Index i = 0; i < block.size; ++i) {
      terms_(i, queries.cols()) = 1;
      squared_lengths_.push_back(frame.move(row_span(queries, block.first + i),
                                            row_span(terms_, i).first(queries.cols())));
    }
  }

  /// Calls `measure(i, j)` for each distinct point j that may be in reach of `lists[i]`.
  template <class Measure>
  void sift(const SievedPoints<S>& points, std::span<const NearestList<S>> lists,
            const Measure& measure) const {
    const Index width = points.columns.cols();
    const auto list_at_most = kernels<S>().list_at_most;
    Scratch<S> products(tile_rows, width);
    ScratchBuffer<std::int32_t> passed(width);
    for (Index first = 0; first < terms_.rows(); first += tile_rows) {
      const Index height = std::min<Index>(tile_rows, terms_.rows() - first);
      multiply(Strided<S>(terms_).block(first, 0, height, terms_.cols()), points.columns,
               *products);
      for (Index i = first; i < first + height; ++i) {
        const S* const row = &(*products)(i - first, 0);
        S limit = product_limit(i, lists[i].reach());
        const Index count = list_at_most(row, width, limit, passed.data());
        for (const Index j : std::span(passed.data(), count)) {
          if (row[j] > limit || j >= std::ssize(points.distinct)) continue;
          measure(i, points.distinct[j]);
          limit = product_limit(i, lists[i].reach());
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
