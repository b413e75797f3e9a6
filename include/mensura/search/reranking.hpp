#pragma once

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>
#include <vector>

#include <mensura/search/neighbour_index.hpp>
#include <mensura/search/ranking.hpp>

namespace mensura {

/// k-reciprocal re-ranking (Zhong, Zheng, Cao and Li, CVPR 2017): two rows are near if they share
/// neighbours that also have them as neighbours.
///
/// All queries and the gallery are taken as one set, so each query's ranking depends on the others.
/// Time grows as the square of those rows, and memory as their count.
struct Reranking {
  Index k1 = 20;  ///< The neighbours among which the reciprocal ones are sought.
  Index k2 = 6;   ///< The nearest rows, itself included, over which a row's weights are averaged.
  /// The weight of the metric's own squared distance, against 1 - lambda for the Jaccard distance.
  double lambda = 0.3;

  /// The `k` nearest gallery rows of each query, at distances from 0 to 1. Throws OptionError or
  /// DataError.
  template <Metric M, RowDataOf<typename M::Scalar> Q, RowDataOf<typename M::Scalar> G>
  [[nodiscard]] Neighbours<typename M::Scalar> search(const M& metric, const Q& queries,
                                                      const G& gallery, Index k,
                                                      const Control& control = {}) const;

  /// The same for a set against itself, where no row finds itself.
  template <Metric M, RowDataOf<typename M::Scalar> X>
  [[nodiscard]] Neighbours<typename M::Scalar> search_self(const M& metric, const X& rows, Index k,
                                                           const Control& control = {}) const;
};

namespace detail {

/// With D the squared distance over the largest from that row, and R(i, k) the rows that are among
/// the k nearest of i and have i among theirs:
///
///     R*(i) = R(i, k1), and R(j, k1 / 2) for each j there that has over 2/3 of it in R(i, k1)
///     V(i, j) = exp(-D(i, j)) on R*(i), scaled to a sum of 1, then averaged over i's k2 nearest
///     distance = lambda D + (1 - lambda) (1 - m / (2 - m)),   m = sum_l min(V(i, l), V(j, l))
///
/// V is kept sparse, by rows and by columns.
template <Real S>
class ReciprocalRanker {
 public:
  /// `queries` is null for a gallery against itself. `takes_part` is empty, or has an entry for
  /// each gallery row and then for each query.
  ReciprocalRanker(const Reranking& options, const Points<S>* queries, const Points<S>& gallery,
                   const Dissimilarity<S>& dissimilarity, std::vector<char> takes_part,
                   const Workers& workers)
      : options_(checked(options)),
        gallery_size_(gallery.rows()),
        first_query_(queries != nullptr ? gallery.rows() : 0),
        points_(stacked(gallery, queries)),
        scanner_(points_, dissimilarity),
        takes_part_(std::move(takes_part)),
        nearest_(points_.rows()),
        farthest_(points_.rows(), 1),
        weights_(points_.rows()),
        holders_(points_.rows()) {
    takes_part_.resize(points_.rows(), 1);
    for_each_block(points_.rows(), block_size(), workers,
                   [&](Block block) { find_nearest(block); });
    std::vector<SparseRow> own(points_.rows());
    for_each_block(points_.rows(), 64, workers, [&](Block block) {
      for (Index i = block.first; i < block.first + block.size; ++i)
        own[i] = weights_of(i, dissimilarity);
    });
    for (Index i = 0; i < points_.rows(); ++i) {
      weights_[i] = local_mean(own, i);
      if (i >= gallery_size_) continue;
      for (const auto& [column, weight] : weights_[i]) holders_[column].emplace_back(i, weight);
    }
  }
  ReciprocalRanker(const ReciprocalRanker&) = delete;  // The scanner points into it.
  ReciprocalRanker& operator=(const ReciprocalRanker&) = delete;
  ~ReciprocalRanker() = default;

  [[nodiscard]] Index block_size() const { return scanner_.block_size(); }

