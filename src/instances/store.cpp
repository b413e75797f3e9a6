#include "store.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(decode_model);
MENSURA_INSTANTIATE(write_index);
MENSURA_INSTANTIATE(read_index);

}  // namespace mensura::detail
