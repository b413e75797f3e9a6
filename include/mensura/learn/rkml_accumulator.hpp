#pragma once

#include <memory>
#include <optional>
#include <set>
#include <utility>

#include <mensura/regress/ridge.hpp>

namespace mensura {

namespace detail {

struct AccumulatorArrays;

/// What `Rkml` fixes before it sums any rows.
template <Real S>
struct RkmlSetup {
  Shared<NystromBasis<S>> basis;
  TargetCoder coder;
  std::optional<double> ridge;
  bool may_drop_landmarks;
  Report report;

  /// The sums of `rows`. `coder` may gain classes.
  RegressionSums sum(const Rows<S>& rows, RegressionTargets targets, RowOrder order,
                     const Control& control) {
    check_columns(rows.cols(), basis->scaler().size(), rows.name());
    const TargetCoder::Reader reader = coder.read(targets, rows.rows());
    RegressionSums sums(basis->size());
    sums.widen(coder.columns());
    accumulate(*basis, rows, reader, order, sums, control);
    return sums;
  }

  /// Notes the outcome of a regression in a copy of the report.
  [[nodiscard]] Report report_on(const RidgeFit& fit, const RegressionSums& sums) const {
    Report result = report;
    if (!ridge) result.chosen["ridge"] = fit.ridge;
    if (may_drop_landmarks)
      result.chosen["landmarks"] = static_cast<double>(fit.coefficients.cols());
    result.rank = std::min<Index>(result.rank, fit.coefficients.cols());
    result.first_loss = sums.target_squares / sums.rows;
    result.last_loss = fit.residual / sums.rows;
    return result;
  }
};

template <Real S>
Fitted<KernelMetric<S>> solve_rkml(const RkmlSetup<S>& setup, const RegressionSums& sums,
                                   const Workers& workers) {
  if (sums.target_squares == 0) fail<DataError>("no row with a target other than 0 has been added");
  const RidgeFit fit = RidgeSolver(sums, setup.coder.projection(), workers)
                           .best_fit(setup.ridge, setup.may_drop_landmarks);
  return {setup.basis->as_metric(fit.coefficients, workers), setup.report_on(fit, sums)};
}

/// `solve(workers)`, or, if that is stopped, the regression on as many of the first features as
/// take only a moment.
template <Real S, std::invocable<Workers> Solve>
Fitted<KernelMetric<S>> solve_unless_stopped(RkmlSetup<S> setup, const RegressionSums& sums,
                                             const Shard& shard, const Control& control,
                                             const Solve& solve) {
  const Workers workers(control);
  return shard.unless_stopped(
      setup.report, [&] { return solve(workers); },
      [&] {
        const Index count = std::min<Index>(sums.gram.rows(), 768);
        if (setup.basis->is_nested()) setup.report.chosen["landmarks"] = static_cast<double>(count);
        return solve_rkml(setup, sums.leading(count), workers.unstoppable());
      });
}

}  // namespace detail

/// An `Rkml` fit that stays open for more rows. It comes from `Rkml::accumulator`, which fixes the
/// scaling, the kernel and the landmarks. Its size is landmarks squared, whatever it has taken.
/// A call that throws leaves it as it was.
template <Real S>
class RkmlAccumulator {
 public:
  /// Use `Rkml::accumulator` or `load_accumulator` to make one.
  explicit RkmlAccumulator(detail::RkmlSetup<S> setup)
      : setup_(std::move(setup)), sums_(setup_.basis->size()) {}

  /// Moving one copies it, so that it is never left without its sums.
  RkmlAccumulator(const RkmlAccumulator&) = default;
  /// A copy goes on by itself, and can be merged later.
  RkmlAccumulator& operator=(const RkmlAccumulator&) = default;
  ~RkmlAccumulator() = default;

  /// The supervision must be of the kind that the accumulator began with; labels may bring new
  /// classes. If `control` asks to stop, only the first rows are taken: see `size`.
  template <RowDataOf<S> X, SupervisionOf<Labels, Tags, Targets> Supervision>
  void add(const X& rows, const Supervision& supervision, const Control& control = {}) {
    const detail::KindOf<Supervision>& known = supervision;
    detail::RkmlSetup<S> setup = setup_;
    const auto given = detail::Rows<S>::for_model(rows, setup.basis->scaler().size());
    take(setup.sum(given, &known, detail::RowOrder::given, control), setup.coder);
    if (given.rows() > 0) states_.insert(sums_.fingerprint());
  }

  /// Takes the rows of another copy of the same accumulator, which may have come through a file.
  /// Throws DataError for any other.
  void merge(const RkmlAccumulator& other) {
    if (!setup_.basis->matches(*other.setup_.basis)) {
      detail::fail<DataError>(
          "the accumulators have different landmarks; merge only copies of one");
    }
    const auto is_here = [&](std::int64_t state) { return states_.contains(state); };
    if (std::ranges::any_of(other.states_, is_here)) {
      detail::fail<DataError>(
          "the accumulators share rows, which would count twice; merge each once, and copy one "
          "before it gets rows");
    }
    take(other.sums_, other.setup_.coder);
    states_.insert(other.states_.begin(), other.states_.end());
  }

  /// The rows taken so far.
  [[nodiscard]] Index size() const { return std::llround(sums_.rows); }

  /// The model of those rows. Costs landmarks cubed, several times if the ridge is automatic.
  [[nodiscard]] Fitted<KernelMetric<S>> solve(const Control& control = {}) const {
    return detail::solve_unless_stopped(
        setup_, sums_, {}, control,
        [&](const detail::Workers& workers) { return detail::solve_rkml(setup_, sums_, workers); });
  }

 private:
  friend detail::AccumulatorArrays;

  void take(const detail::RegressionSums& sums, const detail::TargetCoder& their_coder) {
    detail::TargetCoder coder = setup_.coder;
    const std::vector<Index> columns = coder.adopt(their_coder);
    sums_.widen(coder.columns());
    sums_.add(sums, columns);
    setup_.coder = std::move(coder);
  }

  detail::RkmlSetup<S> setup_;
  detail::RegressionSums sums_;
  std::set<std::int64_t> states_;  // The fingerprint after each `add`, here or in a merged one.
};

}  // namespace mensura
