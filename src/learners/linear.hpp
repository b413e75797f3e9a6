#pragma once

#include <mensura/learn/itml.hpp>
#include <mensura/learn/kissme.hpp>
#include <mensura/learn/lfda.hpp>
#include <mensura/learn/lmnn.hpp>
#include <mensura/learn/lsml.hpp>
#include <mensura/learn/mlkr.hpp>
#include <mensura/learn/mmc.hpp>
#include <mensura/learn/nca.hpp>
#include <mensura/learn/rca.hpp>
#include <mensura/learn/scml.hpp>
#include <mensura/learn/sdml.hpp>
#include <mensura/learn/whitening.hpp>

#include "../instances/search.hpp"

namespace mensura::detail {

MENSURA_EXTERN(fit_itml);
MENSURA_EXTERN(fit_kissme);
MENSURA_EXTERN(fit_lfda);
MENSURA_EXTERN(fit_lmnn);
MENSURA_EXTERN(fit_lsml);
MENSURA_EXTERN(fit_mlkr);
MENSURA_EXTERN(fit_mmc);
MENSURA_EXTERN(fit_nca);
MENSURA_EXTERN(fit_rca);
MENSURA_EXTERN(fit_scml);
MENSURA_EXTERN(fit_sdml);
MENSURA_EXTERN(fit_whitening);

}  // namespace mensura::detail
