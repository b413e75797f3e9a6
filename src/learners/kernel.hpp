#pragma once

#include <mensura/learn/nystrom.hpp>
#include <mensura/learn/rkml.hpp>

#include "../instances/search.hpp"

namespace mensura::detail {

MENSURA_EXTERN(fit_nystrom);
MENSURA_EXTERN(set_up_rkml);
MENSURA_EXTERN(solve_rkml);
MENSURA_EXTERN(fit_rkml);

}  // namespace mensura::detail
