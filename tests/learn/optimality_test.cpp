#include "learn/plain_algebra.hpp"
#include "learners/auto.hpp"

// Mmc, Sdml, Lsml and Scml against the optimality conditions of their objectives, which are written
// out here in the matrix M, one comparison at a time.

namespace mensura::test {
namespace {

/// Three classes in five correlated columns. The rows are centred and of mean square length 1, so
/// an unscaled learner sees them as they are.
struct SmallProblem {
  static constexpr Index size = 5;
  Sample<double> data = blobs<double>(90, size, 3, 2, 1.5, GENERATE(1, 2));
  Matrix<double>& x = data.x;
  Matrix<double> identity = Matrix<double>::Identity(size, size);

  SmallProblem() {
    x = plain_product<double>(x, identity + 0.3 * random_matrix<double>(size, size, 8));
    x.rowwise() -= RowVector<double>(x.colwise().mean());
    x /= x.norm() / std::sqrt(90);
  }

  /// d d', for the difference d of two rows.
  [[nodiscard]] Matrix<double> outer(Index a, Index b) const {
    const Matrix<double> d = x.row(a) - x.row(b);
    return plain_product<double>(d.transpose(), d);
  }

  [[nodiscard]] double distance(const Matrix<double>& m, Index a, Index b) const {
    return std::sqrt(m.cwiseProduct(outer(a, b)).sum());
  }

  [[nodiscard]] Pairs weighted_pairs() const {
    Pairs pairs;
    for (const Pair& pair : nearby_pairs(data.y, 4))
      pairs.push_back({pair.first, pair.second, pair.similar, 1.0 + pair.first % 3});
    return pairs;
  }

  /// The weighted mean of d d' over the pairs of one kind.
  [[nodiscard]] Matrix<double> scatter(const Pairs& pairs, bool similar) const {
    Matrix<double> sum = 0 * identity;
    double weight = 0;
    for (const Pair& pair : pairs) {
      if (pair.similar != similar) continue;
      sum += pair.weight * outer(pair.first, pair.second);
      weight += pair.weight;
    }
    return sum / weight;
  }

