#pragma once

#include <mensura/simd/codes.hpp>
#include <mensura/simd/kernels.hpp>

namespace mensura::detail::simd {

template <class Table>
const Table& table_in_use();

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

#ifndef MENSURA_USE_COMPILED
#include <mensura/simd/targets.hpp>
#endif
