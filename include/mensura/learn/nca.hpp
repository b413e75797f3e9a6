#pragma once

#include <cstdint>
#include <optional>

#include <mensura/learn/linear_descent.hpp>
#include <mensura/prepare/used_columns.hpp>
#include <mensura/train/early_stopping_flag.hpp>
#include <mensura/train/label_objectives.hpp>

namespace mensura {

/// Neighbourhood components analysis (Goldberger and others, 2004): makes a row's neighbour, drawn
/// with odds exp(-squared distance), likely to be of its class. Neighbours come from the batch.
struct Nca {
  /// The paper's two objectives, for the chance p that a row's neighbour is of its class.
  enum class Loss : std::uint8_t {
    expected_error,  ///< 1 - p
    log,             ///< -log p
  };

  /// The output dimension. Automatic: the rank of the rows, and for sparse ones at most 128.
  std::optional<Index> dimensions{};
  /// Minus the log of the chance that a row's neighbour is of its class, or 1 minus that chance.
  Loss loss = Loss::log;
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
  /// Hold out a fifth of the supervision, and keep the step that does best on it. For noisy labels.
  EarlyStoppingFlag<Labels> early_stopping{};

  /// A step costs batch_size x dimensions x (inputs + batch_size). Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows, const Labels& labels,
                                                            const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<Nca> = true;

template <Real S>
Fitted<Mahalanobis<S>> train_nca(const Nca& options, const ShardedRows<S>& rows,
                                 const Labels& labels, Validation<S>* validation,
                                 const Control& control) {
  LinearFit<S> fit(options, rows, control);
  check_class_mates(labels, rows, fit.report());
  return fit.run([&] {
    LinearDescent<S> descent(fit, options, validation);
    NeighbourhoodObjective<S> objective(
        labels, descent.plan().batch_size,
        options.loss == Nca::Loss::log ? MassLoss::log : MassLoss::miss);
    descent.start(objective, softmax_start_scale);
    return descent.finish();
  });
}

template <Real S>
Fitted<Mahalanobis<S>> fit_nca(const Nca& options, const ShardedRows<S>& rows, const Labels& labels,
                               const Control& control) {
  const auto fit = [&](const ShardedRows<S>& part, const Labels& of_part,
                       Validation<S>* validation) {
    return train_nca(options, part, of_part, validation, control);
  };
  const auto used = UsedColumns<S>::of(rows);
  auto fitted =
      options.early_stopping.fit<S>(used ? used->narrowed(rows) : rows, labels, control, fit);
  if (!used) return fitted;
  return {{used->widened(fitted.metric.scaler()), used->widened(fitted.metric.scaled_factor())},
          used->widened(fitted.report)};
}

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Nca::fit(const X& rows, const Labels& labels,
                                                 const Control& control) const {
  return detail::fit_nca<typename X::Scalar>(*this, detail::Rows(rows), labels, control);
}

}  // namespace mensura
