#pragma once

#include <mensura/metric/euclidean.hpp>
#include <mensura/prepare/supervision.hpp>
#include <mensura/regress/target_coder.hpp>
#include <mensura/split/splitter.hpp>
#include <mensura/train/neighbour_descent.hpp>

namespace mensura {

/// Learns one weight for each column, so that each row's nearest neighbours among all rows predict
/// it. In a large table those are far nearer than in a batch, and the weights can differ by a
/// factor of thousands. A row's group, its copies and its neighbours in time do not vote on it.
struct ColumnWeights {
  /// The count of neighbours in the soft vote whose loss is minimised.
  Index k = 96;
  /// The count of training steps.
  Index steps = 60;
  /// The rows in a batch. Automatic: an eighth of the rows, from 64 to 1,000.
  std::optional<Index> batch_size{};
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// For `EncoderOptions::mean_targets`.
  [[nodiscard]] static bool takes_mean_targets() { return true; }

  /// A step costs batch_size x rows x columns, for a sample of at most 100,000 rows. Its neighbours
  /// do best with the soft vote. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
  [[nodiscard]] Fitted<Euclidean<typename X::Scalar>> fit(const X& rows,
                                                          const Supervision& supervision,
                                                          const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<ColumnWeights> = true;

/// Throws DataError unless there is something to learn from it.
template <OneOf<Labels, Tags, Targets> Supervision, Real S>
void check_supervision(const Supervision& supervision, const TrainingRows<S>& rows,
                       Report& report) {
  if constexpr (std::same_as<Supervision, Labels>) {
    check_class_mates(supervision, rows, report);
  } else if constexpr (std::same_as<Supervision, Tags>) {
    check_one_per_row(supervision.size(), rows.rows(), "tags");
    check_tags(supervision, rows.shard(), report);
  } else {
    check_targets(supervision, rows);
  }
}

template <Real S, class Supervision>
Fitted<Euclidean<S>> fit_column_weights(const ColumnWeights& options, const Rows<S>& rows,
                                        const Supervision& supervision, const Control& control) {
  const Index most_rows = std::clamp<Index>((Index{1} << 24) / (rows.cols() + 1), 2000, 100'000);
  check_at_least(options.k, 2, "ColumnWeights::k");
  check_at_least(options.steps, 0, "ColumnWeights::steps");
  check_at_least(options.batch_size, 1, "ColumnWeights::batch_size");
  Report report;
  const Workers workers(control);
  const TrainingRows<S> scaled(rows, options.scaling, workers, report);
  check_supervision(supervision, scaled, report);
  check_width(scaled, rows.is_sparse() ? std::min(rows.rows(), most_rows) : 1);
  const std::vector<Index> varying = scaled.varying_columns();
  report.rank = std::ssize(varying);

  // In a random order, so that ties among neighbours favour no class.
  const std::vector<Index> some =
      Random(control.seed).sample(rows.rows(), std::min(rows.rows(), most_rows));
  const Relations relations = find_relations(rows, supervision, workers.unstoppable()).select(some);
  Matrix<S> points = scaled.gather(some);
  for (Index j = 0; j < report.rank; ++j) points.col(j) = points.col(varying[j]);
  points = points.leftCols(report.rank).eval();
  const Ballots ballots(supervision.select(some));
  // The scaled rows have a length of 1, and each column starts at a variance of 1.
  RowVector<double> logs = RowVector<double>::Constant(report.rank, std::log(report.rank) / 2);
  const Index batch_size = choose(options.batch_size, std::clamp<Index>(rows.rows() / 8, 64, 1000),
                                  "batch_size", report);
  const NeighbourDescent descent{
      .steps = options.steps, .batch_size = batch_size, .step_size = 0.35, .prior = 1};
  report.stop_reason = StopReason::completed;
  Shard{}.unless_stopped(
      report,
      [&] { descent.run<S>({points, ballots, relations, options.k}, logs, control, report); },
      [] {});

  const Scaler<S> scaler = scaled.scaler_keeping_zeros();
  RowVector<S> factors = RowVector<S>::Zero(rows.cols());
  for (Index j = 0; j < logs.size(); ++j)
    factors[varying[j]] =
        scaler.scale()[varying[j]] * static_cast<S>(std::exp(logs[j]) / scaled.unit());
  if (!std::same_as<Supervision, Tags>) report.vote = Vote::soft();
  return {Euclidean<S>({scaler.centre(), factors}), std::move(report)};
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
Fitted<Euclidean<typename X::Scalar>> ColumnWeights::fit(const X& rows,
                                                         const Supervision& supervision,
                                                         const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_column_weights(*this, detail::Rows<typename X::Scalar>(rows), known, control);
}

}  // namespace mensura
