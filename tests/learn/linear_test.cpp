#include <mensura/mensura.hpp>

#include "learn/plain_algebra.hpp"
#include "learners/auto.hpp"
#include "train/gradient_check.hpp"

namespace mensura::test {
namespace {

/// Half the sum over all ordered pairs of `weight(i, j)` (x_i - x_j)(x_i - x_j)'.
Matrix<double> pair_scatter(const Matrix<double>& x,
                            const std::function<double(Index, Index)>& weight) {
  Matrix<double> sum = Matrix<double>::Zero(x.cols(), x.cols());
  for (Index i = 0; i < x.rows(); ++i) {
    for (Index j = 0; j < x.rows(); ++j) {
      const Matrix<double> difference = x.row(i) - x.row(j);
      sum += weight(i, j) / 2 * plain_product<double>(difference.transpose(), difference);
    }
  }
  return sum;
}

Matrix<double> sandwich(const Matrix<double>& factor, const Matrix<double>& scatter) {
  return plain_product<double>(plain_product(factor, scatter), factor.transpose());
}

/// Three classes of 20, in correlated columns of different sizes.
Sample<double> correlated_classes() {
  Sample<double> data = blobs<double>(60, 4, 3, 2, 2);
  data.x = plain_product(data.x, random_matrix<double>(4, 4, 8));
  return data;
}

}  // namespace

TEST_CASE("The gradient through a linear map matches finite differences for every loss", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  const Sample<double> data = blobs<double>(41, 3, 3, 2, 1);
  Report report;
  const detail::TrainingRows<double> rows(detail::Rows<double>(data.x, "x"), Scaling::standardize,
                                          1, report);
  detail::LinearMap<double> map(random_matrix<double>(2, 3));
  const auto check = [&](detail::Objective<double>&& objective) {
    check_gradient(map, objective, rows);
  };
  Matrix<Index> targets(41, 2);
  for (Index i = 0; i < 41; ++i) targets.row(i) << (i + 3) % 39, i % 2 == 0 ? (i + 6) % 39 : -1;

  check(detail::NeighbourhoodObjective<double>(data.y, 30, detail::MassLoss::miss));
  check(detail::MarginObjective<double>(data.y, targets, 30, 0.3));
  check(detail::MarginObjective<double>(data.y, targets, 41, 0.3));
  check(detail::MarginObjective<double>(data.y, targets, 30, 0.3, 2));
  check(detail::RegressionObjective<double>(random_matrix<double>(41, 2, 5), 30));
}

TEST_CASE("LMNN and MLKR report their published losses", "[simd]") {
  ON_EACH_INSTRUCTION_SET();
  const Sample<double> data = correlated_classes();
  const auto impostors = GENERATE(std::optional<Index>(), std::optional<Index>(2));
  const auto [metric, report] = Lmnn{.k = 2,
                                     .push = 0.3,
                                     .rounds = 1,
                                     .steps = 20,
                                     .scaling = Scaling::uniform,
                                     .impostors = impostors}
                                    .fit(data.x, data.y);
  const Matrix<double> d = distance_table(metric, data.x).cwiseAbs2();
  const Matrix<Index> nearest = NeighbourIndex(Euclidean<double>(4), data.x).search_self(59).ids;
  double loss = 0;
  for (Index i = 0; i < 60; ++i) {
    std::vector<double> strangers;
    for (Index l = 0; l < 60; ++l) {
      if (data.y[l] != data.y[i]) strangers.push_back(d(i, l));
    }
    std::ranges::sort(strangers);
    if (impostors) strangers.resize(*impostors);
    int found = 0;
    for (const Index j : nearest.row(i)) {
      if (data.y[j] != data.y[i] || ++found > 2) continue;
      loss += 0.7 * d(i, j);
      for (const double stranger : strangers) loss += 0.3 * std::max(0.0, 1 + d(i, j) - stranger);
    }
  }
  CHECK(report.last_loss == Approx(loss / 60));

  const Matrix<double> y = data.x.leftCols(2).array().sin();
  const auto regression = Mlkr{.steps = 20}.fit(data.x, Targets(y));
  Matrix<double> weights = (-distance_table(regression.metric, data.x).array().square()).exp();
  weights.diagonal().setZero();
  for (auto row : weights.rowwise()) row /= row.sum();
  CHECK(regression.report.last_loss == Approx((plain_product(weights, y) - y).squaredNorm() /
                                              (y.rowwise() - y.colwise().mean()).squaredNorm()));
}

TEST_CASE("Each linear learner finds the two columns that matter") {
  const Holdout data(blobs<float>(900, 20, 5, 2, 4, 3), 500);
  const auto& [x, y] = data.train;
  const double baseline = data.error(ScaledEuclidean{}.fit(x).metric);
  const double ideal = data.error(Mahalanobis<float>::from_factor(Matrix<float>::Identity(2, 20)));
  const std::vector<Fitted<Mahalanobis<float>>> fits{
      Nca{.dimensions = 2}.fit(x, y),
      Nca{.dimensions = 2, .loss = Nca::Loss::expected_error}.fit(x, y),
      Lmnn{.dimensions = 2}.fit(x, y),
      Mlkr{.dimensions = 2}.fit(x, Targets(x.leftCols(2))),
      Itml{.dimensions = 2}.fit(x, y),
      Lfda{.dimensions = 2}.fit(x, y),
      Rca{.dimensions = 2}.fit(x, y),
      Kissme{.dimensions = 2}.fit(x, y),
      Kissme{.dimensions = 2}.fit(x, sample_pairs(y))};
  for (std::size_t i = 0; i < fits.size(); ++i) {
    CAPTURE(i, baseline, ideal);
    CHECK(fits[i].metric.output_dimension() == 2);
    CHECK(data.error(fits[i].metric) < (baseline + ideal) / 2);
  }
}

TEST_CASE("Whitening gives unit covariance, and PCA keeps distances") {
  const Matrix<double> x = correlated_classes().x;
  const Matrix<double> covariance = pair_scatter(x, [](Index, Index) { return 1.0 / 3600; });
  CHECK(sandwich(Whitening{}.fit(x).metric.factor(), covariance).isIdentity(1e-9));
  const Whitening pca{.whiten = false, .scaling = Scaling::none};
  CHECK(pca.fit(x).metric.matrix().isIdentity(1e-9));
  const Matrix<double> variances = detail::symmetric_eigen(covariance).values.asDiagonal();
  CHECK(relative_error(sandwich(pca.fit(x).metric.factor(), covariance), variances) < 1e-9);
  CHECK(Whitening{.dimensions = 9}.fit(x).report.chosen.at("dimensions") == 4);
  CHECK_ERROR(OptionError, Whitening{.dimensions = 0}.fit(x), "dimensions");
}

TEST_CASE("RCA and KISSME satisfy their defining equations") {
  const Sample<double> data = correlated_classes();
  const auto scatter_of = [&](bool similar, double weight) {
    return pair_scatter(
        data.x, [&](Index i, Index j) { return (data.y[i] == data.y[j]) == similar ? weight : 0; });
  };
  CHECK(relative_error(Rca{.shrinkage = 0}.fit(data.x, data.y).metric.matrix(),
                       plain_inverse(scatter_of(true, 1.0 / 20 / 60))) < 1e-8);

  const Matrix<double> ratio =
      plain_inverse(scatter_of(true, 1.0 / 570)) - plain_inverse(scatter_of(false, 1.0 / 1200));
  const detail::Eigenpairs pairs = detail::symmetric_eigen(ratio);
  const Matrix<double> root = pairs.top(pairs.rank()).scaled_vectors(0.5);
  const Matrix<double> clipped = plain_product<double>(root.transpose(), root);
  const Kissme plain{.shrinkage = 0, .scaling = Scaling::none};
  CHECK(relative_error(plain.fit(data.x, data.y).metric.matrix(), clipped) < 1e-8);
  CHECK(relative_error(plain.fit(data.x, all_pairs(data.y)).metric.matrix(), clipped) < 1e-8);
  CHECK_ERROR(OptionError, Kissme{.shrinkage = 2}.fit(data.x, data.y), "Kissme::shrinkage");
}

TEST_CASE("LFDA in groups comes near LFDA on whole classes, and says when it takes groups") {
  const Holdout data(blobs<double>(8000, 6, 2, 3, 0.7), 6000);
  const auto [grouped, report] = Lfda{}.fit(data.train.x, data.train.y);
  const auto [whole, unchosen] = Lfda{.group_size = 6000}.fit(data.train.x, data.train.y);
  CHECK(report.chosen.at("group_size") == 1333);
  CHECK_FALSE(unchosen.chosen.contains("group_size"));
  CHECK(data.error(grouped) == Approx(data.error(whole)).margin(0.01));
  const auto lead = [](const auto& metric) { return metric.factor().row(0).normalized().eval(); };
  CHECK(std::abs(lead(grouped).dot(lead(whole))) > 0.99);
  CHECK_ERROR(OptionError, Lfda{.group_size = 5}.fit(data.train.x, data.train.y),
              "Lfda::group_size");
}

TEST_CASE("Wide rows are trained on in their span, from the same start and to the reported loss") {
  const Sample<double> data = blobs<double>(30, 200, 3, 20, 1);
  const auto loss_of = [&](const Mahalanobis<double>& metric) {
    detail::NeighbourhoodObjective<double> objective(data.y, 30, detail::MassLoss::log);
    detail::Random random(1);
    Matrix<double> gradient;
    return objective
        .evaluate(metric.embed(select_rows(data.x, objective.draw(random))), gradient, 1)
        .value;
  };
  const auto [metric, report] = Nca{.steps = 20}.fit(data.x, data.y);
  CHECK(report.first_loss.value_or(0) ==
        Approx(loss_of(Nca{.steps = 0}.fit(data.x, data.y).metric)));
  CHECK(report.last_loss.value_or(0) == Approx(loss_of(metric)));
  CHECK(loss_of(metric) < report.first_loss.value_or(0) / 2);
}

TEST_CASE("LFDA solves the generalised eigenproblem of the local scatters") {
  const Sample<double> data = correlated_classes();
  const Matrix<double> d = distance_table(Euclidean<double>(4), data.x);
  std::vector<double> scales;
  for (Index i = 0; i < 60; ++i) {
    std::vector<double> to_class;
    for (Index j = i % 3; j < 60; j += 3) to_class.push_back(d(i, j));
    std::ranges::sort(to_class);
    scales.push_back(to_class[7]);
  }
  const auto affinity = [&](Index i, Index j) {
    return std::exp(-d(i, j) * d(i, j) / (scales[i] * scales[j]));
  };
  const Matrix<double> within = pair_scatter(
      data.x, [&](Index i, Index j) { return i % 3 == j % 3 ? affinity(i, j) / 20 / 60 : 0; });
  const Matrix<double> between = pair_scatter(data.x, [&](Index i, Index j) {
    return (i % 3 == j % 3 ? affinity(i, j) * (1.0 / 60 - 1.0 / 20) : 1.0 / 60) / 60;
  });
  const Matrix<double> factor =
      Lfda{.shrinkage = 0, .scaling = Scaling::none}.fit(data.x, data.y).metric.factor();
  const Matrix<double> ratios = sandwich(factor, within);
  CHECK(ratios.isDiagonal(1e-8));
  CHECK(std::ranges::is_sorted(ratios.diagonal(), std::greater{}));
  CHECK(relative_error(sandwich(factor, between), plain_product(ratios, ratios)) < 1e-8);
}

TEST_CASE("ITML meets feasible constraints, and moves no further from its prior than it must") {
  const Matrix<double> x = random_matrix<double>(12, 8);
  Pairs pairs;
  for (Index i = 0; i < 6; ++i) pairs.push_back({2 * i, 2 * i + 1, i % 2 == 0});
  const Itml hard{.margins = Margins{1, 30}, .gamma = 1e12, .steps = 10000, .tolerance = 1e-10};
  const auto [metric, report] = hard.fit(x, pairs);
  CHECK(report.stop_reason == StopReason::nothing_violated);
  for (const Pair& pair : pairs) {
    const double distance = metric.squared_distance(x.row(pair.first), x.row(pair.second));
    CHECK((pair.similar ? distance < 1 + 1e-6 : distance > 30 - 1e-6));
  }

  // Along the axes the problem falls apart: each entry goes just to its bound, or stays.
  const Matrix<double> corners{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  Itml from_prior = hard;
  from_prior.prior =
      Mahalanobis<float>::from_matrix(Matrix<float>{{4, 0, 0}, {0, 9, 0}, {0, 0, 49}});
  const Matrix<double> learned =
      from_prior.fit(corners, Pairs{{0, 1, true}, {0, 2, false}, {0, 3, false}}).metric.matrix();
  CHECK(relative_error(learned, Matrix<double>{{1, 0, 0}, {0, 30, 0}, {0, 0, 49}}) < 1e-6);

  pairs.push_back({3, 3, false});
  CHECK(Itml{}.fit(x, pairs).report.count(Warning::Kind::skipped_comparisons) == 1);
  CHECK(Kissme{}.fit(x, pairs).report.count(Warning::Kind::skipped_comparisons) == 1);
  CHECK_ERROR(OptionError, Itml{.gamma = 0}.fit(x, pairs), "Itml::gamma");
  CHECK_ERROR(DataError, from_prior.fit(x, pairs), "8 columns");
}

TEST_CASE("Sampled pairs and triplets agree with the labels, and grow with the rows") {
  Labels labels = blobs<float>(2000, 1, 1000, 1, 1).y;
  labels.push_back("alone");
  const Triplets triplets = sample_triplets(labels);
  CHECK(triplets.size() == 20010);
  CHECK(std::ranges::all_of(triplets, [&](const Triplet& t) {
    return t.anchor != t.positive && labels[t.anchor] == labels[t.positive] &&
           labels[t.anchor] != labels[t.negative];
  }));
  const Pairs pairs = sample_pairs(labels, {.count = 100, .seed = 3});
  CHECK(std::ranges::count(pairs, true, &Pair::similar) == 50);
  CHECK(std::ranges::all_of(
      pairs, [&](const Pair& p) { return p.similar == (labels[p.first] == labels[p.second]); }));
  CHECK(pairs[7].first == sample_pairs(labels, {.count = 100, .seed = 3})[7].first);
  CHECK(pairs[7].first != sample_pairs(labels, {.count = 100, .seed = 4})[7].first);
  CHECK_ERROR(DataError, sample_pairs(Labels{1, 1}), "one class");
  CHECK_ERROR(DataError, sample_pairs(Labels{1, 2}), "no two rows");
}

TEST_CASE("With no scaling, the baseline leaves the rows as they are, and so keeps their ties") {
  const Matrix<float> x = (3 * random_matrix<float>(70, 5)).array().round();
  CHECK(same_bits(ScaledEuclidean{.scaling = Scaling::none}.fit(x).metric.embed(x), x));
}

TEST_CASE("The choice among learners is the one with the least held-out error, fitted again") {
  const auto [x, y] = blobs<float>(150, 10, 3, 2, 3);
  const std::vector<AnyLearner<float>> candidates{Whitening{}, Lfda{.dimensions = 2},
                                                  ScaledEuclidean{}};
  const auto choice = choose_learner(candidates, x, y);
  CHECK(choice.best == 1);
  CHECK(choice.trials[1].fold_errors.size() == 15);
  CHECK(choice.metric.to_bundle() == Lfda{.dimensions = 2}.fit(x, y).metric.to_bundle());

  const std::vector<Split> folds = interleaved_folds(150, 2);
  const std::vector<Cdml> settings = cdml_candidates({.curves = 16, .steps = 20});
  const auto tuned = choose_learner(settings, x, y, {.splits = folds, .k = 3});
  CHECK(tuned.trials[tuned.best].error ==
        cross_validate(settings[tuned.best], x, y, folds, 3).error);
  CHECK_ERROR(OptionError, choose_learner(std::vector<Cdml>{}, x, y), "empty");
}

}  // namespace mensura::test
