#pragma once

#include <numeric>

#include <mensura/numeric/subspace_iteration.hpp>
#include <mensura/search/quantisation.hpp>

namespace mensura::detail {

/// Up to 16 of the `sample`, as the centres of clusters that lie far apart; or just one. A code's
/// error grows with the distance from its centre, and would else hide the distances in a cluster.
template <Real S>
std::vector<Index> far_centres(const Matrix<S>& sample) {
  constexpr std::size_t most_centres = 16;
  std::vector<Index> centres;
  std::vector<S> distances(sample.rows(), largest<S>);
  std::pair<double, std::size_t> best{largest<double>, 1};
  for (Index next = 0; centres.size() < most_centres;
       next = std::ranges::max_element(distances) - distances.begin()) {
    centres.push_back(next);
    for (Index i = 0; i < sample.rows(); ++i)
      distances[i] =
          std::min(distances[i], row_distance(row_span(sample, i), row_span(sample, next)));
    std::vector<S> sorted = distances;
    std::sort(sorted.begin(), sorted.end());
    // Even on a line, k centres divide the radius by only about 2 k.
    const double radius = sorted[sorted.size() * 9 / 10];
    if (radius == 0 || 4 * centres.size() > sorted.size()) break;
    best = std::min(best,
                    {radius * (centres.size() > 1 ? 3.0 * static_cast<double>(centres.size()) : 1),
                     centres.size()});
  }
  centres.resize(best.second);
  return centres;
}

/// How the points of a store become codes: a `Frame` for each far cluster, and perhaps heads.
///
/// A point's head has its coordinates in the span of the leading principal axes, and last the
/// length of the rest. Two heads are never further apart than their points, so a head's few codes
/// rule most points out.
template <Real S>
class SieveFrames {
 public:
  /// From the heads' sample there are none if it is empty, or if its variance is spread evenly.
  SieveFrames(const Matrix<S>& sample, const Matrix<S>& for_heads, const Workers& workers) {
    const std::vector<Index> centres = far_centres(sample);
    centres_ = Rows(sample).gather(centres);
    std::vector<std::vector<Index>> members(centres.size());
    for (Index i = 0; i < sample.rows(); ++i) members[cluster_of(row_span(sample, i))].push_back(i);
    for (Index c = 0; c < clusters(); ++c)
      frames_.emplace_back(
          Rows(sample).gather(members[c].empty() ? std::vector{centres[c]} : members[c]));
    if (for_heads.rows() > 0) find_axes(for_heads, workers);
  }

  [[nodiscard]] Index clusters() const { return centres_.rows(); }
  [[nodiscard]] const Frame<S>& operator[](Index cluster) const { return frames_[cluster]; }

  [[nodiscard]] Index cluster_of(std::span<const S> point) const {
    std::pair<S, Index> nearest{largest<S>, 0};
    for (Index c = 0; clusters() > 1 && c < clusters(); ++c)
      nearest = std::min(nearest, {row_distance(point, row_span(centres_, c)), c});
    return nearest.second;
  }

  /// 0 if there are no heads.
  [[nodiscard]] Index head_width() const { return head_width_; }

  /// Some points of one cluster, on the axes.
  class Heads {
   public:
    Heads(const SieveFrames& frames, Index cluster, const Matrix<S>& points,
          std::span<const Index> rows)
        : width_(static_cast<double>(points.cols())),
          along_(std::ssize(rows), frames.axes_.cols()) {
      Scratch<float> moved(along_.rows(), points.cols());
      for (Index i = 0; i < along_.rows(); ++i)
        squares_.push_back(
            frames.move_to_float(cluster, row_span(points, rows[i]), row_span(*moved, i)));
      multiply<float>(*moved, frames.axes_, along_);
    }

