#pragma once

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <mensura/numeric/curve_bank.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/train/objective.hpp>

namespace mensura::detail {

/// A curve with its shape and its weight apart, which trains better than the coefficients do. Its
/// coordinate is `weight` times the arc length along `shape`.
struct WeightedCurve {
  Matrix<double> shape;  ///< degree x inputs, with a first row of length 1.
  double weight = 1;
  double reach = 1;  ///< About the largest |t| that rows calibrate to, and at least 1.
};

/// The same curve with t replaced by `factor` times t.
inline Matrix<double> reparametrized(Matrix<double> coefficients, double factor) {
  for (Index k = 0; k < coefficients.rows(); ++k)
    scale(row_span(coefficients, k), std::pow(factor, k + 1));
  return coefficients;
}

struct CurveMapOptions {
  double dropout = 0;
  double bend_penalty = 0;
  double lambda = 0;
  /// The model's coordinates are those of training times this.
  double unit = 1;
  /// dT/dx is infinite at a centre of curvature; this caps it at 5 times a straight line's.
  double least_stiffness = 0.2;
};

/// The curvilinear embedding as a `TrainableMap`, with its exact gradient. The parameters are each
/// curve's shape, whose first row is normalised on use, and then the logarithms of the weights.
template <Real S>
class CurveMap {
 public:
  using Scalar = S;

  CurveMap(const std::vector<WeightedCurve>& start, CurveMapOptions options)
      : options_(options),
        curves_(std::ssize(start)),
        degree_(start.front().shape.rows()),
        inputs_(start.front().shape.cols()),
        parameters_(curves_ * (degree_ * inputs_ + 1)),
        step_sizes_(Vector<S>::Constant(parameters_.size(), S(0.025))),
        order_(first_indices(curves_)) {
    for (Index j = 0; j < curves_; ++j) {
      set_shape(parameters_, j, start[j].shape);
      parameters_[weight_index(j)] = static_cast<S>(std::log(start[j].weight));
      // A step in any row should move the curve's far end about equally.
      Matrix<double> step(degree_, inputs_);
      std::ranges::fill(values_of(step), 0.05 / std::sqrt(inputs_));
      set_shape(step_sizes_, j, reparametrized(step, 1 / start[j].reach));
    }
  }

  Vector<S>& parameters() { return parameters_; }
  [[nodiscard]] Vector<S> step_sizes() const { return step_sizes_; }

  /// The model's coefficients: each curve is reparametrised so that its arc length from t = 0 to 1
  /// equals its weight.
  [[nodiscard]] std::vector<Matrix<S>> coefficients() const {
    std::vector<Matrix<S>> result;
    for (Index j = 0; j < curves_; ++j) {
      const double pace = CurveGeometry(shape(j)).parameter_at(model_length(j));
      Matrix<double> curve = reparametrized(shape(j), pace);
      scale(values_of(curve), options_.unit);
      result.emplace_back(curve.cast<S>());
    }
    return result;
  }

  Index begin_step(Index rows, Random* dropout) {
    Index kept = curves_;
    if (dropout != nullptr) {
      kept = std::max<Index>(1, std::lround(static_cast<double>(curves_) * (1 - options_.dropout)));
      dropout->sample_to_front(order_, kept);
    } else {
      order_ = first_indices(curves_);
    }
    std::vector<CurveGeometry> geometries;
    geometries.reserve(kept);
    weights_.resize(kept);
    const double make_up = std::sqrt(static_cast<double>(curves_) / static_cast<double>(kept));
    for (Index j = 0; j < kept; ++j) {
      geometries.emplace_back(shape(order_[j]));
      weights_[j] = static_cast<S>(make_up * weight(order_[j]));
    }
    bank_ = CurveBank<S>(std::move(geometries));
    trace_.resize(rows * bank_.trace_columns(true));
    return kept;
  }

  void forward(Index first, const View<S>& rows, View<S> out) {
    auto trace = trace_of(first, rows.rows());
    bank_.trace(rows, trace, options_.least_stiffness);
    for (Index i = 0; i < rows.rows(); ++i) weigh(&trace(i, 0), &out(i, 0));
  }

