#pragma once

#include <optional>

#include <mensura/learn/linear_descent.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/train/early_stopping_flag.hpp>
#include <mensura/train/margin_objective.hpp>

namespace mensura {

/// Large margin nearest neighbour (Weinberger and Saul, 2009): draws each row's nearest class-mates
/// in, and pushes rows of other classes a margin beyond them.
struct Lmnn {
  /// The output dimension. Automatic: the rank of the rows, and for sparse ones at most 128.
  std::optional<Index> dimensions{};
  /// Target neighbours of each row.
  Index k = 3;
  /// From 0 to 1: the weight of pushing, against 1 minus this for pulling. The paper has 0.5.
  double push = 0.8;
  /// The first round finds the targets by the Euclidean distance of the scaled rows; each later
  /// one, as in the paper's multi-pass form, by the metric learned so far.
  Index rounds = 5;
  /// The training steps in each round. Automatic: more for more rows.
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
  /// Push only so many of a row's nearest impostors in each batch, so that a row deep inside
  /// another class weighs less. Empty pushes all, as the paper does.
  std::optional<Index> impostors{};
  /// Hold out a fifth of the supervision, and keep the step that does best on it. For noisy labels.
  EarlyStoppingFlag<Labels> early_stopping{};

  /// Finding the targets costs rows x class size x inputs; a step, as for `Nca`.
  /// Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows, const Labels& labels,
                                                            const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<Lmnn> = true;

struct TargetNeighbours {
  Matrix<Index> rows;  ///< Padded with -1 where a class is too small.
  double mean_distance = 0;
};

/// Each row's `k` nearest class-mates, after `factor` if there is one.
template <Real S>
TargetNeighbours target_neighbours(const TrainingRows<S>& rows, const Labels& labels,
                                   const Matrix<S>& factor, Index k, const Control& control) {
  const Workers workers(control);
  TargetNeighbours targets{Matrix<Index>::Constant(labels.size(), k, -1)};
  Index found = 0;
  const Packed<S> packed(factor.transpose());
  const std::vector<double> no_offset(padded<S>(factor.rows()), 0);  // Distances are the same.
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    workers.check_stop();
    Points<S> points = rows.hold(members);
    if (factor.size() > 0) {
      Matrix<S> mapped(points.rows(), factor.rows());
      points.sparse ? multiply(*points.sparse, {0, 0, points.rows()}, packed, no_offset, mapped)
                    : multiply(points.dense, packed, mapped);
      points = std::move(mapped);
    }
    const auto [ids, distances] =
        NeighbourIndex(Euclidean<S>(points.cols()), Rows<S>(points), control)
            .search_self(k, control);
    for (Index i = 0; i < ids.rows(); ++i) {
      for (Index j = 0; j < ids.cols(); ++j) targets.rows(members[i], j) = members[ids(i, j)];
    }
    targets.mean_distance += distances.sum();
    found += distances.size();
  }
  targets.mean_distance /= static_cast<double>(found);
  return targets;
}

template <Real S>
Fitted<Mahalanobis<S>> train_lmnn(const Lmnn& options, const ShardedRows<S>& rows,
                                  const Labels& labels, Validation<S>* validation,
                                  const Control& control) {
  check_between(options.k, 1, 1000, "Lmnn::k");
  check_between(options.push, 0, 1, "Lmnn::push");
  check_at_least(options.rounds, 1, "Lmnn::rounds");
  check_at_least(options.impostors, 1, "Lmnn::impostors");
  LinearFit<S> fit(options, rows, control);
  check_class_mates(labels, fit.rows(), fit.report());
  return fit.run([&] {
    LinearDescent<S> descent(fit, options, validation);
    const auto take_round = [&] {
      const Matrix<S> factor = descent.factor().template cast<S>();
      auto [targets, distance] =
          target_neighbours(descent.rows(), labels, factor, options.k, control);
      MarginObjective<S> objective(labels, std::move(targets), descent.plan().batch_size,
                                   options.push, options.impostors);
      if (factor.size() > 0) {
        descent.go_on(objective);
        return;
      }
      // The margin is 1, so that is about how far targets should start.
      descent.start(objective, 1 / std::max(distance, 0.02));
    };
    take_round();
    Report& report = fit.report();
    const auto is_over = [&] {
      return report.stop_reason == StopReason::stopped ||
             report.stop_reason == StopReason::stopped_early;
    };
    for (Index round = 1; round < options.rounds && !is_over(); ++round)
      fit.rows().shard().unless_stopped(report, take_round, [] {});
    return descent.finish();
  });
}

template <Real S>
Fitted<Mahalanobis<S>> fit_lmnn(const Lmnn& options, const Rows<S>& rows, const Labels& labels,
                                const Control& control) {
  const auto fit = [&](const ShardedRows<S>& part, const Labels& of_part,
                       Validation<S>* validation) {
    return train_lmnn(options, part, of_part, validation, control);
  };
  return options.early_stopping.fit<S>(rows, labels, control, fit);
}

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Lmnn::fit(const X& rows, const Labels& labels,
                                                  const Control& control) const {
  return detail::fit_lmnn(*this, detail::Rows(rows), labels, control);
}

}  // namespace mensura
