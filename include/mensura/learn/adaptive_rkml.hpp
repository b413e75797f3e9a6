#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include <mensura/learn/rkml.hpp>
#include <mensura/metric/chain.hpp>
#include <mensura/metric/embedded_rows.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/metric/joined.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/prepare/spread.hpp>
#include <mensura/regress/sensitivity.hpp>

namespace mensura {

/// The map of a row, and then its predicted targets beside the mapped row itself.
template <Real S>
using AdaptiveKernelMetric = Chain<AnyMetric<S>, Joined<S>>;

template <Real S>
class AdaptiveRkmlAccumulator;

/// `Rkml` whose kernel learns its own metric, after the recursive feature machine (Radhakrishnan
/// and others, Science 2024). A first regression shows in which directions the targets change; the
/// rows are stretched along those; and a second regression is solved on the result.
///
/// Sparse rows are not stretched: a sample says nothing of most of their columns.
struct AdaptiveRkml {
  /// `exponential` stretches along any direction. `laplacian` only weighs the columns, which suits
  /// targets that thresholds decide. An empty bandwidth is twice the mapped rows' mean distance.
  Kernel kernel = Kernel::exponential();
  /// The count of landmarks. Automatic: 2,000. The first regression takes at most 1,000.
  std::optional<Index> landmarks{};
  /// The ridge penalty. Automatic: by generalised cross-validation, for each regression.
  std::optional<double> ridge{};
  /// As in `Rkml`.
  std::optional<Rkml::TagForm> tag_form{};
  /// The weight of the stretched row in the squared distance, where the predictions weigh 1.
  double row_weight = 1;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// Two passes of `Rkml`, in memory that does not grow with the rows. Throws OptionError or
  /// DataError.
  template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
  [[nodiscard]] Fitted<AdaptiveKernelMetric<typename X::Scalar>> fit(
      const X& rows, const Supervision& supervision, const Control& control = {}) const;

  /// An empty accumulator, whose map and landmarks are learned from these rows. They should be
  /// typical of those to come, and are not yet added.
  template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
  [[nodiscard]] AdaptiveRkmlAccumulator<typename X::Scalar> accumulator(
      const X& rows, const Supervision& supervision, const Control& control = {}) const;
};

namespace detail {

template <>
inline constexpr bool holds_rows_out<AdaptiveRkml> = true;

/// The learner for rows like `sample` once they are mapped.
template <Real S>
Rkml regression_after(const AnyMetric<S>& map, const Rows<S>& sample, const Kernel& kernel,
                      const AdaptiveRkml& options, const Control& control) {
  Random random(control.seed);
  const Points<S> mapped = embed_points(map, sample, Workers(control).unstoppable());
  const double distance =
      typical_distance<S>(kernel, Rows(mapped), Scaler<S>(mapped.cols()), random);
  return {.kernel = kernel.with_bandwidth(kernel.bandwidth().value_or(2 * distance)),
          .landmarks = options.landmarks,
          .ridge = options.ridge,
          .tag_form = options.tag_form,
          .landmark_choice = LandmarkChoice::random,
          .scaling = Scaling::none};
}

/// The first regression of `AdaptiveRkml`, and what follows from it for either kernel.
template <Real S>
class KernelAdaptation {
 public:
  KernelAdaptation(const AdaptiveRkml& options, const ShardedRows<S>& rows,
                   RegressionTargets targets, const Control& control)
      : options_(options),
        rows_(rows),
        control_(control),
        scaler_(TrainingRows<S>(rows, options.scaling, Workers(control), report_)
                    .scaler_keeping_zeros()),
        sample_(typical_rows(rows, control.seed)) {
    if (rows.is_sparse()) return;
    const Workers workers(control);
    Rkml first = regression(Kernel::exponential(), Euclidean(scaler_), 1000);
    first.landmarks = std::min<Index>(first.landmarks.value_or(0), 1000);
    first.scaling = options.scaling;
    auto [fitted, report] = fit_rkml<S>(first, rows, targets, control);
    report_ = std::move(report);
    drop_warning(report_, Warning::Kind::option_reduced);

    Matrix<S> points = sample_.read_all();
    fitted.scaler().apply(points);
    const bool diagonal_only =
        options.kernel.kind() == Kernel::Kind::laplacian || rows.cols() > most_mixed_columns;
    const KernelMetric<S>& regression = fitted;  // Clang 14 captures no structured binding.
    products_ = rows.shard().unless_stopped(
        report_,
        [&] {
          return gradient_outer_products(regression, points, diagonal_only, control.seed, workers);
        },
        [] { return Matrix<double>(); });
  }

