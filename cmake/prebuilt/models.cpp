#include <mensura/io/model_file.hpp>

namespace mensura::detail {

MENSURA_INSTANTIATE(symmetric_eigen);
MENSURA_INSTANTIATE(decode_model);

}  // namespace mensura::detail
