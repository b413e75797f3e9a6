#pragma once

#include <vector>

#include <mensura/regress/target_coder.hpp>

// Ridge regression on the columns of sparse rows themselves, in time and memory that follow the
// non-zeros.

namespace mensura::detail {

/// Minimises |X W - Y|^2 + `ridge` |W|^2 for a few columns of Y, by conjugate gradients on
/// (X'X + ridge I) W = X'Y, each column on its own. `residual` starts as X'Y.
template <Real S>
Matrix<S> solve_sparse_ridge(const SparseBlock<S>& x, Matrix<S> residual, S ridge,
                             const Workers& workers) {
  constexpr int most_steps = 100;
  constexpr double tolerance = 1e-2;  // Of the residual, as a share of the first.
  using Lanes = Eigen::Array<S, 1, panel_width<S>>;
  const auto at = [](Matrix<S>& matrix, Index j) { return Eigen::Map<Lanes>(&matrix(j, 0)); };
  const auto column_products = [&](Matrix<S>& a, Matrix<S>& b) {
    Eigen::Array<double, 1, panel_width<S>> sum = decltype(sum)::Constant(1e-300);
    for (Index j = 0; j < x.cols(); ++j) sum += (at(a, j) * at(b, j)).template cast<double>();
    return sum;
  };

  Matrix<S> weights = Matrix<S>::Zero(x.cols(), panel_width<S>);
  Matrix<S> direction = residual;
  Matrix<S> image(x.cols(), panel_width<S>);
  auto squares = column_products(residual, residual);
  const double enough = square(tolerance) * squares.sum();
  for (int step = 0; step < most_steps && squares.sum() > enough + 1e-200; ++step) {
    workers.check_stop();
    for (Index j = 0; j < x.cols(); ++j) at(image, j) = ridge * at(direction, j);
    for (Index i = 0; i < x.rows(); ++i) {
      Lanes prediction = Lanes::Zero();
      for (const auto [column, value] : x.row(i)) prediction += value * at(direction, column);
      for (const auto [column, value] : x.row(i)) at(image, column) += value * prediction;
    }
    const Lanes length = (squares / column_products(direction, image)).template cast<S>();
    for (Index j = 0; j < x.cols(); ++j) {
      at(weights, j) += length * at(direction, j);
      at(residual, j) -= length * at(image, j);
    }
    const auto before = std::exchange(squares, column_products(residual, residual));
    const Lanes kept = (squares / before).template cast<S>();
    for (Index j = 0; j < x.cols(); ++j)
      at(direction, j) = at(residual, j) + kept * at(direction, j);
  }
  return weights;
}

/// W' for the centred `targets`: outputs x columns. `ridge` is in units of a row's mean squared
/// length. More than 256 classes or tags are mixed into so many outputs with random signs, which
/// about keeps the distances between predictions.
template <Real S>
Matrix<S> sparse_ridge(const SparseBlock<S>& x, RegressionTargets targets, double ridge,
                       std::uint64_t seed, const Workers& workers) {
  constexpr Index most_outputs = 256;
  const auto* const real = std::get_if<const Targets*>(&targets);
  TargetCoder coder(targets, nullptr,
                    std::vector<double>(real != nullptr ? (*real)->values().cols() : 0, 0));
  const TargetCoder::Reader read = coder.read(targets, x.rows());
  const Index outputs = std::min(coder.columns(), most_outputs);
  const auto share = [&](Index column, Index output) {
    if (outputs == coder.columns()) return column == output ? 1.0 : 0.0;
    return (mixed_bits(mixed_bits(seed + column) + output) & 1U) == 0 ? 1.0 : -1.0;
  };
  const double unit = std::sqrt(sum_of_squares(x.entries()) / static_cast<double>(x.rows()));
  check_matrix_fits<S>(3 * outputs, x.cols(), "the regression's weights");
  SparseBlock<S> scaled = x;
  for (Entry<S>& entry : scaled.entries()) entry.value = static_cast<S>(entry.value / unit);

  Matrix<S> factor(outputs, x.cols());
  for_each_block(outputs, panel_width<S>, workers, [&](Block block) {
    Matrix<double> y = Matrix<double>::Zero(x.rows(), block.size);
    TargetRow target;
    for (Index i = 0; i < x.rows(); ++i) {
      read(i, target);
      for (const auto& [column, value] : target.entries) {
        for (Index j = 0; j < block.size; ++j) y(i, j) += value * share(column, block.first + j);
      }
    }
    const RowVector<double> mean = y.colwise().mean();
    for (Index i = 0; i < x.rows(); ++i) add_scaled(row_span(y, i), -1, values_of(mean));
    const double size = std::max(largest_magnitude(values_of(y)), 1e-300);
    Matrix<S> right_side = Matrix<S>::Zero(x.cols(), panel_width<S>);
    for (Index i = 0; i < x.rows(); ++i) {
      for (const auto [column, value] : scaled.row(i)) {
        for (Index j = 0; j < block.size; ++j)
          right_side(column, j) += static_cast<S>(value * y(i, j) / size);
      }
    }
    const Matrix<S> weights =
        solve_sparse_ridge(scaled, std::move(right_side), static_cast<S>(ridge), workers.serial());
    for (Index j = 0; j < block.size; ++j) {
      for (Index k = 0; k < x.cols(); ++k)
        factor(block.first + j, k) = static_cast<S>(weights(k, j) * size / unit);
    }
  });
  return factor;
}

}  // namespace mensura::detail