  [[nodiscard]] const Rows<S>& sample() const { return sample_; }
  [[nodiscard]] const Report& report() const { return report_; }

  /// From raw rows to those that `kernel` sees, which have a spread of 1. For the sums G of the
  /// gradients' outer products, it is the root of (G + diag G) / 2 for the exponential kernel, and
  /// diag G for the Laplacian, which is on the L1 distance.
  [[nodiscard]] AnyMetric<S> map_for(const Kernel& kernel) const {
    const Index inputs = rows_.cols();
    Matrix<double> diagonal(1, inputs);
    for (Index j = 0; j < inputs; ++j)
      diagonal(j) = products_.size() == 0 ? 0 : products_(products_.rows() > 1 ? j : 0, j);
    const double greatest = largest_magnitude(values_of(diagonal));
    const bool is_laplacian = kernel.kind() == Kernel::Kind::laplacian;

    if (!is_laplacian && products_.rows() > 1 && greatest > 0) {
      Matrix<double> blend = products_;
      for (Index j = 0; j < inputs; ++j) blend(j, j) *= 2;
      scale(values_of(blend), 1 / greatest);
      Matrix<double> factor =
          positive_factor(symmetric_eigen(std::move(blend), Workers(control_).unstoppable()));
      scale(values_of(factor), to_unit_spread(Mahalanobis<S>(scaler_, factor.cast<S>())));
      return Mahalanobis<S>(scaler_, factor.cast<S>());
    }
    RowVector<S> factors = scaler_.scale();
    for (Index j = 0; j < inputs && greatest > 0; ++j)
      factors[j] *= static_cast<S>(std::pow(diagonal(j) / greatest, is_laplacian ? 1 : 0.5));
    factors *= static_cast<S>(to_unit_spread(Euclidean<S>({scaler_.centre(), factors})));
    return Euclidean<S>({scaler_.centre(), factors});
  }

  /// The learner for the rows after `map`.
  [[nodiscard]] Rkml regression(const Kernel& kernel, const AnyMetric<S>& map,
                                Index automatic_landmarks = 2000) const {
    Rkml learner = regression_after(map, sample_, kernel, options_, control_);
    if (!learner.landmarks) learner.landmarks = std::min(automatic_landmarks, rows_.shard().total);
    return learner;
  }

  /// The second regression: from the rows after `map` to their predicted targets.
  [[nodiscard]] Fitted<KernelMetric<S>> predictor(const Kernel& kernel, const AnyMetric<S>& map,
                                                  RegressionTargets targets) const {
    const EmbeddedRows mapped(map, static_cast<const Rows<S>&>(rows_), {.threads = 1});
    return fit_rkml<S>(regression(kernel, map),
                       {related_as<S>(Rows<S>(mapped), rows_), rows_.shard()}, targets, control_);
  }

 private:
  /// Beyond this, a matrix of columns x columns costs more than it brings.
  static constexpr Index most_mixed_columns = 1024;

  [[nodiscard]] double to_unit_spread(const AnyMetric<S>& map) const {
    const double weight = unit_weight(embed_points(map, sample_, Workers(control_).unstoppable()));
    return weight > 0 ? std::sqrt(weight) : 1;
  }

  AdaptiveRkml options_;
  ShardedRows<S> rows_;
  Control control_;
  Report report_;
  Scaler<S> scaler_;
  Rows<S> sample_;
  Matrix<double> products_;  // Empty for sparse rows, or if the fit was stopped.
};

/// What `AdaptiveRkml` knows before its second regression.
template <Real S>
struct AdaptiveSetup {
  AdaptiveRkml options;
  AnyMetric<S> map;
  Points<S> sample;  ///< Mapped.
  Rkml regression;
  Report first;

