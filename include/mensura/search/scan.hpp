#pragma once

#include <functional>
#include <limits>
#include <numbers>
#include <numeric>
#include <optional>
#include <vector>

#include <mensura/search/head_sieve.hpp>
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

/// The nearest points of a block of queries, on some pages. It borrows its arguments.
template <Real S>
class PageScan {
 public:
  using Placed = typename PointStore<S>::Pages::Placed;

  /// `allowed` is empty, or has an entry for each point.
  PageScan(const Search<S>& search, Block queries, const std::vector<bool>& allowed,
           const Workers& workers)
      : search_(search), queries_(queries), allowed_(allowed), workers_(workers) {
    for (Index i = 0; i < queries.size; ++i) lists_.push_back(empty_list(i));
  }

  std::vector<NearestList<S>> run(const PointStore<S>& store, std::span<const Placed> pages) && {
    if (store.frames) {
      constexpr Index least_k_for_bets = 32;
      std::vector<Index> open = first_indices(queries_.size);
      by_codes(*store.frames, pages, open, search_.limits.k >= least_k_for_bets);
      std::erase_if(open, [&](Index i) { return !lists_[i].has_lost(); });
      for (const Index i : open) lists_[i] = empty_list(i);
      by_codes(*store.frames, pages, open, false);
    } else if (store.is_sparse()) {
      by_nonzeros(pages);
    } else {
      by_measuring_all(pages);
    }
    return std::move(lists_);
  }

 private:
  [[nodiscard]] NearestList<S> empty_list(Index i) const {
    const double radius = search_.limits.radius.value_or(largest<S>);
    return {search_.limits.k.value_or(std::numeric_limits<Index>::max()),
            static_cast<S>(std::clamp<double>(radius, -largest<S>, largest<S>)),
            search_.own_ids.empty() ? -1 : search_.own_ids[queries_.first + i], search_.keeps_ties};
  }

  /// Offers point `j` of the page to list `i`, with any `copies` of it.
  void measure(Placed page, const SievedPoints* copies, Index i, Index j) {
    const auto next_copy = [&](Index point) {
      return copies != nullptr ? copies->next_copy(point) : -1;
    };
    const auto is_allowed = [&](Index point) {
      return (allowed_.empty() || allowed_[page.first + point]) &&
             !(search_.is_barred && search_.is_barred(queries_.first + i, page.first + point));
    };
    while (j >= 0 && !is_allowed(j)) j = next_copy(j);
    if (j < 0) return;
    const S distance = dissimilarity_between(search_.dissimilarity, search_.queries,
                                             queries_.first + i, *page.item->points, j);
    while (j >= 0 && (!is_allowed(j) || lists_[i].offer({distance, page.first + j})))
      j = next_copy(j);
  }

  /// A query meets its own cluster first, after which the others are out of its reach.
  void by_codes(const SieveFrames<S>& frames, std::span<const Placed> pages,
                std::span<const Index> open, bool bets) {
    const Matrix<S>& all = search_.queries.dense;
    std::vector<Index> own;
    for (const Index i : open) own.push_back(frames.cluster_of(row_span(all, queries_.first + i)));
    for (Index pass = 0; pass < 2 * frames.clusters(); ++pass) {
      const Index cluster = pass % frames.clusters();
      std::vector<Index> rows;
      std::vector<const NearestList<S>*> lists;
      for (std::size_t n = 0; const Index i : open) {
        if ((own[n++] == cluster) != (pass < frames.clusters())) continue;
        rows.push_back(queries_.first + i);
        lists.push_back(&lists_[i]);
      }
      if (rows.empty()) continue;
      if (rows.size() == 1 && frames.head_width() > 0) {
        by_heads(frames, cluster, pages, rows, lists);
        continue;
      }
      Sieve<S> sieve(frames[cluster], all, rows, lists);
      for (Index done = 0; const Placed page : pages) {
        workers_.check_stop();
        const double share = static_cast<double>(++done) / static_cast<double>(pages.size());
        for (std::size_t n = 0; bets && pass < frames.clusters() && n < rows.size(); ++n)
          lists_[rows[n] - queries_.first].bet_on(share);
        const SievedPoints& sieved = *page.item->sieved;
        sieved.sift(cluster, sieve,
                    [&](Index i, Index j) { measure(page, &sieved, rows[i] - queries_.first, j); });
      }
    }
  }

  void by_heads(const SieveFrames<S>& frames, Index cluster, std::span<const Placed> pages,
                std::span<const Index> row, std::span<const NearestList<S>* const> list) {
    workers_.check_stop();
    std::vector<const SievedPoints*> sieved;
    for (const Placed page : pages) sieved.push_back(page.item->sieved.get());
    HeadSieve<S>(frames, cluster, search_.queries.dense, row, list, sieved)
        .sift(
            std::min(search_.limits.k.value_or(0), std::ssize(pages) * points_per_page),
            [&](Index page, Index j) {
              const auto point = row_span(pages[page].item->points->dense, j);
              simd::prefetch(point.data(), std::ssize(point));
            },
            [&](Index page, Index j) {
              measure(pages[page], sieved[page], row[0] - queries_.first, j);
            });
  }

  void by_nonzeros(std::span<const Placed> pages) {
    SparseQueries<S> sparse(search_.queries.middle_rows(queries_.first, queries_.size).nonzeros());
    for (const Placed page : pages) {
      workers_.check_stop();
      if (const auto& points = page.item->points->sparse)
        sift_sparse<S>(sparse, *points, lists_,
                       [&](Index i, Index j) { measure(page, nullptr, i, j); });
    }
  }

  void by_measuring_all(std::span<const Placed> pages) {
    for (const Placed page : pages) {
      for (Index i = 0; i < queries_.size; ++i) {
        workers_.check_stop();  // A user's own distance may be slow.
        for (Index j = 0; j < page.item->positions(); ++j) measure(page, nullptr, i, j);
      }
    }
  }

  const Search<S>& search_;
  Block queries_;
  const std::vector<bool>& allowed_;
  const Workers& workers_;
  std::vector<NearestList<S>> lists_;
};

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
  for_each_block(search.limits.filter ? store.size() : 0, 4096, workers.serial(), [&](Block block) {
    for (Index id = block.first; id < block.first + block.size; ++id)
      allowed.push_back(search.limits.filter(id));
  });
  const ScanPlan plan = plan_scan(store, search, workers);
  // They take the pages by strides, so that each soon finds near points, however those are ordered.
  const auto pages = store.placed_pages();
  const Index count = std::ssize(pages);
  auto stride = static_cast<Index>(static_cast<double>(count) / std::numbers::phi);
  while (std::gcd(stride, count) > 1) ++stride;
  std::vector<std::vector<typename PageScan<S>::Placed>> groups(plan.page_groups);
  for (Index n = 0; n < count; ++n)
    groups[n % plan.page_groups].push_back(pages[n * stride % count]);
  for_each_block(search.queries.rows(), plan.queries_per_block, workers, [&](Block queries) {
    std::vector<std::vector<NearestList<S>>> lists(groups.size());
    for_each_block(plan.page_groups, 1, workers, [&](Block group) {
      lists[group.index] =
          PageScan<S>(search, queries, allowed, workers).run(store, groups[group.index]);
    });
    for (Index i = 0; i < queries.size; ++i) {
      for (std::size_t group = 1; group < lists.size(); ++group) {
        for (const Neighbour<S>& other : lists[group][i].take()) lists[0][i].offer(other);
      }
      search.deliver(queries.first + i, lists[0][i].take());
    }
  });
}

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

}  // namespace mensura::detail
