#pragma once

#include <Eigen/Core>

#include <mensura/core/version.hpp>

#ifdef MENSURA_LINKS_TOOLKIT  // The CMake target mensura::compiled defines it.

namespace mensura::detail {

// Eigen allocates according to the processor flags, so a matrix that passes between files built
// with different ones corrupts the heap. This turns that into a linker error that names the cure.
template <int EigenAlignment>
bool build_mensura_compiled_with_the_same_processor_flags() noexcept;

[[maybe_unused]] static const bool is_toolkit_linked =
    build_mensura_compiled_with_the_same_processor_flags<EIGEN_DEFAULT_ALIGN_BYTES>();

}  // namespace mensura::detail

#endif
