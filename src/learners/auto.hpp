#pragma once

#include <mensura/learn/auto.hpp>
#include <mensura/learn/network.hpp>

#include "adapter.hpp"
#include "cdml.hpp"
#include "kernel.hpp"
#include "linear.hpp"
#include "validation.hpp"

namespace mensura::detail {

MENSURA_EXTERN(set_up_adaptive_rkml);
MENSURA_EXTERN(fit_adaptive_rkml);
MENSURA_EXTERN(fit_column_weights, Labels);
MENSURA_EXTERN(fit_column_weights, Tags);
MENSURA_EXTERN(fit_column_weights, Targets);
MENSURA_EXTERN(fit_network, Labels);
MENSURA_EXTERN(fit_network, Tags);
MENSURA_EXTERN(fit_network, Targets);
MENSURA_EXTERN(fit_auto, Labels);
MENSURA_EXTERN(fit_auto, Tags);
MENSURA_EXTERN(fit_auto, Targets);
MENSURA_EXTERN(fit_auto, Pairs);
MENSURA_EXTERN(fit_auto, Triplets);

}  // namespace mensura::detail
