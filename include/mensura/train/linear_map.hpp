#pragma once

#include <array>

#include <mensura/train/objective.hpp>

namespace mensura::detail {

/// x -> L x as a `TrainableMap`. The parameters are L, row by row.
template <Real S>
class LinearMap {
 public:
  using Scalar = S;

  explicit LinearMap(const Matrix<double>& start)
      : outputs_(start.rows()),
        inputs_(start.cols()),
        parameters_(as_row(std::span(start.data(), start.size())).transpose().template cast<S>()),
        // A step may change a row by a twentieth of its length.
        step_size_(0.05 * start.norm() / std::sqrt(start.size())) {}

  Vector<S>& parameters() { return parameters_; }
  [[nodiscard]] Vector<S> step_sizes() const {
    return Vector<S>::Constant(parameters_.size(), static_cast<S>(step_size_));
  }

  [[nodiscard]] Eigen::Map<const Matrix<S>> factor() const {
    return {parameters_.data(), outputs_, inputs_};
  }

  Index begin_step(Random* /*dropout*/) {
    packed_.assign(factor().transpose());
    return padded<S>(outputs_);
  }

  void forward(Index /*part*/, const ConstView<S>& rows, View<S> out) const {
    multiply(rows, packed_,
             out);  // The padding of the packed factor fills the spare columns with 0.
  }

  void backward(Index part, const ConstView<S>& rows, const ConstView<S>& slopes) {
    parts_[part].resize(outputs_, inputs_);
    multiply<S>(slopes.leftCols(outputs_).transpose(), rows, parts_[part]);
  }

  double end_step(Index parts, Vector<S>& gradient) const {
    gradient.setZero(parameters_.size());
    for (Index p = 0; p < parts; ++p)
      gradient += Eigen::Map<const Vector<S>>(parts_[p].data(), gradient.size());
    return 0;
  }

 private:
  Index outputs_;
  Index inputs_;
  Vector<S> parameters_;
  double step_size_;
  Packed<S> packed_;
  std::array<Matrix<S>, batch_parts> parts_;
};

}  // namespace mensura::detail
