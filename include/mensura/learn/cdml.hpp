#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <mensura/learn/starting_metric.hpp>
#include <mensura/metric/curvilinear.hpp>
#include <mensura/prepare/principal_axes.hpp>
#include <mensura/prepare/spread.hpp>
#include <mensura/prepare/used_columns.hpp>
#include <mensura/train/comparison_objectives.hpp>
#include <mensura/train/curve_starts.hpp>
#include <mensura/train/early_stopping_flag.hpp>
#include <mensura/train/label_objectives.hpp>
#include <mensura/train/loop.hpp>
#include <mensura/train/threaded_start.hpp>

namespace mensura {

/// Curvilinear distance metric learning (Chen and others, NeurIPS 2019).
///
/// It learns curves c(t) = M_1 t + ... + M_degree t^degree. Each gives a row x one coordinate,
///
///   e(x) = A(1) A(T(x)),   where T(x) minimises |c(t) - x|, and A is the arc length from 0.
///
/// A pair's squared distance D is the sum of (e(x) - e(x'))^2 over the curves. The paper minimises
///
///   (the mean of L(D, similar) over the pairs) + lambda |M|^2,
///
/// with the squared hinge as L. From labels the default is instead the mean over rows of -log p,
/// where p is the share of the row's class in the softmax of -D.
///
/// Lengths below are shares of the scaled rows' root-mean-square length. An empty option is chosen
/// from the data, and the report gives its value.
struct Cdml {
  /// What training minimises.
  enum class Loss : std::uint8_t {
    neighbourhood,  ///< A soft nearest-neighbour error. For `Labels` and `Triplets`.
    squared_hinge,  ///< The paper's. It draws whole classes together, which suits verification.
  };

  /// How the curves are laid out before training.
  enum class Start : std::uint8_t {
    straight,  ///< Along the principal axes.
    threaded,  ///< Through the classes in turn. For a few curves of high degree, from `Labels`.
  };

  /// The output dimension. Automatic: four per input, within 32 to 64.
  std::optional<Index> curves{};
  /// The degree of the curves, from 1 to 15, where 1 is a Mahalanobis metric. Automatic: 2.
  std::optional<int> degree{};
  /// What training minimises. Automatic: the squared hinge for `Pairs`, else the neighbourhood
  /// loss.
  std::optional<Loss> loss{};
  /// The squared hinge's bounds on the squared distance of similar and of dissimilar pairs.
  Margins margins{};
  /// The paper's penalty: this times the squared norm of the model's coefficients.
  double lambda = 0;
  /// The weight of a penalty on each curve's higher coefficients, which keeps it near a line.
  double bend_penalty = 1e-3;
  /// The share of curves left out of each step. Automatic: 0.3, or 0 for under 16 curves.
  std::optional<double> dropout{};
  /// The length of the random vector added to each row in each step.
  double noise = 0.1;
  /// How the curves are laid out at first. Automatic: threaded for one or two curves above degree 3
  /// from `Labels`, else straight.
  std::optional<Start> start{};
  /// A `Mahalanobis` or `Curvilinear` to go on from. The latter brings its own scaling.
  std::optional<StartingMetric> warm_start{};
  /// The count of training steps. Automatic: from 300 on, more for more rows.
  std::optional<Index> steps{};
  /// The rows in a batch.
  std::optional<Index> batch_size{};
  /// A factor on every step size.
  double learning_rate = 1;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;
  /// Hold out a fifth of the supervision, and keep the step that does best on it. For noisy labels.
  EarlyStoppingFlag<Labels, Pairs, Triplets> early_stopping{};
  /// Your own L, in place of `loss`: any `PairLoss`. Labels stand for all their pairs, with half
  /// the weight for the similar ones, and a triplet for two.
  std::optional<AnyPairLoss> pair_loss{};

  /// A step costs batch_size x curves x (inputs x degree + batch_size); memory beyond the rows is
  /// a few numbers for each. Throws OptionError or DataError before training starts.
  template <RowData X, SupervisionOf<Labels, Pairs, Triplets> Supervision>
  [[nodiscard]] Fitted<Curvilinear<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Cdml::Loss loss) {
  return loss == Cdml::Loss::neighbourhood ? "neighbourhood" : "squared_hinge";
}

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Cdml::Start start) {
  return start == Cdml::Start::straight ? "straight" : "threaded";
}