  /// Of Mmc's objective without its prior.
  [[nodiscard]] Matrix<double> mmc_gradient(const Matrix<double>& m, const Pairs& pairs) const {
    Matrix<double> push = 0 * identity;
    double apart = 0;
    for (const Pair& pair : pairs) {
      if (pair.similar) continue;
      const double d = distance(m, pair.first, pair.second);
      push += pair.weight / (2 * d) * outer(pair.first, pair.second);
      apart += pair.weight * d;
    }
    return scatter(pairs, true) / 2 - push / apart;
  }
};

double largest_entry(const Matrix<double>& m) { return m.cwiseAbs().maxCoeff(); }

}  // namespace

TEST_CASE_METHOD(SmallProblem, "Mmc ends where its objective is stationary") {
  const Pairs pairs = weighted_pairs();
  Mmc learner{.prior_weight = 0.3, .steps = 2000, .tolerance = 0, .scaling = Scaling::none};
  const auto gradient = [&](const Matrix<double>& m) -> Matrix<double> {
    return mmc_gradient(m, pairs) + 0.3 / size * (identity - plain_inverse(m));
  };
  CHECK(largest_entry(gradient(identity)) > 0.01);
  CHECK(largest_entry(gradient(learner.fit(x, pairs).metric.matrix())) < 1e-6);

  learner.diagonal = true;
  const Matrix<double> weights = learner.fit(x, pairs).metric.matrix();
  CHECK(weights.isDiagonal(1e-14));
  CHECK(largest_entry(gradient(weights).diagonal()) < 1e-6);

  // Without the prior the optimum is on the cone's edge: G is positive semidefinite, and G M = 0.
  learner.diagonal = false;
  learner.prior_weight = 0;
  const Matrix<double> m = learner.fit(x, pairs).metric.matrix();
  CHECK(detail::symmetric_eigen(mmc_gradient(m, pairs)).values.minCoeff() > -1e-5);
  CHECK(largest_entry(plain_product(mmc_gradient(m, pairs), m)) < 1e-5);
}

TEST_CASE_METHOD(SmallProblem, "Sdml meets the graphical lasso's conditions, in the columns") {
  const Pairs pairs = weighted_pairs();
  constexpr double sparsity = 0.15;
  const auto [metric, report] =
      Sdml{.sparsity = sparsity, .shrinkage = 0.25, .tolerance = 1e-10, .scaling = Scaling::none}
          .fit(x, pairs);
  // At a mean variance of 1, the rows are sqrt(size) times as long.
  const Matrix<double> m = metric.matrix() / size;
  const Matrix<double> covariance = plain_product<double>(x.transpose(), x) * size / 90;
  const Matrix<double> c =
      0.75 * covariance + 0.25 * identity +
      report.chosen.at("eta") * size * (scatter(pairs, true) - scatter(pairs, false));
  const Matrix<double> pull = plain_inverse(m) - c;
  Index zeros = 0;
  for (Index i = 0; i < size; ++i) {
    CHECK(pull(i, i) == Approx(0).margin(1e-7));
    for (Index j = 0; j < i; ++j) {
      const bool is_zero = std::abs(m(i, j)) < 1e-10;
      zeros += is_zero ? 1 : 0;
      CHECK(std::abs(pull(i, j)) < sparsity + 1e-7);
      if (!is_zero) CHECK(pull(i, j) == Approx(std::copysign(sparsity, m(i, j))));
    }
  }
  CHECK((zeros > 0 && zeros < 10));
}

TEST_CASE_METHOD(SmallProblem, "Lsml ends where its objective is stationary, for any prior") {
  const Quadruplets items = sample_quadruplets(data.y, {.count = 300});
  const Matrix<double> root = identity + 0.2 * random_matrix<double>(size, size, 3);
  const auto prior = Mahalanobis<double>::from_factor(GENERATE(false, true) ? root : identity);
  const Matrix<double> m =
      Lsml{.prior = prior, .steps = 2000, .tolerance = 0}.fit(x, items).metric.matrix();
  Matrix<double> gradient = 0.05 / size * (plain_inverse(prior.matrix()) - plain_inverse(m));
  CHECK(largest_entry(gradient) > 1e-3);
  for (const auto& [a, b, c, d, weight] : items) {
    CHECK((data.y[a] == data.y[b] && data.y[c] != data.y[d]));
    const double closer = distance(m, a, b);
    const double further = distance(m, c, d);
    if (closer > further)
      gradient += (closer - further) / 300 * (outer(a, b) / closer - outer(c, d) / further);
  }
  CHECK(largest_entry(gradient) < 1e-7);
}

TEST_CASE_METHOD(SmallProblem,
                 "Scml's weights are stationary, or 0 where raising them would cost") {
  const Triplets triplets = nearby_triplets(data.y);
  const Matrix<double> basis =
      detail::symmetric_eigen(plain_product<double>(x.transpose(), x)).vectors;
  const Matrix<double> m =
      Scml{
          .sparsity = 0.01, .basis = basis, .steps = 2000, .tolerance = 0, .scaling = Scaling::none}
          .fit(x, triplets)
          .metric.matrix();
  Matrix<double> gradient = 0.01 * identity;
  for (const auto& [anchor, positive, negative, weight] : triplets) {
    const Matrix<double> gap = outer(anchor, positive) - outer(anchor, negative);
    gradient += std::clamp(1 + m.cwiseProduct(gap).sum(), 0.0, 1.0) / triplets.size() * gap;
  }
  const auto along_basis = [&](const Matrix<double>& matrix) {
    return plain_product<double>(plain_product(basis, matrix), basis.transpose());
  };
  const Matrix<double> weights = along_basis(m);
  CHECK(weights.isDiagonal(1e-10));
  CHECK(weights.diagonal().minCoeff() < 1e-10);
  CHECK(along_basis(gradient).diagonal().minCoeff() > -1e-6);
  CHECK(largest_entry(weights.cwiseProduct(along_basis(gradient))) < 1e-6);
}

TEST_CASE("Comparisons that leave other libraries without a minimum give a model") {
  Matrix<float> x = blobs<float>(40, 6, 2, 2, 3).x * 1e6F;
  x.row(39) = x.row(38);
  const auto check = [&](const Fitted<Mahalanobis<float>>& fitted, Index skipped) {
    CHECK(fitted.metric.matrix().allFinite());
    CHECK(fitted.metric.distance(x.row(0), x.row(2)) < fitted.metric.distance(x.row(0), x.row(1)));
    CHECK(fitted.report.count(Warning::Kind::skipped_comparisons) == skipped);
  };
  const Pairs pairs{{0, 2, true}, {0, 1, false}, {38, 39, true}, {38, 39, false}};
  check(Mmc{.prior_weight = 0}.fit(x, pairs), 1);
  check(Mmc{.diagonal = true, .prior_weight = 0, .scaling = Scaling::none}.fit(x, pairs), 1);
  check(Sdml{.sparsity = 0, .balance = 0.9999, .shrinkage = 0}.fit(x, pairs), 1);
  check(Lsml{}.fit(x, Quadruplets{{0, 2, 0, 1}, {38, 39, 0, 1}, {0, 2, 38, 39}}), 1);
  check(Scml{}.fit(x, Triplets{{0, 2, 1}, {38, 0, 39}}), 1);

  CHECK_ERROR(DataError, Lsml{}.fit(x, Quadruplets{{0, 1, 2, 40}}), "quadruplet 0", "40");
  CHECK_ERROR(DataError, Lsml{}.fit(x, Quadruplets{{0, 1, 2, 3, -1}}), "weight");
  CHECK_ERROR(DataError, Lsml{}.fit(x, Quadruplets{}), "empty");
  CHECK_ERROR(OptionError, Sdml{.balance = 1}.fit(x, pairs), "balance");
  CHECK_ERROR(OptionError, Mmc{.prior_weight = -1}.fit(x, pairs), "prior_weight");
}

TEST_CASE("With a user's loss, Mmc and Itml end where its gradient balances the prior's") {
  const SmallProblem problem;
  const Pairs pairs = problem.weighted_pairs();
  const auto loss = [](double d, bool similar) { return similar ? d * d : std::exp(-d); };
  const auto mean_gradient = [&](const Matrix<double>& m) {
    Matrix<double> sum = 0 * m;
    double weight = 0;
    for (const Pair& pair : pairs) {
      const double d = std::pow(problem.distance(m, pair.first, pair.second), 2);
      sum += pair.weight * (pair.similar ? 2 * d : -std::exp(-d)) *
             problem.outer(pair.first, pair.second);
      weight += pair.weight;
    }
    return Matrix<double>(sum / weight);
  };
  const auto check = [&](const auto& learner, double divergence_weight) {
    const Matrix<double> m = learner.fit(problem.x, pairs).metric.matrix();
    CHECK(largest_entry(m - problem.identity) > 0.1);
    CHECK(largest_entry(mean_gradient(m) +
                        divergence_weight * (problem.identity - plain_inverse(m))) < 1e-5);
  };
  check(Mmc{.prior_weight = 0.5,
            .steps = 500,
            .tolerance = 0,
            .scaling = Scaling::none,
            .pair_loss = loss},
        0.5 / SmallProblem::size);
  check(
      Itml{
          .gamma = 0.05, .steps = 500, .tolerance = 0, .scaling = Scaling::none, .pair_loss = loss},
      1 / (0.05 * pairs.size()));
}

}  // namespace mensura::test