    /// The head of point `i`, at the width of the quantiser. Its error has all the rounding.
    std::optional<Quantised> quantise(Index i, Quantiser<float>& quantiser) const {
      const std::span<float> head = quantiser.input();
      const auto leading = row_span(along_, i).first(head.size() - 1);
      std::ranges::copy(leading, head.begin());
      const double squared = std::max(squares_[i], 0.0);
      const double rest = std::sqrt(std::max(squared - squared_length<float>(leading), 0.0));
      head.back() = static_cast<float>(rest);
      std::optional<Quantised> quantised = quantiser.quantise();
      if (!quantised || squares_[i] < 0) return std::nullopt;
      // Each coordinate is a sum of `width_` products, and the rest a difference of their squares.
      const double share =
          std::sqrt(static_cast<double>(head.size())) * (width_ + 8) * epsilon<float> / 2;
      const double of_square = 4 * share * squared + 0x1p-100;
      quantised->error +=
          share * std::sqrt(squared) + of_square / std::max(rest, std::sqrt(of_square));
      return quantised;
    }

   private:
    double width_;
    Matrix<float> along_;
    std::vector<double> squares_;
  };

 private:
  /// Returns the squared length; or -1, with zeros, for a point that is too far out.
  [[nodiscard]] double move_to_float(Index cluster, std::span<const S> point,
                                     std::span<float> out) const {
    ScratchBuffer<S> buffer(std::ssize(point));
    const std::span moved(buffer.data(), point.size());
    frames_[cluster].move(point, moved);
    const S squared = squared_length<S>(moved);
    const bool is_far = !is_finite(squared) || squared > square(Quantiser<S>::longest);
    if (is_far) std::ranges::fill(moved, S(0));
    as_row(out) = as_row(moved).template cast<float>();
    return is_far ? -1 : squared;
  }

  void find_axes(const Matrix<S>& sample, const Workers& workers) {
    // A shorter head leaves more points to measure than it saves in bytes to read.
    constexpr double share_of_variance = 0.9;
    constexpr Index most_axes = 256;
    Matrix<float> moved(sample.rows(), sample.cols());
    double total = 0;
    for (Index i = 0; i < sample.rows(); ++i) {
      const double squared =
          move_to_float(cluster_of(row_span(sample, i)), row_span(sample, i), row_span(moved, i));
      if (squared < 1e-20) continue;
      const auto size = static_cast<float>(std::sqrt(squared));
      for (float& x : row_span(moved, i)) x /= size;  // So that outliers do not rule.
      ++total;
    }
    const auto times = [&](const Matrix<double>& basis) -> Matrix<double> {
      const Matrix<float> narrow = basis.cast<float>();
      return product(product(narrow, moved.transpose(), workers), moved, workers)
          .template cast<double>();
    };
    Random random(0);
    const Eigenpairs axes =
        subspace_iteration(times, sample.cols(), std::min<Index>(sample.cols() * 5 / 8, most_axes),
                           3, random, workers);
    const Index limit = axes.values.size();
    const double* const variances = axes.values.data();
    Index width = simd::codes_per_word;
    while (width <= limit &&
           std::accumulate(variances, variances + width, 0.0) < share_of_variance * total)
      width += simd::codes_per_word;
    if (width > limit) return;
    // A random turn evens out the coordinates, which allows a finer step.
    Matrix<double> turn = random.normal_matrix<double>(width - 1, width - 1);
    orthonormalize_rows(turn, workers);
    const Matrix<double> kept = product(turn, axes.top(width - 1).vectors, workers);
    // The bound needs orthonormal axes, which a sample of low rank may not give.
    Matrix<double> overlaps = product(kept, kept.transpose());
    for (Index i = 0; i < kept.rows(); ++i) overlaps(i, i) -= 1;
    if (largest_magnitude(values_of(overlaps)) > 1e-10) return;
    head_width_ = width;
    axes_ = Packed<float>(Matrix<float>(kept.cast<float>()).transpose());
  }

  Matrix<S> centres_;
  std::vector<Frame<S>> frames_;
  Packed<float> axes_;
  Index head_width_ = 0;
};

}  // namespace mensura::detail
