#pragma once

#include <mensura/evaluate/retrieval.hpp>
#include <mensura/numeric/curve_bank.hpp>
#include <mensura/search/clustering.hpp>
#include <mensura/search/duplicates.hpp>
#include <mensura/search/scan.hpp>
#include <mensura/split/splitter.hpp>

#include "kernels.hpp"

namespace mensura::detail {

MENSURA_EXTERN(bank_of);
MENSURA_EXTERN(trace_field);
MENSURA_EXTERN(trace_sparse_field);
MENSURA_EXTERN(with_added);
MENSURA_EXTERN(with_replaced);
MENSURA_EXTERN(with_removed);
MENSURA_EXTERN(scan);
MENSURA_EXTERN(k_nearest);
MENSURA_EXTERN(search_reranked);
MENSURA_EXTERN(score_points);
MENSURA_EXTERN(complete_relations);
MENSURA_EXTERN(cluster_points);
MENSURA_EXTERN(near_pairs);

}  // namespace mensura::detail
