#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include <mensura/search/point_store.hpp>

namespace mensura::detail {

template <Real S>
struct Search {
  const Matrix<S>& queries;
  std::span<const Index> own_ids;  ///< Empty, or for each query an id that it must not find.
  const SearchLimits& limits;
  Separation<S> separation;
  /// Takes each query's neighbours, on any thread.
  std::function<void(Index, std::vector<Neighbour<S>>)> deliver;
};

/// Offers a list for each of a `block` of queries every point that could get in. `allowed` is
/// empty, or has an entry for each point.
template <Real S>
void fill_lists(const PointStore<S>& store, const Search<S>& search, Block block,
                const std::vector<bool>& allowed, std::span<NearestList<S>> lists,
                const Workers& workers) {
  std::optional<Sieve<S>> sieve;
  if (store.is_euclidean && store.size > 0) sieve.emplace(store.frame, search.queries, block);
  Index passed = 0;
  for (const Page<S>& page : store.pages) {
    const auto is_allowed = [&](Index j) { return allowed.empty() || allowed[passed + j]; };
    const auto next_copy = [&](Index j) { return sieve ? page.sieved.next_copy[j] : -1; };
    const auto measure = [&](Index i, Index j) {
      while (j >= 0 && !is_allowed(j)) j = next_copy(j);
      if (j < 0) return;
      const std::span query = row_span(search.queries, block.first + i);
      const std::span point = row_span(page.points, j);
      const S distance = sieve ? row_distance(query, point) : search.separation(query, point);
      while (j >= 0 && (!is_allowed(j) || lists[i].offer({distance, page.ids[j]})))
        j = next_copy(j);
    };
    workers.check_stop();
    if (sieve) sieve->sift(page.sieved, lists, measure);
    for (Index i = 0; i < block.size && !sieve; ++i) {
      workers.check_stop();  // A user's own distance may be slow.
      for (Index j = 0; j < page.points.rows(); ++j) measure(i, j);
    }
    passed += page.points.rows();
  }
}

/// One pass over the stored points for each block of queries.
template <Real S>
void scan(const PointStore<S>& store, const Search<S>& search, const Workers& workers) {
  const SearchLimits& limits = search.limits;
  std::vector<bool> allowed;
  if (limits.filter) {
    for (const Page<S>& page : store.pages) {
      for (const Index id : page.ids) allowed.push_back(limits.filter(id));
    }
  }
  const Index k = limits.k.value_or(std::numeric_limits<Index>::max());
  const auto radius = static_cast<S>(
      std::clamp<double>(limits.radius.value_or(largest<S>), -largest<S>, largest<S>));
  for_each_block(search.queries.rows(), rows_per_block, workers, [&](Block block) {
    std::vector<NearestList<S>> lists;
    for (Index i = block.first; i < block.first + block.size; ++i)
      lists.emplace_back(k, radius, search.own_ids.empty() ? -1 : search.own_ids[i]);
    fill_lists<S>(store, search, block, allowed, lists, workers);
    for (Index i = 0; i < block.size; ++i) search.deliver(block.first + i, lists[i].take());
  });
}
MENSURA_COMPILED(scan);

}  // namespace mensura::detail
