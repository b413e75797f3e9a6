#include <mensura/model/compare-inl.hpp>
#include <mensura/model/fit-inl.hpp>

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_learner);

}  // namespace mensura::detail
