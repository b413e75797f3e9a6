#pragma once

#include <mensura/evaluate/hold_out.hpp>
#include <mensura/learn/column_weights.hpp>
#include <mensura/metric/network_metric.hpp>
#include <mensura/prepare/principal_axes.hpp>
#include <mensura/prepare/spread.hpp>
#include <mensura/prepare/target_units.hpp>
#include <mensura/train/network_descent.hpp>

namespace mensura {

/// Trains a small network to predict the labels, tags or targets, with a learned curve for each
/// column as its first layer. So it follows the steps and thresholds of a table, as trees do. Rows
/// are near if its predictions for them and its last hidden layer are alike. It needs thousands of
/// rows.
struct Network {
  /// The units in each of the two hidden layers.
  Index width = 128;
  /// The principal axes of the last hidden layer that follow the predictions in an embedding.
  Index axes = 8;
  /// The most passes over the rows. It ends four after the one that does best on validation rows.
  Index epochs = 80;
  /// The rows in a batch. Automatic: a 32nd of the rows, from 16 to 512.
  std::optional<Index> batch_size{};
  /// The share of hidden units that a step leaves out. Automatic: 0.1, or for real targets 0.
  std::optional<double> dropout{};

  /// For `EncoderOptions::mean_targets`.
  [[nodiscard]] static bool takes_mean_targets() { return true; }

