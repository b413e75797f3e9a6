#pragma once

#include <mensura/simd/dispatch.hpp>

#include "instantiate.hpp"

namespace mensura::detail::simd {

extern template const LinearKernels<float>& table_in_use();
extern template const LinearKernels<double>& table_in_use();
extern template const SimilarityKernels<float>& table_in_use();
extern template const SimilarityKernels<double>& table_in_use();
extern template const SieveKernels& table_in_use();
extern template const Kernels<float>& table_in_use();
extern template const Kernels<double>& table_in_use();

}  // namespace mensura::detail::simd
