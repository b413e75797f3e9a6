#pragma once

#include <functional>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/search/sieve.hpp>

namespace mensura {

/// A row for each query, nearest first.
template <Real S>
struct Neighbours {
  Matrix<Index> ids;
  Matrix<S> distances;  ///< For a `Similarity`: minus the similarity.
};

/// Which rows a search gives. What is left empty sets no limit.
struct SearchLimits {
  std::optional<Index> k{};
  /// The greatest distance, inclusive.
  std::optional<double> radius{};
  /// Whether an id may be given. It is called once for each stored row, on the calling thread.
  std::function<bool(Index)> filter{};
};

/// Exact nearest neighbours under any metric or similarity. Rows get the ids 0, 1, 2, ... as they
/// are added; an id never changes and is never used again. At equal distances the lower comes
/// first.
///
/// A query costs one pass over the stored rows, which for an `EmbeddingMetric` is a matrix
/// product. No memory grows as queries x rows. As with a standard container, any number of threads
/// may search at once, but none while another adds or removes.
template <Proximity M>
class NeighbourIndex {
 public:
  using Scalar = typename M::Scalar;

  explicit NeighbourIndex(M model) : model_(std::move(model)) {}

  template <RowDataOf<Scalar> X>
  NeighbourIndex(M model, const X& rows, const Control& control = {}) : model_(std::move(model)) {
    add(rows, control);
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const M& metric() const { return model_; }
  [[nodiscard]] bool contains(Index id) const { return locate(id).has_value(); }

  /// Embeds and keeps `rows`, and returns the id of the first; the others follow. Throws DataError
  /// for a wrong width, a NaN or an infinity, and then adds none.
  template <detail::InputOf<Scalar> X>
  Index add(const X& rows, const Control& control = {}) {
    const Matrix<S> points = detail::to_points(model_, rows, "rows", control);
    const std::size_t first_changed = std::max<std::size_t>(pages_.size(), 1) - 1;
    for (Index done = 0; done < points.rows();) {
      if (pages_.empty() || pages_.back().points.rows() == page_size) pages_.emplace_back();
      Page& page = pages_.back();
      const Index count = std::min(page_size - page.points.rows(), points.rows() - done);
      page.points.conservativeResize(page.points.rows() + count, points.cols());
      page.points.bottomRows(count) = points.middleRows(done, count);
      for (const Index end = done + count; done < end; ++done) page.ids.push_back(next_id_ + done);
    }
    size_ += points.rows();
    // A frame that no longer suits the rows costs speed, never exactness. It is renewed each time
    // as many rows have been added as it was made for.
    const bool renew = next_id_ + points.rows() >= frame_expiry_ && size_ > 0;
    if (renew) {
      frame_ = detail::Frame<S>(size_ == points.rows() ? points : stored().points);
      frame_expiry_ = next_id_ + points.rows() + size_;
    }
    const auto changed = std::span(pages_).subspan(renew ? 0 : first_changed);
    detail::for_each_block(std::ssize(changed), 1, detail::thread_count(control),
                           [&](detail::Block one) { sieve(changed[one.index]); });
    return std::exchange(next_id_, next_id_ + points.rows());
  }

  /// Throws DataError if no row has this id.
  void remove(Index id) {
    const auto place = locate(id);
    if (!place) detail::fail<DataError>("the index has no row with id ", id);
    const auto page = pages_.begin() + place->first;
    const Index after = page->points.rows() - 1 - place->second;
    page->points.middleRows(place->second, after) = page->points.bottomRows(after).eval();
    page->points.conservativeResize(page->points.rows() - 1, Eigen::NoChange);
    page->ids.erase(page->ids.begin() + place->second);
    --size_;
    if (page->ids.empty()) {
      pages_.erase(page);
    } else {
      sieve(*page);
    }
  }

  /// The `k` nearest rows of each query, or all rows if there are fewer.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Neighbours<Scalar> search(const X& queries, Index k,
                                          const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    return k_nearest(detail::to_points(model_, queries, "queries", control), {}, std::min(k, size_),
                     control);
  }

  /// The `k` nearest other rows of each stored row, in order of id. A row is left out by its id, so
  /// its duplicates are found.
  [[nodiscard]] Neighbours<Scalar> search_self(Index k, const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    const Page all = stored();
    return k_nearest(all.points, all.ids, std::min(k, std::max<Index>(size_ - 1, 0)), control);
  }

  /// For each query, the rows within `limits`, nearest first.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] std::vector<std::vector<Neighbour<Scalar>>> search_within(
      const X& queries, const SearchLimits& limits, const Control& control = {}) const {
    detail::check_at_least(limits.k, 1, "k");
    detail::check_at_least(limits.radius, Metric<M> ? 0 : -detail::largest<double>, "radius");
    const Matrix<S> points = detail::to_points(model_, queries, "queries", control);
    std::vector<std::vector<Neighbour<S>>> found(points.rows());
    scan(points, {}, limits, control, [&](Index query, std::vector<Neighbour<S>> nearest) {
      found[query] = std::move(nearest);
    });
    return found;
  }

