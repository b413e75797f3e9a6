#pragma once

#include <numeric>
#include <vector>

#include <mensura/numeric/product.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/space.hpp>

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

/// Sorts neighbours in about linear time: into as many buckets by distance, then within each.
template <Real S>
void sort_neighbours(std::vector<Neighbour<S>>& items) {
  if (items.size() < 2) return;
  const auto [least, greatest] = std::ranges::minmax(items, {}, &Neighbour<S>::distance);
  const double scale =
      static_cast<double>(items.size() - 1) / (double{greatest.distance} - least.distance);
  if (!is_finite(scale) || scale == 0) {
    std::ranges::sort(items, std::less{});
    return;
  }
  const auto bucket = [&, from = double{least.distance}](const Neighbour<S>& item) {
    return static_cast<std::size_t>((item.distance - from) * scale);
  };
  std::vector<Index> ends(items.size() + 1, 0);
  for (const Neighbour<S>& item : items) ++ends[bucket(item) + 1];
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  std::vector<Neighbour<S>> sorted(items.size());
  for (const Neighbour<S>& item : items) sorted[ends[bucket(item)]++] = item;
  Index first = 0;
  for (const Index end : ends) {
    if (end - first > 1) std::sort(sorted.begin() + first, sorted.begin() + end);
    first = end;
  }
  items.swap(sorted);
}

}  // namespace mensura::detail