  void forward(const ShiftedRows<S>& rows, Matrix<S>& out, const Workers& workers) {
    const std::vector<double> start = bank_.products_with(rows.offset);
    for_each_block(rows.rows(), part_size(rows.rows()), workers, [&](Block part) {
      auto trace = trace_of(part.first, part.size);
      bank_.trace(rows, part, start, trace, options_.least_stiffness);
      for (Index i = 0; i < part.size; ++i) weigh(&trace(i, 0), &out(part.first + i, 0));
    });
  }

  /// An arc length depends on its curve only through the products p_k of the row with the shape's
  /// rows, and through their Gram matrix. The slopes in the former go back to the shape by one
  /// matrix product; for the latter, `add_gram_slope` needs only sums of powers.
  template <OneOf<Matrix<S>, ShiftedRows<S>> Batch>
  double backward(const Batch& rows, const Matrix<S>& slopes, Vector<S>& gradient,
                  const Workers& workers) {
    const Index count = rows.rows();
    const Index width = bank_.width();
    product_slopes_.resize(count * degree_ * width);
    const Eigen::Map<const Matrix<S>> product_slopes(product_slopes_.data(), count,
                                                     degree_ * width);
    sums_.resize(ceil_divide(count, part_size(count)));
    for_each_block(count, part_size(count), workers, [&](Block part) {
      Scratch<S> arc_slopes(part.size, width);
      arc_slopes->setZero();
      for (Index i = 0; i < part.size; ++i) weigh(&slopes(part.first + i, 0), &(*arc_slopes)(i, 0));
      sums_[part.index].setZero(1 + 2 * powers(), width);
      kernels<S>().back_through_arcs(
          bank_.trace_in(trace_of(part.first, part.size), part.size, options_.least_stiffness),
          arc_slopes->data(), &product_slopes_[part.first * degree_ * width],
          sums_[part.index].data());
    });
    for (const Matrix<S>& part : std::span(sums_).subspan(1))
      add_scaled(values_of(sums_[0]), 1, values_of(part));
    through_products_.resize(degree_ * width, inputs_);
    multiply<S>(product_slopes.transpose(), rows, through_products_, Write::assign, workers);

    gradient.resize(parameters_.size());
    std::vector<double> penalties(curves_);
    for_each_block(curves_, 8, workers, [&](Block block) {
      for (Index j = block.first; j < block.first + block.size; ++j)
        penalties[j] = set_gradient(j, gradient);
    });
    return std::accumulate(penalties.begin(), penalties.end(), 0.0);
  }

 private:
  /// From a number for each curve of this step.
  void weigh(const S* values, S* out) const {
    as_row(std::span(out, bank_.size())) =
        as_row(std::span(values, bank_.size())).cwiseProduct(weights_);
  }

  Eigen::Map<Matrix<S>> trace_of(Index first, Index rows) {
    return as_matrix(&trace_[first * bank_.trace_columns(true)], rows, bank_.trace_columns(true));
  }

  /// Sets the slopes in the parameters of the curve in lane `j`, and returns its penalty.
  double set_gradient(Index j, Vector<S>& gradient) const {
    const Index curve = order_[j];
    const Matrix<double> rows = shape(curve);
    Matrix<double> slope = Matrix<double>::Zero(degree_, inputs_);
    double weight_slope = 0;
    if (j < bank_.size()) {
      const Matrix<S>& sums = sums_[0];
      weight_slope = sums(0, j);
      for (Index k = 0; k < degree_; ++k)
        std::copy_n(&through_products_(k * bank_.width() + j, 0), inputs_, &slope(k, 0));
      const auto end_term = [&](Index k) { return sums(1 + k, j); };
      const auto moment = [&](Index k) { return sums(1 + powers() + k, j); };
      add_gram_slope(rows, end_term, moment, slope);
    }
    const std::span<const double> bends = values_of(rows).subspan(inputs_);
    double penalty = options_.bend_penalty * squared_length(bends);
    add_scaled(values_of(slope).subspan(inputs_), 2 * options_.bend_penalty, bends);
    if (options_.lambda > 0) penalty += add_norm_penalty(curve, rows, slope, weight_slope);

    const std::span<double> first = row_span(slope, 0);  // Through the normalising.
    add_scaled(first, -dot<double>(first, row_span(rows, 0)), row_span(rows, 0));
    const std::span<const S> given(&parameters_[shape_index(curve)], inputs_);
    scale(first, 1 / std::sqrt(squared_length(given)));
    set_shape(gradient, curve, slope);
    gradient[weight_index(curve)] = static_cast<S>(weight_slope);
    return penalty;
  }

