#pragma once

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

/// Exact nearest neighbours under any metric or similarity. A row's id is its place among the rows
/// given. At equal distances the lower id comes first.
///
/// A query costs one pass over the stored rows, which for an `EmbeddingMetric` is a matrix
/// product. No memory grows as queries x rows. Searching is safe from many threads at once.
template <Proximity M>
class NeighbourIndex {
 public:
  using Scalar = typename M::Scalar;

  /// Embeds and keeps `rows`. Throws DataError for a wrong width, a NaN or an infinity.
  template <RowDataOf<Scalar> X>
  NeighbourIndex(M model, const X& rows, const Control& control = {}) : model_(std::move(model)) {
    const Matrix<S> points = detail::to_points(model_, rows, "rows", control);
    frame_ = detail::Frame<S>(points);
    size_ = points.rows();
    pages_.resize(detail::ceil_divide(size_, page_size));
    detail::for_each_block(size_, page_size, detail::thread_count(control),
                           [&](detail::Block block) {
                             Page& page = pages_[block.index];
                             page.points = points.middleRows(block.first, block.size);
                             for (Index i = 0; i < block.size; ++i)
                               page.ids.push_back(block.first + i);
                             if constexpr (EmbeddingMetric<M>)
                               page.sieved = detail::sieve_points(frame_, page.points);
                           });
  }

  [[nodiscard]] Index size() const { return size_; }
  [[nodiscard]] const M& metric() const { return model_; }

  /// The `k` nearest rows of each query, or all rows if there are fewer.
  template <RowDataOf<Scalar> X>
  [[nodiscard]] Neighbours<Scalar> search(const X& queries, Index k,
                                          const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    return k_nearest(detail::to_points(model_, queries, "queries", control), {}, std::min(k, size_),
                     control);
  }

  /// The `k` nearest other rows of each stored row. A row is left out by its id, so its
  /// duplicates are found.
  [[nodiscard]] Neighbours<Scalar> search_self(Index k, const Control& control = {}) const {
    detail::check_at_least(k, 1, "k");
    Matrix<S> points(size_, pages_.empty() ? 0 : pages_.front().points.cols());
    std::vector<Index> ids;
    for (const Page& page : pages_) {
      points.middleRows(std::ssize(ids), page.points.rows()) = page.points;
      ids.insert(ids.end(), page.ids.begin(), page.ids.end());
    }
    return k_nearest(points, ids, std::min(k, std::max<Index>(size_ - 1, 0)), control);
  }

 private:
  using S = Scalar;

  /// As many rows as stay in cache while a block of queries passes over them.
  static constexpr Index page_size = 512;

  struct Page {
    std::vector<Index> ids;
    Matrix<S> points;
    detail::Packed<S> sieved;
  };

  [[nodiscard]] Neighbours<S> k_nearest(const Matrix<S>& queries, std::span<const Index> own_ids,
                                        Index k, const Control& control) const {
    const int threads = detail::thread_count(control);
    detail::check_memory(static_cast<double>(queries.rows()) * k * (sizeof(Index) + sizeof(S)),
                         "the neighbours");
    Neighbours<S> found{Matrix<Index>(queries.rows(), k), Matrix<S>(queries.rows(), k)};
    if (k == 0) return found;
    detail::for_each_block(
        queries.rows(), detail::rows_per_block, threads, [&](detail::Block block) {
          std::vector<detail::NearestList<S>> lists;
          for (Index i = block.first; i < block.first + block.size; ++i) {
            lists.emplace_back(k, detail::largest<S>, own_ids.empty() ? -1 : own_ids[i]);
          }
          fill(queries.middleRows(block.first, block.size), lists);
          for (Index i = 0; i < block.size; ++i) {
            Index place = 0;
            for (const auto& [distance, id] : lists[i].take()) {
              found.distances(block.first + i, place) = distance;
              found.ids(block.first + i, place++) = id;
            }
          }
        });
    return found;
  }

  /// Offers each query's list every stored row that could get in.
  void fill(const ConstView<S>& queries, std::span<detail::NearestList<S>> lists) const {
    const auto measure_in = [&](const Page& page) {
      return [&](Index i, Index j) {
        lists[i].offer({detail::separation(model_, detail::row_span(queries, i),
                                           detail::row_span(page.points, j)),
                        page.ids[j]});
      };
    };
    if constexpr (EmbeddingMetric<M>) {
      const detail::Sieve<S> sieve(frame_, queries);
      for (const Page& page : pages_) {
        sieve.sift(page.sieved, page.points.rows(), lists, measure_in(page));
      }
    } else {
      for (const Page& page : pages_) {
        const auto measure = measure_in(page);
        for (Index i = 0; i < queries.rows(); ++i) {
          for (Index j = 0; j < page.points.rows(); ++j) measure(i, j);
        }
      }
    }
  }

  M model_;
  detail::Frame<S> frame_;
  std::vector<Page> pages_;
  Index size_ = 0;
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
