#pragma once

#include <mensura/regress/held_out_ridge.hpp>

namespace mensura::detail {

/// A ridge regression on Nystrom features Z = K W' by preconditioned conjugate gradients, after
/// FALKON (Rudi, Carratino and Rosasco, 2017). It holds the kernel values K, and never forms Z or
/// Z'Z. A step costs rows x landmarks x outputs, where those cost rows x landmarks^2. It borrows
/// the basis. The iteration itself is in double. `Wide` is a parameter only so that a
/// program which never uses this class does not compile its Eigen expressions.
template <Real S, Real Wide = double>
class ConjugateRidge {
 public:
  /// Whether that is faster, and K is of a modest size.
  static bool pays(const Rows<S>& rows, Index landmarks, Index outputs) {
    const double bytes =
        static_cast<double>(rows.rows()) * static_cast<double>(landmarks) * sizeof(S);
    return landmarks >= 100 * std::max<Index>(outputs, 10) &&
           rows.rows() >= 4 * sample_per_landmark * landmarks &&
           bytes <= std::min(0x1p31, available_memory().bytes / 4);
  }

  ConjugateRidge(const NystromBasis<S>& basis, const Rows<S>& rows,
                 const TargetCoder::Reader& read_target, Index outputs, double ridge,
                 const Control& control)
      : basis_(&basis),
        control_(control),
        ridge_(ridge),
        outputs_(outputs),
        values_(rows.rows(), basis.size()),
        targets_(Matrix<S>::Zero(rows.rows(), padded<S>(outputs))) {
    const std::vector<Index> all = first_indices(rows.rows());
    for_each_block(rows.rows(), 2 * rows_per_block, Workers(control), [&](Block block) {
      const auto own = std::span(all).subspan(block.first, block.size);
      basis.kernel_values(rows.hold(own), values_.middleRows(block.first, block.size),
                          {rows.name(), 0, own});
      TargetRow target;
      for (const Index row : own) {
        read_target(row, target);
        for (const auto& [column, value] : target.entries)
          targets_(row, column) = static_cast<S>(value);
      }
    });
    inverse_ = preconditioner();
  }

  [[nodiscard]] double target_squares() const {
    return targets_.template cast<Wide>().squaredNorm();
  }

  /// Empty if it does not converge. The fit has no score.
  [[nodiscard]] std::optional<RidgeFit> solve() const {
    if (inverse_.size() == 0) return std::nullopt;
    constexpr Index most_steps = 40;
    constexpr double tolerance = 1e-4;  // A step's gain, as a share of the objective.
    const Matrix<Wide> cross = over_rows(
        [&](Block block, View<S> out) { out = targets_.middleRows(block.first, block.size); });
    Matrix<Wide> solution = Matrix<Wide>::Zero(cross.rows(), cross.cols());
    Matrix<Wide> residual = cross;
    Matrix<Wide> direction = preconditioned(residual);
    Eigen::ArrayX<Wide> size = dots(residual, direction);
    double objective = target_squares();
    for (Index step = 0; step < most_steps; ++step) {
      notify(control_, {"solving", step, most_steps});
      const Matrix<Wide> image = times_gram(direction) + ridge_ * direction;
      const Eigen::ArrayX<Wide> length = size / dots(direction, image).max(1e-300);
      solution += length.matrix().asDiagonal() * direction;
      residual -= length.matrix().asDiagonal() * image;
      const double gain = (length * size).sum();
      objective -= gain;
      if (!is_finite(gain) || gain < 0 || objective < 0) break;  // Rounding has taken over.
      if (gain <= tolerance * objective) return checked(solution, objective);
      const Matrix<Wide> next = preconditioned(residual);
      const Eigen::ArrayX<Wide> before = std::exchange(size, dots(residual, next));
      direction = next + (size / before.max(1e-300)).matrix().asDiagonal() * direction;
    }
    return std::nullopt;
  }

 private:
  static constexpr Index sample_per_landmark = 2;

