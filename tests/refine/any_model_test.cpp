#include <sstream>

#include "instances/store.hpp"
#include "support/learners.hpp"

namespace mensura::test {

TEST_CASE("The diagonal rule flips: it takes the eigenvalues' absolute values") {
  const auto metric = Mahalanobis<double>::from_factor(random_matrix<double>(4, 7));
  const Refinement how{.rule = Refinement::Rule::diagonal, .strength = 1};
  const Matrix<double> changed = how.apply_unclipped(metric).metric.scaled_matrix();
  const auto [refined, report] = how.apply(metric);
  // A semi-definite matrix with that square is the absolute value.
  CHECK(relative_error(plain_product(refined.matrix(), refined.matrix()),
                       plain_product(changed, changed)) < 1e-12);
  CHECK(report.clipped_eigenvalues > 0);
  CHECK(report.after.frobenius_norm == Approx(changed.norm()));
  CHECK(std::ranges::is_sorted(detail::values_of(report.after.spectrum), std::greater{}));
}

TEST_CASE("Curves of degree 1 are a Mahalanobis metric, which every rule takes") {
  auto [x, y] = blobs<double>(120, 5, 4, 3, 2);
  x.col(1) *= 1000;
  const auto straight = Cdml{.curves = 3, .degree = 1, .steps = 40}.fit(x, y).metric;
  const Mahalanobis<double> linear = straight.to_mahalanobis();
  CHECK(relative_error(linear.embed(x), straight.embed(x)) < 1e-12);
  for (const auto rule :
       {Refinement::Rule::identity, Refinement::Rule::random, Refinement::Rule::diagonal}) {
    const Refinement how{rule};
    CHECK(same_bits(how.apply(straight).metric.embed(x), how.apply(linear).metric.embed(x)));
    CHECK(same_bits(how.apply(Normalized(straight)).metric.embed(x),
                    how.apply(Normalized(linear)).metric.embed(x)));
  }
  CHECK(choose_refinement(straight, x, y).trials.size() == 1 + refinement_candidates().size());
  CHECK_ERROR(DataError, Cdml{.steps = 1}.fit(x, y).metric.to_mahalanobis(), "degree 2");
}

TEST_CASE("The identity rule blends any model with its scaled rows, at the same spread") {
  auto [x, y] = blobs<double>(120, 5, 4, 3, 2);
  x.col(1) *= 1000;
  const Matrix<double> z = ScaledEuclidean{}.fit(x).metric.embed(x);
  const Matrix<double> plain = distance_table(Euclidean<double>(5), z).cwiseAbs2();
  const Refinement how{.strength = 0.3};
  const auto check = [&](const auto& model, const std::string& source, double tolerance) {
    const Matrix<double> learned = distance_table(model, x).cwiseAbs2();
    const Matrix<double> expected = 0.7 * learned + 0.3 * learned.sum() / plain.sum() * plain;
    CHECK(relative_error(distance_table(how.apply(model, x).metric, x).cwiseAbs2(), expected) <
          1e-9);
    std::stringstream file;
    save(model, file);
    const auto [refined, report] = how.apply(load<double>(file));
    CHECK(report.stretch_source == source);
    CHECK(relative_error(distance_table(refined, x).cwiseAbs2(), expected) < tolerance);
  };
  check(Cdml{.steps = 40}.fit(x, y).metric, "the training rows", 1e-9);
  check(Rkml{.landmarks = 120}.fit(x, y).metric, "the landmarks", 0.3);
  check(AdaptiveRkml{}.fit(x, y).metric, "random rows", 0.4);

  const auto linear = Lfda{}.fit(x, y).metric;
  CHECK(same_bits(how.apply(AnyMetric<double>(linear)).metric.embed(x),
                  how.apply(linear).metric.embed(x)));
  CHECK_ERROR(OptionError, Refinement{Refinement::Rule::random}.apply(Euclidean<double>(2)),
              "needs a Mahalanobis");
}

TEST_CASE("The scores of a sweep over any model are those of its blends") {
  const Sample<double> seen = embeddings<double>(120, 12, 6, 0.5, 1);
  const Sample<double> unseen = embeddings<double>(120, 12, 12, 0.5, 2);
  const auto check = [&](const auto& model) {
    const auto choice = choose_refinement(model, unseen.x, unseen.y);
    REQUIRE(choice.trials.size() == 11);
    for (const auto& [how, scores] : choice.trials)
      CHECK(scores.map ==
            Approx(evaluate_retrieval(how.apply(model, unseen.x).metric, unseen.x, unseen.y).map));
    CHECK(choice.best > 0);
    CHECK(evaluate_retrieval(choice.metric, unseen.x, unseen.y).map_at_r ==
          Approx(choice.trials[choice.best].scores.map_at_r));
  };
  check(Cdml{.steps = 40}.fit(seen.x, seen.y).metric);
  check(Normalized(Rkml{}.fit(seen.x, seen.y).metric));
  check(Auto{.effort = 0.1}.fit(seen.x, seen.y).metric);
}

}  // namespace mensura::test
