#pragma once

#include <mensura/learn/adapter.hpp>

#include "../instances/search.hpp"

namespace mensura::detail {

MENSURA_EXTERN(fit_adapter, Labels);
MENSURA_EXTERN(fit_adapter, Pairs);
MENSURA_EXTERN(fit_adapter, Triplets);
MENSURA_EXTERN(fit_adapter, StackedMatches);

}  // namespace mensura::detail
