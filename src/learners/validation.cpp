#include "validation.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(hold_out_validation, Labels);
MENSURA_INSTANTIATE(hold_out_validation, Targets);
MENSURA_INSTANTIATE(hold_out_validation, Pairs);
MENSURA_INSTANTIATE(hold_out_validation, Triplets);

}  // namespace mensura::detail
