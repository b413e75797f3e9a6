#pragma once

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include <mensura/numeric/curve_bank.hpp>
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
  for (Index k = 0; k < coefficients.rows(); ++k) coefficients.row(k) *= std::pow(factor, k + 1);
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
      shape_in(parameters_, j) = start[j].shape.cast<S>();
      parameters_[weight_index(j)] = static_cast<S>(std::log(start[j].weight));
      // A step in any row should move the curve's far end about equally.
      const auto step = Matrix<double>::Constant(degree_, inputs_, 0.05 / std::sqrt(inputs_));
      shape_in(step_sizes_, j) = reparametrized(step, 1 / start[j].reach).cast<S>();
    }
  }

  Vector<S>& parameters() { return parameters_; }
  [[nodiscard]] Vector<S> step_sizes() const { return step_sizes_; }

  /// The model's coefficients: each curve is run through at the pace that makes its length from 0
  /// to 1 its weight.
  [[nodiscard]] std::vector<Matrix<S>> coefficients() const {
    std::vector<Matrix<S>> result;
    for (Index j = 0; j < curves_; ++j) {
      const double pace = CurveGeometry(shape(j)).parameter_at(model_length(j));
      result.emplace_back((options_.unit * reparametrized(shape(j), pace)).template cast<S>());
    }
    return result;
  }

  Index begin_step(Random* dropout) {
    Index kept = curves_;
    if (dropout != nullptr) {
      kept = std::max<Index>(1, std::lround(static_cast<double>(curves_) * (1 - options_.dropout)));
      dropout->sample_to_front(order_, kept);
    } else {
      order_ = first_indices(curves_);
    }
    std::vector<CurveGeometry> geometries;
    geometries.reserve(kept);
    weights_.setZero(padded<S>(kept));
    const double make_up = std::sqrt(static_cast<double>(curves_) / static_cast<double>(kept));
    for (Index j = 0; j < kept; ++j) {
      geometries.emplace_back(shape(order_[j]));
      weights_[j] = static_cast<S>(make_up * weight(order_[j]));
    }
    bank_ = CurveBank<S>(std::move(geometries));
    return bank_.width();
  }

  void forward(Index part, const ConstView<S>& rows, View<S> out) {
    Matrix<S>& trace = parts_[part].trace;
    trace.resize(rows.rows(), bank_.trace_columns(true));
    bank_.template trace<true>(rows, trace, options_.least_stiffness);
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < bank_.width(); j += V::size) {
        const V weights = V::load(&weights_[j]);  // 0 in the spare lanes, which may hold anything.
        ((V(0) < weights) & (weights * V::load(&trace(i, j)))).store(&out(i, j));
      }
    }
  }

  /// An arc length depends on its curve only through the products p_k of the row with the shape's
  /// rows, and through their Gram matrix. This sums the slopes in the former back to the shape, and
  /// leaves the sums of powers that `add_gram_slope` needs for the latter.
  void backward(Index part, const ConstView<S>& rows, const ConstView<S>& slopes) {
    using Field = typename CurveBank<S>::Field;
    auto& [trace, sums, through_products] = parts_[part];
    const Index width = bank_.width();
    sums.setZero(1 + 2 * powers(), width);
    Scratch<S> product_slopes(rows.rows(), degree_ * width);
    const auto add = [](S& to, V term) { (V::load(&to) + term).store(&to); };
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < width; j += V::size) {
        const auto field = [&](Index f) { return V::load(&trace(i, f * width + j)); };
        const V arc_slope = V::load(slopes.row(i).data() + j) * V::load(&weights_[j]);
        add(sums(0, j), arc_slope * field(Field::arc));
        V pulled = arc_slope * field(Field::pull);
        for (Index k = 0; k < powers(); ++k) {
          if (k < degree_)
            (static_cast<S>(k + 1) * pulled).store(&(*product_slopes)(i, k * width + j));
          pulled = pulled * field(Field::calibration);
          add(sums(1 + k, j), pulled);
          add(sums(1 + powers() + k, j), arc_slope * field(Field::moments + k));
        }
      }
    }
    through_products.resize(degree_ * width, inputs_);
    multiply<S>(product_slopes->transpose(), rows, through_products);
  }

  double end_step(Index parts, Vector<S>& gradient) {
    Part& total = parts_[0];
    for (Index p = 1; p < parts; ++p) {
      total.sums += parts_[p].sums;
      total.through_products += parts_[p].through_products;
    }
    gradient.setZero(parameters_.size());
    double penalty = 0;
    Matrix<double> slope(degree_, inputs_);
    for (Index j = 0; j < curves_; ++j) {
      const Index curve = order_[j];
      const Matrix<double> rows = shape(curve);
      double weight_slope = 0;
      slope.setZero();
      if (j < bank_.size()) {
        weight_slope = total.sums(0, j);
        for (Index k = 0; k < degree_; ++k) {
          slope.row(k) = total.through_products.row(k * bank_.width() + j).template cast<double>();
        }
        const auto pulled = [&](Index k) { return total.sums(1 + k, j); };
        const auto moment = [&](Index k) { return total.sums(1 + powers() + k, j); };
        add_gram_slope(rows, pulled, moment, slope);
      }
      penalty += options_.bend_penalty * rows.bottomRows(degree_ - 1).squaredNorm();
      slope.bottomRows(degree_ - 1) += 2 * options_.bend_penalty * rows.bottomRows(degree_ - 1);
      if (options_.lambda > 0) penalty += add_norm_penalty(curve, rows, slope, weight_slope);

      slope.row(0) -= slope.row(0).dot(rows.row(0)) * rows.row(0);  // Through the normalising.
      slope.row(0) /= shape_in(parameters_, curve).row(0).norm();
      shape_in(gradient, curve) = slope.cast<S>();
      gradient[weight_index(curve)] = static_cast<S>(weight_slope);
    }
    return penalty;
  }

 private:
  using V = Lanes<S>;

  struct Part {
    Matrix<S> trace;
    Matrix<S> sums;  // A column per curve: the slope in log weight, the pulls, then the moments.
    Matrix<S> through_products;
  };

  [[nodiscard]] Index powers() const { return 2 * degree_ - 1; }
  [[nodiscard]] Index weight_index(Index j) const { return curves_ * degree_ * inputs_ + j; }
  [[nodiscard]] double weight(Index j) const {
    return std::exp(double{parameters_[weight_index(j)]});
  }

  /// The length along the shape that becomes the model's length from 0 to 1.
  [[nodiscard]] double model_length(Index j) const { return weight(j) / square(options_.unit); }

  template <class Flat>
  [[nodiscard]] auto shape_in(Flat& flat, Index j) const {
    using Mapped = std::conditional_t<std::is_const_v<Flat>, const Matrix<S>, Matrix<S>>;
    return Eigen::Map<Mapped>(flat.data() + j * degree_ * inputs_, degree_, inputs_);
  }

  [[nodiscard]] Matrix<double> shape(Index j) const {
    Matrix<double> rows = shape_in(parameters_, j).template cast<double>();
    rows.row(0) *= 1 / rows.row(0).norm();
    return rows;
  }

  /// Adds the slope that reaches rows a and b through their product G_ab. The arc's end moves by
  /// -(a + b) T^(a+b-1) pull, and the speed along it adds a b moment_(a+b-2).
  template <class Pulled, class Moment>
  void add_gram_slope(const Matrix<double>& rows, const Pulled& pulled, const Moment& moment,
                      Matrix<double>& slope) const {
    for (Index a = 1; a <= degree_; ++a) {
      for (Index b = 1; b <= degree_; ++b) {
        slope.row(a - 1) += (static_cast<double>(a * b) * moment(a + b - 2) -
                             static_cast<double>(a + b) * pulled(a + b - 2)) *
                            rows.row(b - 1);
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
      const double term = factor * rows.row(k - 1).squaredNorm();
      penalty += term;
      pace_slope += static_cast<double>(2 * k) * term / pace;
      slope.row(k - 1) += 2 * factor * rows.row(k - 1);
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
  std::array<Part, batch_parts> parts_;
};

}  // namespace mensura::detail
