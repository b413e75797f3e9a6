#pragma once

#include <mensura/core/random.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/numeric/sparse_product.hpp>
#include <mensura/numeric/subspace_iteration.hpp>
#include <mensura/prepare/training_rows.hpp>

namespace mensura::detail {

/// The lower triangle of X'X / n. What lies above it is unspecified.
template <Real S>
Matrix<double> covariance(const TrainingRows<S>& rows, const Workers& workers) {
  check_matrix_fits<double>(4 * rows.cols(), rows.cols(), "the covariance matrix");
  const auto add = [&](const auto& block, Index, Matrix<double>& sum) {
    add_gram<double>(block.transpose(), sum, workers.serial());
  };
  Matrix<double> sum = sum_over_rows(rows, rows.cols(), rows.cols(), workers, add);
  scale(values_of(sum), 1 / static_cast<double>(rows.shard().total));
  return sum;
}

/// The top `count` axes of fewer rows than columns: X X' u = n lambda u makes X'u an axis.
template <Real S>
Eigenpairs axes_by_gram_matrix(const TrainingRows<S>& rows, Index count, const Workers& workers) {
  const Index total = rows.shard().total;
  check_matrix_fits<double>(3 * total, rows.cols(), "the principal axes");
  const Matrix<double> x = rows.gather_from_team(first_indices(total)).template cast<double>();
  Eigenpairs axes = symmetric_eigen(product(x, x.transpose(), workers), workers, count);
  axes = axes.top(std::min(count, axes.rank()));
  scale(values_of(axes.values), 1 / static_cast<double>(total));
  axes.vectors = product(axes.vectors, x, workers);
  orthonormalize_rows(axes.vectors, workers);
  fix_signs(axes.vectors);
  return axes;
}

/// `basis` X'X / n, for sparse rows.
template <Real S>
Matrix<double> times_sparse_covariance(const Matrix<double>& basis, const TrainingRows<S>& rows,
                                       const Workers& workers) {
  const std::vector<double> offset = rows.offset();
  const Packed<double> packed(basis.transpose());
  Matrix<double> sum = Matrix<double>::Zero(basis.rows(), basis.cols());
  Matrix<double> part(basis.rows(), basis.cols());
  const std::vector<Index> all = first_indices(rows.rows());
  for_each_block(rows.rows(), 1 << 15, workers.serial(), [&](Block block) {
    const SparseBlock<double> wide = rows.hold(std::span(all).subspan(block.first, block.size))
                                         .nonzeros()
                                         .template cast<double>();
    Matrix<double> along(block.size, basis.rows());
    multiply<double>({wide, offset}, packed, along, workers);
    multiply<double>(along.transpose(), ShiftedRows<double>{wide, offset}, part, Write::assign,
                     workers);
    add_scaled(values_of(sum), 1 / static_cast<double>(rows.shard().total), values_of(part));
  });
  rows.shard().sum_all(sum);
  return sum;
}

/// Rows that lie far from 0 were rounded coarsely. An axis with no more variance than that can give
/// is not in the data, and whitening would make it swamp the others. The first always stays.
template <Real S>
Eigenpairs without_rounding(Eigenpairs axes, const TrainingRows<S>& rows) {
  const std::vector<double> rounding = rows.rounding();
  Index kept = 0;
  for (Index i = 0; i < axes.values.size(); ++i) {
    double reach = 0;
    for (Index j = 0; j < rows.cols(); ++j) reach += std::abs(axes.vectors(i, j)) * rounding[j];
    if (i > 0 && axes.values[i] <= square(reach)) continue;
    if (kept < i) std::ranges::copy(row_span(axes.vectors, i), &axes.vectors(kept, 0));
    axes.values[kept++] = axes.values[i];
  }
  return axes.top(kept);
}

/// Up to `count` directions of greatest variance, with their variances: fewer if the rank is lower.
///
/// For a few axes of many wide rows it runs `passes` of subspace iteration, with no inputs x inputs
/// matrix. The last axes are then approximate, but the rank is not.
template <Real S>
Eigenpairs principal_axes(const TrainingRows<S>& rows, Index count, int passes, Random& random,
                          const Workers& workers) {
  const Index total = rows.shard().total;
  const Index tracked = std::min(count, total) + 8;
  const bool is_small = std::min(total, rows.cols()) <= dimensions_per_tracked_vector * tracked;
  if (is_small && total < rows.cols())
    return without_rounding(axes_by_gram_matrix(rows, count, workers), rows);

  const auto times_covariance = [&](const Matrix<double>& basis) {
    if (rows.is_sparse()) return times_sparse_covariance(basis, rows, workers);
    const Packed<double> packed(basis.transpose());
    const auto add = [&](const auto& block, Index, Matrix<double>& sum) {
      Scratch<double> along(block.rows(), tracked);
      multiply(block, packed, *along);
      multiply<double>(along->transpose(), block, sum, Write::add);
    };
    Matrix<double> sum = sum_over_rows(rows, tracked, rows.cols(), workers, add);
    scale(values_of(sum), 1 / static_cast<double>(total));
    return sum;
  };
  const Eigenpairs axes = is_small ? symmetric_eigen(covariance(rows, workers), workers, count)
                                   : subspace_iteration(times_covariance, rows.cols(), tracked,
                                                        passes, random, workers);
  return without_rounding(axes.top(std::min(count, axes.rank())), rows);
}

/// What a fit has in place of axes if it is stopped before it finds them: up to `count` rows that
/// keep distances. They are the identity if that is small enough, else a random projection.
inline Matrix<double> untrained_axes(Index count, Index inputs, std::uint64_t seed) {
  count = std::min({count, inputs, std::max<Index>(64, (Index{1} << 22) / inputs)});
  Random random(seed);
  const double size = 1 / std::sqrt(static_cast<double>(count));
  Matrix<double> axes(count, inputs);
  for (Index i = 0; i < count; ++i) {
    for (Index j = 0; j < inputs; ++j) {
      const double on_identity = i == j ? 1 : 0;
      axes(i, j) = count == inputs ? on_identity : std::copysign(size, random.uniform() - 0.5);
    }
  }
  return axes;
}

/// `outputs` rows that keep distances along `axes`: the axes themselves, or, if there are too few,
/// a random tight frame of them.
template <Real S>
Matrix<S> spanning_rows(const Matrix<S>& axes, Index outputs, Random& random) {
  if (outputs <= axes.rows()) return axes.topRows(outputs);
  Matrix<S> mixture = random.normal_matrix<S>(axes.rows(), outputs);
  orthonormalize_rows(mixture);
  return product(mixture.transpose(), axes);
}

}  // namespace mensura::detail
