#pragma once

#include <array>
#include <cstdint>

#include <mensura/core/parallel.hpp>
#include <mensura/core/scratch.hpp>
#include <mensura/numeric/lanes.hpp>

// The matrix product behind every hot loop. Eigen's starts its own threads, allocates, and rounds
// a row differently according to its neighbours. This one is serial, takes a right-hand side that
// was packed once, and sums each entry in one fixed order. It also sums terms other than products.

namespace mensura::detail {

/// A read-only matrix in any layout.
template <Real S>
struct Strided {
  const S* data;
  Index rows;
  Index cols;
  Index row_stride;
  Index col_stride;

  template <class Dense>
  Strided(const Dense& x)  // NOLINT(*-explicit-*): stands in for any Eigen block or transpose
      : data(x.data()),
        rows(x.rows()),
        cols(x.cols()),
        row_stride(x.rowStride()),
        col_stride(x.colStride()) {}

  [[nodiscard]] const S* at(Index i, Index j) const {
    return data + i * row_stride + j * col_stride;
  }

  [[nodiscard]] Strided block(Index i, Index j, Index height, Index width) const {
    Strided part = *this;
    part.data = at(i, j);
    part.rows = height;
    part.cols = width;
    return part;
  }
};

// A tile of the result fills most of the registers: 24 of 32, or 12 of 16.
inline constexpr Index tile_rows = 6;
#if defined(EIGEN_VECTORIZE_AVX512) || defined(__aarch64__)
inline constexpr Index tile_vectors = 4;
#else
inline constexpr Index tile_vectors = 2;
#endif

template <Real S>
inline constexpr Index panel_width = tile_vectors * Lanes<S>::size;

/// Copies `b` into panels of `panel_width` columns, one after the other, each row-major. The last
/// is only as wide as it must be, and is padded with zeros to whole vectors.
template <Real S>
void pack_panels(const Strided<S>& b, S* out) {
  for (Index first = 0; first < b.cols; first += panel_width<S>) {
    const Index width = std::min(panel_width<S>, b.cols - first);
    const Index whole = b.col_stride == 1 ? width - width % Lanes<S>::size : 0;
    for (Index k = 0; k < b.rows; ++k, out += padded<S>(width)) {
      const S* const from = b.at(k, first);
      for (Index j = 0; j < whole; j += Lanes<S>::size) Lanes<S>::load(from + j).store(out + j);
      if (whole < width) Lanes<S>(0).store(out + padded<S>(width) - Lanes<S>::size);
      for (Index j = whole; j < width; ++j) out[j] = from[j * b.col_stride];
    }
  }
}

/// A right-hand side that is used many times, laid out for the kernel.
template <Real S>
class Packed {
 public:
  Packed() = default;
  explicit Packed(const Strided<S>& b) { assign(b); }