  /// The model, given that regression.
  [[nodiscard]] Fitted<AdaptiveKernelMetric<S>> finish(Fitted<KernelMetric<S>> second,
                                                       const Control& control) const {
    auto& [predictor, report] = second;
    // The first regression saw the raw rows, so its warnings are the user's.
    std::erase_if(report.warnings, [&](const Warning& each) {
      if (each.kind == Warning::Kind::option_reduced) return !options.landmarks;
      return !sample.is_sparse() || first.count(each.kind) > 0;
    });
    report.warnings.insert(report.warnings.begin(), first.warnings.begin(), first.warnings.end());
    if (first.stop_reason == StopReason::stopped) report.stop_reason = StopReason::stopped;
    if (!options.landmarks)
      report.chosen["landmarks"] = static_cast<double>(predictor.landmark_count());
    if (!options.kernel.bandwidth())
      report.chosen["bandwidth"] = predictor.kernel().bandwidth().value_or(0);

    const double weight =
        unit_weight<S>(predictor.embed(Rows(sample), {.threads = control.threads}));
    std::vector<typename Joined<S>::Part> parts{{std::move(predictor), weight}};
    if (options.row_weight > 0) parts.push_back({Euclidean<S>(sample.cols()), options.row_weight});
    return {{map, Joined<S>(std::move(parts))}, std::move(report)};
  }
};

template <Real S>
AdaptiveSetup<S> set_up_adaptive_rkml(const AdaptiveRkml& options, const ShardedRows<S>& rows,
                                      RegressionTargets targets, const Control& control) {
  if (options.kernel.kind() != Kernel::Kind::exponential &&
      options.kernel.kind() != Kernel::Kind::laplacian)
    fail<OptionError>("AdaptiveRkml::kernel is ", options.kernel.name(),
                      "; it must be exponential or laplacian");
  check_at_least(options.row_weight, 0, "AdaptiveRkml::row_weight");
  const KernelAdaptation<S> adaptation(options, rows, targets, control);
  const AnyMetric<S> map = adaptation.map_for(options.kernel);
  return {options, map, embed_points(map, adaptation.sample(), Workers(control).unstoppable()),
          adaptation.regression(options.kernel, map), adaptation.report()};
}

template <Real S>
Fitted<AdaptiveKernelMetric<S>> fit_adaptive_rkml(const AdaptiveRkml& options,
                                                  const ShardedRows<S>& rows,
                                                  RegressionTargets targets,
                                                  const Control& control) {
  const AdaptiveSetup<S> setup = set_up_adaptive_rkml(options, rows, targets, control);
  const EmbeddedRows mapped(setup.map, static_cast<const Rows<S>&>(rows), {.threads = 1});
  return setup.finish(
      fit_rkml<S>(setup.regression, {related_as<S>(Rows<S>(mapped), rows), rows.shard()}, targets,
                  control),
      control);
}

}  // namespace detail

/// An `AdaptiveRkml` fit that stays open for more rows, as an `RkmlAccumulator` does. The map stays
/// as it was learned at first.
template <Real S>
class AdaptiveRkmlAccumulator {
 public:
  /// Use `AdaptiveRkml::accumulator` to make one.
  AdaptiveRkmlAccumulator(detail::AdaptiveSetup<S> setup, const RkmlAccumulator<S>& sums)
      : setup_(std::make_shared<const detail::AdaptiveSetup<S>>(std::move(setup))), sums_(sums) {}

  /// Adds rows with their supervision to the sums.
  template <RowDataOf<S> X, SupervisionOf<Labels, Tags, Targets> Supervision>
  void add(const X& rows, const Supervision& supervision, const Control& control = {}) {
    sums_.add(EmbeddedRows(setup_->map, rows, {.threads = 1}), supervision, control);
  }

  /// Takes the rows of another copy of the same accumulator. Throws DataError for any other.
  void merge(const AdaptiveRkmlAccumulator& other) { sums_.merge(other.sums_); }

  /// The count of rows that were added.
  [[nodiscard]] Index size() const { return sums_.size(); }

  /// The metric of all rows that were added so far.
  [[nodiscard]] Fitted<AdaptiveKernelMetric<S>> solve(const Control& control = {}) const {
    return setup_->finish(sums_.solve(control), control);
  }

 private:
  detail::Shared<detail::AdaptiveSetup<S>> setup_;
  RkmlAccumulator<S> sums_;
};

template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
Fitted<AdaptiveKernelMetric<typename X::Scalar>> AdaptiveRkml::fit(const X& rows,
                                                                   const Supervision& supervision,
                                                                   const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_adaptive_rkml<typename X::Scalar>(*this, detail::Rows(rows), &known, control);
}

template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
AdaptiveRkmlAccumulator<typename X::Scalar> AdaptiveRkml::accumulator(
    const X& rows, const Supervision& supervision, const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  const detail::Rows<typename X::Scalar> given(rows);
  const auto setup =
      detail::set_up_adaptive_rkml<typename X::Scalar>(*this, given, &known, control);
  return {setup, setup.regression.accumulator(EmbeddedRows(setup.map, given, {.threads = 1}), known,
                                              control)};
}

}  // namespace mensura
