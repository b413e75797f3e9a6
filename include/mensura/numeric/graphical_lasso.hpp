#pragma once

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// The graphical lasso (Friedman, Hastie and Tibshirani, 2008), for a positive definite C:
///
///   minimise  tr(C M) - log det M + penalty sum_{i != j} |M_ij|.
///
/// It improves W = M^-1, which starts as C and stays positive definite. Column j of W is W b, where
/// b solves a lasso; and off the diagonal, column j of M is -M_jj b.
class GraphicalLasso {
 public:
  GraphicalLasso(Matrix<double> c, double penalty)
      : c_(std::move(c)),
        w_(c_),
        b_(Matrix<double>::Zero(c_.rows(), c_.rows())),
        penalty_(penalty) {}

  /// Updates each column in turn. Returns the largest change of an entry of W.
  double sweep(double tolerance, const Workers& workers) {
    double change = 0;
    std::vector<double> column(c_.rows());
    for (Index j = 0; j < c_.rows(); ++j) {
      workers.check_stop();
      std::ranges::fill(column, 0);
      for (Index k = 0; k < c_.rows(); ++k) {
        if (b_(j, k) != 0) add_scaled<double>(column, b_(j, k), row_span(w_, k));
      }
      for (int pass = 0; pass < 1000 && descend(j, column) > tolerance; ++pass) {
      }
      for (Index k = 0; k < c_.rows(); ++k) {
        if (k == j) continue;
        change = std::max(change, std::abs(column[k] - w_(j, k)));
        w_(j, k) = w_(k, j) = column[k];
      }
    }
    return change;
  }

  /// M, with exact zeros.
  [[nodiscard]] Matrix<double> solution() const {
    Matrix<double> m(c_.rows(), c_.rows());
    for (Index j = 0; j < m.rows(); ++j) {
      const double diagonal =
          1 / std::max(w_(j, j) - dot(row_span(w_, j), row_span(b_, j)), 1e-12 * w_(j, j));
      for (Index k = 0; k < m.rows(); ++k) m(j, k) = k == j ? diagonal : -diagonal * b_(j, k);
      for (Index k = 0; k < j; ++k) m(j, k) = m(k, j) = (m(j, k) + m(k, j)) / 2;
    }
    return m;
  }

 private:
  /// One pass of coordinate descent on column j's b, which keeps `column` = W b. Returns its
  /// largest move.
  double descend(Index j, std::span<double> column) {
    double largest_move = 0;
    for (Index k = 0; k < c_.rows(); ++k) {
      if (k == j) continue;
      const double residual = c_(j, k) - column[k] + w_(k, k) * b_(j, k);
      const double next =
          std::copysign(std::max(std::abs(residual) - penalty_, double(0)), residual) / w_(k, k);
      const double move = next - std::exchange(b_(j, k), next);
      if (move != 0) add_scaled(column, move, row_span(w_, k));
      largest_move = std::max(largest_move, std::abs(move) * w_(k, k));
    }
    return largest_move;
  }

  Matrix<double> c_;
  Matrix<double> w_;
  Matrix<double> b_;  // A row for each column of W.
  double penalty_;
};

}  // namespace mensura::detail