  void assign(const Strided<S>& b) {
    rows_ = b.rows;
    cols_ = b.cols;
    panels_.resize(rows_ * padded<S>(cols_));
    pack_panels(b, panels_.data());
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] const S* data() const { return panels_.data(); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Vector<S> panels_;
};

enum class Write : std::uint8_t { assign, add };

// A term adds what a(i, k) and b(k, j) contribute to the sum for entry (i, j).

struct ProductTerm {
  template <class V>
  static V add(V a, V b, V sum) {
    return fma(a, b, sum);
  }
};

struct SquaredDifferenceTerm {
  template <class V>
  static V add(V a, V b, V sum) {
    return fma(a - b, a - b, sum);
  }
};

/// The innermost kernel: a tile of `Height` rows and `Vectors` vectors, held in registers.
template <class Term, Index Height, Index Vectors, Real S>
void sum_tile(const Strided<S>& a, const S* panel, S* out, Index out_stride, Write write) {
  using V = Lanes<S>;
  std::array<std::array<V, Vectors>, Height> sums;
  MENSURA_UNROLL
  for (Index i = 0; i < Height; ++i) {
    MENSURA_UNROLL
    for (Index j = 0; j < Vectors; ++j) {
      sums[i][j] = write == Write::add ? V::load(out + i * out_stride + j * V::size) : V(0);
    }
  }
  const S* column = a.data;
  for (Index k = 0; k < a.cols; ++k, column += a.col_stride, panel += Vectors * V::size) {
    MENSURA_UNROLL
    for (Index i = 0; i < Height; ++i) {
      const V left = column[i * a.row_stride];
      MENSURA_UNROLL
      for (Index j = 0; j < Vectors; ++j) {
        sums[i][j] = Term::add(left, V::load(panel + j * V::size), sums[i][j]);
      }
    }
  }
  MENSURA_UNROLL
  for (Index i = 0; i < Height; ++i) {
    MENSURA_UNROLL
    for (Index j = 0; j < Vectors; ++j) sums[i][j].store(out + i * out_stride + j * V::size);
  }
}

/// At most `tile_rows` rows of `a` against one panel that is `vectors` wide.
template <class Term, Index Vectors = tile_vectors, Real S>
void sum_whole_vectors(const Strided<S>& a, const S* panel, Index vectors, S* out, Index out_stride,
                       Write write) {
  if constexpr (Vectors > 1) {
    if (vectors < Vectors) {
      sum_whole_vectors<Term, Vectors - 1>(a, panel, vectors, out, out_stride, write);
      return;
    }
  }
  if (a.rows == tile_rows) {
    sum_tile<Term, tile_rows, Vectors>(a, panel, out, out_stride, write);
    return;
  }
  for (Index i = 0; i < a.rows; ++i) {
    sum_tile<Term, 1, Vectors>(a.block(i, 0, 1, a.cols), panel, out + i * out_stride, 0, write);
  }
}

/// The same for any `width`: a ragged tile goes through a buffer.
template <class Term, Real S>
void sum_panel(const Strided<S>& a, const S* panel, Index width, S* out, Index out_stride,
               Write write) {
  const Index vectors = ceil_divide(width, Lanes<S>::size);
  if (width == padded<S>(width)) {
    sum_whole_vectors<Term>(a, panel, vectors, out, out_stride, write);
    return;
  }
  std::array<S, tile_rows * panel_width<S>> tile;  // NOLINT(*-member-init): written before read
  if (write == Write::add) {
    tile.fill(0);
    for (Index i = 0; i < a.rows; ++i) {
      std::copy_n(out + i * out_stride, width, &tile[i * panel_width<S>]);
    }
  }
  sum_whole_vectors<Term>(a, panel, vectors, tile.data(), panel_width<S>, write);
  for (Index i = 0; i < a.rows; ++i) {
    std::copy_n(&tile[i * panel_width<S>], width, out + i * out_stride);
  }
}

// The part of the right-hand side that is in use, 256 KiB, stays in the second-level cache.
inline constexpr Index cached_depth = 256;
template <Real S>
inline constexpr Index cached_width = 1024 / sizeof(S);

/// out(i, j) = the sum over k of the term of a(i, k) and b(k, j), for `b` as `pack_panels` left it.
template <class Term, Real S>
void sum_packed(const Strided<S>& a, const S* b, View<S> out, Write write) {
  for (Index left = 0; left < out.cols(); left += cached_width<S>) {
    const Index right = std::min(left + cached_width<S>, out.cols());
    for (Index k = 0; k == 0 || k < a.cols; k += cached_depth) {
      for (Index i = 0; i < a.rows; i += tile_rows) {
        const Strided<S> strip =
            a.block(i, k, std::min(tile_rows, a.rows - i), std::min(cached_depth, a.cols - k));
        for (Index j = left; j < right; j += panel_width<S>) {
          const Index width = std::min(panel_width<S>, right - j);
          sum_panel<Term>(strip, b + j * a.cols + k * padded<S>(width), width, &out(i, j),
                          out.outerStride(), k == 0 ? write : Write::add);
        }
      }
    }
  }
}

/// out = a b, or out += a b, or the like for another `Term`.
template <Real S, class Term = ProductTerm>
void multiply(const Strided<std::type_identity_t<S>>& a, const Packed<S>& b, View<S> out,
              Write write = Write::assign) {
  sum_packed<Term>(a, b.data(), out, write);
}

/// The same for a `b` that is used once.
template <Real S, class Term = ProductTerm>
void multiply(const Strided<S>& a, const Strided<S>& b, View<S> out, Write write = Write::assign) {
  Scratch<S> panels(std::min(cached_depth, b.rows), std::min(cached_width<S>, padded<S>(b.cols)));
  for (Index j = 0; j < b.cols; j += cached_width<S>) {
    const Index width = std::min(cached_width<S>, b.cols - j);
    for (Index k = 0; k == 0 || k < b.rows; k += cached_depth) {
      const Index depth = std::min(cached_depth, b.rows - k);
      pack_panels(b.block(k, j, depth, width), panels->data());
      sum_packed<Term>(a.block(0, k, a.rows, depth), panels->data(), out.middleCols(j, width),
                       k == 0 ? write : Write::add);
    }
  }
}

/// `multiply`, with blocks of `out` shared among threads. The bits are the same.
template <Real S>
void multiply_threaded(const Strided<S>& a, const Strided<S>& b, View<S> out, int threads,
                       Write write = Write::assign) {
  for_each_block(a.rows, 64 * tile_rows, threads, [&](Block block) {
    multiply<S>(a.block(block.first, 0, block.size, a.cols), b,
                out.middleRows(block.first, block.size), write);
  });
}

/// The product of two matrices, blocks or transposes.
template <class A, class B>
Matrix<typename A::Scalar> product(const A& a, const B& b, int threads = 1) {
  Matrix<typename A::Scalar> out(a.rows(), b.cols());
  multiply_threaded<typename A::Scalar>(a, b, out, threads);
  return out;
}

}  // namespace mensura::detail
