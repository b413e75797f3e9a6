#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/data/rows.hpp>
#include <mensura/numeric/distance.hpp>
#include <mensura/system/parallel.hpp>

// Whether related rows follow one another, as in a recording or a list of visits. They do if a row
// is nearer to the next one of its class than to others of that class. A file that is sorted by
// some columns shows the same for no such reason, so those columns are found and left out.

namespace mensura::detail {

/// Finds the keys by which a sequence is sorted, the first before the second, and so on.
class SortKeys {
 public:
  /// The sequence is in blocks, which end at these places, and are each sorted by themselves.
  explicit SortKeys(std::vector<Index> ends) : ends_(std::move(ends)) {}

  /// Whether `values` are a further sort key of the table, so that within the current blocks they
  /// nearly always rise, or nearly always fall. If so, the blocks are cut at each step.
  bool take(std::span<const double> values) {
    std::vector<Index> finer;
    Index ups = 0;
    Index downs = 0;
    Index unequal = 0;  // Half a block apart. With few of these, one way may be chance.
    for (Index first = 0; const Index end : ends_) {
      for (Index i = first + 1; i < end; ++i) {
        unequal +=
            values[i] != values[first + (i - first + (end - first) / 2) % (end - first)] ? 1 : 0;
        if (values[i] == values[i - 1]) continue;
        ++(values[i] > values[i - 1] ? ups : downs);
        finer.push_back(i);
      }
      finer.push_back(first = end);
    }
    if (unequal < 12 || 20 * std::min(ups, downs) > ups + downs) return false;
    ends_ = std::move(finer);
    return true;
  }

 private:
  std::vector<Index> ends_;
};

/// A sign test of whether the next row is nearer than another.
struct SignTest {
  double wins = 0;
  double losses = 0;

  void add(double next, double other) {
    if (next != other) ++(next < other ? wins : losses);
  }

  /// Whether it wins more than this share of the trials, and by so many standard errors.
  [[nodiscard]] bool passes(double share, double errors) const {
    return wins > share * (wins + losses) && wins - losses > errors * std::sqrt(wins + losses);
  }
};

/// The test, on a few stretches of consecutive rows. It borrows the rows.
template <Real S>
class RunFinder {
 public:
  /// `targets` may be null. A file may be sorted by them, too.
  RunFinder(const Rows<S>& rows, const Labels& classes, const Matrix<double>* targets)
      : rows_(&rows) {
    constexpr Index stretches = 8;
    const Index length = std::clamp<Index>((Index{1} << 18) / rows.cols(), 128, 512);
    for (Index s = 0; s < stretches; ++s) {
      const Index first = s * rows.rows() / stretches;
      const Index end = std::min((s + 1) * rows.rows() / stretches, first + length);
      for (Index row = first; row < end; ++row) sample_.push_back(row);
    }
    const auto class_of = [&](Index row) { return classes.codes()[row]; };
    std::ranges::sort(sample_, {}, [&](Index row) { return std::pair(class_of(row), row); });
    for (Index i = 1; i <= std::ssize(sample_); ++i) {
      if (i == std::ssize(sample_) || class_of(sample_[i]) != class_of(sample_[i - 1]))
        ends_.push_back(i);
    }
    points_ = rows.hold(sample_);
    find_weights(targets);
  }

  [[nodiscard]] bool has_runs() const {
    // Other columns follow a sort key too, so there a row is set against one close by in the file.
    const Index reach = is_sorted_ ? std::max<Index>(points_.rows() / 50, 8) : points_.rows();
    SignTest overall;
    std::vector<SignTest> by_column(is_sorted_ ? 0 : weights_.size());
    Random random(0);
    for (Index first = 0; const Index end : ends_) {
      for (Index i = first; i + 1 < end; ++i) {
        const Index from = std::max(first, i - reach);
        const Index other = from + random.below(std::min(end, i + reach + 1) - from);
        const double to_next = distance(points_, i, i + 1);
        const double to_other = distance(points_, i, other);
        if (std::abs(other - i) < 2 || to_next == 0 || to_other == 0) continue;
        overall.add(to_next, to_other);
        for (Index j = 0; j < std::ssize(by_column); ++j) {
          const double own = points_.dense(i, j);
          by_column[j].add(std::abs(points_.dense(i + 1, j) - own),
                           std::abs(points_.dense(other, j) - own));
        }
      }
      first = end;
    }
    // One column that stays put is enough for a learner to tell a run by.
    return overall.passes(is_sorted_ ? 0.7 : 0.6, 3.5) ||
           std::ranges::any_of(by_column,
                               [](const SignTest& test) { return test.passes(0.75, 5); });
  }

  /// The distance of each row from the one before.
  [[nodiscard]] std::vector<float> jumps(const Workers& workers) const {
    std::vector<float> all(rows_->rows(), 0);
    for_each_block(rows_->rows() - 1, rows_per_block, workers, [&](Block block) {
      std::vector<Index> indices(block.size + 1);
      std::iota(indices.begin(), indices.end(), block.first);
      const Points<S> points = rows_->hold(indices);
      for (Index i = 1; i <= block.size; ++i)
        all[block.first + i] = static_cast<float>(std::min(distance(points, i - 1, i), 1e30));
    });
    return all;
  }

 private:
  /// One over each column's mean absolute deviation, or 0 for a sort key.
  void find_weights(const Matrix<double>* targets) {
    const Index inputs = points_.dense.cols();
    std::vector<double> values(sample_.size());
    const auto column = [&](Index j) {
      for (Index i = 0; i < std::ssize(values); ++i)
        values[i] = j < inputs ? points_.dense(i, j) : (*targets)(sample_[i], j - inputs);
      return std::span<const double>(values);
    };
    const auto count = static_cast<double>(values.size());
    for (Index j = 0; j < inputs; ++j) {
      double mean = 0;
      double deviation = 0;
      for (const double value : column(j)) mean += value / count;
      for (const double value : values) deviation += std::abs(value - mean) / count;
      weights_.push_back(deviation > 1e-300 && is_finite(deviation) ? 1 / deviation : 0);
    }
    SortKeys keys(ends_);
    for (bool has_new_key = true; std::exchange(has_new_key, false);) {
      for (Index j = 0; j < inputs + (targets != nullptr ? targets->cols() : 0); ++j) {
        if (!keys.take(column(j))) continue;
        if (j < inputs) weights_[j] = 0;
        is_sorted_ = has_new_key = true;
      }
    }
  }

  [[nodiscard]] double distance(const Points<S>& points, Index a, Index b) const {
    if (points.is_sparse()) return point_distance(points, a, points, b);
    double sum = 0;
    for (Index j = 0; j < points.cols(); ++j)
      sum += std::abs(points.dense(a, j) * weights_[j] - points.dense(b, j) * weights_[j]);
    return sum;
  }

  const Rows<S>* rows_;
  std::vector<Index> sample_;  // Class after class, each in the order of the file.
  std::vector<Index> ends_;    // Of each class there.
  Points<S> points_;
  std::vector<double> weights_;  // Empty for sparse rows.
  bool is_sorted_ = false;
};

}  // namespace mensura::detail