  /// Calls `visit(query, distances)` for each query of `block`, with a distance for each gallery
  /// row.
  template <std::invocable<Index, std::span<const S>> Visit>
  void rank(Block block, const Visit& visit) const {
    Scratch<S> distances(block.size, points_.rows());
    scanner_.scan(points_, {0, first_query_ + block.first, block.size}, *distances);
    std::vector<double> shared;
    for (Index i = 0; i < block.size; ++i) {
      const Index row = first_query_ + block.first + i;
      shared.assign(gallery_size_, 0);
      for (const auto& [column, weight] : weights_[row]) {
        for (const auto& [holder, other] : holders_[column])
          shared[holder] += std::min(weight, other);
      }
      const std::span<S> out = row_span(*distances, i).first(gallery_size_);
      for (Index j = 0; j < gallery_size_; ++j) {
        const double jaccard = std::max(1 - shared[j] / (2 - shared[j]), 0.0);
        out[j] = static_cast<S>(options_.lambda * relative(row, out[j]) +
                                (1 - options_.lambda) * jaccard);
      }
      visit(block.first + i, out);
    }
  }

 private:
  using SparseRow = std::vector<std::pair<Index, double>>;

  static Reranking checked(const Reranking& options) {
    check_between(options.k1, 1, 1000, "Reranking::k1");
    check_between(options.k2, 1, options.k1 + 1, "Reranking::k2");
    check_between(options.lambda, 0, 1, "Reranking::lambda");
    return options;
  }

  static Points<S> stacked(const Points<S>& gallery, const Points<S>* queries) {
    const Index size = gallery.rows();
    if (size == 0) fail<DataError>("gallery: it has no rows");
    if (queries == nullptr) return gallery;
    const Points<S> alike = Points<S>(*queries).in_form(gallery.is_sparse());
    return Points<S>::gathered(size + alike.rows(), gallery,
                               [&](Index i) -> typename Points<S>::Source {
                                 return {i < size ? &gallery : &alike, i < size ? i : i - size};
                               });
  }

  /// D.
  [[nodiscard]] double relative(Index row, S distance) const {
    return square(std::min(distance / farthest_[row], 1.0));
  }

  void find_nearest(Block block) {
    Scratch<S> distances(block.size, points_.rows());
    scanner_.scan(points_, block, *distances);
    for (Index row = block.first; row < block.first + block.size; ++row) {
      if (takes_part_[row] == 0) continue;
      NearestList<S> list(options_.k1, largest<S>, row);
      double farthest = 0;
      for (Index j = 0; j < points_.rows(); ++j) {
        if (takes_part_[j] == 0) continue;
        list.offer({(*distances)(row - block.first, j), j});
        farthest = std::max<double>(farthest, (*distances)(row - block.first, j));
      }
      if (farthest > 0) farthest_[row] = farthest;
      nearest_[row] = {row};
      for (const Neighbour<S>& other : list.take()) nearest_[row].push_back(other.id);
    }
  }

  [[nodiscard]] std::span<const Index> nearest(Index row, Index count) const {
    return std::span(nearest_[row]).first(std::min(count, std::ssize(nearest_[row])));
  }

  /// R(row, k), ascending.
  [[nodiscard]] std::vector<Index> reciprocal(Index row, Index k) const {
    std::vector<Index> found;
    for (const Index other : nearest(row, k + 1)) {
      if (std::ranges::count(nearest(other, k + 1), row) > 0) found.push_back(other);
    }
    std::sort(found.begin(), found.end());
    return found;
  }