  [[nodiscard]] Index powers() const { return 2 * degree_ - 1; }
  [[nodiscard]] Index shape_index(Index j) const { return j * degree_ * inputs_; }
  [[nodiscard]] Index weight_index(Index j) const { return shape_index(curves_) + j; }
  [[nodiscard]] double weight(Index j) const {
    return std::exp(double{parameters_[weight_index(j)]});
  }

  /// The length along the shape that becomes the model's length from 0 to 1.
  [[nodiscard]] double model_length(Index j) const { return weight(j) / square(options_.unit); }

  void set_shape(Vector<S>& flat, Index j, const Matrix<double>& rows) const {
    for (Index i = 0; i < rows.size(); ++i) flat[shape_index(j) + i] = static_cast<S>(rows(i));
  }

  [[nodiscard]] Matrix<double> shape(Index j) const {
    Matrix<double> rows(degree_, inputs_);
    std::copy_n(&parameters_[shape_index(j)], rows.size(), rows.data());
    scale(row_span(rows, 0), 1 / std::sqrt(squared_length<double>(row_span(rows, 0))));
    return rows;
  }

  /// Adds the slope that reaches rows a and b through their product G_ab. The arc's end moves by
  /// -(a + b) T^(a+b-1) dA/dp_1, and the speed along it adds a b moment_(a+b-2).
  template <class EndTerm, class Moment>
  void add_gram_slope(const Matrix<double>& rows, const EndTerm& end_term, const Moment& moment,
                      Matrix<double>& slope) const {
    for (Index a = 1; a <= degree_; ++a) {
      for (Index b = 1; b <= degree_; ++b) {
        const double factor = static_cast<double>(a * b) * moment(a + b - 2) -
                              static_cast<double>(a + b) * end_term(a + b - 2);
        add_scaled(row_span(slope, a - 1), factor, row_span(rows, b - 1));
      }
    }
  }

  /// lambda |M|^2 for the model's coefficients M_k = unit pace^k u_k. The pace is set by
  /// length(0, pace) = weight, so it moves with both the shape and the weight.
  double add_norm_penalty(Index j, const Matrix<double>& rows, Matrix<double>& slope,
                          double& weight_slope) const {
    const CurveGeometry geometry(rows);
    const double pace = geometry.parameter_at(model_length(j));
    double penalty = 0;
    double pace_slope = 0;
    for (Index k = 1; k <= degree_; ++k) {
      const double factor = options_.lambda * square(options_.unit * std::pow(pace, k));
      const double term = factor * squared_length(row_span(rows, k - 1));
      penalty += term;
      pace_slope += static_cast<double>(2 * k) * term / pace;
      add_scaled(row_span(slope, k - 1), 2 * factor, row_span(rows, k - 1));
    }
    const double length_slope = pace_slope / geometry.speed(pace);
    const ShortList moments = geometry.arc_with_moments(pace).moments;
    weight_slope += length_slope * model_length(j);
    add_gram_slope(
        rows, [](Index) { return 0.0; }, [&](Index k) { return -length_slope * moments[k]; },
        slope);
    return penalty;
  }

  CurveMapOptions options_;
  Index curves_;
  Index degree_;
  Index inputs_;
  Vector<S> parameters_;
  Vector<S> step_sizes_;

  std::vector<Index> order_;  // Lane j holds curve order_[j]; those past the bank are dropped.
  CurveBank<S> bank_;
  RowVector<S> weights_;
  Buffer<S> trace_;
  Buffer<S> product_slopes_;
  Matrix<S> through_products_;
  std::vector<Matrix<S>> sums_;  // For each part of the batch: see `Kernels::back_through_arcs`.
};

}  // namespace mensura::detail
