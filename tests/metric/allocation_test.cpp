#include "support/learners.hpp"

// Counts calls of malloc and aligned_alloc, through which Eigen and `new` allocate. That takes
// glibc, and no sanitizer, since those bring their own.
#if defined(__GLIBC__) && !defined(MENSURA_SANITIZED)

namespace {
thread_local long allocations = 0;
}

// NOLINTBEGIN(*-reserved-identifier, readability-inconsistent-declaration-parameter-name)
extern "C" void* __libc_malloc(std::size_t size);
extern "C" void* malloc(std::size_t size) noexcept {
  ++allocations;
  return __libc_malloc(size);
}
extern "C" void* __libc_memalign(std::size_t alignment, std::size_t size);
extern "C" void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  ++allocations;
  return __libc_memalign(alignment, size);
}
// NOLINTEND(*-reserved-identifier, readability-inconsistent-declaration-parameter-name)

namespace mensura::test {

TEST_CASE("Embedding into a buffer, and a distance, allocate nothing once warm") {
  const auto [x, y] = blobs<float>(200, 5, 3, 2, 2);
  for (const TestedLearner<float>& learner : all_learners<float>()) {
    INFO(learner.name);
    const long at_start = allocations;
    const AnyMetric<float> metric = learner.fit(x, y).metric;
    REQUIRE(allocations > at_start);
    Matrix<float> out(200, metric.output_dimension());
    long when_warm = 0;
    for (int round = 0; round < 2; ++round) {
      when_warm = allocations;
      metric.embed(x, out, {.threads = 1});
      metric.embed(detail::row_span(x, 0), detail::row_span(out, 0));
      out(0, 0) = metric.distance(x.row(0), x.row(1));
    }
    const long added = allocations - when_warm;
    CHECK(added == 0);
  }
}

}  // namespace mensura::test

#endif