/// A ready list for `choose_learner`: `base`, then stronger and weaker regularisation, then other
/// degrees. Noisy tables gain from the stronger, clean ones from the weaker.
inline std::vector<Cdml> cdml_candidates(const Cdml& base = {}) {
  std::vector<Cdml> candidates{base};
  const auto add = [&](std::optional<int> degree, double noise_factor, double dropout) {
    Cdml& candidate = candidates.emplace_back(base);
    candidate.degree = degree;
    candidate.noise *= noise_factor;
    candidate.dropout = dropout;
  };
  add(base.degree, 3, 0.5);
  add(base.degree, 0.3, 0.15);
  add(1, 1, 0.3);
  add(1, 3, 0.5);
  add(3, 1, 0.3);
  return candidates;
}

namespace detail {

template <>
inline constexpr bool holds_rows_out<Cdml> = true;

template <OneOf<Labels, Pairs, Triplets> Supervision>
void check_options(const Cdml& options, const Supervision& /*supervision*/) {
  check_at_least(options.curves, 1, "Cdml::curves");
  check_between(options.degree, 1, highest_degree, "Cdml::degree");
  check_margins(options.margins);
  check_at_least(options.lambda, 0, "Cdml::lambda");
  check_at_least(options.bend_penalty, 0, "Cdml::bend_penalty");
  check_between(options.dropout, 0, 0.95, "Cdml::dropout");
  if (options.loss == Cdml::Loss::neighbourhood && std::same_as<Supervision, Pairs>) {
    fail<OptionError>("Cdml::loss: the neighbourhood loss needs Labels or Triplets, not Pairs");
  }
  if (options.loss && options.pair_loss)
    fail<OptionError>("Cdml::loss and Cdml::pair_loss are both set; give one");
  if (options.start == Cdml::Start::threaded && !std::same_as<Supervision, Labels>) {
    fail<OptionError>("Cdml::start: the threaded start needs Labels");
  }
  if (options.start && options.warm_start) {
    fail<OptionError>("Cdml::start and Cdml::warm_start are both set; give one");
  }
}

/// One run of `Cdml::fit`.
template <Real S>
class CdmlFit {
 public:
  CdmlFit(const Cdml& options, const ShardedRows<S>& rows, Validation<S>* validation,
          const Control& control)
      : options_(options),
        validation_(validation),
        control_(control),
        workers_(control),
        random_(control.seed),
        rows_(rows, options.scaling, workers_, report_) {}

  template <class Supervision>
  Fitted<Curvilinear<S>> run(const Supervision& supervision) {
    constexpr auto suited =
        std::same_as<Supervision, Pairs> ? Cdml::Loss::squared_hinge : Cdml::Loss::neighbourhood;
    if (!options_.loss && !options_.pair_loss) report_.choices["loss"] = to_string(suited);
    return train_on(*objective_for(supervision));
  }

 private:
  static constexpr Index passes = 125;
  static constexpr Index most_steps = 2500;
  static constexpr Index largest_batch = 1536;

  Fitted<Curvilinear<S>> train_on(Objective<S>& objective) {
    const std::vector<WeightedCurve> start =
        options_.warm_start ? warm_start(*options_.warm_start) : fresh_start();
    const double dropout =
        choose(options_.dropout, start.size() < 16 ? 0 : 0.3, "dropout", report_);
    CurveMap<S> map(start, {.dropout = dropout,
                            .bend_penalty = options_.bend_penalty,
                            .lambda = options_.lambda,
                            .unit = rows_.unit()});

    if (validation_ != nullptr) rows_.transform(validation_->points);
    train(map, objective, rows_, plan_, random_, control_, report_, validation_);
    return {Curvilinear<S>(rows_.scaler(), map.coefficients(), stretch_of(map)),
            std::move(report_)};
  }

  /// Empty for a fit that is stopped.
  std::optional<double> stretch_of(CurveMap<S>& map) {
    if (report_.stop_reason == StopReason::stopped) return std::nullopt;
    const Index total = rows_.shard().total;
    Points<S> points =
        rows_.hold_from_team(Random(control_.seed).sample(total, std::min<Index>(total, 512)));
    const Points<S> embeddings = map_points(map, points, rows_, workers_.unstoppable());
    const double spread = spread_of(points) * rows_.unit();
    if (spread == 0 || !all_finite(values_of(embeddings.dense))) return std::nullopt;
    return spread_of(embeddings) / spread;
  }

  /// Makes the plan, and returns the batch size, for supervision that names `count` rows.
  Index plan_for(Index count, const TrainingEffort& effort) {
    plan_ = plan_training(options_, count, rows_.cols(), effort, report_);
    return plan_.batch_size;
  }

