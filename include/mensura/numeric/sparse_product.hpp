#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <mensura/data/sparse_block.hpp>
#include <mensura/numeric/product.hpp>

// Products with the rows x_i + offset, where the x_i are sparse and the offset centres them. The
// two parts may nearly cancel, so all sums are in double.

namespace mensura::detail {

/// It borrows both.
template <Real S>
struct ShiftedRows {
  const SparseBlock<S>& nonzeros;
  std::span<const double> offset;

  [[nodiscard]] Index rows() const { return nonzeros.rows(); }

  void expand(Index i, std::span<S> out) const {
    std::ranges::transform(offset, out.begin(), [](double value) { return static_cast<S>(value); });
    for (const auto [column, value] : nonzeros.row(i))
      out[column] = static_cast<S>(offset[column] + value);
  }
};

/// x . y
template <Real S, Real T>
double sparse_dot(SparseRow<S> x, std::span<const T> y) {
  double sum = 0;
  for (const auto [column, value] : x) sum += double{value} * y[column];
  return sum;
}

/// `offset` b, with the padding of `b`.
template <Real S>
std::vector<double> offset_product(std::span<const double> offset, const Packed<S>& b) {
  constexpr Index width = panel_width<S>;
  std::vector<double> result(padded<S>(b.cols()));
  for (Index first = 0; first < b.cols(); first += width) {
    std::array<double, width> sums{};
    const S* row = b.data() + first * b.rows();
    for (Index k = 0; k < b.rows(); ++k, row += width) {
      for (Index j = 0; j < width; ++j) sums[j] += offset[k] * row[j];
    }
    std::ranges::copy(sums, &result[first]);
  }
  return result;
}

/// out = `start` + x b, for so many rows of x from `first` on. `start` is an `offset_product`.
template <Real S>
void multiply(const SparseBlock<S>& x, Block rows, const Packed<S>& b,
              std::span<const double> start, const Destination<std::type_identity_t<S>>& out) {
  constexpr Index width = panel_width<S>;
  for (Index i = 0; i < rows.size; ++i) {
    for (Index first = 0; first < out.cols; first += width) {
      std::array<double, width> sums{};
      std::copy_n(&start[first], width, sums.begin());
      for (const auto [column, value] : x.row(rows.first + i)) {
        const S* const row = b.data() + first * b.rows() + column * width;
        for (Index j = 0; j < width; ++j) sums[j] += double{value} * row[j];
      }
      for (Index j = 0; j < std::min(width, out.cols - first); ++j)
        out.data[i * out.stride + first + j] = static_cast<S>(sums[j]);
    }
  }
}

/// out = x b.
template <Real S>
void multiply(const ShiftedRows<S>& x, const Packed<S>& b,
              const Destination<std::type_identity_t<S>>& out, const Workers& workers) {
  const std::vector<double> start = offset_product(x.offset, b);
  for_each_block(x.rows(), 256, workers, [&](Block rows) {
    multiply(x.nonzeros, rows, b, start, out.block(rows.first, 0, out.cols));
  });
}

/// out = a x.
template <Real S>
void multiply(const Strided<S>& a, const ShiftedRows<S>& x, const Destination<S>& out,
              Write /*assign*/, const Workers& workers) {
  for_each_block(a.rows, 4, workers, [&](Block block) {
    for (Index r = block.first; r < block.first + block.size; ++r) {
      S* const to = out.data + r * out.stride;
      double total = 0;
      for (Index i = 0; i < x.rows(); ++i) total += *a.at(r, i);
      for (Index j = 0; j < out.cols; ++j) to[j] = static_cast<S>(total * x.offset[j]);
      for (Index i = 0; i < x.rows(); ++i) {
        const S factor = *a.at(r, i);
        for (const auto [column, value] : x.nonzeros.row(i)) to[column] += factor * value;
      }
    }
  });
}

/// Adds to `out` the inner product of `x` with each row of a block, given that block's transpose.
template <Real S>
void add_inner_products(SparseRow<S> x, const SparseBlock<S>& transposed, std::span<double> out) {
  for (const auto [column, value] : x) {
    for (const auto [row, other] : transposed.row(column)) out[row] += double{value} * other;
  }
}

template <Real S>
double sum_of_squares(SparseRow<S> x) {
  double sum = 0;
  for (const Entry<S>& entry : x) sum += square(double{entry.value});
  return sum;
}

}  // namespace mensura::detail
