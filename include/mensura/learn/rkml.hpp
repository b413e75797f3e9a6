#pragma once

#include <cstdint>
#include <optional>

#include <mensura/learn/rkml_accumulator.hpp>
#include <mensura/regress/conjugate_ridge.hpp>
#include <mensura/regress/landmarks.hpp>

namespace mensura {

/// Regression kernel metric learning (Feng, Jin and Jain, ICCV 2013): the kernel metric whose
/// similarities are closest, in least squares, to those of the rows' targets. A closed form.
///
/// An empty option is chosen by generalised cross-validation, and the report gives its value.
struct Rkml {
  /// How the regression is solved.
  enum class Method : std::uint8_t {
    nystrom,  ///< A regression on landmarks. Its memory is bounded, however many the rows.
    exact,    ///< Every row is a landmark. For up to a few thousand rows.
    literal,  ///< The paper's expansion over all rows, with Nystrom weights. Unstable at high rank.
  };

  /// How tags become the targets of the regression.
  enum class TagForm : std::uint8_t {
    raw,
    soft,  ///< The paper's: tags that go together are alike, and every row weighs the same.
  };

  /// The kernel. For histograms, take the Hellinger kernel.
  Kernel kernel = Kernel::rbf();
  /// The count of landmarks. Automatic: 60 sqrt(rows), at most 4,000, halved while that does about
  /// as well.
  std::optional<Index> landmarks{};
  /// Keep only so many eigenvectors of the landmarks' kernel matrix. Empty keeps all.
  std::optional<Index> rank{};
  /// Added to the diagonal of the kernel matrix. 0 with a rank is the paper's method.
  std::optional<double> ridge{};
  /// How the regression is solved: on landmarks, on all rows, or by the paper's literal formula.
  Method method = Method::nystrom;
  /// Whether tags are taken as they are, or smoothed as in the paper. Automatic: soft for up to
  /// 2,000 tags.
  std::optional<TagForm> tag_form{};
  /// How the landmarks are placed. Automatic: k-means for an RBF kernel with at least 4 dense rows
  /// to a landmark, else random.
  std::optional<LandmarkChoice> landmark_choice{};
  /// Your own landmarks, as raw rows.
  std::optional<Matrix<double>> landmark_rows{};
  /// How the columns are scaled before learning. Histogram and custom kernels always take the rows
  /// as given.
  Scaling scaling = Scaling::automatic;

  /// Costs rows x landmarks x (inputs + landmarks). Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
  [[nodiscard]] Fitted<KernelMetric<typename X::Scalar>> fit(const X& rows,
                                                             const Supervision& supervision,
                                                             const Control& control = {}) const;

