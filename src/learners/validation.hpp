#pragma once

#include <mensura/train/early_stopping.hpp>

#include "../instances/search.hpp"

namespace mensura::detail {

MENSURA_EXTERN(hold_out_validation, Labels);
MENSURA_EXTERN(hold_out_validation, Targets);
MENSURA_EXTERN(hold_out_validation, Pairs);
MENSURA_EXTERN(hold_out_validation, Triplets);

}  // namespace mensura::detail
