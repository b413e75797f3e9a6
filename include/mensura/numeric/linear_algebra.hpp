#pragma once

#include <array>
#include <cmath>
#include <optional>

#include <mensura/numeric/symmetric_eigen.hpp>

namespace mensura::detail {

/// An eigenvalue below this share of the largest counts as 0. It lies above the square of the
/// rounding error of rows in float, so a column that is a sum of others adds no rank.
inline constexpr double rank_tolerance = 1e-11;

inline void scale(std::span<double> values, double factor) {
  for (double& value : values) value *= factor;
}

inline double largest_magnitude(std::span<const double> values) {
  double size = 0;
  for (const double value : values) size = std::max(size, std::abs(value));
  return size;
}

/// The Euclidean norm, also of values whose squares overflow or underflow.
inline double length(std::span<const double> values) {
  const double size = largest_magnitude(values);
  double sum = 0;
  for (const double value : values) sum += size > 0 ? square(value / size) : 0;
  return size * std::sqrt(sum);
}

struct Eigenpairs {
  Vector<double> values;   ///< Descending.
  Matrix<double> vectors;  ///< A row for each of the first values.

  [[nodiscard]] Index rank(double tolerance = rank_tolerance) const {
    Index count = 0;
    while (count < values.size() && values[count] > tolerance * std::max(values[0], 0.0)) ++count;
    return count;
  }

  [[nodiscard]] Eigenpairs top(Index count) const {
    Eigenpairs kept{Vector<double>(count), Matrix<double>(count, vectors.cols())};
    std::copy_n(values.data(), count, kept.values.data());
    std::copy_n(vectors.data(), kept.vectors.size(), kept.vectors.data());
    return kept;
  }

  /// The matrix whose row i is vector i times |value i|^`power`.
  [[nodiscard]] Matrix<double> scaled_vectors(double power) const {
    Matrix<double> rows = vectors;
    for (Index i = 0; i < rows.rows(); ++i)
      scale(row_span(rows, i), std::pow(std::abs(values[i]), power));
    return rows;
  }
};

/// Flips each row so that its largest entry is positive: an eigenvector's sign is otherwise luck.
inline void fix_signs(Matrix<double>& rows) {
  for (Index i = 0; i < rows.rows(); ++i) {
    double greatest = 0;
    for (const double x : row_span(rows, i))
      greatest = std::abs(x) > std::abs(greatest) ? x : greatest;
    if (greatest < 0) scale(row_span(rows, i), -1);
  }
}

/// All eigenvalues of a symmetric matrix, and the vectors of the first `count`, or of all.
inline Eigenpairs symmetric_eigen(Matrix<double> matrix, const Workers& workers = 1,
                                  std::optional<Index> count = {}) {
  const Index size = matrix.rows();
  check_memory(4 * square(static_cast<double>(size)) * sizeof(double), "an eigendecomposition");
  const SymmetricEigenSolver<double> solver(std::move(matrix), workers);
  Eigenpairs pairs{solver.values(), solver.vectors(std::min(count.value_or(size), size), workers)};
  fix_signs(pairs.vectors);
  return pairs;
}

/// Makes the rows orthonormal, in order. A row that depends on those before it becomes 0.
template <Real S>
void orthonormalize_rows(Matrix<S>& rows, const Workers& workers = 1) {
  // Gram-Schmidt, with a block of rows against all earlier blocks by matrix products. The second
  // pass removes the first one's rounding.
  constexpr Index block_rows = 8 * tile_rows;
  for (Index first = 0; first < rows.rows(); first += block_rows) {
    const Index count = std::min(block_rows, rows.rows() - first);
    const Strided<S> earlier = Strided<S>(rows).block(0, 0, first, rows.cols());
    const Strided<S> block = Strided<S>(rows).block(first, 0, count, rows.cols());
    std::array<S, block_rows> rounding{};  // A squared length below which a row is dependent.
    for (Index i = 0; i < count; ++i)
      rounding[i] = square(500 * epsilon<S>) * squared_length<S>(row_span(rows, first + i));
    for (int pass = 0; pass < 2; ++pass) {
      Matrix<S> overlaps(first, count);
      multiply<S>(earlier, block.transposed(), overlaps, Write::assign, workers);
      for (S& overlap : std::span(overlaps.data(), overlaps.size())) overlap = -overlap;
      multiply<S>(Strided<S>(overlaps).transposed(), earlier,
                  Destination<S>(rows).block(first, 0, rows.cols()), Write::add, workers);
      for (Index i = 0; i < count; ++i) {
        const std::span<S> row = row_span(rows, first + i);
        for (Index j = first; j < first + i; ++j)
          add_scaled(row, -dot<S>(row, row_span(rows, j)), row_span(rows, j));
        const S left = squared_length<S>(row);
        const S factor = left > rounding[i] ? 1 / std::sqrt(left) : 0;
        for (S& x : row) x *= factor;
        rounding[i] = S(1e-4);  // What shrinks again was only rounding.
      }
    }
  }
}

/// |a - b|^2, summed in double so that it neither overflows nor underflows for float rows.
template <class A, class B>
double squared_difference(const A& a, const B& b) {
  return (a.template cast<double>() - b.template cast<double>()).squaredNorm();
}

}  // namespace mensura::detail
