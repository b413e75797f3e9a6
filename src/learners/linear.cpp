#include "linear.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_itml);
MENSURA_INSTANTIATE(fit_kissme);
MENSURA_INSTANTIATE(fit_lfda);
MENSURA_INSTANTIATE(fit_lmnn);
MENSURA_INSTANTIATE(fit_lsml);
MENSURA_INSTANTIATE(fit_mlkr);
MENSURA_INSTANTIATE(fit_mmc);
MENSURA_INSTANTIATE(fit_nca);
MENSURA_INSTANTIATE(fit_rca);
MENSURA_INSTANTIATE(fit_scml);
MENSURA_INSTANTIATE(fit_sdml);
MENSURA_INSTANTIATE(fit_whitening);

}  // namespace mensura::detail