  /// It learns from a sample of at most 100,000 rows, and needs no scaling. If it is stopped, it
  /// returns the best epoch so far. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
  [[nodiscard]] Fitted<NetworkMetric<typename X::Scalar>> fit(const X& rows,
                                                              const Supervision& supervision,
                                                              const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<Network> = true;

/// What a network learns to predict.
template <Real S>
struct NetworkOutcomes {
  /// More classes, tags or targets are mixed into so many real ones.
  static constexpr Index most = 256;

  Matrix<S> values;
  LinkFunction link = LinkFunction::identity;

  /// Real ones are centred, and share one unit, as they do in a vote's error.
  template <OneOf<Labels, Tags, Targets> Supervision>
  explicit NetworkOutcomes(const Supervision& supervision) {
    const Ballots ballots(supervision);
    Matrix<double> all = ballots.dense(first_indices(ballots.size()), most);
    if (std::same_as<Supervision, Targets> || ballots.columns() > most) {
      const ColumnStatistics statistics = column_statistics<double>(Rows(all), 1);
      const double spread = length(values_of(statistics.spread)) / std::sqrt(all.cols());
      all = (all.rowwise() - statistics.mean) / (spread > 0 ? spread : 1);
    } else {
      link =
          ballots.are_classes() && all.cols() > 1 ? LinkFunction::softmax : LinkFunction::logistic;
    }
    values = all.cast<S>();
  }
};

/// `head`, and then so many principal axes of the `units`. Together those spread as widely as the
/// `predictions` do.
template <Real S>
Matrix<S> head_with_axes(const Matrix<S>& head, const Matrix<S>& units, Matrix<S> predictions,
                         Index count, const Control& control) {
  if (count == 0 || unit_weight<S>(units) == 0) return head;
  const Workers workers = Workers(control).unstoppable();
  Random random(control.seed);
  Report unused;
  const TrainingRows<S> centred(Rows<S>(units), Scaling::none, workers, unused);
  const Matrix<S> axes =
      principal_axes(centred, std::min<Index>(count, units.cols()), 2, random, workers)
          .vectors.template cast<S>();
  const double factor = spread_of<S>(std::move(predictions)) *
                        std::sqrt(unit_weight<S>(product(units, axes.transpose())));
  Matrix<S> all = Matrix<S>::Zero(head.rows(), head.cols() + axes.rows());
  all.leftCols(head.cols()) = head;
  all.topRightCorner(axes.cols(), axes.rows()) = static_cast<S>(factor) * axes.transpose();
  return all;
}

/// Trains on the first `training` of these `rows`, and validates on the others.
template <Real S>
NetworkMetric<S> train_network(const Network& options, Matrix<S> rows, Index training,
                               const NetworkOutcomes<S>& outcomes, const Control& control,
                               Report& report) {
  // A step visits every knot, so wide rows get fewer.
  const Index bins = std::clamp<Index>((Index{1} << 14) / rows.cols(), 2, 32);
  const Knots knots(Matrix<S>(rows.topRows(training)), bins);
  knots.locate<S>(rows);
  const NetworkLoss<S> loss(knots, rows, outcomes.values, outcomes.link, options.width);
  NetworkDescent<S> descent(
      loss, options.width,
      choose(options.batch_size, std::clamp<Index>(training / 32, 16, 512), "batch_size", report),
      choose(options.dropout, outcomes.link == LinkFunction::identity ? 0 : 0.1, "dropout", report),
      control.seed);
  const std::vector<Index> all = first_indices(rows.rows());
  Shard{}.unless_stopped(
      report,
      [&] {
        descent.run(first_indices(training), std::span(all).subspan(training), options.epochs,
                    control, report);
      },
      [] {});

  const NetworkWeights<S> weights = descent.best();
  const std::vector<Index> sample =
      Random(control.seed).sample(training, std::min<Index>(training, 2000));
  typename NetworkLoss<S>::Pass pass;
  loss.forward(weights, sample, pass, Workers(control).unstoppable());
  for (Index i = 0; i < std::ssize(sample); ++i)
    pass.residuals.row(i) += outcomes.values.row(sample[i]);
  return {knots,
          weights.curves,
          weights.hidden.weights(),
          head_with_axes(weights.head.weights(), pass.units[1], std::move(pass.residuals),
                         options.axes, control),
          outcomes.link,
          static_cast<Index>(outcomes.values.cols())};
}

inline void check_options(const Network& options) {
  check_between(static_cast<double>(options.width), 1, 4096, "Network::width");
  check_at_least(options.axes, 0, "Network::axes");
  check_at_least(options.epochs, 1, "Network::epochs");
  check_at_least(options.batch_size, 1, "Network::batch_size");
  check_between(options.dropout, 0, 0.9, "Network::dropout");
}

template <Real S, class Supervision>
Fitted<NetworkMetric<S>> fit_network(const Network& options, const Rows<S>& rows,
                                     const Supervision& supervision, const Control& control) {
  check_options(options);
  Report report;
  const Workers workers(control);
  const TrainingRows<S> scaled(rows, Scaling::automatic, workers, report);
  check_supervision(supervision, scaled, report);
  const Index most_rows = std::clamp<Index>((Index{1} << 24) / (rows.cols() + 1), 2000, 100'000);
  check_width(scaled, std::max(std::min(rows.rows(), most_rows), 10 * options.width));

  const Control quiet{.seed = control.seed, .threads = control.threads};
  const HoldOut<Supervision> held_out(
      rows, supervision, {.most_training_rows = most_rows, .most_voters = most_rows}, quiet);
  const auto* const fold = held_out.folds().empty() ? nullptr : held_out.folds().data();
  // The training rows are the fold's voters, and the validation rows follow them.
  Random random(control.seed);
  const std::vector<Index> used =
      fold != nullptr ? fold->judged : thinned(first_indices(rows.rows()), most_rows, random);
  const RefitRows<S> seen = fold != nullptr ? refit_on(rows, fold->train) : RefitRows<S>{rows};
  NetworkMetric<S> metric = train_network<S>(
      options, seen.to_learn_from.gather(used), fold != nullptr ? fold->voters : std::ssize(used),
      NetworkOutcomes<S>(supervision.select(used)), control, report);
  report.rank = std::min(metric.output_dimension(), rows.rows() - 1);
  if (!std::same_as<Supervision, Tags>) report.vote = Vote::soft();
  if (fold == nullptr) report.notes.emplace_back("there is too little to hold any out");
  if (fold == nullptr || report.stop_reason == StopReason::stopped)
    return {std::move(metric), std::move(report)};

  const Matrix<S> points = seen.to_embed().gather(used);
  const auto errors_of = [&](const auto& each) {
    const Points<S> embedded(each.embed(points, quiet));
    return held_out.template vote_errors<S>({&embedded, 1}, quiet);
  };
  const VoteErrors errors = errors_of(metric);
  report.held_out = {held_out.measure(), std::ssize(errors.each), errors.mean(),
                     errors_of(Euclidean<S>(scaled.scaler())).mean()};
  report.held_out_votes = errors.votes;
  report.notes.push_back(held_out.description());
  if (report.vote) report.vote = errors.vote;
  return {std::move(metric), std::move(report)};
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
Fitted<NetworkMetric<typename X::Scalar>> Network::fit(const X& rows,
                                                       const Supervision& supervision,
                                                       const Control& control) const {
  using Known = detail::KindOf<Supervision>;
  return detail::fit_in_own_units<Known>(supervision, [&](const Known& known) {
    return detail::fit_network(*this, detail::Rows<typename X::Scalar>(rows), known, control);
  });
}

}  // namespace mensura
