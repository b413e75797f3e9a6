#include "auto.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(set_up_adaptive_rkml);
MENSURA_INSTANTIATE(fit_adaptive_rkml);
MENSURA_INSTANTIATE(fit_column_weights, Labels);
MENSURA_INSTANTIATE(fit_column_weights, Tags);
MENSURA_INSTANTIATE(fit_column_weights, Targets);
MENSURA_INSTANTIATE(fit_network, Labels);
MENSURA_INSTANTIATE(fit_network, Tags);
MENSURA_INSTANTIATE(fit_network, Targets);
MENSURA_INSTANTIATE(fit_auto, Labels);
MENSURA_INSTANTIATE(fit_auto, Tags);
MENSURA_INSTANTIATE(fit_auto, Targets);
MENSURA_INSTANTIATE(fit_auto, Pairs);
MENSURA_INSTANTIATE(fit_auto, Triplets);

}  // namespace mensura::detail
