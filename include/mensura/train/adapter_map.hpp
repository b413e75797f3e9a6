#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/low_rank_update.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/train/objective.hpp>

namespace mensura::detail {

/// Brings `point` to the length `radius`, unless it is zero. Returns the factor.
template <Real S>
S bring_to_length(std::span<S> point, S radius) {
  const S length = std::sqrt(squared_length<S>(point));
  const S factor = length > 0 ? radius / length : 0;
  for (S& value : point) value *= factor;
  return factor;
}

/// x -> y = x + U'V x, and then e = radius y / |y|, as a `TrainableMap`. The parameters are U,
/// which starts at 0. V is fixed; at full rank it is the identity.
///
/// Between two such points, minus the squared distance is 2 radius^2 (cosine - 1). For a slope s in
/// e, the slope in y is (radius / |y|) (s - (s . e) e / radius^2).
template <Real S>
class AdapterMap {
 public:
  using Scalar = S;

  /// `down` is V, or empty for the identity.
  AdapterMap(Index inputs, Matrix<S> down, double radius)
      : inputs_(inputs),
        rank_(down.size() > 0 ? down.rows() : inputs),
        down_(std::move(down)),
        radius_(static_cast<S>(radius)),
        parameters_(Vector<S>::Zero(rank_ * inputs)) {
    if (down_.size() > 0) packed_down_.assign(down_.transpose());
  }

  Vector<S>& parameters() { return parameters_; }

  /// 0.001 for a full matrix of 400 columns.
  [[nodiscard]] Vector<S> step_sizes() const {
    return Vector<S>::Constant(parameters_.size(), static_cast<S>(0.02 / std::sqrt(inputs_)));
  }

  Index begin_step(Index rows, Random* /*dropout*/) {
    packed_up_.assign(up());
    if (down_.size() > 0) narrow_.resize(rows, rank_);
    points_.resize(rows, inputs_);
    factors_.resize(rows);
    return inputs_;
  }

  void forward(Index first, const View<S>& rows, View<S> out) {
    out = rows;
    if (down_.size() > 0) {
      multiply(rows, packed_down_, narrow_.middleRows(first, rows.rows()));
      multiply(narrow_.middleRows(first, rows.rows()), packed_up_, out, Write::add);
    } else {
      multiply(rows, packed_up_, out, Write::add);
    }
    for (Index i = 0; i < rows.rows(); ++i)
      factors_[first + i] = bring_to_length(row_span(out, i), radius_);
    points_.middleRows(first, rows.rows()) = out;
  }

  double backward(const Matrix<S>& rows, const Matrix<S>& slopes, Vector<S>& gradient,
                  const Workers& workers) {
    for (Index i = 0; i < rows.rows(); ++i) {  // Each point becomes the slope in its y.
      const std::span<S> point = row_span(points_, i);
      const S along = dot<S>(row_span(slopes, i), point) / square(radius_);
      for (S& value : point) value *= -along * factors_[i];
      add_scaled(point, factors_[i], row_span(slopes, i));
    }
    gradient.resize(parameters_.size());
    multiply<S>((down_.size() > 0 ? narrow_ : rows).transpose(), points_,
                Eigen::Map<Matrix<S>>(gradient.data(), rank_, inputs_), Write::assign, workers);
    return 0;
  }

  /// x -> y.
  [[nodiscard]] AnyMetric<S> model() const {
    if (down_.size() > 0) return LowRankUpdate<S>(down_, up());
    Matrix<S> factor = up().transpose();
    for (Index j = 0; j < inputs_; ++j) factor(j, j) += 1;
    return Mahalanobis<S>(Scaler<S>(inputs_), std::move(factor));
  }

 private:
  [[nodiscard]] Eigen::Map<const Matrix<S>> up() const {
    return as_matrix(parameters_.data(), rank_, inputs_);
  }

  Index inputs_;
  Index rank_;
  Matrix<S> down_;
  S radius_;
  Vector<S> parameters_;
  Packed<S> packed_down_;
  Packed<S> packed_up_;
  Matrix<S> narrow_;        // V x for each row of the batch,
  Matrix<S> points_;        // its e,
  std::vector<S> factors_;  // and radius / |y|.
};

}  // namespace mensura::detail
