#pragma once

#include <cmath>
#include <span>
#include <vector>

#include <mensura/search/classes.hpp>
#include <mensura/search/point_store.hpp>

namespace mensura::detail {

/// The mean embedding of each class, for the centroid vote.
///
/// If rows lie s^2 from their true mean in squared distance, the mean m of n of them is off by
/// s^2 / n, and a class of few rows looks too far away. Hence a class's distance from q is
///
///   sqrt(|q - m|^2 + s^2 (1 - 1 / n)),
///
/// with s^2 pooled over all classes: an estimate of the root-mean-square distance to its rows.
class Centroids {
 public:
  /// Takes in the rows from `first` on, by Welford's update. The `stale` classes, which have
  /// changed otherwise, start again. As rows come in order, the bits do not depend on the changes
  /// that led here.
  template <Real S>
  void catch_up(const PointStore<S>& store, const Classes& classes, Index first,
                std::span<const Index> stale = {}) {
    classes_.resize(classes.sizes().size());
    std::vector<char> is_stale(classes_.size(), 0);
    for (const Index code : stale) {
      if (code != Classes::none && std::exchange(is_stale[code], 1) == 0) classes_[code] = {};
    }
    std::vector<S> buffer(store.is_sparse() ? store.width() : 0);
    for (Index row = stale.empty() ? first : 0; row < classes.rows(); ++row) {
      const Index code = classes.codes()[row];
      if (code != Classes::none && (row >= first || is_stale[code] != 0))
        classes_[code].add(store.point(row, buffer));
    }
    spread_ = 0;
    Index freedom = 0;
    for (const Class& each : classes_) {
      spread_ = std::hypot(spread_, each.scatter);
      freedom += std::max<Index>(each.rows - 1, 0);
    }
    spread_ /= std::sqrt(static_cast<double>(std::max<Index>(freedom, 1)));
  }

  /// Calls `visit(i, classes)`, on any thread, with the 64 nearest classes of each point, each as
  /// its code. `own` is empty, or has for each point the class that it is left out of, which
  /// must have another row.
  template <Real S, std::invocable<Index, std::vector<Neighbour<S>>> Visit>
  void find_nearest(const Points<S>& points, std::span<const Index> own, const Workers& workers,
                    const Visit& visit) const {
    for_each_block(points.rows(), rows_per_block, workers, [&](Block block) {
      std::vector<double> point(points.cols());
      std::vector<S> buffer(points.cols());
      for (Index i = block.first; i < block.first + block.size; ++i) {
        std::ranges::copy(points.whole_row(i, buffer), point.begin());
        NearestList<S> list(64, largest<S>, -1, true);
        for (Index code = 0; code < std::ssize(classes_); ++code) {
          const Class& each = classes_[code];
          if (each.rows == 0) continue;
          // Without one of its n rows, a mean is n / (n - 1) times as far from that row.
          const auto rows =
              static_cast<double>(each.rows - (!own.empty() && own[i] == code ? 1 : 0));
          const double to_mean = row_distance<double>(point, each.mean) * (each.rows / rows);
          const double distance = std::hypot(to_mean, spread_ * std::sqrt(1 - 1 / rows));
          list.offer({static_cast<S>(std::min<double>(distance, largest<S>)), code});
        }
        visit(i, list.take());
      }
    });
  }

 private:
  struct Class {
    std::vector<double> mean{};
    double scatter = 0;  ///< The root of the sum of its rows' squared distances from the mean.
    Index rows = 0;

    template <Real S>
    void add(std::span<const S> point) {
      mean.resize(point.size(), 0);
      const double share = 1 / static_cast<double>(++rows);
      double size = std::numeric_limits<double>::min();  // Keeps the squares in range.
      for (std::size_t j = 0; j < mean.size(); ++j)
        size = std::max(size, std::abs(point[j] - mean[j]));
      double squared = 0;
      for (std::size_t j = 0; j < mean.size(); ++j) {
        const double gap = point[j] - mean[j];
        squared += square(gap / size);
        mean[j] += share * gap;
      }
      scatter = std::hypot(scatter, size * std::sqrt(squared * (1 - share)));
    }
  };

  std::vector<Class> classes_;
  double spread_ = 0;
};

}  // namespace mensura::detail
