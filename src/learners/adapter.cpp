#include "adapter.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_adapter, Labels);
MENSURA_INSTANTIATE(fit_adapter, Pairs);
MENSURA_INSTANTIATE(fit_adapter, Triplets);
MENSURA_INSTANTIATE(fit_adapter, StackedMatches);

}  // namespace mensura::detail
