#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <vector>

#include <mensura/data/rows.hpp>
#include <mensura/numeric/selection.hpp>

namespace mensura::detail {

/// The power of two that brings `extent` near 1, or 1 if there is none.
template <Real S>
S inverse_power_of_two(S extent) {
  const bool is_usable = extent > std::numeric_limits<S>::min() && is_finite(extent);
  return is_usable ? std::ldexp(S(1), -std::ilogb(extent)) : 1;
}

/// Enough points to make a `Frame` of.
inline constexpr Index frame_sample_size = 127;

/// Up to so many of `points`, evenly spaced.
inline std::vector<Index> frame_sample(Index points) {
  std::vector<Index> sample(std::min<Index>(points, frame_sample_size));
  for (Index i = 0; i < std::ssize(sample); ++i) sample[i] = i * points / std::ssize(sample);
  return sample;
}

/// Moves and scales most points to near the origin and near length 1. Products of such points keep
/// their digits, and stay in range, wherever the points lie and however large they are. It goes by
/// the quantiles of a sample, which outliers do not move.
template <Real S>
class Frame {
 public:
  Frame() = default;

  explicit Frame(const Matrix<S>& sample) : centre_(sample.cols()) {
    const Index count = sample.rows();
    std::vector<S> values(count);
    const auto quantile = [&](Index tenths) {
      const Index place = std::ssize(values) * tenths / 10;
      sort_places<S>(values, place, place + 1, std::less());
      return values[place];
    };
    for (Index j = 0; j < sample.cols(); ++j) {
      for (Index i = 0; i < count; ++i) values[i] = sample(i, j);
      centre_[j] = quantile(5);
    }
    for (Index i = 0; i < count; ++i) {
      values[i] = 0;
      for (Index j = 0; j < sample.cols(); ++j)
        values[i] = std::max(values[i], std::abs(sample(i, j) - centre_[j]));
    }
    std::erase(values, S(0));
    if (!values.empty()) scale_ = inverse_power_of_two(quantile(8));
  }

  /// A power of two, so that multiplying by it is exact.
  [[nodiscard]] S scale() const { return scale_; }

  /// For a point that is very far out, the result may be infinite.
  void move(std::span<const S> point, std::span<S> out) const {
    as_row(out) = (as_row(point) - centre_) * scale_;
  }

 private:
  RowVector<S> centre_;
  S scale_ = 1;
};

}  // namespace mensura::detail
