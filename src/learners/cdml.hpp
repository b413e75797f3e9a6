#pragma once

#include <mensura/learn/cdml.hpp>

#include "../instances/search.hpp"

namespace mensura::detail {

MENSURA_EXTERN(fit_cdml, Labels);
MENSURA_EXTERN(fit_cdml, Pairs);
MENSURA_EXTERN(fit_cdml, Triplets);

}  // namespace mensura::detail