  /// The inverse Cholesky factor of the same regression on a sample. Its ridge also stands in for
  /// the weak directions that the sample misses, and is far above the rounding of `S`. Empty if the
  /// kernel's values overflow.
  [[nodiscard]] Matrix<S> preconditioner() const {
    const Workers workers(control_);
    const Index size = basis_->size();
    const Index count = sample_per_landmark * size;
    const std::vector<Index> sample = Random(control_.seed).sample(values_.rows(), count);
    Matrix<S> gram = Matrix<S>::Zero(size, size);
    Matrix<S> features(4 * rows_per_block, size);
    for_each_block(count, features.rows(), 1, [&](Block block) {
      for_each_block(block.size, rows_per_block, workers, [&](Block part) {
        Scratch<S> values(part.size, size);
        for (Index i = 0; i < part.size; ++i)
          values->row(i) = values_.row(sample[block.first + part.first + i]);
        basis_->whiten(*values, features.middleRows(part.first, part.size));
      });
      add_gram<S>(features.topRows(block.size).transpose(), gram, workers);
    });
    double shift = std::max(ridge_ * count / values_.rows(), 0.03 * gram.trace() / count);
    Matrix<S> factor = shifted_cholesky([&] { return gram; }, shift, workers);
    invert_lower(factor, workers);
    return factor;
  }

  // Each matrix below has a row for each output, and a column for each feature.

  static Eigen::ArrayX<Wide> dots(const Matrix<Wide>& a, const Matrix<Wide>& b) {
    return a.cwiseProduct(b).rowwise().sum();
  }

  /// rows x square, with the large matrix on the left of the product, where it needs no packing.
  [[nodiscard]] Matrix<S> times(const Matrix<S>& rows, const Strided<S>& square) const {
    Matrix<S> out(square.cols, rows.rows());
    multiply<S>(square.transposed(), Strided<S>(rows).transposed(), out, Write::assign,
                Workers(control_));
    return out.transpose();
  }

  [[nodiscard]] Matrix<Wide> preconditioned(const Matrix<Wide>& residual) const {
    const Strided<S> inverse(inverse_);
    return times(times(residual.template cast<S>(), inverse.transposed()), inverse)
        .template cast<Wide>();
  }

  /// P' Z, where `fill(block, out)` gives these rows of P. Parts are summed in a fixed order.
  template <std::invocable<Block, View<S>> Fill>
  [[nodiscard]] Matrix<Wide> over_rows(const Fill& fill) const {
    constexpr Index part_rows = 160 * tile_rows;
    constexpr Index cached_rows = 8 * tile_rows;  // Both their products take one read from memory.
    std::vector<Matrix<S>> parts(ceil_divide(values_.rows(), part_rows));
    for_each_block(values_.rows(), part_rows, Workers(control_), [&](Block part) {
      parts[part.index].setZero(values_.cols(), targets_.cols());
      for_each_block(part.size, cached_rows, 1, [&](Block block) {
        block.first += part.first;
        Scratch<S> own(block.size, targets_.cols());
        fill(block, *own);
        multiply<S>(Strided<S>(values_.middleRows(block.first, block.size)).transposed(), *own,
                    parts[part.index], Write::add);
      });
    });
    Matrix<Wide> sum = Matrix<Wide>::Zero(targets_.cols(), values_.cols());
    for (const Matrix<S>& part : parts) sum += part.transpose().template cast<Wide>();
    return basis_->whitened(sum, Workers(control_));
  }

  /// Empty unless the `objective` that the iteration has tracked equals the true one. With a very
  /// flat kernel, rounding makes the two drift apart.
  [[nodiscard]] std::optional<RidgeFit> checked(const Matrix<Wide>& solution,
                                                double objective) const {
    Matrix<S> predicted(targets_.rows(), targets_.cols());
    multiply<S>(values_,
                Strided<S>(times(solution.template cast<S>(), basis_->whitening())).transposed(),
                predicted, Write::assign, Workers(control_));
    const double residual = (predicted - targets_).template cast<Wide>().squaredNorm();
    if (std::abs(residual + ridge_ * solution.squaredNorm() - objective) > 1e-3 * objective)
      return std::nullopt;
    return RidgeFit{solution.topRows(outputs_), ridge_, residual};
  }

  [[nodiscard]] Matrix<Wide> times_gram(const Matrix<Wide>& coefficients) const {
    const Packed<S> weights(
        times(coefficients.template cast<S>(), basis_->whitening()).transpose());
    return over_rows([&](Block block, View<S> out) {
      multiply(values_.middleRows(block.first, block.size), weights, out);
    });
  }

  const NystromBasis<S>* basis_;
  Control control_;
  double ridge_;
  Index outputs_;
  Matrix<S> values_;
  Matrix<S> targets_;  // With zeros up to whole panels, which the product is fastest at.
  Matrix<S> inverse_;  // The inverse Cholesky factor of the preconditioner.
};

}  // namespace mensura::detail