  std::unique_ptr<Objective<S>> objective_for(const Labels& labels) {
    check_class_mates(labels, rows_, report_);
    labels_ = &labels;
    const Index batch_size = plan_for(rows_.shard().total, {.passes = passes,
                                                            .most_steps = most_steps,
                                                            .largest_batch = largest_batch,
                                                            .most_pairs = 1.5e9});
    if (options_.pair_loss)
      return std::make_unique<LabelPairObjective<S>>(labels, batch_size, *options_.pair_loss);
    if (options_.loss == Cdml::Loss::squared_hinge) {
      return std::make_unique<LabelHingeObjective<S>>(labels, batch_size, options_.margins);
    }
    return std::make_unique<NeighbourhoodObjective<S>>(labels, batch_size, MassLoss::log);
  }

  std::unique_ptr<Objective<S>> objective_for(const Pairs& pairs) {
    if (options_.pair_loss) return comparison_objective(pairs, OwnLoss{&*options_.pair_loss});
    return comparison_objective(pairs, PairHinge{options_.margins});
  }

  std::unique_ptr<Objective<S>> objective_for(const Triplets& triplets) {
    if (options_.pair_loss) return comparison_objective(triplets, OwnLoss{&*options_.pair_loss});
    return options_.loss == Cdml::Loss::squared_hinge
               ? comparison_objective(triplets, TripletHinge{options_.margins})
               : comparison_objective(triplets, TripletSoftmax{});
  }

  template <class Item, class ItemLoss>
  std::unique_ptr<Objective<S>> comparison_objective(const Comparisons<Item>& given,
                                                     ItemLoss loss) {
    std::vector<Item> items = usable_comparisons(given, rows_, report_);
    // Many comparisons of few rows repeat one another: they earn more steps, but no larger batches.
    const Index named = std::ssize(items) * std::ssize(rows_of(Item{}));
    const Index count = std::min(named, std::max<Index>(rows_.rows(), 1000));
    const Index batch_size = plan_for(count, {.passes = passes * named / count,
                                              .most_steps = most_steps,
                                              .largest_batch = largest_batch});
    return std::make_unique<ComparisonObjective<S, Item, ItemLoss>>(std::move(items), batch_size,
                                                                    loss);
  }

  /// The principal axes for so many curves, once it is clear that they fit in memory.
  Matrix<double> axes_for(Index curves, Index degree) {
    constexpr double copies = 16;  // Gradients, Adam's state and packed forms, some in double.
    check_memory(copies * sizeof(S) * curves * degree * (rows_.cols() + 1024), "Cdml::curves");
    // Two axes even for one curve, since rank 1 is a special case.
    const Index count = std::max<Index>(curves, 2);
    Matrix<double> axes = rows_.shard().unless_stopped(
        report_, [&] { return principal_axes(rows_, count, 3, random_, workers_).vectors; },
        [&] {
          random_ = Random(control_.seed);  // The processes were stopped at different draws.
          return untrained_axes(count, rows_.cols(), control_.seed);
        });
    report_.rank = std::min<Index>(axes.rows(), curves);
    return axes;
  }

  /// On rows of rank 1 a curve can bend only by doubling back, and then every point ties.
  Index degree_for(const Matrix<double>& axes, Index wanted) {
    return reduce_to(wanted, axes.rows() == 1 ? 1 : wanted, "degree", report_);
  }

  std::vector<Index> sample_rows(Index most) {
    return random_.sample(rows_.shard().total, std::min(most, rows_.shard().total));
  }

  std::vector<WeightedCurve> fresh_start() {
    const Index curves =
        choose(options_.curves, std::clamp<Index>(4 * rows_.cols(), 32, 64), "curves", report_);
    const Index wanted_degree = choose(options_.degree, 2, "degree", report_);
    const Matrix<double> axes = axes_for(curves, wanted_degree);
    const Index degree = degree_for(axes, wanted_degree);

    const auto straight = [&] {
      Matrix<double> factor = spanning_rows(axes, curves, random_);
      scale(values_of(factor), softmax_start_scale);
      return straight_curves(factor, degree, random_);
    };
    const bool suits_threading = labels_ != nullptr && curves <= 2 && degree > 3;
    const auto automatic = suits_threading ? Cdml::Start::threaded : Cdml::Start::straight;
    if (!options_.start) report_.choices["start"] = to_string(automatic);
    if (options_.start.value_or(automatic) == Cdml::Start::straight) return straight();
    const std::vector<Index> sample = sample_rows(1024);
    const Matrix<S> points = rows_.gather_from_team(sample);
    const Labels classes = classes_from_team(*labels_, sample, rows_.shard());
    plan_.keep_better_start = true;
    return rows_.shard().unless_stopped(
        report_,
        [&] { return threaded_curves(points, classes, curves, degree, random_, workers_); },
        [&] {
          random_ = Random(control_.seed);  // The processes were stopped at different draws.
          return straight();
        });
  }

