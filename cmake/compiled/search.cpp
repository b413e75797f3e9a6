#include <mensura/search/clustering.hpp>
#include <mensura/search/duplicates.hpp>
#include <mensura/search/scan.hpp>
#include <mensura/split/splitter.hpp>
#include <mensura/store/index_format.hpp>

namespace mensura::detail {

MENSURA_INSTANTIATE(with_added);
MENSURA_INSTANTIATE(with_replaced);
MENSURA_INSTANTIATE(with_removed);
MENSURA_INSTANTIATE(scan);
MENSURA_INSTANTIATE(k_nearest);
MENSURA_INSTANTIATE(complete_relations);
MENSURA_INSTANTIATE(cluster_points);
MENSURA_INSTANTIATE(near_pairs);
MENSURA_INSTANTIATE(write_index);
MENSURA_INSTANTIATE(read_index);

}  // namespace mensura::detail
