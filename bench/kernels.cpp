#include <benchmark/benchmark.h>

#include "companion_baseline.hpp"
#include "data_sets.hpp"

// The kernels on one thread, in float.

namespace mensura::bench {
namespace {

const Sample& letter() {
  static const Sample sample = [] {
    auto [rows, labels, columns] = read_csv<float>(MENSURA_LETTER_CSV);
    return Sample{std::move(rows), std::move(labels)};
  }();
  return sample;
}

/// Curves as training leaves them, which is what the fast path has to prove.
const Curvilinear<float>& letter_curves(int degree) {
  static std::map<int, Curvilinear<float>> trained;
  if (!trained.contains(degree)) {
    const Cdml learner{.degree = degree,
                       .steps = degree > 3 ? std::optional<Index>(10) : std::nullopt};
    trained.emplace(degree, learner.fit(letter().x, letter().y).metric);
  }
  return trained.at(degree);
}

void count_time_per(const char* item, benchmark::State& state, Index per_iteration) {
  state.counters[item] = {static_cast<double>(per_iteration),
                          benchmark::Counter::Flags(benchmark::Counter::kIsIterationInvariantRate |
                                                    benchmark::Counter::kInvert)};
}

void calibration(benchmark::State& state) {
  const Curvilinear<float>& metric = letter_curves(static_cast<int>(state.range(0)));
  const Matrix<float> rows = letter().x.topRows(state.range(0) > 3 ? 96 : 1920);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(metric.arc_lengths(rows, {.threads = 1}));
  count_time_per("point_and_curve", state, rows.rows() * metric.output_dimension());
}
BENCHMARK(calibration)->ArgName("degree")->Arg(1)->Arg(2)->Arg(3)->Arg(4)->Arg(10);

void calibration_by_companion_matrix(benchmark::State& state) {
  const Curvilinear<float>& metric = letter_curves(2);
  const std::vector<CompanionBaseline> curves(metric.coefficients().begin(),
                                              metric.coefficients().end());
  Matrix<float> rows = letter().x.topRows(96);
  const Matrix<float> ours = metric.arc_lengths(rows);
  metric.scaler().apply(rows);
  Matrix<float> arcs(rows.rows(), metric.output_dimension());
  for ([[maybe_unused]] auto _ : state) {
    for (Index i = 0; i < arcs.rows(); ++i) {
      for (Index j = 0; j < arcs.cols(); ++j) arcs(i, j) = curves[j].arc_length_to(rows.row(i));
    }
    benchmark::DoNotOptimize(arcs);
  }
  count_time_per("point_and_curve", state, arcs.size());
  state.counters["relative_difference"] = (arcs - ours).norm() / ours.norm();
}
BENCHMARK(calibration_by_companion_matrix);

}  // namespace
}  // namespace mensura::bench

BENCHMARK_MAIN();
