#include <mensura/learn/cdml.hpp>

namespace mensura::detail {

MENSURA_INSTANTIATE(fit_cdml);

}  // namespace mensura::detail
