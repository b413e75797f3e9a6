#pragma once

#include <Eigen/Core>

// What keeps builds short.

/// Stands for `inline` before a function whose body is costly to compile, or before a class of
/// such. An inline function makes every includer instantiate the templates that it calls; a
/// template, only those that call it.
#define MENSURA_LAZY template <class = void>

// The slowest templates are also marked MENSURA_COMPILED. The CMake target mensura::compiled
// defines MENSURA_USE_COMPILED, and compiles them once, in cmake/compiled/.

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name
#define MENSURA_DECLARE(prefix, function, ...) \
  prefix decltype(function<__VA_ARGS__>) function<__VA_ARGS__>
/// A function for float and for double, followed by any further template arguments.
#define MENSURA_FOR_BOTH(prefix, function, ...)                        \
  MENSURA_DECLARE(prefix, function, float __VA_OPT__(, ) __VA_ARGS__); \
  MENSURA_DECLARE(prefix, function, double __VA_OPT__(, ) __VA_ARGS__)
#define MENSURA_INSTANTIATE(...) MENSURA_FOR_BOTH(template, __VA_ARGS__)

#ifndef MENSURA_USE_COMPILED
#define MENSURA_COMPILED(...) static_assert(true)
#define MENSURA_COMPILED_LAZY(function) static_assert(true)
#else
#define MENSURA_COMPILED(...) MENSURA_FOR_BOTH(extern template, __VA_ARGS__)
#define MENSURA_COMPILED_LAZY(function) extern template decltype(function<>) function<>
// NOLINTEND(bugprone-macro-parentheses)

namespace mensura::detail {

// Eigen allocates according to the processor flags, so a matrix that passes between files built
// with different ones corrupts the heap. This turns that into a linker error that names the cure.
template <int EigenAlignment>
bool build_mensura_compiled_with_the_same_processor_flags();

[[maybe_unused]] static const bool has_same_processor_flags =
    build_mensura_compiled_with_the_same_processor_flags<EIGEN_DEFAULT_ALIGN_BYTES>();

}  // namespace mensura::detail
#endif
