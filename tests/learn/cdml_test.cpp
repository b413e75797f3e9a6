#include <mensura/learn/cdml_diagnostics.hpp>
#include <mensura/learn/scaled_euclidean.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

template <class Learner, class Supervision>
concept LearnsFrom =
    requires(Learner learner, Matrix<float> x, Supervision y) { learner.fit(x, y); };
static_assert(LearnsFrom<Cdml, Triplets> && !LearnsFrom<Cdml, std::vector<double>>);

TEMPLATE_TEST_CASE("Cdml beats the Euclidean distance from each kind of supervision", "", float,
                   double) {
  const Holdout data(blobs<TestType>(900, 20, 3, 2, 4, 3), 400);
  const auto& [x, y] = data.train;
  const double baseline = data.error(ScaledEuclidean{}.fit(x).metric);
  const double ideal =
      data.error(Mahalanobis<TestType>::from_factor(Matrix<TestType>::Identity(2, 20)));
  const auto check = [&](const Fitted<Curvilinear<TestType>>& fitted) {
    CHECK(data.error(fitted.metric) < (baseline + ideal) / 2);
    CHECK(fitted.report.last_loss.value_or(1e9) < fitted.report.first_loss.value_or(0));
  };
  check(Cdml{}.fit(x, y));
  check(Cdml{.loss = Cdml::Loss::squared_hinge}.fit(x, y));
  check(Cdml{.steps = 300}.fit(x, nearby_pairs(y, 9)));
  check(Cdml{.steps = 300}.fit(x, nearby_triplets(y)));
  check(Cdml{.loss = Cdml::Loss::squared_hinge, .steps = 300}.fit(x, nearby_triplets(y)));
}

TEMPLATE_TEST_CASE("One threaded curve parts what no line can", "", float, double) {
  const Holdout data(plane_set<TestType>(GENERATE(Shape::moons, Shape::circles), 400), 240);
  const auto& [x, y] = data.train;
  CHECK(data.error(Cdml{.curves = 1, .degree = 1}.fit(x, y).metric) > 0.08);
  CHECK(data.error(Cdml{.curves = 1, .degree = 10, .steps = 20}.fit(x, y).metric) < 0.03);
}

TEST_CASE("Only one or two curves above degree 3 start threaded by default") {
  const auto [x, y] = blobs<float>(90, 3, 3, 2, 2);
  for (const auto& [curves, degree, start] : {std::tuple{2, 4, Cdml::Start::threaded},
                                              {2, 3, Cdml::Start::straight},
                                              {3, 10, Cdml::Start::straight}}) {
    CHECK(Cdml{.curves = curves, .degree = degree, .steps = 0}.fit(x, y).metric.to_bundle() ==
          Cdml{.curves = curves, .degree = degree, .start = start, .steps = 0}
              .fit(x, y)
              .metric.to_bundle());
  }
}

TEST_CASE("A warm start begins at the given metric") {
  const auto [x, y] = blobs<double>(60, 4, 3, 2, 2);
  const Matrix<double> raw = (x.array() * 40 + 7).matrix();
  const Scaling scaling = GENERATE(Scaling::standardize, Scaling::none);
  const auto linear = Mahalanobis<double>::from_factor(random_matrix<double>(3, 4) / 40);
  const auto [same, report] =
      Cdml{.curves = 5, .warm_start = linear, .steps = 0, .scaling = scaling}.fit(raw, y);
  CHECK(relative_error(distance_table(same, raw), distance_table(linear, raw)) < 1e-2);
  CHECK(report.count(Warning::Kind::metric_unchanged) == 1);

  const auto [curved, first] = Cdml{.curves = 6, .steps = 50, .scaling = scaling}.fit(raw, y);
  const auto [again, second] = Cdml{.warm_start = curved, .steps = 0}.fit(raw, y);
  CHECK(relative_error(again.embed(raw), curved.embed(raw)) < 1e-9);
  CHECK(Cdml{.degree = 3, .warm_start = curved}
            .fit(raw.cast<float>(), y)
            .report.last_loss.value_or(1e9) < first.last_loss.value_or(0));
}

TEST_CASE("A fit reports progress, and stops when asked with a usable model") {
  const auto [x, y] = blobs<float>(100, 4, 3, 2, 2);
  StopSource source;
  const auto stop_at_ten = [&](const Progress& progress) {
    CHECK(progress.total == 300);
    if (progress.done == 10) source.request_stop();
  };
  const auto [metric, report] =
      Cdml{}.fit(x, y, {.progress = stop_at_ten, .stop = source.get_token()});
  CHECK(report.stop_reason == StopReason::stopped);
  CHECK(report.steps == 10);
  CHECK(report.chosen.at("curves") == 32);
  CHECK(metric.distance(x.row(0), x.row(1)) > 0);
}

TEST_CASE("A fit that overflows says so, and gives a finite model") {
  const auto [x, y] = blobs<float>(100, 4, 3, 2, 2);
  const auto [metric, report] = Cdml{.learning_rate = 1e6}.fit(x, y);
  CHECK(report.stop_reason == StopReason::diverged);
  CHECK(metric.embed(x).allFinite());
}

TEST_CASE("Cdml uses straight lines on rows of rank 1") {
  const auto [x, y] = blobs<double>(40, 1, 2, 1, 3);
  const auto [metric, report] = Cdml{.steps = 5}.fit(plain_product(x, Matrix<double>{{1, -2}}), y);
  CHECK(metric.degree() == 1);
  CHECK(report.chosen.at("degree") == 1);
}

