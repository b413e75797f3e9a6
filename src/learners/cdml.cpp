#include "cdml.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_cdml, Labels);
MENSURA_INSTANTIATE(fit_cdml, Pairs);
MENSURA_INSTANTIATE(fit_cdml, Triplets);

}  // namespace mensura::detail
