#pragma once

#include <optional>

#include <mensura/learn/linear_fit.hpp>
#include <mensura/train/linear_map.hpp>
#include <mensura/train/loop.hpp>

namespace mensura::detail {

/// Gradient training of a linear learner's factor. It borrows the fit.
///
/// Rows that span far fewer dimensions than they have columns are trained on along their principal
/// axes, which loses nothing: the loss does not depend on what the factor does outside their span.
template <Real S>
class LinearDescent {
 public:
  /// For a learner with the options `steps`, `batch_size`, `learning_rate` and `noise`.
  template <class Options>
  LinearDescent(LinearFit<S>& fit, const Options& options, Validation<S>* validation)
      : fit_(fit),
        validation_(validation),
        plan_(plan_training(
            options, fit.rows().shard().total, fit.rows().cols(),
            {.passes = 50, .most_steps = 1000, .largest_batch = 1728, .most_pairs = 9e8},
            fit.report())) {
    if (validation != nullptr) fit.rows().transform(validation->points);
    const Index inputs = fit.rows().cols();
    const Index wanted =
        std::max<Index>(fit.dimensions().value_or(fit.rows().is_sparse() ? 128 : inputs), 64);
    const Eigenpairs& axes = fit.axes(wanted);
    const Index rank = axes.values.size();
    if (fit.rows().is_sparse() || rank == wanted || 2 * rank > inputs ||
        fit.rows().shard().total > inputs) {
      axes_ = axes;
      return;
    }
    span_ = fit.points().template cast<S>();
    Report unused;
    in_span_.emplace(ShardedRows<S>(Rows(span_), fit.rows().shard()), Scaling::none,
                     fit.workers().unstoppable(), unused);
    if (validation != nullptr) {
      validation->points =
          product(validation->points.dense, Matrix<S>(axes.vectors.template cast<S>()).transpose());
      in_span_->transform(validation->points);
    }
    axes_ = {axes.values, Matrix<double>::Identity(rank, rank)};
    plan_.noise *= std::sqrt(static_cast<double>(rank) / static_cast<double>(inputs));
  }

  LinearDescent(const LinearDescent&) = delete;
  LinearDescent& operator=(const LinearDescent&) = delete;
  ~LinearDescent() = default;

  [[nodiscard]] const TrainingPlan& plan() const { return plan_; }

  /// The rows that training sees, and the factor that it has reached on them: empty at first.
  [[nodiscard]] const TrainingRows<S>& rows() const { return in_span_ ? *in_span_ : fit_.rows(); }
  [[nodiscard]] const Matrix<double>& factor() const { return factor_; }

  /// Trains from the principal axes, times `start_scale`.
  ///
  /// With few output dimensions, gradient descent ends in poor local minima. So a shorter run in
  /// more dimensions comes first, and its leading principal directions become the start.
  void start(Objective<S>& objective, double start_scale) {
    const Index outputs = fit_.output_count(axes_.values.size());
    factor_ = axes_.vectors;
    scale(values_of(factor_), start_scale);
    if (outputs < factor_.rows()) {
      TrainingPlan pilot = plan_;
      pilot.steps /= 3;
      Report unused;
      run(objective, pilot, unused);
      const Workers workers(fit_.control());
      const Matrix<double> spread =
          product(factor_, axes_.scaled_vectors(0.5).transpose(), workers);
      const Eigenpairs widest =
          symmetric_eigen(product(spread, spread.transpose(), workers), workers, outputs);
      factor_ = product(widest.vectors, factor_, workers);
    }
    run(objective, plan_, fit_.report());
  }

  void go_on(Objective<S>& objective) { run(objective, plan_, fit_.report()); }

  Fitted<Mahalanobis<S>> finish() {
    if (!in_span_) return fit_.finish(factor_);
    scale(values_of(factor_), 1 / in_span_->unit());
    return fit_.finish(product(factor_, fit_.axes().vectors, fit_.workers().unstoppable()));
  }

 private:
  void run(Objective<S>& objective, const TrainingPlan& plan, Report& report) {
    LinearMap<S> map(factor_);
    train(map, objective, rows(), plan, fit_.random(), fit_.control(), report, validation_);
    factor_ = map.factor().template cast<double>();
  }

  LinearFit<S>& fit_;
  Validation<S>* validation_;
  TrainingPlan plan_;
  Matrix<S> span_;
  std::optional<TrainingRows<S>> in_span_;
  Eigenpairs axes_;  // In the coordinates of `rows()`.
  Matrix<double> factor_;
};

}  // namespace mensura::detail
