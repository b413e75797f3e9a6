#pragma once

#include <cmath>
#include <span>
#include <vector>

#include <mensura/data/labels.hpp>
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
  Centroids() = default;

  /// Of no rows yet, for the classes of `labels`.
  Centroids(const Labels& labels, Index width)
      : classes_(labels.class_count(), Class{std::vector<double>(width, 0)}) {}

  /// Goes on from the mean that `earlier`, with its `names`, has of each class that is not `stale`.
  void inherit(const Labels& labels, const Centroids& earlier, const Labels& names,
               const Labels& stale) {
    for (Index code = 0; code < labels.class_count(); ++code) {
      const std::string& name = labels.classes()[code];
      const std::optional<Index> before = names.find(name);
      if (before && !stale.find(name)) classes_[code] = earlier.classes_[*before];
    }
  }

  /// Takes in the rows of each class beyond those that it has, by Welford's update. As they come in
  /// order, the bits do not depend on the changes that led here. It allocates nothing: `buffer`
  /// takes a sparse store's point.
  template <Real S>
  void catch_up(const PointStore<S>& store, const Labels& labels, std::span<S> buffer) {
    for (Class& each : classes_) each.met = 0;
    for (Index row = 0; row < labels.size(); ++row) {
      Class& each = classes_[labels.codes()[row]];
      if (each.met == 0) each.first_row = row;
      if (++each.met > each.rows) each.add(store.point(row, buffer));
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
  /// its first row. `own` is empty, or has for each point the class that it is left out of, which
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
          list.offer({static_cast<S>(std::min<double>(distance, largest<S>)), each.first_row});
        }
        visit(i, list.take());
      }
    });
  }

 private:
  struct Class {
    std::vector<double> mean;
    double scatter = 0;  ///< The root of the sum of its rows' squared distances from the mean.
    Index rows = 0;
    Index first_row = 0;
    Index met = 0;  ///< Counts rows in `catch_up`.

    template <Real S>
    void add(std::span<const S> point) {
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
