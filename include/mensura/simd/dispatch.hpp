#pragma once

#include <mensura/simd/targets.hpp>

namespace mensura::detail::simd {

/// The hot loops of the instruction set in use.
template <Lane S>
const Kernels<S>& kernels() {
  return table_in_use<Kernels<S>>();
}

template <Lane S>
const LinearKernels<S>& linear_kernels() {
  return table_in_use<LinearKernels<S>>();
}

template <Lane S>
const SimilarityKernels<S>& similarity_kernels() {
  return table_in_use<SimilarityKernels<S>>();
}

/// With the processor's 8-bit dot products, if it has them. The results are the same.
inline SieveKernels sieve_kernels() {
#ifdef MENSURA_SIMD_X86
  if (instruction_set() == InstructionSet::avx512 && __builtin_cpu_supports("avx512vnni"))
    return {avx512::vnni::sift, avx512::vnni::sift_sum, avx512::vnni::terms_in_sum};
#endif
  return table_in_use<SieveKernels>();
}

}  // namespace mensura::detail::simd
