#include <set>

#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/mahalanobis.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

TEST_CASE("A cap gives the widest supported instruction set that is not above it", "[simd]") {
  const InstructionSetCap restore(InstructionSet::avx512);
  const std::vector<InstructionSet> sets = supported_instruction_sets();
  REQUIRE(sets.front() == InstructionSet::scalar);
  CHECK(instruction_set() == sets.back());
  std::set<const void*> tables;
  for (const InstructionSet set : sets) {
    CHECK(cap_instruction_set(set) == set);
    CHECK(instruction_set() == set);
    tables.insert(&detail::kernels<float>());
  }
  CHECK(tables.size() == sets.size());
#ifdef MENSURA_SIMD_X86
  CHECK(cap_instruction_set(InstructionSet::neon) == InstructionSet::sse2);
#endif
  CHECK(to_string(InstructionSet::avx2) == "avx2");
}

TEST_CASE("Models and indexes that one instruction set built work under any other", "[simd]") {
  const Matrix<float> x = random_matrix<float>(700, 21, 2);
  const Matrix<float> factor = random_matrix<float>(37, 21);
  const NeighbourIndex index(Mahalanobis<float>::from_factor(factor), x);
  const auto curves =
      Curvilinear<float>::from_coefficients({factor.topRows(2), factor.bottomRows(2)});
  const Matrix<float> along_curves = curves.embed(x);
  const Matrix<Index> nearest = index.search(x, 2).ids;

  ON_EACH_INSTRUCTION_SET();
  CHECK(relative_error(index.metric().embed(x), plain_product<float>(x, factor.transpose())) <
        1e-5);
  CHECK(relative_error(curves.embed(x), along_curves) < 1e-4);
  CHECK(index.search(x, 2).ids == nearest);
}

}  // namespace mensura::test
