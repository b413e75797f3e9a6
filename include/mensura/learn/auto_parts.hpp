#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <mensura/learn/adapter.hpp>
#include <mensura/learn/adaptive_rkml.hpp>
#include <mensura/learn/cdml.hpp>
#include <mensura/metric/robust_euclidean.hpp>
#include <mensura/regress/sparse_ridge.hpp>

// The metrics that `Auto` blends, for each kind of supervision.

namespace mensura::detail {

enum class Part : std::uint8_t {
  no_learning,
  stretched_rows,
  exponential_predictions,
  weighted_columns,
  laplacian_predictions,
  lines,
  curves,
  adapter,
  adapter_predictions,
  light_ridge,
  strong_ridge,
};

/// With its weight before held-out rows have their say, in each of two blends. Each part has a
/// spread of 1.
struct PartPlan {
  Part part;
  const char* name;
  double for_tables;
  double for_embeddings = 0;
};

/// The first is no learning. The weights did well on data of many kinds. Predictions of the known
/// classes say little of new ones; and there, what starts afresh on embeddings flatters itself even
/// on held-out classes.
template <class Supervision>
std::vector<PartPlan> plan_parts(Goal goal, bool are_embeddings) {
  constexpr bool are_labels = std::same_as<Supervision, Labels>;
  constexpr bool are_comparisons = OneOf<Supervision, Pairs, Triplets>;
  if (are_embeddings && goal == Goal::new_classes)
    return {{Part::no_learning, "no learning", 0}, {Part::adapter, "adapter", 1, 1}};
  const double of_labels = are_labels ? 1 : 0;
  const double of_comparisons = are_comparisons ? 1 : 0;
  const double of_rows = OneOf<Supervision, Tags, Targets> ? 0.25 : of_labels;
  const double of_predictions = !are_comparisons && goal == Goal::known_classes ? 1 : 0;
  const double of_adapter = are_embeddings ? of_labels + of_comparisons : 0;
  std::vector<PartPlan> plans{
      {Part::no_learning, "no learning", 0},
      {Part::stretched_rows, "stretched rows", of_rows},
      {Part::exponential_predictions, "exponential kernel's predictions", of_predictions},
      {Part::weighted_columns, "weighted columns", of_rows},
      {Part::laplacian_predictions, "Laplacian kernel's predictions", of_predictions},
      {Part::lines, "straight lines", of_comparisons},
      {Part::curves, "curves", 4 * of_labels + of_comparisons},
      {Part::adapter, "adapter", 0, of_adapter},
      {Part::adapter_predictions, "predictions after the adapter", 0, of_adapter * of_labels}};
  std::erase_if(plans, [](const PartPlan& plan) {
    return plan.part != Part::no_learning && plan.for_tables + plan.for_embeddings == 0;
  });
  return plans;
}

/// The same for sparse rows. A few dozen learned directions cannot stand in for all of their
/// columns, so unless there are predictions, no learning has a weight of its own.
template <class Supervision>
std::vector<PartPlan> plan_sparse_parts(Goal goal) {
  if (OneOf<Supervision, Pairs, Triplets> || goal == Goal::new_classes)
    return {{Part::no_learning, "no learning", 1}, {Part::lines, "straight lines", 1}};
  return {{Part::no_learning, "no learning", 0},
          {Part::light_ridge, "linear predictions with a light ridge", 1},
          {Part::strong_ridge, "linear predictions with a strong ridge", 1}};
}

/// The first step of a model from `Auto`. Throws as `TrainingRows` does.
template <Real S>
AnyMetric<S> scaling_step(const TrainingRows<S>& scaled, const Rows<S>& rows, bool is_robust,
                          std::uint64_t seed) {
  if (!is_robust) return Euclidean(scaled.scaler_keeping_zeros());
  const Index count = std::min(rows.rows(), std::max<Index>((Index{1} << 24) / rows.cols(), 1000));
  const Matrix<S> sample =
      rows.gather(Random(seed).sample(rows.rows(), std::min<Index>(count, 20000)));
  std::vector<RobustScale> scales(rows.cols());
  std::vector<double> values(sample.rows());
  bool is_constant = true;
  for (Index j = 0; j < rows.cols(); ++j) {
    if (scaled.scaler().scale()[j] == 0) continue;
    for (Index i = 0; i < sample.rows(); ++i) values[i] = sample(i, j);
    scales[j] = RobustScale::fit(values);
    is_constant = is_constant && scales[j].is_constant();
  }
  return is_constant ? AnyMetric<S>(Euclidean(scaled.scaler()))
                     : RobustEuclidean<S>(std::move(scales));
}

/// Fits parts to one set of rows, whose columns share a unit. It borrows the supervision.
template <Real S, class Supervision>
class PartFitter {
 public:
  /// `adapter` has its steps settled. `adapted` is its model, if these rows have one already.
  PartFitter(const Rows<S>& rows, const Supervision& supervision, Index landmarks,
             const Adapter& adapter, std::optional<AnyMetric<S>> adapted, const Control& control)
      : rows_(rows),
        supervision_(&supervision),
        landmarks_(std::min(landmarks, rows.rows())),
        adapter_(adapter),
        adapted_(std::move(adapted)),
        control_(control) {}

