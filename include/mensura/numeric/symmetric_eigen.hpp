#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include <mensura/numeric/product.hpp>

// The symmetric eigenproblem by Householder tridiagonalisation and the implicit QR algorithm (Golub
// and Van Loan, Matrix Computations, section 8.3). Eigen has the same method, but its solver
// follows the compiler's flags, runs on one thread, cannot be stopped, and is slow to compile.

namespace mensura::detail {

/// A = Q T Q' with T tridiagonal, and T = Z diag(values) Z'. Q and Z are kept as their factors, so
/// that each eigenvector Q Z e_j can be made alone, and only if it is wanted.
template <Real S>
class SymmetricEigenSolver {
 public:
  /// Reads the lower triangle of `a`. Throws DataError if that is not finite.
  SymmetricEigenSolver(Matrix<S> a, const Workers& workers)
      : size_(a.rows()), a_(std::move(a)), diagonal_(size_), off_diagonal_(size_), weights_(size_) {
    S magnitude = 0;
    for (Index i = 0; i < size_; ++i) {
      if (!all_finite<S>(row(i, i + 1))) fail<DataError>("a matrix overflows; scale the input");
      for (const S x : row(i, i + 1)) magnitude = std::max(magnitude, std::abs(x));
    }
    const S unit = magnitude > 0 ? std::ldexp(S(1), std::ilogb(magnitude)) : 1;
    for (Index i = 0; i < size_; ++i) {
      for (S& x : row(i, i + 1)) x /= unit;
    }
    tridiagonalize(workers);
    diagonalize(workers);
    for (S& value : diagonal_) value *= unit;
    order_.resize(size_);
    std::iota(order_.begin(), order_.end(), Index{0});
    std::sort(order_.begin(), order_.end(), [&](Index i, Index j) {
      return diagonal_[i] != diagonal_[j] ? diagonal_[i] > diagonal_[j] : i < j;
    });
  }

  /// Descending.
  [[nodiscard]] Vector<S> values() const {
    Vector<S> values(size_);
    for (Index j = 0; j < size_; ++j) values[j] = diagonal_[order_[j]];
    return values;
  }

  /// A row for each of the first `count` values.
  [[nodiscard]] Matrix<S> vectors(Index count, const Workers& workers) const {
    constexpr Index width = simd::rotated_width<S>;
    Matrix<S> vectors(count, size_);
    for_each_block(count, width, workers, [&](Block block) {
      Buffer<S> columns;
      columns.assign(size_ * width, 0);
      for (Index j = 0; j < block.size; ++j) columns[order_[block.first + j] * width + j] = 1;
      for (auto sweep = sweeps_.rbegin(); sweep != sweeps_.rend(); ++sweep) {
        linear_kernels<S>().rotate_rows(&columns[sweep->first * width], sweep->rotations.data(),
                                        std::ssize(sweep->rotations));
      }
      for (Index i = 0; i < size_; ++i) {
        for (Index j = 0; j < block.size; ++j) vectors(block.first + j, i) = columns[i * width + j];
      }
      for (Index i = 2; i < size_; ++i) {
        const std::span<const S> v = row_span(a_, i).first(i);
        for (Index j = 0; j < block.size && weights_[i] != 0; ++j) {
          const std::span<S> x = row_span(vectors, block.first + j).first(i);
          add_scaled(x, -weights_[i] * dot<S>(v, x), v);
        }
      }
    });
    return vectors;
  }

 private:
  static constexpr Index parts = 8;

  /// Plane rotations of rows `first` and the next, then of those one further on, and so on.
  struct Sweep {
    Index first;
    std::vector<simd::Rotation<S>> rotations;
  };

  std::span<S> row(Index i, Index count) { return row_span(a_, i).first(count); }

