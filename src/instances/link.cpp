// What a program gets just by linking the toolkit. Each of its files calls this before `main`.

#include <mensura/core/toolkit_link.hpp>

#ifdef MENSURA_ZLIB
#include "inflate.hpp"
#endif

namespace mensura::detail {

template <int EigenAlignment>
bool build_mensura_compiled_with_the_same_processor_flags() noexcept {  // NOLINT(*-internal-linkage)
#ifdef MENSURA_ZLIB
  if (inflate == refuse_compressed)
    inflate = inflate_with_zlib;  // Later, threads may be reading it.
#endif
  return true;
}
template bool
build_mensura_compiled_with_the_same_processor_flags<EIGEN_DEFAULT_ALIGN_BYTES>() noexcept;

}  // namespace mensura::detail
