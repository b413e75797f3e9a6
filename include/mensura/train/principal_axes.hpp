#pragma once

#include <mensura/core/random.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/numeric/product.hpp>
#include <mensura/numeric/subspace_iteration.hpp>
#include <mensura/train/training_rows.hpp>

namespace mensura::detail {

/// X'X / n.
template <Real S>
Matrix<double> covariance(const TrainingRows<S>& rows, int threads) {
  check_memory(4 * square(static_cast<double>(rows.cols())) * sizeof(double),
               "the covariance matrix");
  return sum_over_rows(rows, rows.cols(), rows.cols(), threads,
                       [](const auto& block, Index, Matrix<double>& sum) {
                         multiply<double>(block.transpose(), block, sum, Write::add);
                       }) /
         static_cast<double>(rows.shard().total);
}

/// Up to `count` directions of greatest variance, with their variances: fewer if the rank is lower.
///
/// For a few axes of wide rows it runs `passes` of subspace iteration, with no inputs x inputs
/// matrix. The last axes are then approximate, but the rank is not.
template <Real S>
Eigenpairs principal_axes(const TrainingRows<S>& rows, Index count, int passes, Random& random,
                          int threads) {
  const Index tracked = std::min(count, rows.shard().total) + 8;
  const auto times_covariance = [&](const Matrix<double>& basis) -> Matrix<double> {
    const Packed<double> packed(basis.transpose());
    const auto add = [&](const auto& block, Index, Matrix<double>& sum) {
      Scratch<double> along(block.rows(), tracked);
      multiply(block, packed, *along);
      multiply<double>(along->transpose(), block, sum, Write::add);
    };
    return sum_over_rows(rows, tracked, rows.cols(), threads, add) /
           static_cast<double>(rows.shard().total);
  };
  const Eigenpairs axes =
      rows.cols() <= dimensions_per_tracked_vector * tracked
          ? symmetric_eigen(covariance(rows, threads))
          : subspace_iteration(times_covariance, rows.cols(), tracked, passes, random);
  return axes.top(std::min(count, axes.rank()));
}

/// `outputs` rows that keep distances along `axes`: the axes themselves, or, if there are too few,
/// a random tight frame of them.
inline Matrix<double> spanning_rows(const Matrix<double>& axes, Index outputs, Random& random) {
  if (outputs <= axes.rows()) return axes.topRows(outputs);
  Matrix<double> mixture = random.normal_matrix<double>(axes.rows(), outputs);
  orthonormalize_rows(mixture);
  return product(mixture.transpose(), axes);
}

}  // namespace mensura::detail
