#pragma once

// The internals, which hold all that is shared within a process, carry the release in their
// symbols. So two libraries that were built on different releases never mix them up. Every later
// `namespace mensura::detail` reopens this one.
namespace mensura {
inline namespace v2_0 {
namespace detail {}
}  // namespace v2_0
}  // namespace mensura
