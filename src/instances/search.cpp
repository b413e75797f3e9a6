#include "search.hpp"

namespace mensura::detail {

MENSURA_INSTANTIATE(bank_of);
MENSURA_INSTANTIATE(trace_field);
MENSURA_INSTANTIATE(trace_sparse_field);
MENSURA_INSTANTIATE(with_added);
MENSURA_INSTANTIATE(with_replaced);
MENSURA_INSTANTIATE(with_removed);
MENSURA_INSTANTIATE(scan);
MENSURA_INSTANTIATE(k_nearest);
MENSURA_INSTANTIATE(search_reranked);
MENSURA_INSTANTIATE(score_points);
MENSURA_INSTANTIATE(complete_relations);
MENSURA_INSTANTIATE(cluster_points);
MENSURA_INSTANTIATE(near_pairs);

}  // namespace mensura::detail
