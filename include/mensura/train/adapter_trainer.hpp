#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/evaluate/hold_out_links.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/prepare/narrowing.hpp>
#include <mensura/prepare/principal_axes.hpp>
#include <mensura/prepare/spread.hpp>
#include <mensura/train/label_objectives.hpp>
#include <mensura/train/link_objective.hpp>
#include <mensura/train/loop.hpp>

namespace mensura::detail {

/// The usual temperature of InfoNCE. Where all rows point much the same way their cosines differ
/// less, and the temperature shrinks with that spread.
inline constexpr double highest_automatic_temperature = 0.05;
inline constexpr double spread_per_temperature = 12;
/// A full matrix costs the square of the width in each step, so wider rows get a low rank.
inline constexpr Index widest_full_adapter = 1024;
inline constexpr Index low_adapter_rank = 256;

/// Trains `AdapterMap`s from the identity, all with the same settings, on rows of length 1.
template <Real S>
class AdapterTrainer {
 public:
  struct Run {
    Index steps;
    Index hard_negatives;
  };

  /// `options` is an `Adapter`. What is automatic there is chosen here, and put in the report.
  template <class Options>
  AdapterTrainer(const Options& options, const TrainingRows<S>& centred, const ShardedRows<S>& rows,
                 const Control& control, Report& report)
      : batch_size_(options.batch_size),
        learning_rate_(options.learning_rate),
        query_only_(options.query_only),
        dimensions_(options.dimensions) {
    // The rows' variance is 1 less their mean cosine.
    const double suited = std::clamp(square(centred.unit()) / spread_per_temperature, 0.002,
                                     highest_automatic_temperature);
    radius_ = std::sqrt(0.5 / choose(options.temperature, suited, "temperature", report));
    const Index inputs = rows.cols();
    const Index rank =
        std::min(choose(options.rank, inputs <= widest_full_adapter ? inputs : low_adapter_rank,
                        "rank", report),
                 inputs);
    check_matrix_fits<S>(8 * rank, inputs, "Adapter::rank");
    if (rank < inputs) down_ = leading_directions(rows, rank, control);
  }

  /// The length of the points that validation judges.
  [[nodiscard]] double radius() const { return radius_; }

  /// The map, before its outputs are brought to length 1.
  template <class Supervision>
  AnyMetric<S> fit(const ShardedRows<S>& rows, const Supervision& supervision, Run run,
                   const Control& control, Report& report,
                   Validation<S>* validation = nullptr) const {
    const Workers workers(control);
    Report repeated;
    TrainingRows<S> uncentred(rows, Scaling::none, workers, repeated);
    uncentred.use_scaler(Scaler<S>(rows.cols()));
    AdapterMap<S> map(rows.cols(), down_, radius_);
    const auto train_on = [&](Objective<S>& objective) {
      Random random(control.seed);
      train(map, objective, uncentred,
            {.steps = run.steps,
             .learning_rate = learning_rate_,
             .has_constant_rate = true,
             .probed_batches = 1},
            random, control, report, validation);
      return map.model();
    };
    if constexpr (std::same_as<Supervision, Labels>) {
      NeighbourhoodObjective<S> objective(supervision, batch_size_, MassLoss::log);
      if (run.hard_negatives == 0) return train_on(objective);
    }
    Links links = as_links(rows, supervision);
    if (rows.shard().sum(static_cast<double>(links.items.size())) == 0) return map.model();
    if constexpr (std::same_as<Supervision, Labels>) {
      if (links.items.empty()) {  // This process still takes its part in the others' steps.
        NeighbourhoodObjective<S> objective(supervision, batch_size_, MassLoss::log);
        return train_on(objective);
      }
    }
    LinkObjective<S> objective(std::move(links), uncentred, batch_size_, run.hard_negatives,
                               control.seed, workers);
    QueryObjective<S> of_queries(objective, uncentred, radius_);
    return query_only_ ? train_on(of_queries) : train_on(objective);
  }

