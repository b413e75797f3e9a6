#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <vector>

#include <mensura/search/point_store.hpp>
#include <mensura/search/sparse_sieve.hpp>

// Exact search in a `PointStore`. Here a point's id is its position.

namespace mensura::detail {

template <Real S>
struct Search {
  const Points<S>& queries;        ///< In the form of the stored points.
  std::span<const Index> own_ids;  ///< Empty, or for each query an id that it must not find.
  const SearchLimits& limits;
  Dissimilarity<S> dissimilarity;
  /// Takes each query's neighbours, on any thread.
  std::function<void(Index, std::vector<Neighbour<S>>)> deliver;
  /// Whether all points that are as near as the k-th are delivered too.
  bool keeps_ties = false;
  /// If it is set: whether a query must not find a point. It is called on any thread.
  std::function<bool(Index query, Index id)> is_barred{};
};

/// For each of a block of `queries`, the nearest points on a block of `pages`. `allowed` is empty,
/// or has an entry for each point.
template <Real S>
std::vector<NearestList<S>> nearest_on_pages(const PointStore<S>& store, const Search<S>& search,
                                             Block queries, Block pages,
                                             const std::vector<bool>& allowed,
                                             const Workers& workers) {
  const Index k = search.limits.k.value_or(std::numeric_limits<Index>::max());
  const auto radius = static_cast<S>(
      std::clamp<double>(search.limits.radius.value_or(largest<S>), -largest<S>, largest<S>));
  std::vector<NearestList<S>> lists;
  for (Index i = queries.first; i < queries.first + queries.size; ++i)
    lists.emplace_back(k, radius, search.own_ids.empty() ? -1 : search.own_ids[i],
                       search.keeps_ties);
  std::optional<Sieve<S>> sieve;
  if (store.has_sieve()) sieve.emplace(store.frame, search.queries.dense, queries.first, lists);
  std::optional<SparseQueries<S>> sparse;
  if (store.is_sparse())
    sparse.emplace(search.queries.middle_rows(queries.first, queries.size).nonzeros());

  for (const Page<S>& page : std::span(store.pages).subspan(pages.first, pages.size)) {
    const auto next_copy = [&](Index j) { return sieve ? page.sieved->next_copy(j) : -1; };
    const auto measure = [&](Index i, Index j) {
      const auto is_allowed = [&](Index point) {
        return (allowed.empty() || allowed[page.first + point]) &&
               !(search.is_barred && search.is_barred(queries.first + i, page.first + point));
      };
      while (j >= 0 && !is_allowed(j)) j = next_copy(j);
      if (j < 0) return;
      const S distance = dissimilarity_between(search.dissimilarity, search.queries,
                                               queries.first + i, *page.points, j);
      while (j >= 0 && (!is_allowed(j) || lists[i].offer({distance, page.first + j})))
        j = next_copy(j);
    };
    workers.check_stop();
    if (sieve) sieve->sift(*page.sieved, measure);
    if (const auto& points = page.points->sparse; points && sparse)
      sift_sparse<S>(*sparse, *points, lists, measure);
    for (Index i = 0; i < queries.size && !sieve && !sparse; ++i) {
      workers.check_stop();  // A user's own distance may be slow.
      for (Index j = 0; j < page.points->rows(); ++j) measure(i, j);
    }
  }
  return lists;
}

/// How a search is cut up for the threads. Its results are the same under any cut.
struct ScanPlan {
  Index queries_per_block;
  Index page_groups;
};

template <Real S>
ScanPlan plan_scan(const PointStore<S>& store, const Search<S>& search, const Workers& workers) {
  const Index queries = search.queries.rows();
  // A thread is worth waking for a megabyte of codes, counted once for each tile of queries.
  const double work = static_cast<double>(store.size()) *
                      static_cast<double>(store.is_sparse() ? 256 : store.width() + 16) *
                      static_cast<double>(ceil_divide(queries, tile_rows));
  if (work < 0x1p21) return {rows_per_block, 1};
  const Index threads = std::min<Index>(workers.threads(), static_cast<Index>(work * 0x1p-20));
  // Each block reads all pages from memory, so large blocks are best, while all threads get a few
  // and the lists stay small.
  const Index most = search.limits.k.value_or(1000) <= 100 ? 4 : 1;
  const Index size =
      rows_per_block * std::clamp<Index>(queries / (rows_per_block * 4 * threads), 1, most);
  return {size, std::max<Index>(threads / ceil_divide(queries, size), 1)};
}

/// One pass over the stored points for each block of queries. If there are fewer blocks than
/// threads, these share the pages.
template <Real S>
void scan(const PointStore<S>& store, const Search<S>& search, const Workers& workers) {
  std::vector<bool> allowed;
  for (Index id = 0; id < store.size() && search.limits.filter; ++id)
    allowed.push_back(search.limits.filter(id));
  const ScanPlan plan = plan_scan(store, search, workers);
  const Index pages = std::ssize(store.pages);
  const Index pages_per_group = std::max<Index>(ceil_divide(pages, plan.page_groups), 1);
  for_each_block(search.queries.rows(), plan.queries_per_block, workers, [&](Block queries) {
    std::vector<std::vector<NearestList<S>>> lists(ceil_divide(pages, pages_per_group));
    for_each_block(pages, pages_per_group, workers, [&](Block group) {
      lists[group.index] = nearest_on_pages(store, search, queries, group, allowed, workers);
    });
    for (Index i = 0; i < queries.size; ++i) {
      for (std::size_t group = 1; group < lists.size(); ++group) {
        for (const Neighbour<S>& other : lists[group][i].take()) lists[0][i].offer(other);
      }
      search.deliver(queries.first + i,
                     lists.empty() ? std::vector<Neighbour<S>>() : lists[0][i].take());
    }
  });
}
MENSURA_COMPILED(scan);

/// The `k` nearest points of each query, or all if there are fewer.
template <Real S>
Neighbours<S> k_nearest(const PointStore<S>& store, const Points<S>& queries,
                        std::span<const Index> own_ids, Index k,
                        const Dissimilarity<S>& dissimilarity, const Workers& workers) {
  k = std::min(k, std::max<Index>(store.size() - (own_ids.empty() ? 0 : 1), 0));
  check_memory(static_cast<double>(queries.rows()) * k * (sizeof(Index) + sizeof(S)),
               "the neighbours");
  Neighbours<S> found{Matrix<Index>(queries.rows(), k), Matrix<S>(queries.rows(), k)};
  const auto keep = [&](Index query, const std::vector<Neighbour<S>>& nearest) {
    set_neighbours(found, query, nearest);
  };
  if (k > 0) scan<S>(store, {queries, own_ids, {.k = k}, dissimilarity, keep}, workers);
  return found;
}
MENSURA_COMPILED(k_nearest);

}  // namespace mensura::detail
