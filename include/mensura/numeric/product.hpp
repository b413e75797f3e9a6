#pragma once

#include <span>

#include <mensura/core/scratch.hpp>
#include <mensura/simd/dispatch.hpp>
#include <mensura/system/parallel.hpp>

// The matrix product behind every hot loop. Eigen's follows the compiler's flags, starts its own
// threads, allocates, and rounds a row differently according to its neighbours. This one takes a
// right-hand side that was packed once, and sums each entry in one fixed order.

namespace mensura::detail {

using simd::cached_width;
using simd::kernels;
using simd::linear_kernels;
using simd::padded;
using simd::panel_width;
using simd::Strided;
using simd::Term;
using simd::tile_rows;
using simd::Write;

/// In one fixed order. In Eigen's, the compiler may fuse products and sums in one copy of the code
/// and not in another, and a loaded model would differ in its bits.
template <Real S>
S dot(std::span<const S> x, std::span<const S> y) {
  return linear_kernels<S>().dot(x.data(), y.data(), std::ssize(x));
}

template <Real S>
S squared_length(std::span<const S> x) {
  return dot(x, x);
}

template <Real S>
S squared_distance(std::span<const S> x, std::span<const S> y) {
  return linear_kernels<S>().squared_distance(x.data(), y.data(), std::ssize(x));
}

/// y += factor x.
template <Real S>
void add_scaled(std::span<S> y, std::type_identity_t<S> factor,
                std::type_identity_t<std::span<const S>> x) {
  linear_kernels<S>().add_scaled(y.data(), factor, x.data(), std::ssize(y));
}

/// A right-hand side that is used many times, laid out for every instruction set's kernel.
template <Real S>
class Packed {
 public:
  Packed() = default;
  explicit Packed(const Strided<S>& b) { assign(b); }

  void assign(const Strided<S>& b) {
    rows_ = b.rows;
    cols_ = b.cols;
    panels_.resize(rows_ * padded<S>(cols_));
    linear_kernels<S>().pack(b, panels_.data());
  }

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index cols() const { return cols_; }
  [[nodiscard]] const S* data() const { return panels_.data(); }

 private:
  Index rows_ = 0;
  Index cols_ = 0;
  Buffer<S> panels_;
};

/// Where a product goes: any matrix or block whose rows are contiguous.
template <Real S>
struct Destination {
  S* data;
  Index cols;
  Index stride;

  template <class Dense>
    requires(std::remove_cvref_t<Dense>::IsRowMajor != 0)
  Destination(Dense&& x)  // NOLINT(*-explicit-*, *-forwarding-reference-overload)
      : data(x.data()), cols(x.cols()), stride(x.rowStride()) {}

  [[nodiscard]] Destination block(Index i, Index j, Index width) const {
    Destination part = *this;
    part.data += i * stride + j;
    part.cols = width;
    return part;
  }
};

/// out = a b, or out += a b. `out` may take in the padding of `b`.
template <Real S>
void multiply(const Strided<std::type_identity_t<S>>& a, const Packed<S>& b,
              const Destination<std::type_identity_t<S>>& out, Write write = Write::assign) {
  linear_kernels<S>().multiply({a, b.data(), out.data, out.stride, out.cols, write});
}

/// The same for any `term` in place of a(i, k) b(k, j).
template <Real S>
void multiply(const Strided<std::type_identity_t<S>>& a, const Packed<S>& b,
              const Destination<std::type_identity_t<S>>& out, Write write, Term term) {
  simd::similarity_kernels<S>().multiply_terms({a, b.data(), out.data, out.stride, out.cols, write},
                                               term);
}

/// The product for a `b` that is used once, with blocks of `out` shared among the workers.
template <Real S>
void multiply(const Strided<S>& a, const Strided<S>& b, const Destination<S>& out,
              Write write = Write::assign, const Workers& workers = 1) {
  if (b.rows == 0) {  // Then `a` and `b` may point nowhere, and cannot be cut into blocks.
    linear_kernels<S>().multiply({a, nullptr, out.data, out.stride, b.cols, write});
    return;
  }
  constexpr Index depth = simd::cached_depth;
  // An entry has the same bits in any block, so the cut may suit the threads. Each block of rows
  // packs its own copy of `b`, so there are no more of them than it takes to keep all busy.
  const Index across = ceil_divide(b.cols, cached_width<S>);
  const bool is_small = static_cast<double>(a.rows) * a.cols * b.cols < 0x1p19;
  const int threads = is_small ? 1 : workers.threads();
  const Index down = threads == 1 ? 1 : ceil_divide(2 * threads, std::max<Index>(across, 1));
  const Index height =
      std::clamp<Index>(round_up(ceil_divide(a.rows, down), tile_rows), 24, 128 * tile_rows);
  const auto multiply_block = [&](Block block) {
    const Index i = block.index / across * height;
    const Index j = block.index % across * cached_width<S>;
    const Index width = std::min<Index>(cached_width<S>, b.cols - j);
    ScratchBuffer<S> panels(std::min<Index>(depth, b.rows) * padded<S>(width));
    for (Index k = 0; k < b.rows; k += depth) {
      workers.check_stop();
      const Index count = std::min<Index>(depth, b.rows - k);
      linear_kernels<S>().pack(b.block(k, j, count, width), panels.data());
      linear_kernels<S>().multiply({a.block(i, k, std::min<Index>(height, a.rows - i), count),
                                    panels.data(), out.block(i, j, width).data, out.stride, width,
                                    k == 0 ? write : Write::add});
    }
  };
  for_each_block(ceil_divide(a.rows, height) * across, 1, threads, multiply_block);
}

/// Adds a a' to the lower triangle of `sum`, and spoils what lies above that. Products are summed
/// in `S`, even if `sum` is wider.
template <Real S, Real Sum>
void add_gram(const Strided<S>& a, Matrix<Sum>& sum, const Workers& workers) {
  // Wide strips are faster, but each computes half a square above the diagonal.
  const Index width = (a.rows < 64 * panel_width<S> ? 4 : 8) * panel_width<S>;
  for_each_block(a.rows, width, workers, [&](Block cols) {
    const Packed<S> strip(a.block(cols.first, 0, cols.size, a.cols).transposed());
    for_each_block(a.rows - cols.first, 16 * tile_rows, 1, [&](Block rows) {
      const Index first = cols.first + rows.first;
      const Strided<S> left = a.block(first, 0, rows.size, a.cols);
      const auto out = Destination<Sum>(sum).block(first, cols.first, cols.size);
      if constexpr (std::same_as<S, Sum>) {
        multiply(left, strip, out, Write::add);
      } else {
        Scratch<S> tile(rows.size, cols.size);
        multiply(left, strip, *tile);
        sum.block(first, cols.first, rows.size, cols.size) += tile->template cast<Sum>();
      }
    });
  });
}

/// The product of two matrices, blocks or transposes.
template <class A, class B>
Matrix<typename A::Scalar> product(const A& a, const B& b, const Workers& workers = 1) {
  Matrix<typename A::Scalar> out(a.rows(), b.cols());
  multiply<typename A::Scalar>(a, b, out, Write::assign, workers);
  return out;
}

}  // namespace mensura::detail
