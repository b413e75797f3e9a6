#include "kernel.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_nystrom);
MENSURA_INSTANTIATE(set_up_rkml);
MENSURA_INSTANTIATE(solve_rkml);
MENSURA_INSTANTIATE(fit_rkml);

}  // namespace mensura::detail
