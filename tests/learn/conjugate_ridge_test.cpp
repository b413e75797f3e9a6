#include <mensura/data/selected_rows.hpp>
#include <mensura/learn/rkml.hpp>

#include "learners/auto.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("Conjugate gradients reach the regression that the accumulator solves", "[slow]") {
  const Matrix<float> x = random_matrix<float>(8000, 6);
  Labels y;
  for (Index i = 0; i < x.rows(); ++i) y.push_back(x(i, 0) * x(i, 1) > 0 ? 2 : i % 2);
  for (const double bandwidth : {0.5, 8.0}) {  // The second is so flat that rounding matters.
    CAPTURE(bandwidth);
    const Rkml learner{.kernel = Kernel::rbf(bandwidth),
                       .landmarks = 1000,
                       .ridge = 0.1,
                       .landmark_choice = LandmarkChoice::random};
    bool has_iterated = false;
    const auto [metric, report] = learner.fit(x, y, {.progress = [&](const Progress& progress) {
                                                has_iterated =
                                                    has_iterated || progress.stage == "solving";
                                              }});
    RkmlAccumulator<float> sums = learner.accumulator(x, y);
    sums.add(x, y);
    const auto [exact, of_exact] = sums.solve();
    CHECK(has_iterated);
    const SelectedRows streamed(x, detail::first_indices(x.rows()));
    CHECK(same_bits(learner.fit(streamed, y).metric.weights(), metric.weights()));
    CHECK(report.last_loss.value_or(0) == Approx(of_exact.last_loss.value_or(1)).epsilon(0.005));
    CHECK((metric.embed(x) - exact.embed(x)).norm() < 0.02 * exact.embed(x).norm());
  }
}

}  // namespace mensura::test
