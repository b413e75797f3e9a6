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
#include <mensura/learn/column_weights.hpp>
#include <mensura/metric/joined.hpp>
#include <mensura/metric/robust_euclidean.hpp>
#include <mensura/prepare/narrowing.hpp>
#include <mensura/regress/sparse_ridge.hpp>

// The metrics that `Auto` blends, for each kind of supervision.

namespace mensura::detail {

enum class Part : std::uint8_t {
  no_learning,
  weighted_columns,
  stretched_rows,
  exponential_predictions,
  laplacian_predictions,
  lines,
  curves,
  adapter,
  adapter_predictions,
  light_ridge,
  strong_ridge,
};

/// A part with its default weights, for tables and for embeddings, from which validation starts.
/// Each part is first scaled to a variance of 1.
struct PartPlan {
  Part part;
  const char* name;
  double for_tables;
  double for_embeddings = 0;
};

/// The first part is the untrained metric. The default weights did well on data of many kinds. For
/// new classes there are no predictions, since those are of the training classes. For new classes
/// of embeddings there is only the adapter, since learners that start afresh score too well even on
/// held-out classes.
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
      {Part::weighted_columns, "weighted columns", of_rows},
      {Part::stretched_rows, "stretched rows", of_rows},
      {Part::exponential_predictions, "exponential kernel's predictions", of_predictions},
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

inline bool is_prediction(Part part) {
  return part == Part::exponential_predictions || part == Part::laplacian_predictions;
}

/// The same for sparse rows. A few dozen learned directions cannot stand in for all of their
/// columns, so unless there are predictions, the untrained metric keeps a weight.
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

/// `metric` at the weight that gives `sample` a spread of 1. Throws Stopped if it may be half
/// trained.
template <Real S>
typename Joined<S>::Part at_unit_spread(const AnyMetric<S>& metric, const Rows<S>& sample,
                                        const Control& control) {
  if (control.stop.stop_requested()) throw Stopped();
  return {metric, unit_weight(embed_points(metric, sample, Workers(control)))};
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

  /// From now on it fits to other rows, with the weights and the stretch that it has learned.
  void move_to(const Rows<S>& rows, const Supervision& supervision, Index landmarks) {
    rows_ = rows;
    landmarks_ = std::min(landmarks, rows.rows());
    supervision_ = &supervision;
  }

  AnyMetric<S> fit(Part part) {
    if (part == Part::no_learning) return Euclidean<S>(rows_.cols());
    if constexpr (OneOf<Supervision, Labels, Tags, Targets>) {
      if (part == Part::light_ridge || part == Part::strong_ridge)
        return linear_predictions(part == Part::light_ridge ? 1 : 10);
      if (part == Part::weighted_columns) return weighted(1);
      if (part == Part::stretched_rows) return stretched();
      if (part == Part::exponential_predictions)
        return predictions(Kernel::exponential(), stretched());
      if (part == Part::laplacian_predictions)
        return predictions(Kernel::laplacian(), weighted(0.35));
    }
    if constexpr (OneOf<Supervision, Labels, Pairs, Triplets>) {
      if (has_class_mates()) return fit_to_neighbours(part);
    }
    return Euclidean<S>(rows_.cols());
  }

 private:
  /// With thousands of classes, judging a blend would else take most of the time.
  static constexpr Index widest_predictions = 256;

  /// Some hold-outs leave none.
  [[nodiscard]] bool has_class_mates() const {
    if constexpr (std::same_as<Supervision, Labels>)
      return count_filled_classes(*supervision_) < supervision_->size();
    return true;
  }

  AnyMetric<S> fit_to_neighbours(Part part) {
    if (part == Part::lines || part == Part::curves) {
      Cdml curves{.degree = part == Part::lines ? 1 : 2, .scaling = Scaling::uniform};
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

  /// The columns under this power of their weights. A kernel takes a low one, since its landmarks
  /// are much further apart than neighbours are.
  AnyMetric<S> weighted(double power) {
    if (!weights_ && has_class_mates())
      weights_ =
          fit_column_weights<S>({.scaling = Scaling::uniform}, rows_, *supervision_, control_)
              .metric.scaler();
    if (!weights_) return Euclidean<S>(rows_.cols());
    return Euclidean<S>({weights_->centre(), weights_->scale().array().pow(static_cast<S>(power))});
  }

  AnyMetric<S> stretched() {
    if (stretched_) return *stretched_;
    const AnyMetric<S> first = weighted(0.25);
    const KernelAdaptation<S> adaptation({.landmarks = landmarks_, .scaling = Scaling::uniform},
                                         after(first), supervision_, control_);
    return stretched_.emplace(Chain(first, adaptation.map_for(Kernel::exponential())));
  }

  [[nodiscard]] Rows<S> after(const AnyMetric<S>& map) const {
    return related_as(held_or_streamed(map, rows_, Workers(control_)), rows_);
  }

  AnyMetric<S> predictions(const Kernel& kernel, const AnyMetric<S>& map) {
    const Rkml regression = regression_after(map, typical_rows<S>(rows_, control_.seed), kernel,
                                             {.landmarks = landmarks_}, control_);
    const Rows<S> mapped = after(map);
    return Chain(map, narrowed<S>(fit_rkml<S>(regression, mapped, supervision_, control_).metric,
                                  widest_predictions, mapped, control_));
  }

  Rows<S> rows_;
  const Supervision* supervision_;
  Index landmarks_;
  Adapter adapter_;
  std::optional<AnyMetric<S>> adapted_;
  Control control_;
  std::optional<Scaler<S>> weights_;
  std::optional<AnyMetric<S>> stretched_;
};

}  // namespace mensura::detail