  std::vector<WeightedCurve> warm_start(const StartingMetric& start) {
    const Bundle& bundle = start.bundle();
    if (bundle.text("kind") == Curvilinear<S>::kind)
      return go_on_from(Curvilinear<S>::from_bundle(bundle));
    if (bundle.text("kind") != Mahalanobis<S>::kind) {
      fail<OptionError>("Cdml::warm_start is of kind \"", bundle.text("kind"),
                        "\"; it must be a Mahalanobis or a Curvilinear");
    }
    const Matrix<double> factor = starting_factor(start, rows_);
    const Index curves = choose(options_.curves, factor.rows(), "curves", report_);
    check_at_least(curves, factor.rows(), "Cdml::curves, with this warm_start,");
    const Index degree = choose(options_.degree, 2, "degree", report_);
    const Matrix<double> axes = axes_for(curves, degree);
    return straight_curves(spanning_rows(factor, curves, random_), degree_for(axes, degree),
                           random_);
  }

  std::vector<WeightedCurve> go_on_from(const Curvilinear<S>& model) {
    check_columns(rows_.cols(), model.input_dimension(), "rows");
    const Index count = model.output_dimension();
    check_between(options_.curves, count, count, "Cdml::curves, with this warm_start,");
    check_at_least(options_.degree, model.degree(), "Cdml::degree, with this warm_start,");
    const Index degree =
        choose(options_.degree, static_cast<int>(model.degree()), "degree", report_);
    axes_for(count, degree);  // For the report's rank.
    rows_.use_scaler(model.scaler());
    const Matrix<S> points = rows_.gather_from_team(sample_rows(256));
    std::vector<WeightedCurve> curves;
    for (const Matrix<S>& coefficients : model.coefficients()) {
      Matrix<double> given = coefficients.template cast<double>();
      const double weight = CurveGeometry(given).arc_length(1) * rows_.unit();
      scale(values_of(given), 1 / rows_.unit());
      curves.push_back(weighted_curve(given, weight, degree, random_));
      measure_reach(curves.back(), points);
    }
    return curves;
  }

  const Cdml& options_;
  Validation<S>* validation_;
  const Labels* labels_ = nullptr;  // If they are the supervision.
  const Control& control_;
  Workers workers_;
  Random random_;
  Report report_;
  TrainingRows<S> rows_;
  TrainingPlan plan_;
};

template <Real S, class Supervision>
Fitted<Curvilinear<S>> fit_cdml(const Cdml& options, const ShardedRows<S>& rows,
                                const Supervision& supervision, const Control& control) {
  check_options(options, supervision);
  const auto fit = [&](const ShardedRows<S>& part, const Supervision& of_part,
                       Validation<S>* validation) {
    return CdmlFit<S>(options, part, validation, control).run(of_part);
  };
  const auto used = options.warm_start ? std::nullopt : UsedColumns<S>::of(rows);
  auto fitted =
      options.early_stopping.fit<S>(used ? used->narrowed(rows) : rows, supervision, control, fit);
  if (!used) return fitted;
  const Curvilinear<S>& narrow = fitted.metric;
  // The model has its curves in several forms, one of them in double.
  check_matrix_fits<S>(5 * narrow.output_dimension() * narrow.degree(), rows.cols(),
                       "Cdml::curves");
  std::vector<Matrix<S>> curves;
  for (const Matrix<S>& curve : narrow.coefficients()) curves.push_back(used->widened(curve));
  return {{used->widened(narrow.scaler()), std::move(curves), narrow.stretch()},
          used->widened(fitted.report)};
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Pairs, Triplets> Supervision>
Fitted<Curvilinear<typename X::Scalar>> Cdml::fit(const X& rows, const Supervision& supervision,
                                                  const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_cdml<typename X::Scalar>(*this, detail::Rows(rows), known, control);
}

}  // namespace mensura
