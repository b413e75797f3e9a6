#pragma once

#include <mensura/numeric/lbfgs.hpp>
#include <mensura/system/parallel.hpp>

namespace mensura::detail {

inline double logistic(double log_odds) {
  return 1 / (1 + std::exp(-std::clamp(log_odds, -40.0, 40.0)));
}

/// Logistic regression with a Gaussian prior on each coefficient. The last of those is the
/// intercept.
struct LogisticProblem {
  Matrix<double> features;
  Eigen::ArrayXd outcomes;  ///< 0 or 1.
  Eigen::ArrayXd weights;   ///< Of the rows.
  Vector<double> prior_means;
  Vector<double> prior_precisions;

  /// Of each row.
  [[nodiscard]] Eigen::ArrayXd log_odds(const Vector<double>& coefficients) const {
    return (features * coefficients.head(features.cols())).array() + coefficients.tail<1>()[0];
  }

  /// The most probable coefficients, by L-BFGS.
  [[nodiscard]] Vector<double> solve(const Workers& workers) const {
    constexpr int most_steps = 300;
    const Index count = features.cols();
    // The search has the intercept at the rows' centre, where it hardly depends on the others.
    const Vector<double> centre =
        features.transpose() * weights.matrix() / (weights.sum() + 1e-300);
    const auto coefficients_at = [&](std::span<const double> point) {
      Vector<double> all = Eigen::Map<const Vector<double>>(point.data(), count + 1);
      all[count] -= centre.dot(all.head(count));
      return all;
    };
    const auto objective = [&](std::span<const double> point, std::span<double> out) {
      const Vector<double> all = coefficients_at(point);
      const Eigen::ArrayXd odds = log_odds(all);
      const Vector<double> residuals = weights * (odds.unaryExpr(&logistic) - outcomes);
      Eigen::Map<Vector<double>> gradient(out.data(), count + 1);
      gradient = prior_precisions.cwiseProduct(all - prior_means);
      const double penalty = gradient.dot(all - prior_means) / 2;
      gradient[count] += residuals.sum();
      gradient.head(count) += features.transpose() * residuals - gradient[count] * centre;
      return penalty +
             (weights * (odds.max(0) + (1 + (-odds.abs()).exp()).log() - outcomes * odds)).sum();
    };
    std::vector<double> start(prior_means.begin(), prior_means.end());
    start[count] += centre.dot(prior_means.head(count));
    Lbfgs search(objective, std::move(start));
    for (int step = 0; step < most_steps && search.step() > 1e-6 * search.value(); ++step)
      workers.check_stop();
    return coefficients_at(search.point());
  }
};

}  // namespace mensura::detail
