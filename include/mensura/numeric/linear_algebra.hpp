#pragma once

#include <Eigen/Eigenvalues>

#include <mensura/core/parallel.hpp>

namespace mensura::detail {

/// An eigenvalue below this share of the largest counts as 0. It lies above the square of the
/// rounding error of rows in float, so a column that is a sum of others adds no rank.
inline constexpr double rank_tolerance = 1e-11;

struct Eigenpairs {
  Vector<double> values;   ///< Descending.
  Matrix<double> vectors;  ///< A row for each value.

  [[nodiscard]] Index rank(double tolerance = rank_tolerance) const {
    return (values.array() > tolerance * std::max(values[0], 0.0)).count();
  }

  [[nodiscard]] Eigenpairs top(Index count) const {
    return {values.head(count), vectors.topRows(count)};
  }

  /// The matrix whose row i is vector i times |value i|^`power`.
  [[nodiscard]] Matrix<double> scaled_vectors(double power) const {
    Matrix<double> rows = vectors;
    for (Index i = 0; i < rows.rows(); ++i) rows.row(i) *= std::pow(std::abs(values[i]), power);
    return rows;
  }
};

/// Flips each row so that its largest entry is positive: an eigenvector's sign is otherwise luck.
inline void fix_signs(Matrix<double>& rows) {
  for (Index i = 0; i < rows.rows(); ++i) {
    const auto row = row_span(rows, i);
    if (*std::ranges::max_element(row, {}, [](double x) { return std::abs(x); }) < 0) {
      rows.row(i) *= -1;
    }
  }
}

/// The eigenpairs of a symmetric matrix, in double. `vectors` stays empty unless asked for.
template <Real S>
Eigenpairs symmetric_eigen(const Matrix<S>& matrix, bool with_vectors = true) {
  // The type depends on S only so that files that do not call this do not compile the solver.
  using Dense = Eigen::MatrixX<std::common_type_t<S, double>>;
  [[maybe_unused]] const SerialEigen serial;
  const Eigen::SelfAdjointEigenSolver<Dense> solver(
      Dense(matrix.template cast<double>()),
      with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) fail<DataError>("the eigenvalues did not converge");
  Eigenpairs pairs{solver.eigenvalues().reverse(), {}};
  if (with_vectors) {
    pairs.vectors = solver.eigenvectors().transpose().colwise().reverse();
    fix_signs(pairs.vectors);
  }
  return pairs;
}
MENSURA_PREBUILT(symmetric_eigen);

/// Makes the rows orthonormal, in order. A row that depends on those before it becomes 0.
inline void orthonormalize_rows(Matrix<double>& rows) {
  for (Index i = 0; i < rows.rows(); ++i) {
    const double length = rows.row(i).norm();
    for (int pass = 0; pass < 2; ++pass) {  // The second removes the first one's rounding.
      for (Index j = 0; j < i; ++j) rows.row(i) -= rows.row(i).dot(rows.row(j)) * rows.row(j);
    }
    const double remainder = rows.row(i).norm();
    rows.row(i) *= remainder > 1e-13 * length ? 1 / remainder : 0;
  }
}

/// |a - b|^2, summed in double so that it neither overflows nor underflows for float rows.
template <class A, class B>
double squared_difference(const A& a, const B& b) {
  return (a.template cast<double>() - b.template cast<double>()).squaredNorm();
}

}  // namespace mensura::detail