  [[nodiscard]] SparseRow weights_of(Index row, const Dissimilarity<S>& dissimilarity) const {
    const std::vector<Index> core = reciprocal(row, options_.k1);
    const Index half =
        (options_.k1 + options_.k1 / 2 % 2) / 2;  // Rounded to even, as the authors do.
    std::vector<Index> members = core;
    for (const Index other : core) {
      const std::vector<Index> theirs = reciprocal(other, half);
      const Index common = std::ranges::count_if(
          theirs, [&](Index j) { return std::binary_search(core.begin(), core.end(), j); });
      if (3 * common > 2 * std::ssize(theirs))
        members.insert(members.end(), theirs.begin(), theirs.end());
    }
    std::sort(members.begin(), members.end());
    members.erase(std::unique(members.begin(), members.end()), members.end());

    SparseRow weights;
    double total = 0;
    for (const Index j : members) {
      weights.emplace_back(
          j,
          std::exp(-relative(row, dissimilarity_between(dissimilarity, points_, row, points_, j))));
      total += weights.back().second;
    }
    for (auto& entry : weights) entry.second /= total;
    return weights;
  }

  [[nodiscard]] SparseRow local_mean(const std::vector<SparseRow>& own, Index row) const {
    const std::span<const Index> rows = nearest(row, options_.k2);
    SparseRow all;
    for (const Index other : rows) all.insert(all.end(), own[other].begin(), own[other].end());
    std::sort(all.begin(), all.end());
    SparseRow mean;
    for (const auto& [column, weight] : all) {
      if (mean.empty() || mean.back().first != column) mean.emplace_back(column, 0);
      mean.back().second += weight / static_cast<double>(rows.size());
    }
    return mean;
  }

  Reranking options_;
  Index gallery_size_;
  Index first_query_;
  Points<S> points_;  // The gallery, then the queries.
  PointScanner<S> scanner_;
  std::vector<char> takes_part_;
  std::vector<std::vector<Index>> nearest_;  // Each row itself, and then its k1 nearest.
  std::vector<double> farthest_;
  std::vector<SparseRow> weights_;  // V.
  std::vector<SparseRow> holders_;  // Its columns, within the gallery.
};

/// `queries` is null for a gallery against itself.
template <Real S>
Neighbours<S> search_reranked(const Reranking& options, const Points<S>* queries,
                              const Points<S>& gallery, const Dissimilarity<S>& dissimilarity,
                              Index k, const Workers& workers) {
  check_at_least(k, 1, "k");
  const bool is_self = queries == nullptr;
  const ReciprocalRanker<S> ranker(options, queries, gallery, dissimilarity, {}, workers);
  const Index count = is_self ? gallery.rows() : queries->rows();
  k = std::min<Index>(k, gallery.rows() - (is_self ? 1 : 0));
  check_memory(static_cast<double>(count) * k * (sizeof(Index) + sizeof(S)), "the neighbours");
  Neighbours<S> found{Matrix<Index>(count, k), Matrix<S>(count, k)};
  for_each_block(k > 0 ? count : 0, ranker.block_size(), workers, [&](Block block) {
    ranker.rank(block, [&](Index query, std::span<const S> distances) {
      NearestList<S> list(k, largest<S>, is_self ? query : -1);
      for (Index j = 0; j < gallery.rows(); ++j) list.offer({distances[j], j});
      set_neighbours(found, query, list.take());
    });
  });
  return found;
}

}  // namespace detail

template <Metric M, RowDataOf<typename M::Scalar> Q, RowDataOf<typename M::Scalar> G>
Neighbours<typename M::Scalar> Reranking::search(const M& metric, const Q& queries,
                                                 const G& gallery, Index k,
                                                 const Control& control) const {
  const detail::Workers workers(control);
  const auto points = detail::query_points(metric, queries, workers);
  return detail::search_reranked<typename M::Scalar>(
      *this, &points, detail::to_points(metric, gallery, "gallery", workers),
      detail::dissimilarity_of(metric), k, workers);
}

template <Metric M, RowDataOf<typename M::Scalar> X>
Neighbours<typename M::Scalar> Reranking::search_self(const M& metric, const X& rows, Index k,
                                                      const Control& control) const {
  const detail::Workers workers(control);
  return detail::search_reranked<typename M::Scalar>(
      *this, nullptr, detail::to_points(metric, rows, "rows", workers),
      detail::dissimilarity_of(metric), k, workers);
}

}  // namespace mensura
