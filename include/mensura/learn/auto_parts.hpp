#pragma once

#include <algorithm>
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
#include <mensura/prepare/scaling_choice.hpp>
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
  cosine_predictions,
  network,
  light_ridge,
  strong_ridge,
};

/// What the rows are taken for.
enum class RowKind : std::uint8_t { small_table, large_table, embeddings, sparse };

/// A part with its default weight, from which validation starts. Each part is first scaled to a
/// variance of 1.
struct PartPlan {
  Part part;
  const char* name;
  double weight;
};

/// The first part is the untrained metric. The default weights did well on data of many kinds. For
/// new classes there are no predictions, since those are of the training classes.
template <class Supervision>
std::vector<PartPlan> plan_parts(RowKind kind, Goal goal) {
  constexpr bool are_comparisons = OneOf<Supervision, Pairs, Triplets>;
  constexpr bool has_mates = OneOf<Supervision, Labels, Pairs, Triplets>;
  const bool predicts = !are_comparisons && goal == Goal::known_classes;
  std::vector<PartPlan> plans{{Part::no_learning, "no learning", 0}};
  const auto add = [&](bool is_wanted, Part part, const char* name, double weight = 1) {
    if (is_wanted) plans.push_back({part, name, weight});
  };
  if (kind == RowKind::large_table) {
    add(true, Part::network, "network", 16);
    add(true, Part::weighted_columns, "weighted columns");
  } else if (kind == RowKind::small_table) {
    const double of_rows = has_mates ? 1 : 0.25;
    add(!are_comparisons, Part::weighted_columns, "weighted columns", of_rows);
    add(!are_comparisons, Part::stretched_rows, "stretched rows", of_rows);
    add(predicts, Part::exponential_predictions, "exponential kernel's predictions");
    add(predicts, Part::laplacian_predictions, "Laplacian kernel's predictions");
    add(are_comparisons, Part::lines, "straight lines");
    add(has_mates, Part::curves, "curves", are_comparisons ? 1 : 4);
  } else if (kind == RowKind::embeddings) {
    // Learners that start afresh score too well on them, even on held-out classes.
    if (!has_mates) plans[0].weight = 0.25;
    add(has_mates, Part::adapter, "adapter");
    add(predicts, Part::cosine_predictions, "exponential kernel's predictions");
  } else {
    // A few dozen learned directions cannot stand in for all the columns of sparse rows.
    if (!predicts) plans[0].weight = 1;
    add(!predicts, Part::lines, "straight lines");
    add(predicts, Part::light_ridge, "linear predictions with a light ridge");
    add(predicts, Part::strong_ridge, "linear predictions with a strong ridge");
  }
  return plans;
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

/// What a part may take.
struct PartBudget {
  Index landmarks = 0;
  std::optional<Index> curve_steps{};
  Adapter adapter{};  ///< With its steps settled.
};

/// Fits parts to one set of rows, whose columns share a unit. It borrows the supervision.
template <Real S, class Supervision>
class PartFitter {
 public:
  /// `adapted` is the adapter's model, if these rows have one already.
  PartFitter(const Rows<S>& rows, const Supervision& supervision, const PartBudget& budget,
             const Control& control, std::optional<AnyMetric<S>> adapted = {})
      : rows_(rows),
        supervision_(supervision),
        budget_(budget),
        adapted_(std::move(adapted)),
        control_(control) {
    budget_.landmarks = std::min(budget.landmarks, rows.rows());
  }

  AnyMetric<S> fit(Part part) {
    if constexpr (OneOf<Supervision, Labels, Tags, Targets>) {
      if (part == Part::light_ridge || part == Part::strong_ridge)
        return linear_predictions(part == Part::light_ridge ? 1 : 10);
      if (part == Part::weighted_columns) return weighted(1);
      if (part == Part::stretched_rows) return stretched();
      if (part == Part::exponential_predictions)
        return predictions(Kernel::exponential(), stretched());
      if (part == Part::laplacian_predictions)
        return predictions(Kernel::laplacian(), weighted(0.7));
      if (part == Part::cosine_predictions)
        return predictions(Kernel::exponential(), adapted_.value_or(plain_cosine<S>(rows_.cols())));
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
      return count_filled_classes(supervision_) < supervision_.size();
    return true;
  }

  AnyMetric<S> fit_to_neighbours(Part part) {
    if (part == Part::lines || part == Part::curves) {
      Cdml curves{.degree = part == Part::lines ? 1 : 2,
                  .steps = budget_.curve_steps,
                  .learning_rate = budget_.curve_steps ? 1.5 : 1,
                  .scaling = Scaling::uniform};
      if (rows_.is_sparse()) curves.steps = 300;  // Each visits every column.
      return fit_cdml<S>(curves, rows_, supervision_, control_).metric;
    }
    if (!adapted_) adapted_ = fit_adapter<S>(budget_.adapter, rows_, supervision_, control_).metric;
    return *adapted_;
  }

  /// A ridge shrinks the scores of a row with rare words, so only their direction counts.
  AnyMetric<S> linear_predictions(double ridge) {
    const Mahalanobis<S> scores(
        Scaler<S>(rows_.cols()),
        sparse_ridge(*rows_.sparse(), &supervision_, ridge, control_.seed, Workers(control_)));
    return std::same_as<Supervision, Targets> ? scores
                                              : AnyMetric<S>(Normalized<AnyMetric<S>>(scores));
  }

  /// The columns under this power of their weights. A kernel takes a low one, since its landmarks
  /// are much further apart than neighbours are.
  AnyMetric<S> weighted(double power) {
    if (!weights_ && has_class_mates())
      weights_ = fit_column_weights<S>({.k = 48, .scaling = Scaling::uniform}, rows_, supervision_,
                                       control_)
                     .metric.scaler();
    if (!weights_) return Euclidean<S>(rows_.cols());
    return Euclidean<S>({weights_->centre(), weights_->scale().array().pow(static_cast<S>(power))});
  }

  AnyMetric<S> stretched() {
    if (stretched_) return *stretched_;
    const AnyMetric<S> first = weighted(0.25);
    const KernelAdaptation<S> adaptation(
        {.landmarks = budget_.landmarks, .scaling = Scaling::uniform}, after(first), &supervision_,
        control_);
    return stretched_.emplace(Chain(first, adaptation.map_for(Kernel::exponential())));
  }

  [[nodiscard]] Rows<S> after(const AnyMetric<S>& map) const {
    return related_as(held_or_streamed(map, rows_, Workers(control_)), rows_);
  }

  AnyMetric<S> predictions(const Kernel& kernel, const AnyMetric<S>& map) {
    const Rkml regression = regression_after(map, typical_rows<S>(rows_, control_.seed), kernel,
                                             {.landmarks = budget_.landmarks}, control_);
    const Rows<S> mapped = after(map);
    return Chain(map, narrowed<S>(fit_rkml<S>(regression, mapped, &supervision_, control_).metric,
                                  widest_predictions, mapped, control_));
  }

  Rows<S> rows_;
  const Supervision& supervision_;
  PartBudget budget_;
  std::optional<AnyMetric<S>> adapted_;
  Control control_;
  std::optional<Scaler<S>> weights_;
  std::optional<AnyMetric<S>> stretched_;
};

/// For rows that look like embeddings. They are a table if their lengths or a few of their columns
/// matter: if, on a sample, the weighted columns or a kernel on them do far better than a kernel on
/// the cosine.
template <Real S, class Supervision>
bool does_better_as_table(const Rows<S>& rows, const Supervision& supervision,
                          const Control& control) {
  if constexpr (OneOf<Supervision, Labels, Tags, Targets>) {
    const Index count = std::clamp<Index>((Index{1} << 18) / rows.cols(), 300, 2000);
    Random random(control.seed);
    const std::vector<Index> sample = thinned(first_indices(rows.rows()), count, random);
    const Rows<S> some = copy_of_rows(rows, sample);
    const Control quick{.seed = control.seed, .threads = control.threads};
    const HoldOut<Supervision> held_out(some, supervision.select(sample), {}, quick);
    if (held_out.folds().empty()) return false;
    const auto& fold = held_out.folds()[0];
    PartFitter<S, Supervision> fitter(rows_at(some, fold.train), fold.supervision,
                                      {.landmarks = 500}, quick);
    const auto errors_of = [&](Part part) {
      const Points<S> points =
          embed_points(fitter.fit(part), rows_at(some, fold.judged), Workers(quick));
      return held_out.template vote_errors<S>({&points, 1}, quick);
    };
    const VoteErrors by_cosine = errors_of(Part::cosine_predictions);
    const auto is_far_better = [&](Part part) {
      constexpr double clear_gain = 2;     // In standard errors.
      constexpr double most_error = 0.75;  // Of the cosine's.
      const VoteErrors errors = errors_of(part);
      return standard_gain(by_cosine, errors) > clear_gain &&
             errors.mean() < most_error * by_cosine.mean();
    };
    return is_far_better(Part::weighted_columns) || is_far_better(Part::laplacian_predictions);
  }
  return false;
}

}  // namespace mensura::detail
