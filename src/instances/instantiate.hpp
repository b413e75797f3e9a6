#pragma once

// The toolkit compiles each of the library's slow templates once, for float and for double. A
// header lists some with MENSURA_EXTERN, so that the files that include it need not compile them
// again, and the source of the same name has MENSURA_INSTANTIATE. Further template arguments may
// follow.

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a template's name
#define MENSURA_INSTANCE(prefix, function, ...) \
  prefix decltype(function<__VA_ARGS__>) function<__VA_ARGS__>

#define MENSURA_FOR_BOTH(prefix, function, ...)                         \
  MENSURA_INSTANCE(prefix, function, float __VA_OPT__(, ) __VA_ARGS__); \
  MENSURA_INSTANCE(prefix, function, double __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

#define MENSURA_EXTERN(...) MENSURA_FOR_BOTH(extern template, __VA_ARGS__)
#define MENSURA_INSTANTIATE(...) MENSURA_FOR_BOTH(template, __VA_ARGS__)
