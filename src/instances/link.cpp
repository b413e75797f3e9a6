// What a program gets just by linking the toolkit. Each of its files calls this before `main`.

#include <mensura/core/toolkit_link.hpp>

#ifdef MENSURA_ZLIB
#include "inflate.hpp"
#endif

namespace mensura::detail {

template <int EigenAlignment>
bool build_mensura_compiled_with_the_same_processor_flags() noexcept {
#ifdef MENSURA_ZLIB
  inflate = inflate_with_zlib;
#endif
  return true;
}
template bool
build_mensura_compiled_with_the_same_processor_flags<EIGEN_DEFAULT_ALIGN_BYTES>() noexcept;

}  // namespace mensura::detail
