#include <mensura/learn/scaled_euclidean.hpp>
#include <mensura/refine/choice.hpp>

#include "support/helpers.hpp"

namespace mensura::test {
namespace {

using Rule = Refinement::Rule;

Matrix<double> unclipped(const Refinement& how, const Mahalanobis<double>& metric,
                         std::uint64_t seed = 0) {
  return how.apply_unclipped(metric, {.seed = seed}).metric.scaled_matrix();
}

Matrix<double> off_diagonal(Matrix<double> m) {
  m.diagonal().setZero();
  return m;
}

}  // namespace

static_assert(Similarity<QuadraticSimilarity<float>> && !Metric<QuadraticSimilarity<float>>);

TEST_CASE("Each rule keeps what it should, on singular and badly scaled matrices too") {
  const Index rank = GENERATE(3, 12);
  const double size = GENERATE(1e-9, 1.0, 1e9);
  const double r = GENERATE(0.3, 1.0);
  const auto metric = Mahalanobis<double>::from_factor(random_matrix<double>(rank, 9) * size);
  const Matrix<double> m = metric.matrix();

  const auto [blend, report] = Refinement{Rule::identity, r}.apply(metric);
  CHECK(relative_error(blend.matrix(),
                       (1 - r) * m + r * m.trace() / 9 * Matrix<double>::Identity(9, 9)) < 1e-12);
  CHECK(report.before.trace == Approx(m.trace()));
  CHECK(report.before.frobenius_norm == Approx(m.norm()));
  CHECK(report.after.trace == Approx(m.trace()));
  CHECK(report.after.spectrum.minCoeff() > 0);
  CHECK(report.after.trace_over_norm > report.before.trace_over_norm);
  CHECK(report.after.norm_over_trace == Approx(blend.matrix().norm() / m.trace()));

  const Matrix<double> thinned = unclipped({Rule::random, r}, metric);
  CHECK(thinned.diagonal() == m.diagonal());
  CHECK(thinned == thinned.transpose());
  CHECK((thinned.array() == 0).count() == 2 * std::lround(36 * r));
  CHECK((thinned.array() == 0 || thinned.array() == m.array()).all());

  const Matrix<double> lowered = unclipped({Rule::diagonal, r}, metric);
  CHECK(off_diagonal(lowered) == off_diagonal(m));
  CHECK(lowered.diagonal() == (1 - r) * m.diagonal());
}

TEST_CASE("Strength 0 changes no bit") {
  const auto metric = Mahalanobis<float>::from_factor(random_matrix<float>(3, 6));
  for (const Rule rule : {Rule::identity, Rule::random, Rule::diagonal}) {
    CHECK(Refinement{rule, 0}.apply(metric).metric.to_bundle() == metric.to_bundle());
  }
  CHECK_ERROR(OptionError, Refinement{.strength = 1.5}.apply(metric), "strength",
              "between 0 and 1");
  const auto zero = Mahalanobis<float>::from_factor(Matrix<float>::Zero(2, 2));
  CHECK_FALSE(Refinement{}.apply(zero).report.after.norm_over_trace);
}

TEST_CASE("For one seed, a stronger random rule zeroes a superset") {
  const auto metric = Mahalanobis<double>::from_factor(random_matrix<double>(9, 9));
  const Matrix<double> weak = unclipped({Rule::random, 0.3}, metric, 4);
  CHECK((weak.array() != 0 || unclipped({Rule::random, 0.6}, metric, 4).array() == 0).all());
  CHECK(weak != unclipped({Rule::random, 0.3}, metric, 5));
}

TEST_CASE("Clipping keeps the positive part, and the similarity keeps all") {
  const auto metric = Mahalanobis<double>::from_matrix(Matrix<double>{{2, 1}, {1, 2}});
  const Refinement hollow{
      .rule = Rule::diagonal, .strength = 1, .flip = false};  // Leaves eigenvalues 1 and -1.
  const auto [clipped, report] = hollow.apply(metric);
  CHECK(relative_error(clipped.matrix(), Matrix<double>::Constant(2, 2, 0.5)) < 1e-14);
  CHECK(report.clipped_eigenvalues == 1);
  CHECK_FALSE(report.unclipped.trace_over_norm);
  CHECK(report.after.trace_over_norm == Approx(1));

  const auto similarity = hollow.apply_unclipped(metric).metric;
  const Matrix<double> x{{0, 0}, {1, 2}, {1, -3}};
  CHECK(similarity.similarity(x.row(0), x.row(1)) == Approx(-4));
  CHECK(similarity.similarity(x.row(2), x.row(0)) == Approx(6));
  CHECK(NeighbourIndex(similarity, x).search(x.row(0), 3).ids == Matrix<Index>{{2, 0, 1}});
}

TEST_CASE("The diagonal rule's limit ends on the edge of the semi-definite cone") {
  const Refinement limited{Rule::diagonal, 1, true};
  const RefinementReport report =
      limited.apply(Mahalanobis<double>::from_matrix(Matrix<double>{{4, 1}, {1, 1}})).report;
  CHECK(report.diagonal_limit == Approx(0.5));
  CHECK(report.unclipped.spectrum[1] == Approx(0).margin(1e-14));
  const auto singular = Mahalanobis<double>::from_factor(random_matrix<double>(2, 5));
  CHECK(limited.apply(singular).metric.to_bundle() == singular.to_bundle());
}

TEST_CASE("Refinement keeps a column in tiny units, and a fitted model's scaling") {
  const auto mixed = Mahalanobis<double>::from_factor(Matrix<double>{{1e8, 1e-8}});
  CHECK(Refinement{Rule::random, 1}.apply(mixed).metric.matrix()(1, 1) == Approx(1e-16));

  Matrix<double> x = random_matrix<double>(10, 2);
  x.col(1) *= 1e6;
  const Euclidean<double> standardized = ScaledEuclidean{}.fit(x).metric;
  const Mahalanobis<double> fitted(standardized.scaler(), Matrix<double>{{1, 1}});
  CHECK(relative_error(distance_table(Refinement{Rule::identity, 1}.apply(fitted).metric, x),
                       distance_table(standardized, x)) < 1e-12);
}

TEST_CASE("Normalized compares by cosine, and leaves a zero vector zero") {
  const Normalized cosine(Mahalanobis<float>::from_factor(Matrix<float>{{1, 0}, {0, 2}}));
  const Matrix<float> x{{3e-30F, 2e-30F}, {1e30F, 0}, {0, 0}};
  CHECK(cosine.similarity(x.row(0), x.row(1)) == Approx(0.6));
  CHECK(cosine.squared_distance(x.row(0), x.row(1)) == Approx(0.8));
  CHECK(cosine.embed(x.row(2)).isZero(0));
  CHECK(Refinement{Rule::identity, 1}.apply(cosine).metric.similarity(x.row(0), x.row(1)) ==
        Approx(3 / std::sqrt(13.0)));
}

TEST_CASE("The choice refines a matrix that is blind to new classes, and leaves a good one alone") {
  const auto [x, y] = blobs<float>(200, 8, 10, 4, 3);
  Matrix<float> sees = Matrix<float>::Identity(4, 8);
  const auto good = choose_refinement(Mahalanobis<float>::from_factor(sees), x, y,
                                      {.candidates = {{Rule::identity, 1}, {Rule::random, 1}}});
  CHECK(good.best == 0);
  CHECK(good.metric.factor() == sees);

  const Normalized blind(Mahalanobis<float>::from_factor(sees.topRows(2)));
  const auto choice = choose_refinement(blind, x, y, {}, {.threads = 3});
  REQUIRE(choice.trials.size() == refinement_candidates().size() + 1);
  const double reached = evaluate_retrieval(choice.metric, x, y).map_at_r;
  CHECK(reached > choice.trials[0].scores.map_at_r + 0.2);
  for (const auto& [refinement, scores] : choice.trials) {
    CHECK(scores.map_at_r ==
          Approx(evaluate_retrieval(refinement.apply(blind).metric, x, y).map_at_r));
    CHECK(scores.map_at_r <= Approx(reached));
  }
}

TEMPLATE_TEST_CASE("The strengths of the identity rule score as their models do", "", float,
                   double) {
  using S = TestType;
  Sample<S> data = blobs<S>(120, 8, 10, 4, 2);
  data.x.row(3).setZero();
  data.x *= static_cast<S>(GENERATE(1e-20, 1.0, 1e15));
  const auto layer = Mahalanobis<S>::from_factor(random_matrix<S>(3, 8) * 1000);
  const auto check = [&](const auto& metric) {
    const RefinementSweep sweep{
        .candidates = {{.strength = 0.05}, {Rule::diagonal, 0.5}, {.strength = 1}}};
    for (const auto& [how, scores] : choose_refinement(metric, data.x, data.y, sweep).trials) {
      // By cosine, all rows are equally far from the zero row, and rounding orders them.
      CHECK(scores.map ==
            Approx(evaluate_retrieval(how.apply(metric).metric, data.x, data.y).map).margin(2e-3));
    }
  };
  check(layer);
  check(Normalized(layer));
}

}  // namespace mensura::test
