#pragma once

#include <optional>

#include <mensura/regress/regression_sums.hpp>

namespace mensura::detail {

/// Half the landmarks embed twice as fast, which is worth this factor on the error.
inline constexpr double tolerated_error_growth = 1.005;

/// Walks from `start` by factors of `step`, downhill in `score`, and returns the best result of
/// `attempt(value)`. It stops at a rise, at a gain too small to matter, or after `reach` steps.
template <class Attempt>
auto minimise_on_log_grid(double start, double step, int reach, const Attempt& attempt) {
  auto best = attempt(start);
  for (const double factor : {1 / step, step}) {
    int taken = 0;
    for (double value = start * factor; taken < reach; value *= factor, ++taken) {
      auto next = attempt(value);
      // Out of a region where every fit is hopeless, the way is up.
      const bool is_escaping = best.score == largest<double> && factor > 1;
      if (!is_escaping && !(next.score < best.score * (1 - 1e-4))) break;
      best = std::move(next);
    }
    if (taken > 0) break;
  }
  return best;
}

struct RidgeFit {
  Matrix<double> coefficients;  ///< outputs x features
  double ridge = 0;
  double residual = 0;  ///< The sum of squared errors.
  double score = 0;     ///< Generalised cross-validation: an estimate of a new row's squared error.
};

/// Ridge regressions of targets Y on features Z, from their sums, which it borrows. With the
/// Cholesky factor L L' = Z'Z + ridge I, n rows and p features:
///
///   coefficients B = Y'Z L^-T L^-1
///   residual       = |Y|^2 - |Y'Z L^-T|^2 - ridge |B|^2
///   freedom        = tr(Z'Z (Z'Z + ridge I)^-1) = p - ridge |L^-1|^2
///   score          = (residual / n) / (1 - freedom / n)^2
///
/// The last is generalised cross-validation (Golub, Heath and Wahba, 1979).
class RidgeSolver {
 public:
  RidgeSolver(const RegressionSums& sums, const Matrix<double>* projection, const Workers& workers)
      : sums_(&sums), distinct_rows_(sums.distinct_rows()), workers_(workers) {
    if (projection != nullptr) cross_ = product(projection->transpose(), sums.cross, workers);
    const Matrix<double>& cross = projection != nullptr ? cross_ : sums.cross;
    if (!is_finite(sums.target_squares) || !is_finite(squared_length(values_of(cross)))) {
      fail<DataError>("targets: they are so large that their squares overflow");
    }
    if (cross.rows() <= cross.cols()) {
      if (projection == nullptr) cross_ = cross;
      return;
    }
    // Distances depend on Y'Z only through its Gram matrix, so a square factor of that will do.
    double shift = 0;
    cross_ =
        shifted_cholesky([&] { return product(cross.transpose(), cross, workers); }, shift, workers)
            .transpose();
  }

  /// With `may_drop`, features are halved for as long as neither the residual nor the score rises
  /// beyond `tolerated_error_growth`. The score alone would drop too many, since it penalises
  /// variance that a vote of neighbours averages out.
  [[nodiscard]] RidgeFit fit(double ridge, bool may_drop) const {
    const Matrix<double> inverse = inverse_factor(ridge);
    const Matrix<double> whitened = product(cross_, inverse.transpose(), workers_);
    RidgeFit best = on_first(inverse.rows(), inverse, whitened, ridge);
    const double full_residual = best.residual;
    const double full_score = best.score;
    for (Index count = inverse.rows() / 2; may_drop && count >= 256; count /= 2) {
      RidgeFit smaller = on_first(count, inverse, whitened, ridge);
      if (smaller.residual / tolerated_error_growth > full_residual ||
          smaller.score / tolerated_error_growth > full_score)
        break;
      best = std::move(smaller);
    }
    return best;
  }

  /// The fit at `ridge`, or at the ridge that scores best.
  [[nodiscard]] RidgeFit best_fit(std::optional<double> ridge, bool may_drop) const {
    if (ridge) return fit(*ridge, may_drop);
    const Matrix<double>& gram = sums_->gram;
    const double mean_square = gram.trace() / sums_->rows;  // About k(x, x).
    return minimise_on_log_grid(0.1 * mean_square, 3, 10,
                                [&](double value) { return fit(value, may_drop); });
  }

  /// The inverse Cholesky factor of Z'Z + `ridge` I. A ridge too small for rounding is raised.
  [[nodiscard]] Matrix<double> inverse_factor(double& ridge) const {
    Matrix<double> factor = shifted_cholesky([&] { return sums_->gram; }, ridge, workers_);
    if (factor.size() == 0) fail<DataError>("rows: their kernel values overflow; scale them");
    invert_lower(factor, workers_);
    return factor;
  }

 private:
  /// The factor of a leading block is the leading block of the factor, so this costs little.
  [[nodiscard]] RidgeFit on_first(Index count, const Matrix<double>& inverse,
                                  const Matrix<double>& whitened, double ridge) const {
    const auto own_inverse = inverse.topLeftCorner(count, count);
    RidgeFit fit{product(whitened.leftCols(count), own_inverse, workers_), ridge};
    fit.residual = std::max(0.0, sums_->target_squares - whitened.leftCols(count).squaredNorm() -
                                     ridge * fit.coefficients.squaredNorm());
    const double freedom = static_cast<double>(count) - ridge * own_inverse.squaredNorm();
    // Copies of a row count once in the mean leverage, or each would predict the other. Near
    // interpolation the score is 0 / 0, and means nothing.
    const double left = 1 - freedom / distinct_rows_;
    fit.score = left > 0.1 ? fit.residual / sums_->rows / square(left) : largest<double>;
    return fit;
  }

  const RegressionSums* sums_;
  double distinct_rows_;
  Workers workers_;
  Matrix<double> cross_;
};

}  // namespace mensura::detail