  /// An empty accumulator, whose scaling, landmarks, bandwidth and soft tags suit these rows. They
  /// should be typical of those to come, and are not yet added.
  template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
  [[nodiscard]] RkmlAccumulator<typename X::Scalar> accumulator(const X& rows,
                                                                const Supervision& supervision,
                                                                const Control& control = {}) const;
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Rkml::TagForm form) {
  return form == Rkml::TagForm::soft ? "soft" : "raw";
}

namespace detail {

/// Soft tags need an eigendecomposition of tags x tags, which is slow for more.
inline constexpr Index most_soft_tags = 2000;
/// The pilot fit that chooses the bandwidth is solved several times, so it must be small.
inline constexpr Index pilot_rows = 6000;
inline constexpr Index pilot_landmarks = 600;
/// Nystrom regression needs landmarks in proportion to the root of the rows. The limit bounds the
/// Cholesky factorisation, whose time grows as their cube.
inline constexpr double landmarks_per_root_of_rows = 60;
inline constexpr Index most_automatic_landmarks = 4000;

template <>
inline constexpr bool holds_rows_out<Rkml> = true;

inline void check_options(const Rkml& options) {
  check_at_least(options.rank, 1, "Rkml::rank");
  check_at_least(options.ridge, 0, "Rkml::ridge");
  if (options.method == Rkml::Method::exact && (options.landmarks || options.landmark_rows)) {
    fail<OptionError>("Rkml::landmarks: the exact method takes every row as a landmark");
  }
}

template <Real S>
TargetCoder checked_coder(const Rkml& options, const ShardedRows<S>& rows,
                          RegressionTargets targets, const Workers& workers, Report& report) {
  std::shared_ptr<const Matrix<double>> projection;
  RowVector<double> centre;
  if (const auto* const labels = std::get_if<const Labels*>(&targets)) {
    check_classes(**labels, rows, report);
  } else if (const auto* const tags = std::get_if<const Tags*>(&targets)) {
    check_one_per_row((*tags)->size(), rows.rows(), "tags");
    check_tags(**tags, rows.shard(), report);
    const auto automatic =
        (*tags)->tag_count() <= most_soft_tags ? Rkml::TagForm::soft : Rkml::TagForm::raw;
    const auto soften = [&] {
      return std::make_shared<const Matrix<double>>(
          soft_tag_projection(**tags, rows.shard(), workers));
    };
    if (choose(options.tag_form, automatic, "tag_form", report) == Rkml::TagForm::soft) {
      projection = rows.shard().unless_stopped(report, soften, [&] {
        choose<Rkml::TagForm>({}, Rkml::TagForm::raw, "tag_form", report);
        return nullptr;
      });
    }
  } else {
    const Targets& values = *std::get<const Targets*>(targets);
    centre = check_targets(values, rows);
    if (values.origin() == Targets::Origin::zero) centre.setZero();
  }
  return {targets, projection, {centre.data(), centre.data() + centre.size()}};
}

/// The bandwidth that does best in a pilot regression, on a sample of the rows and landmarks.
template <Real S>
double pilot_bandwidth(const Rkml& options, const ShardedRows<S>& rows, const Scaler<S>& scaler,
                       const Points<S>& landmarks, TargetCoder coder, RegressionTargets targets,
                       Random& random, const Control& control) {
  const Shard& shard = rows.shard();
  const double typical = typical_distance(options.kernel, rows, scaler, random);
  const std::vector<Index> own =
      rows.own_among(random.sample(shard.total, std::min<Index>(shard.total, pilot_rows)));
  const std::vector<Index> fold = rows_to_judge_by<S>(rows, targets, control.seed);
  std::vector<Index> judges = own;
  std::erase_if(judges, [&](Index row) { return !std::ranges::binary_search(fold, row); });
  const TargetCoder::Reader read_target = coder.read(targets, rows.rows());
  const Points<S> few = landmarks.select(
      random.sample(landmarks.rows(), std::min<Index>(landmarks.rows(), pilot_landmarks)));

  struct Trial {
    double bandwidth;
    double score;
  };
  constexpr int reach = 6;
  Index trials = 0;
  const Workers workers = Workers(control).unstoppable();  // An attempt is short.
  const auto attempt = [&](double bandwidth) -> Trial {
    if (shard.should_stop(control)) return {bandwidth, largest<double> / 2};
    Report unused;
    const NystromBasis<S> basis({scaler, options.kernel.with_bandwidth(bandwidth), few}, {}, random,
                                workers, unused);
    const auto sums_of = [&](const std::vector<Index>& some) {
      return sums_of_some<S>(basis, rows, some, read_target, coder.columns(),
                             {.threads = control.threads});
    };
    RegressionSums sums = sums_of(own);
    sums.sum_over(shard);
    notify(control, {"choosing the bandwidth", ++trials, reach + 2});
    if (!judges.empty())
      return {bandwidth, best_ridge_on(sums_of(judges), sums, coder.projection(), workers).score};
    return {bandwidth, RidgeSolver(sums, coder.projection(), workers).best_fit({}, false).score};
  };
  return minimise_on_log_grid(typical, 2, reach, attempt).bandwidth;
}

template <Real S>
RkmlSetup<S> set_up_rkml(const Rkml& options, const ShardedRows<S>& rows, RegressionTargets targets,
                         const Control& control) {
  check_options(options);
  const Workers workers(control);
  const Index total = rows.shard().total;
  const bool is_exact = options.method == Rkml::Method::exact;
  if (is_exact)
    check_memory(3 * square(static_cast<double>(total)) * sizeof(double), "the exact method");
  Random random(control.seed);
  Report report;
  const Scaler<S> scaler = kernel_scaler(rows, options.kernel, options.scaling, workers, report);
  TargetCoder coder = checked_coder(options, rows, targets, workers, report);

  Points<S> landmarks;
  if (is_exact) {
    landmarks = rows.hold_from_team(first_indices(total))
                    .in_form(has_sparse_landmarks(options.kernel, rows));
    scale_points(scaler, landmarks);
  } else {
    Index count = std::min<Index>(most_automatic_landmarks,
                                  std::llround(landmarks_per_root_of_rows * std::sqrt(total)));
    if (options.kernel.kind() == Kernel::Kind::linear)
      count = std::min(count, 2 * rows.cols() + 16);
    landmarks = pick_landmarks(options, count, rows, scaler, random, workers, report);
  }
  Kernel kernel = options.kernel;
  if (kernel.has_bandwidth() && !kernel.bandwidth()) {
    report.chosen["bandwidth"] =
        pilot_bandwidth(options, rows, scaler, landmarks, coder, targets, random, control);
    kernel = kernel.with_bandwidth(report.chosen["bandwidth"]);
  }
  auto basis =
      make_basis(scaler, kernel, landmarks, options.rank, random, rows.shard(), workers, report);
  const bool may_drop = options.method == Rkml::Method::nystrom && !options.landmarks &&
                        !options.landmark_rows && basis->is_nested();
  return {std::move(basis), std::move(coder), options.ridge, may_drop, std::move(report)};
}

/// The weights (Z Z')^+ Y on the exact kernel with every row. They are Z (Z'Z)^-1 B, for the
/// coefficients B of the regression on Z.
template <Real S>
Fitted<KernelMetric<S>> expand_over_rows(const RkmlSetup<S>& setup, const RegressionSums& sums,
                                         const ShardedRows<S>& rows, const Workers& workers) {
  const NystromBasis<S>& basis = *setup.basis;
  const RidgeSolver solver(sums, setup.coder.projection(), workers);
  const RidgeFit fit = solver.best_fit(setup.ridge, false);
  double no_ridge = 0;
  const Matrix<double> inverse = solver.inverse_factor(no_ridge);
  const KernelMetric<S> weights_of = basis.as_metric(
      product(product(fit.coefficients, inverse.transpose(), workers), inverse, workers), workers);

  Report report = setup.report_on(fit, sums);
  if (2 * basis.size() > weights_of.landmark_count()) {
    report.warnings.push_back(
        {Warning::Kind::unstable, 1,
         "the literal method is unstable with a rank above half the landmarks"});
  }
  Points<S> all = rows.hold_from_team(first_indices(rows.shard().total))
                      .in_form(has_sparse_landmarks(basis.kernel(), rows));
  Matrix<S> weights = embed_rows(weights_of, Rows(all), workers).transpose();
  scale_points(basis.scaler(), all);
  return {{{basis.scaler(), basis.kernel(), std::move(all)}, std::move(weights)},
          std::move(report)};
}

/// It does nothing unless the rows are known to be related.
template <Real S>
void choose_ridge_on_a_fold(RkmlSetup<S>& setup, const RegressionSums& sums, const Rows<S>& rows,
                            RegressionTargets targets, const Control& control) {
  const std::vector<Index> fold = rows_to_judge_by(rows, targets, control.seed);
  if (fold.empty()) return;
  const RegressionSums held_out =
      sums_of_some(*setup.basis, rows, fold, setup.coder.read(targets, rows.rows()),
                   setup.coder.columns(), control);
  if (held_out.rows < static_cast<double>(fold.size())) throw Stopped();
  setup.ridge = setup.report.chosen["ridge"] =
      best_ridge_on(held_out, sums, setup.coder.projection(), Workers(control)).ridge;
}

/// Empty where the normal equations must be formed anyway: to choose a ridge or a count of
/// landmarks, for soft tags, under MPI, and after a stop.
template <Real S>
std::optional<Fitted<KernelMetric<S>>> solve_by_conjugate_gradients(RkmlSetup<S> setup,
                                                                    const ShardedRows<S>& rows,
                                                                    RegressionTargets targets,
                                                                    const Control& control) try {
  if (!(setup.ridge > 0) || setup.may_drop_landmarks || !setup.basis->is_nested() ||
      setup.coder.projection() != nullptr || rows.shard().team != nullptr)
    return std::nullopt;
  const TargetCoder::Reader reader = setup.coder.read(targets, rows.rows());
  if (!ConjugateRidge<S>::pays(rows, setup.basis->size(), setup.coder.columns()))
    return std::nullopt;
  const ConjugateRidge<S> ridge(*setup.basis, rows, reader, setup.coder.columns(),
                                setup.ridge.value_or(0), control);
  const std::optional<RidgeFit> fit = ridge.solve();
  if (!fit) return std::nullopt;
  RegressionSums totals(0);
  totals.rows = static_cast<double>(rows.rows());
  totals.target_squares = ridge.target_squares();
  return {
      {setup.basis->as_metric(fit->coefficients, Workers(control)), setup.report_on(*fit, totals)}};
} catch (const Stopped&) {
  return std::nullopt;
}

template <Real S>
Fitted<KernelMetric<S>> fit_rkml(const Rkml& options, const ShardedRows<S>& rows,
                                 RegressionTargets targets, const Control& control) {
  RkmlSetup<S> setup = set_up_rkml(options, rows, targets, control);
  if (options.method == Rkml::Method::nystrom) {
    if (auto fitted = solve_by_conjugate_gradients(setup, rows, targets, control))
      return std::move(*fitted);
  }
  RegressionSums sums = setup.sum(rows, targets, RowOrder::scattered, control);
  sums.sum_over(rows.shard());
  if (sums.rows < static_cast<double>(rows.shard().total))
    setup.report.stop_reason = StopReason::stopped;
  if (!setup.ridge && setup.report.stop_reason != StopReason::stopped)
    rows.shard().unless_stopped(
        setup.report, [&] { choose_ridge_on_a_fold<S>(setup, sums, rows, targets, control); },
        [] {});
  return solve_unless_stopped(setup, sums, rows.shard(), control, [&](const Workers& workers) {
    return options.method == Rkml::Method::literal ? expand_over_rows(setup, sums, rows, workers)
                                                   : solve_rkml(setup, sums, workers);
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
Fitted<KernelMetric<typename X::Scalar>> Rkml::fit(const X& rows, const Supervision& supervision,
                                                   const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_rkml<typename X::Scalar>(*this, detail::Rows(rows), &known, control);
}

template <RowData X, SupervisionOf<Labels, Tags, Targets> Supervision>
RkmlAccumulator<typename X::Scalar> Rkml::accumulator(const X& rows, const Supervision& supervision,
                                                      const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  if (method == Method::literal)
    detail::fail<OptionError>("Rkml::method: the literal method needs all rows at once");
  return RkmlAccumulator(
      detail::set_up_rkml<typename X::Scalar>(*this, detail::Rows(rows), &known, control));
}

}  // namespace mensura
