#include "learners.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_learner);

}  // namespace mensura::detail
