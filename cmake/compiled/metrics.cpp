
#include <mensura/evaluate/retrieval.hpp>
#include <mensura/store/model_file.hpp>

namespace mensura::detail {

template <int EigenAlignment>
bool build_mensura_compiled_with_the_same_processor_flags() {  // NOLINT(*-internal-linkage)
  return true;
}
template bool build_mensura_compiled_with_the_same_processor_flags<EIGEN_DEFAULT_ALIGN_BYTES>();

MENSURA_INSTANTIATE(bank_of);
MENSURA_INSTANTIATE(trace_field);
MENSURA_INSTANTIATE(trace_sparse_field);
MENSURA_INSTANTIATE(search_reranked);
MENSURA_INSTANTIATE(score_points);
MENSURA_INSTANTIATE(decode_model);

}  // namespace mensura::detail
