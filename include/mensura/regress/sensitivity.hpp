#pragma once

#include <algorithm>
#include <cmath>

#include <mensura/core/random.hpp>
#include <mensura/metric/kernel_metric.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/prepare/row_sums.hpp>

namespace mensura::detail {

/// The outer products of a fitted function's gradients, summed over `points` and outputs: the
/// directions in which the prediction changes (Radhakrishnan and others, Science 2024).
///
/// For the exponential kernel, f(x) = sum_j a_j exp(-|x - l_j| / h), and but for a factor
///
///     grad f(x) = sum_j a_j w_j (x - l_j),   w_j = exp(-|x - l_j| / h) / |x - l_j|.
///
/// A landmark at x itself, where the kernel has a cusp, is skipped. The outputs are first turned to
/// their principal axes, which leaves the sum as it is. Of more than 8 such, each point takes 8
/// sums with random signs, whose outer products have the same mean.
///
/// `points` are scaled rows. The result is inputs x inputs, or with `diagonal_only` 1 x inputs.
template <Real S>
Matrix<double> gradient_outer_products(const KernelMetric<S>& fitted, const Matrix<S>& points,
                                       bool diagonal_only, std::uint64_t seed,
                                       const Workers& workers) {
  constexpr Index most_passes = 8;
  const Index inputs = points.cols();
  const Matrix<double> landmarks = fitted.landmarks().template cast<double>();
  Matrix<double> coefficients = fitted.weights().template cast<double>();
  scale(values_of(coefficients), 1 / std::max(largest_magnitude(values_of(coefficients)), 1e-300));
  const Eigenpairs axes =
      symmetric_eigen(product(coefficients, coefficients.transpose(), workers), workers);
  coefficients = product(axes.top(std::max<Index>(axes.rank(), 1)).vectors, coefficients, workers);
  fix_signs(coefficients);
  const Index outputs = coefficients.rows();
  const KernelBlock<double> block(fitted.kernel(), landmarks);
  const double bandwidth = fitted.kernel().bandwidth().value_or(1);
  const Packed<double> packed_landmarks(landmarks);
  const Packed<double> packed_coefficients(coefficients);

  const auto add = [&](auto& x, Index first, Matrix<double>& sum) {
    Matrix<double> slopes(x.rows(), landmarks.rows());  // w
    block.distances(x, slopes);
    for (double& d : values_of(slopes)) d = d > 1e-6 * bandwidth ? std::exp(-d / bandwidth) / d : 0;

    Random random(seed + first);
    Matrix<double> signs(x.rows(), outputs);
    Matrix<double> pulls(x.rows(), landmarks.rows());  // a w
    Matrix<double> gradients(x.rows(), inputs);
    for (Index pass = 0; pass < std::min(outputs, most_passes); ++pass) {
      for (Index n = 0; n < signs.size(); ++n) {
        const double of_one_output = n % outputs == pass ? 1 : 0;
        signs(n) =
            outputs <= most_passes ? of_one_output : std::copysign(1, random.uniform() - 0.5);
      }
      multiply(signs, packed_coefficients, pulls);
      for (Index n = 0; n < pulls.size(); ++n) pulls(n) *= slopes(n);
      multiply(pulls, packed_landmarks, gradients);
      for (Index i = 0; i < x.rows(); ++i) {
        add_scaled(row_span(gradients, i), -pulls.row(i).sum(), row_span(x, i));
        for (Index j = 0; j < inputs && diagonal_only; ++j) sum(j) += square(gradients(i, j));
      }
      if (!diagonal_only) multiply<double>(gradients.transpose(), gradients, sum, Write::add);
    }
  };
  return sum_over_rows(ShardedRows<S>(Rows(points)), diagonal_only ? 1 : inputs, inputs, workers,
                       add);
}

}  // namespace mensura::detail
