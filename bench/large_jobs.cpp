#include <benchmark/benchmark.h>

#include "data_sets.hpp"

// Whole jobs that take many seconds, on all threads, in float.

namespace mensura::bench {
namespace {

/// Chooses a refinement of a 512 x 2,048 layer, on 2,000 rows in 100 classes.
void job_refinement(benchmark::State& state, bool identity_only) {
  const Sample held_out = test::blobs<float>(2000, 2048, 100, 2048, 0.3);
  const Normalized layer(
      Mahalanobis<float>::from_factor(detail::Random(1).normal_matrix<float>(512, 2048)));
  RefinementSweep sweep;
  std::erase_if(sweep.candidates, [&](const Refinement& candidate) {
    return identity_only && candidate.rule != Refinement::Rule::identity;
  });
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(choose_refinement(layer, held_out.x, held_out.y, sweep));
}
BENCHMARK_CAPTURE(job_refinement, identity_rule, true)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(job_refinement, all_rules, false)->Unit(benchmark::kSecond);

/// Ranks 120,000 rows in 6 overlapping classes for each of them.
void job_retrieval(benchmark::State& state) {
  const Sample all = test::blobs<float>(120000, 16, 6, 16, 1);
  for ([[maybe_unused]] auto _ : state)
    benchmark::DoNotOptimize(evaluate_retrieval(Euclidean<float>(16), all.x, all.y));
}
BENCHMARK(job_retrieval)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace mensura::bench
