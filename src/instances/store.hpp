#pragma once

#include <mensura/store/index_format.hpp>

#include "search.hpp"

namespace mensura::detail {

MENSURA_EXTERN(decode_model);
MENSURA_EXTERN(write_index);
MENSURA_EXTERN(read_index);

}  // namespace mensura::detail