  AnyMetric<S> fit(Part part) {
    if constexpr (OneOf<Supervision, Labels, Tags, Targets>) {
      if (part == Part::light_ridge || part == Part::strong_ridge)
        return linear_predictions(part == Part::light_ridge ? 1 : 10);
      const bool is_laplacian =
          part == Part::weighted_columns || part == Part::laplacian_predictions;
      const Kernel kernel = is_laplacian ? Kernel::laplacian() : Kernel::exponential();
      if (part == Part::stretched_rows || part == Part::weighted_columns) return map_for(kernel);
      if (part == Part::exponential_predictions || part == Part::laplacian_predictions)
        return predictions(kernel, map_for(kernel));
    }
    if constexpr (OneOf<Supervision, Labels, Pairs, Triplets>) {
      if (has_class_mates()) return fit_to_neighbours(part);
    }
    return Euclidean<S>(rows_.cols());
  }

 private:
  /// Some hold-outs leave none.
  [[nodiscard]] bool has_class_mates() const {
    if constexpr (std::same_as<Supervision, Labels>)
      return count_filled_classes(*supervision_) < supervision_->size();
    return true;
  }

  AnyMetric<S> fit_to_neighbours(Part part) {
    if (part == Part::lines || part == Part::curves) {
      Cdml curves{.degree = part == Part::lines ? 1 : 2, .scaling = Scaling::uniform};
      // Where labelled rows are many and cheap, larger batches are worth twice the time.
      if (std::same_as<Supervision, Labels> && rows_.rows() >= 12000 && rows_.cols() <= 64) {
        curves.steps = 700;
        curves.batch_size = 3072;
      }
      if (rows_.is_sparse()) curves.steps = 300;  // Each visits every column.
      return fit_cdml<S>(curves, rows_, *supervision_, control_).metric;
    }
    if (!adapted_) adapted_ = fit_adapter<S>(adapter_, rows_, *supervision_, control_).metric;
    if constexpr (std::same_as<Supervision, Labels>) {
      if (part == Part::adapter_predictions) return predictions_after(*adapted_);
    }
    return *adapted_;
  }

  /// A ridge shrinks the scores of a row with rare words, so only their direction counts.
  AnyMetric<S> linear_predictions(double ridge) {
    const Mahalanobis<S> scores(
        Scaler<S>(rows_.cols()),
        sparse_ridge(*rows_.sparse(), supervision_, ridge, control_.seed, Workers(control_)));
    return std::same_as<Supervision, Targets> ? scores
                                              : AnyMetric<S>(Normalized<AnyMetric<S>>(scores));
  }

  /// With twice the landmarks, since it is the only kernel of its blend.
  AnyMetric<S> predictions_after(const AnyMetric<S>& adapted) {
    const Rkml regression =
        regression_after(adapted, typical_rows<S>(rows_, control_.seed), Kernel::exponential(),
                         {.landmarks = std::min(2 * landmarks_, rows_.rows())}, control_);
    const EmbeddedRows mapped(adapted, rows_, {.threads = 1});
    return Chain(adapted, AnyMetric<S>(fit_rkml<S>(regression, related_as(Rows<S>(mapped), rows_),
                                                   supervision_, control_)
                                           .metric));
  }

  const KernelAdaptation<S>& adaptation() {
    if (!adaptation_)
      adaptation_.emplace(AdaptiveRkml{.landmarks = landmarks_, .scaling = Scaling::uniform}, rows_,
                          supervision_, control_);
    return *adaptation_;
  }

  AnyMetric<S> map_for(const Kernel& kernel) {
    std::optional<AnyMetric<S>>& map = maps_[kernel.kind() == Kernel::Kind::laplacian ? 1 : 0];
    if (!map) map = adaptation().map_for(kernel);
    return *map;
  }

  AnyMetric<S> predictions(const Kernel& kernel, const AnyMetric<S>& map) {
    return Chain(map, AnyMetric<S>(adaptation().predictor(kernel, map, supervision_).metric));
  }

  Rows<S> rows_;
  const Supervision* supervision_;
  Index landmarks_;
  Adapter adapter_;
  std::optional<AnyMetric<S>> adapted_;
  Control control_;
  std::optional<KernelAdaptation<S>> adaptation_;
  std::array<std::optional<AnyMetric<S>>, 2> maps_;
};

}  // namespace mensura::detail