 private:
  using S = Scalar;

  /// As many rows as stay in cache while a block of queries passes over them.
  static constexpr Index page_size = 512;

  struct Page {
    std::vector<Index> ids;  // Ascending, within a page and from page to page.
    Matrix<S> points;
    detail::Packed<S> sieved;
  };

  void sieve([[maybe_unused]] Page& page) const {
    if constexpr (EmbeddingMetric<M>) page.sieved = detail::sieve_points(frame_, page.points);
  }

  /// The page and the place in it.
  [[nodiscard]] std::optional<std::pair<Index, Index>> locate(Index id) const {
    const auto page =
        std::ranges::lower_bound(pages_, id, {}, [](const Page& p) { return p.ids.back(); });
    if (page == pages_.end()) return std::nullopt;
    const auto place = std::ranges::lower_bound(page->ids, id);
    if (*place != id) return std::nullopt;
    return std::pair(page - pages_.begin(), place - page->ids.begin());
  }

  [[nodiscard]] Page stored() const {
    Page all{{}, Matrix<S>(size_, pages_.empty() ? 0 : pages_.front().points.cols()), {}};
    for (const Page& page : pages_) {
      all.points.middleRows(std::ssize(all.ids), page.points.rows()) = page.points;
      all.ids.insert(all.ids.end(), page.ids.begin(), page.ids.end());
    }
    return all;
  }

  [[nodiscard]] Neighbours<S> k_nearest(const Matrix<S>& queries, std::span<const Index> own_ids,
                                        Index k, const Control& control) const {
    detail::check_memory(static_cast<double>(queries.rows()) * k * (sizeof(Index) + sizeof(S)),
                         "the neighbours");
    Neighbours<S> found{Matrix<Index>(queries.rows(), k), Matrix<S>(queries.rows(), k)};
    if (k == 0) return found;
    scan(queries, own_ids, {.k = k}, control,
         [&](Index query, const std::vector<Neighbour<S>>& nearest) {
           for (Index n = 0; n < k; ++n) {
             found.distances(query, n) = nearest[n].distance;
             found.ids(query, n) = nearest[n].id;
           }
         });
    return found;
  }

  /// Calls `deliver(query, neighbours)` for each query, on any thread.
  void scan(const Matrix<S>& queries, std::span<const Index> own_ids, const SearchLimits& limits,
            const Control& control,
            const std::function<void(Index, std::vector<Neighbour<S>>)>& deliver) const {
    std::vector<bool> allowed;
    if (limits.filter) {
      for (const Page& page : pages_)
        std::ranges::transform(page.ids, std::back_inserter(allowed), std::ref(limits.filter));
    }
    const auto radius = static_cast<S>(std::clamp<double>(
        limits.radius.value_or(detail::largest<S>), -detail::largest<S>, detail::largest<S>));
    detail::for_each_block(queries.rows(), detail::rows_per_block, detail::thread_count(control),
                           [&](detail::Block block) {
                             std::vector<detail::NearestList<S>> lists;
                             for (Index i = block.first; i < block.first + block.size; ++i) {
                               lists.emplace_back(
                                   limits.k.value_or(std::numeric_limits<Index>::max()), radius,
                                   own_ids.empty() ? -1 : own_ids[i]);
                             }
                             fill(queries.middleRows(block.first, block.size), allowed, lists);
                             for (Index i = 0; i < block.size; ++i)
                               deliver(block.first + i, lists[i].take());
                           });
  }

  /// Offers each query's list every allowed row that could get in.
  void fill(const ConstView<S>& queries, const std::vector<bool>& allowed,
            std::span<detail::NearestList<S>> lists) const {
    std::optional<detail::Sieve<S>> sieve;
    if (EmbeddingMetric<M> && size_ > 0) sieve.emplace(frame_, queries);
    Index passed = 0;
    for (const Page& page : pages_) {
      const auto measure = [&](Index i, Index j) {
        if (!allowed.empty() && !allowed[passed + j]) return;
        lists[i].offer({detail::separation(model_, detail::row_span(queries, i),
                                           detail::row_span(page.points, j)),
                        page.ids[j]});
      };
      if (sieve) {
        sieve->sift(page.sieved, page.points.rows(), lists, measure);
      } else {
        for (Index i = 0; i < queries.rows(); ++i) {
          for (Index j = 0; j < page.points.rows(); ++j) measure(i, j);
        }
      }
      passed += page.points.rows();
    }
  }

  M model_;
  detail::Frame<S> frame_;
  Index frame_expiry_ = 0;
  std::vector<Page> pages_;
  Index size_ = 0;
  Index next_id_ = 0;
};

namespace detail {

/// For a vote of the `k` nearest of `rows`, which have `entries` of supervision called `name`.
inline void check_voters(Index rows, Index entries, std::string_view name, Index k) {
  check_at_least(k, 1, "k");
  if (rows == 0) fail<DataError>("rows: there are none");
  check_one_per_row(entries, rows, name);
}

}  // namespace detail
}  // namespace mensura
