#pragma once

#include <mensura/numeric/sparse_product.hpp>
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
    return as_matrix(parameters_.data(), outputs_, inputs_);
  }

  Index begin_step(Index /*rows*/, Random* /*dropout*/) {
    packed_.assign(factor().transpose());
    return outputs_;
  }

  void forward(Index /*first*/, const View<S>& rows, View<S> out) const {
    multiply(rows, packed_, out);
  }

  void forward(const ShiftedRows<S>& rows, Matrix<S>& out, const Workers& workers) const {
    multiply(rows, packed_, out, workers);
  }

  template <OneOf<Matrix<S>, ShiftedRows<S>> Batch>
  double backward(const Batch& rows, const Matrix<S>& slopes, Vector<S>& gradient,
                  const Workers& workers) const {
    gradient.resize(parameters_.size());
    multiply<S>(slopes.transpose(), rows, Eigen::Map<Matrix<S>>(gradient.data(), outputs_, inputs_),
                Write::assign, workers);
    return 0;
  }

 private:
  Index outputs_;
  Index inputs_;
  Vector<S> parameters_;
  double step_size_;
  Packed<S> packed_;
};

}  // namespace mensura::detail
