#pragma once

#include <numeric>
#include <optional>
#include <vector>

#include <mensura/numeric/product.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/space.hpp>
#include <mensura/search/sparse_sieve.hpp>

namespace mensura::detail {

/// Gives, for a few queries at a time, the distance to every gallery row, or minus the similarity.
template <Real S>
class GalleryScanner {
 public:
  /// Borrows the gallery's points.
  explicit GalleryScanner(const Matrix<S>& points, Dissimilarity<S> dissimilarity = {})
      : points_(&points), dissimilarity_(std::move(dissimilarity)) {
    if (dissimilarity_) return;
    scale_ = Frame<S>(Rows(points).gather(frame_sample(points.rows()))).scale();
    packed_.assign(Matrix<S>(points * scale_).transpose());
  }

  /// So many queries' numbers take a few megabytes, however large the gallery.
  [[nodiscard]] Index block_size() const {
    return std::clamp((Index{1} << 20) / points_->rows() / tile_rows, Index{1}, Index{16}) *
           tile_rows;
  }

  /// For the Euclidean distance: the factor that brings most distances near 1.
  [[nodiscard]] S scale() const { return scale_; }

  void scan(const ConstView<S>& queries, View<S> out) const {
    if (!dissimilarity_) {
      // Differences and not products: a whole ranking leaves no time to check near ties again.
      const Matrix<S> scaled = queries * scale_;
      multiply(scaled, packed_, out, Write::assign, Term::squared_difference);
      const S unit = 1 / scale_;
      for (Index i = 0; i < out.rows(); ++i) {
        for (Index j = 0; j < out.cols(); ++j) {
          const S distance = holds_its_digits(out(i, j))
                                 ? unit * std::sqrt(out(i, j))
                                 : row_distance(row_span(queries, i), row_span(*points_, j));
          out(i, j) = is_finite(distance) ? distance : largest<S>;
        }
      }
    } else {
      for (Index j = 0; j < points_->rows(); ++j) {
        for (Index i = 0; i < queries.rows(); ++i) {
          out(i, j) = dissimilarity_(row_span(queries, i), row_span(*points_, j));
        }
      }
    }
  }

 private:
  const Matrix<S>* points_;
  Dissimilarity<S> dissimilarity_;
  S scale_ = 1;
  Packed<S> packed_;
};

/// The same for points of either form. It borrows them.
template <Real S>
class PointScanner {
 public:
  PointScanner(const Points<S>& gallery, const Dissimilarity<S>& dissimilarity)
      : gallery_(&gallery) {
    if (!gallery.is_sparse()) dense_.emplace(gallery.dense, dissimilarity);
  }

  [[nodiscard]] Index block_size() const { return dense_ ? dense_->block_size() : 24; }

  /// For a `block` of the queries, which may have either form.
  void scan(const Points<S>& queries, Block block, View<S> out) const {
    Points<S> some = queries.middle_rows(block.first, block.size);
    if (dense_) return dense_->scan(std::move(some).matrix(), out);
    const SparseBlock<S> asked = std::move(some).nonzeros();
    SparseQueries<S> asking(asked);
    for (Index j = 0; j < gallery_->rows() && gallery_->sparse; ++j) {
      const SparseRow<S> point = gallery_->sparse->row(j);
      asking.compare_with(point, [&](Index i, double squared, double error) {
        const bool is_sound = is_finite(error) && squared > 1e7 * error;
        const double distance =
            is_sound ? std::sqrt(squared) : sparse_distance(asked.row(i), point);
        out(i, j) = static_cast<S>(std::min<double>(distance, largest<S>));
      });
    }
  }

 private:
  const Points<S>* gallery_;
  std::optional<GalleryScanner<S>> dense_;
};

/// Neighbours in order, by a bucket sort on their distances. So sorting takes about linear time,
/// and finding the place of another about constant time.
template <Real S>
class SortedNeighbours {
 public:
  /// There must be at least one.
  explicit SortedNeighbours(const std::vector<Neighbour<S>>& items) : sorted_(items.size()) {
    const auto [least, greatest] = std::ranges::minmax(items, {}, &Neighbour<S>::distance);
    const Index buckets = 4 * std::ssize(items);  // Most hold nothing, and need no search.
    least_ = least.distance;
    const double scale = buckets / half_offset(greatest.distance);
    scale_ = is_finite(scale) ? scale : 0;

    // Counts, then the buckets' ends, then their starts.
    starts_.assign(buckets + 1, 0);
    for (const Neighbour<S>& item : items) ++starts_[bucket(item.distance)];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    for (const Neighbour<S>& item : items) sorted_[--starts_[bucket(item.distance)]] = item;
    for (Index b = 0; b < buckets; ++b) {
      if (starts_[b + 1] - starts_[b] > 1)
        std::sort(sorted_.begin() + starts_[b], sorted_.begin() + starts_[b + 1]);
    }
  }

  [[nodiscard]] const std::vector<Neighbour<S>>& items() const { return sorted_; }

  [[nodiscard]] Index count_before(const Neighbour<S>& other) const {
    const Index b = bucket(other.distance);
    const auto first = sorted_.begin();
    return std::lower_bound(first + starts_[b], first + starts_[b + 1], other) - first;
  }

 private:
  /// Halved, so that the difference cannot overflow.
  [[nodiscard]] double half_offset(double distance) const { return distance / 2 - least_ / 2; }

  /// It never falls as the distance grows.
  [[nodiscard]] Index bucket(S distance) const {
    const auto last = static_cast<double>(starts_.size() - 2);
    return static_cast<Index>(std::min(last, std::max(0.0, half_offset(distance) * scale_)));
  }

  std::vector<Neighbour<S>> sorted_;
  std::vector<Index> starts_;
  double least_ = 0;
  double scale_ = 0;
};

}  // namespace mensura::detail
