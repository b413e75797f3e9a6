#pragma once

#include <optional>

#include <mensura/learn/linear_descent.hpp>
#include <mensura/train/early_stopping_flag.hpp>
#include <mensura/train/regression_objective.hpp>

namespace mensura {

/// Metric learning for kernel regression (Weinberger and Tesauro, 2007): makes a weighted mean of a
/// row's neighbours predict its targets. Several targets weigh as their variances.
struct Mlkr {
  /// The output dimension. Automatic: the rank of the rows, and for sparse ones at most 128.
  std::optional<Index> dimensions{};
  /// The count of training steps. Automatic: more for more rows.
  std::optional<Index> steps{};
  /// The rows in a batch.
  std::optional<Index> batch_size{};
  /// A factor on the step size.
  double learning_rate = 1;
  /// The length of a random vector added to each row in each step, as a share of the rows' own.
  double noise = 0;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;
  /// Hold out a fifth of the supervision, and keep the step that does best on it. For noisy
  /// targets.
  EarlyStoppingFlag<Targets> early_stopping{};

  /// A step costs batch_size^2 x (dimensions + targets). Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows, const Targets& targets,
                                                            const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<Mlkr> = true;

template <Real S>
Fitted<Mahalanobis<S>> train_mlkr(const Mlkr& options, const ShardedRows<S>& rows,
                                  const Targets& targets, Validation<S>* validation,
                                  const Control& control) {
  LinearFit<S> fit(options, rows, control);
  check_targets(targets, fit.rows());
  warn_of_embeddings(fit.rows(), fit.report());
  Report unused;
  const TrainingRows<double> scaled(Rows(targets.values(), "targets"), Scaling::uniform, 1, unused);
  return fit.run([&] {
    LinearDescent<S> descent(fit, options, validation);
    RegressionObjective<S> objective(
        scaled.gather(first_indices(targets.size())).template cast<S>(), descent.plan().batch_size);
    descent.start(objective, softmax_start_scale);
    return descent.finish();
  });
}

template <Real S>
Fitted<Mahalanobis<S>> fit_mlkr(const Mlkr& options, const Rows<S>& rows, const Targets& targets,
                                const Control& control) {
  const auto fit = [&](const ShardedRows<S>& part, const Targets& of_part,
                       Validation<S>* validation) {
    return train_mlkr(options, part, of_part, validation, control);
  };
  return options.early_stopping.fit<S>(rows, targets, control, fit);
}

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Mlkr::fit(const X& rows, const Targets& targets,
                                                  const Control& control) const {
  return detail::fit_mlkr(*this, detail::Rows(rows), targets, control);
}

}  // namespace mensura