  /// From the last row up, the reflection H = I - weight v v' leaves one entry beside the diagonal,
  /// and v takes the row's place. With p = weight A v and w = p - (weight v'p / 2) v, the block
  /// above it becomes H A H = A - v w' - w v'.
  ///
  /// That change is made in the same pass over the block as the next reflection's product A v.
  void tridiagonalize(const Workers& workers) {
    S squared_norm = 0;
    for (Index i = 0; i < size_; ++i) squared_norm += squared_length<S>(row(i, i + 1));
    const auto reflect_row = linear_kernels<S>().reflect_row;
    const std::vector<S> zeros(size_, 0);
    const S* v = zeros.data();  // Of the change that is still to be made.
    std::vector<S> w = zeros;
    std::vector<S> products(parts * size_);
    for (Index i = size_ - 1; i >= 0; --i) {
      reflect_row(&a_(i, 0), i, v, w.data(), zeros.data(), products.data());
      diagonal_[i] = a_(i, i);
      if (i == 0) break;
      // What is as small as the matrix's rounding stays behind, which spares a low rank most work.
      make_reflection(i, square(epsilon<S>) * squared_norm);
      if (weights_[i] == 0 && v == zeros.data()) continue;
      const S* const next = weights_[i] != 0 ? &a_(i, 0) : zeros.data();

      // Row r costs r, so these cuts give equal parts.
      const Index count = i < 256 ? 1 : parts;
      const auto cut = [&](Index part) { return std::llround(i * std::sqrt(1.0 * part / count)); };
      for_each_block(count, 1, workers, [&](Block part) {
        S* const p = &products[part.index * size_];
        std::fill_n(p, i, S(0));
        for (Index r = cut(part.index); r < cut(part.index + 1); ++r)
          reflect_row(&a_(r, 0), r, v, w.data(), next, p);
      });
      v = next;
      const std::span<S> p = std::span(w).first(i);
      std::fill(p.begin(), p.end(), S(0));
      for (Index part = 0; part < count; ++part)
        add_scaled(p, weights_[i], std::span(products).subspan(part * size_));
      add_scaled(p, -weights_[i] * dot<S>(p, {v, p.size()}) / 2, {v, p.size()});
    }
  }

  /// None, with a weight of 0, if the entries that it would clear have a `negligible` square.
  void make_reflection(Index i, S negligible) {
    const std::span<S> v = row(i, i);
    off_diagonal_[i - 1] = v.back();
    if (squared_length<S>(v.first(i - 1)) <= negligible) return;
    off_diagonal_[i - 1] = -std::copysign(std::sqrt(squared_length<S>(v)), v.back());
    v.back() -= off_diagonal_[i - 1];
    weights_[i] = -1 / (off_diagonal_[i - 1] * v.back());
  }

  void diagonalize(const Workers& workers) {
    const auto is_negligible = [&](Index k) {
      const S neighbours = std::abs(diagonal_[k]) + std::abs(diagonal_[k + 1]);
      return std::abs(off_diagonal_[k]) <= epsilon<S> * std::max(neighbours, S(0.01));
    };
    for (Index last = size_ - 1; last > 0;) {
      Index first = last;
      while (first > 0 && !is_negligible(first - 1)) --first;
      if (first > 0) off_diagonal_[first - 1] = 0;
      if (first == last) {
        --last;
        continue;
      }
      if (std::ssize(sweeps_) > 30 * size_) fail<DataError>("the eigenvalues did not converge");
      workers.check_stop();
      sweeps_.push_back(qr_step(first, last));
    }
  }

  /// T -> G' T G with Wilkinson's shift, by chasing a bulge from row `first` to row `last`.
  Sweep qr_step(Index first, Index last) {
    const S half_gap = (diagonal_[last - 1] - diagonal_[last]) / 2;
    const S coupling = square(off_diagonal_[last - 1]);
    const S root = std::copysign(std::sqrt(square(half_gap) + coupling), half_gap);
    S x = diagonal_[first] - diagonal_[last] + coupling / (half_gap + root);
    S bulge = off_diagonal_[first];
    Sweep sweep{first, std::vector<simd::Rotation<S>>(last - first)};
    for (Index k = first; k < last; ++k) {
      const S length = std::sqrt(x * x + bulge * bulge);
      const bool turns = length > square(square(epsilon<S>));
      const S c = turns ? x / length : 1;
      const S s = turns ? -bulge / length : 0;
      sweep.rotations[k - first] = {c, s};
      if (k > first) off_diagonal_[k - 1] = length;
      const S gap = diagonal_[k] - diagonal_[k + 1];
      const S moved = s * (s * gap + 2 * c * off_diagonal_[k]);
      x = off_diagonal_[k] = c * s * gap + (c * c - s * s) * off_diagonal_[k];
      diagonal_[k] -= moved;
      diagonal_[k + 1] += moved;
      if (k + 1 == last) break;
      bulge = -s * off_diagonal_[k + 1];
      off_diagonal_[k + 1] *= c;
    }
    return sweep;
  }

  Index size_;
  Matrix<S> a_;  // Row i holds the vector v of reflection i.
  std::vector<S> diagonal_;
  std::vector<S> off_diagonal_;  // Entry k couples rows k and k + 1.
  std::vector<S> weights_;
  std::vector<Sweep> sweeps_;
  std::vector<Index> order_;
};

}  // namespace mensura::detail