TEST_CASE("Cdml checks its comparisons") {
  Matrix<float> x = random_matrix<float>(6, 2);
  x.row(5) = x.row(4);
  const Cdml quick{.steps = 5};
  const Report report = quick.fit(x, Pairs{{0, 1, true}, {1, 2, false}, {4, 5, false}}).report;
  CHECK(report.count(Warning::Kind::skipped_comparisons) == 1);
  CHECK(quick.fit(x, Triplets{{0, 1, 2}, {4, 0, 5}})
            .report.count(Warning::Kind::skipped_comparisons) == 1);
  CHECK_ERROR(DataError, quick.fit(x, Pairs{}), "empty");
  CHECK_ERROR(DataError, quick.fit(x, Pairs{{0, 1, false}}), "no usable pair is similar");
  CHECK_ERROR(DataError, quick.fit(x, Pairs{{0, 1, true}, {0, 6, false}}), "pair 1", "index 6");
  CHECK_ERROR(DataError, quick.fit(x, Triplets{{0, 1, -1}}), "triplet 0", "index -1");
  CHECK_ERROR(DataError, quick.fit(x, Triplets{{0, 1, 2, -0.5}}), "triplet 0", "weight is -0.5");
}

TEST_CASE("Cdml checks its options") {
  const auto data = blobs<float>(20, 2, 2, 2, 2);
  const auto fit = [&](const Cdml& learner) { return learner.fit(data.x, data.y); };
  CHECK_ERROR(OptionError, fit({.curves = 0}), "Cdml::curves", "at least 1");
  CHECK_ERROR(OptionError, fit({.curves = Index{1} << 50}), "Cdml::curves", "memory");
  CHECK_ERROR(OptionError, fit({.degree = 16}), "Cdml::degree", "between 1 and 15");
  CHECK_ERROR(OptionError, fit({.margins = {5, 4}}), "margins.dissimilar");
  CHECK_ERROR(OptionError, fit({.lambda = std::nan("")}), "Cdml::lambda");
  CHECK_ERROR(OptionError, fit({.dropout = 1}), "Cdml::dropout");
  CHECK_ERROR(OptionError, fit({.batch_size = 1}), "batch_size");
  CHECK_ERROR(OptionError, fit({.warm_start = Euclidean<float>(2)}), "warm_start", "euclidean");
  CHECK_ERROR(OptionError, Cdml{.loss = Cdml::Loss::neighbourhood}.fit(data.x, Pairs{}),
              "Labels or Triplets");
  CHECK_ERROR(OptionError, Cdml{.start = Cdml::Start::threaded}.fit(data.x, Pairs{}),
              "needs Labels");
}

TEST_CASE("Theorem 2: a curve through the classes in turn parts them by any margin") {
  // Exclusive or, which no Mahalanobis metric parts: the classes are a square's diagonals.
  const Matrix<double> x{{1, 1}, {-1, -1}, {1, -1}, {-1, 1}};
  const auto margin = [&](double gap, std::size_t copies) {
    const std::array<double, 5> t{1, 2, 3 + gap, 4 + gap, 0};
    Matrix<double> curve = Matrix<double>::Zero(4, 2);  // Lagrange's, through the origin too.
    for (Index i = 0; i < 4; ++i) {
      Vector<double> basis = Vector<double>::Unit(5, 0);
      for (Index j = 0; j < 5; ++j) {
        if (j == i) continue;
        for (Index k = 4; k >= 0; --k)
          basis[k] = ((k > 0 ? basis[k - 1] : 0) - t[j] * basis[k]) / (t[i] - t[j]);
      }
      for (Index k = 0; k < 4; ++k) curve.row(k) += basis[k + 1] * x.row(i);
    }
    const auto metric = Curvilinear<double>::from_coefficients(std::vector(copies, curve));
    const Matrix<double> d = distance_table(metric, x).cwiseAbs2();
    return d.topRightCorner(2, 2).minCoeff() - std::max(d(0, 1), d(2, 3));
  };
  CHECK(margin(5, 1) > 0);
  CHECK(margin(20, 1) > 10 * margin(5, 1));
  CHECK(margin(5, 7) == Approx(7 * margin(5, 1)));
}

TEST_CASE("Lemma 3 and Theorem 3: the paper's objective bounds the coefficients") {
  const auto [x, y] = blobs<double>(60, 3, 2, 3, 2);
  const Pairs pairs = nearby_pairs(y, 2);
  const Cdml paper{.curves = 3,
                   .lambda = 0.1,
                   .bend_penalty = 0,
                   .noise = 0,
                   .scaling = GENERATE(Scaling::standardize, Scaling::none)};
  const auto [metric, report] = paper.fit(x, pairs);
  const CdmlBounds bounds = cdml_bounds(paper, metric, x, pairs);
  CHECK(bounds.loss_at_zero == Approx(32));
  CHECK(report.last_loss == Approx(bounds.objective));
  CHECK(bounds.squared_norm_bound == Approx(320));
  CHECK(bounds.squared_norm < 320);
  CHECK(bounds.sampling_term == Approx(bounds.largest_loss * std::sqrt(2 * std::log(20.0) / 116)));
  CHECK_FALSE(cdml_bounds(Cdml{.lambda = 1e6}, metric, x, pairs).squared_norm_bound);
}

TEST_CASE("Theorem 4: the tangents' rank shows where the metric is blind") {
  // The parabola's tangent is along the line only at its apex.
  const auto metric = Curvilinear<double>::from_coefficients(
      {Matrix<double>{{1, 0}, {0, 1}}, Matrix<double>{{1, 0}}});
  CHECK(tangent_rank(metric, Eigen::Vector2d(1, 1)) == 2);
  CHECK(tangent_rank(metric, Eigen::Vector2d(0, -1)) == 1);
  CHECK(metric.distance(Eigen::Vector2d(0, -1), Eigen::Vector2d(0, -2)) == 0);
}

}  // namespace mensura::test
