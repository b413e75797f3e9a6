#include "kernels.hpp"

namespace mensura::detail::simd {

template const LinearKernels<float>& table_in_use();
template const LinearKernels<double>& table_in_use();
template const SimilarityKernels<float>& table_in_use();
template const SimilarityKernels<double>& table_in_use();
template const SieveKernels& table_in_use();
template const Kernels<float>& table_in_use();
template const Kernels<double>& table_in_use();

}  // namespace mensura::detail::simd
