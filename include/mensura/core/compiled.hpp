#pragma once

#include <Eigen/Core>

#include <mensura/core/version.hpp>

// The one switch between the headers alone and the CMake target mensura::compiled, which defines
// MENSURA_USE_COMPILED and builds the sources in cmake/compiled/.
//
// NAME.hpp declares, and NAME-inl.hpp has the definitions, each marked MENSURA_FUNC. With the
// headers alone the first includes the second, and the definitions are inline. MENSURA_COMPILED
// follows a template that the library holds for float and for double.

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name
#define MENSURA_DECLARE(prefix, function, ...) \
  prefix decltype(function<__VA_ARGS__>) function<__VA_ARGS__>

/// A function for float and for double, followed by any further template arguments.
#define MENSURA_FOR_BOTH(prefix, function, ...)                        \
  MENSURA_DECLARE(prefix, function, float __VA_OPT__(, ) __VA_ARGS__); \
  MENSURA_DECLARE(prefix, function, double __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#define MENSURA_INSTANTIATE(...) MENSURA_FOR_BOTH(template, __VA_ARGS__)

#ifndef MENSURA_USE_COMPILED
#define MENSURA_FUNC inline
#define MENSURA_COMPILED(...) static_assert(true)
#else
#define MENSURA_FUNC
#define MENSURA_COMPILED(...) MENSURA_FOR_BOTH(extern template, __VA_ARGS__)

namespace mensura::detail {

// Eigen allocates according to the processor flags, so a matrix that passes between files built
// with different ones corrupts the heap. This turns that into a linker error that names the cure.
template <int EigenAlignment>
bool build_mensura_compiled_with_the_same_processor_flags();

// NOLINTNEXTLINE(*-throwing-static-initialization): it only returns true.
[[maybe_unused]] static const bool has_same_processor_flags =
    build_mensura_compiled_with_the_same_processor_flags<EIGEN_DEFAULT_ALIGN_BYTES>();

}  // namespace mensura::detail
#endif
