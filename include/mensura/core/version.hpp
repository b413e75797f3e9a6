#pragma once

// #error would go on to thousands more errors. A missing file ends the compilation with this one.
#if __cplusplus < 202002L && (!defined(_MSVC_LANG) || _MSVC_LANG < 202002L)
#include "Mensura needs C++20. Compile with -std=c++20"
#endif

// The internals, which hold all that is shared within a process, carry the release in their
// symbols. So two libraries that were built on different releases never mix them up. Every later
// `namespace mensura::detail` reopens this one.
namespace mensura {
inline namespace v2_1 {
namespace detail {}
}  // namespace v2_1
}  // namespace mensura