  /// Trains on each fold until its errors have long stopped falling. Returns those of all folds
  /// together, at each step that all have reached. Throws Stopped.
  template <class Supervision>
  std::vector<Checkpoint> validate(const Rows<S>& rows, const HoldOut<Supervision>& held_out,
                                   Index hard_negatives, const Control& control) const {
    std::vector<Checkpoint> pooled;
    const Index folds = std::ssize(held_out.folds());
    for (Index f = 0; f < folds; ++f) {
      const auto& fold = held_out.folds()[f];
      Control watched = control;
      watched.progress = [&](const Progress& progress) {
        notify(control,
               {hard_negatives > 0 ? "trying hard negatives" : "choosing the steps",
                100 * f + 100 * progress.done / (progress.done + 50), 100 * folds, progress.loss});
      };
      const RefitRows<S> seen = refit_on(rows, fold.train);
      Validation<S> validation = validation_for(seen.to_embed(), held_out, f, control);
      Report report{.held_out = HeldOutScore{}};
      fit(rows_at(seen.to_learn_from, fold.train), fold.supervision,
          {f == 0 ? most_steps : pooled.back().step, hard_negatives}, watched, report, &validation);
      if (report.stop_reason == StopReason::stopped) throw Stopped();
      if (validation.history.empty())
        validation.history.push_back({0, validation.errors(validation.points)});
      if (f == 0) pooled = validation.history;
      pooled.resize(std::min(pooled.size(), validation.history.size()));
      for (std::size_t c = 0; c < pooled.size() && f > 0; ++c) {
        const std::vector<double>& more = validation.history[c].errors.each;
        pooled[c].errors.each.insert(pooled[c].errors.each.end(), more.begin(), more.end());
      }
    }
    return pooled;
  }

 private:
  static constexpr Index most_steps = 1000;

  /// V: the span of a sample's mean and first principal axes, where most of any gradient lies.
  static Matrix<S> leading_directions(const ShardedRows<S>& rows, Index rank,
                                      const Control& control) {
    const Workers workers(control);
    Report unused;
    TrainingRows<S> uncentred(typical_rows(rows, control.seed), Scaling::none, workers, unused);
    uncentred.use_scaler(Scaler<S>(rows.cols()));
    Random random(control.seed);
    const Matrix<double> axes = principal_axes(uncentred, rank, 2, random, workers).vectors;
    // Adam's steps depend on the basis, and suit one in which all coordinates are alike.
    Matrix<double> rotation = random.normal_matrix<double>(axes.rows(), axes.rows());
    orthonormalize_rows(rotation, workers);
    return product(rotation, axes, workers).template cast<S>();
  }

  template <class Supervision>
  static Links as_links(const Rows<S>& rows, const Supervision& supervision) {
    if constexpr (std::same_as<Supervision, Links>) {
      return supervision;
    } else {
      return links_of(supervision, first_equal_rows(rows, 1));
    }
  }

  /// It borrows `held_out` and `control`.
  template <class Supervision>
  Validation<S> validation_for(const Rows<S>& rows, const HoldOut<Supervision>& held_out, Index f,
                               const Control& control) const {
    const auto errors = [&held_out, &control, f](const Points<S>& points) {
      return held_out.template errors<S>({&points, 1}, control, f);
    };
    const auto& fold = held_out.folds()[f];
    if constexpr (std::same_as<Supervision, Links>) {
      const std::span<const Index> judged = fold.judged;
      if (query_only_)
        return {
            rows.gather(judged.first(fold.tested.size())),
            [errors, radius = radius_, documents = rows.gather(judged.subspan(fold.tested.size()))](
                const Points<S>& queries) {
              return errors(above_fixed(queries.dense, documents, radius));
            },
            held_out.measure()};
    }
    if (!dimensions_) return {rows.gather(fold.judged), errors, held_out.measure()};

    // Each checkpoint is narrowed as the model will be, by some training rows below the others.
    constexpr Index most_for_axes = 2000;
    Random random(control.seed);
    std::vector<Index> all = fold.judged;
    std::ranges::copy(thinned(fold.train, most_for_axes, random), std::back_inserter(all));
    const auto when_narrowed = [errors, &control, count = *dimensions_, radius = radius_,
                                judged = std::ssize(fold.judged)](const Points<S>& points) {
      const Matrix<S> axes =
          axes_of_directions<S>(points.dense.bottomRows(points.rows() - judged), count, control);
      Matrix<S> narrow =
          product(Matrix<S>(points.dense.topRows(judged)), axes.transpose(), Workers(control));
      for (Index i = 0; i < judged; ++i)
        bring_to_length(row_span(narrow, i), static_cast<S>(radius));
      return errors(narrow);
    };
    return {rows.gather(all), when_narrowed, held_out.measure()};
  }

  Index batch_size_;
  double learning_rate_;
  bool query_only_;
  std::optional<Index> dimensions_;
  double radius_ = 1;
  Matrix<S> down_;  // Empty at full rank.
};

}  // namespace mensura::detail
