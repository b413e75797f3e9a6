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

}  // namespace mensura::detail::simd
