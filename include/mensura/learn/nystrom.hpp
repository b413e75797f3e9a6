#pragma once

#include <optional>

#include <mensura/data/labels.hpp>
#include <mensura/regress/landmarks.hpp>
#include <mensura/regress/nystrom_basis.hpp>

namespace mensura {

/// A map whose inner products approximate a kernel. It needs no supervision, and makes any learner
/// that follows it in a `Pipeline` a kernel method.
struct Nystrom {
  /// The kernel. An empty bandwidth becomes the mean distance between rows.
  Kernel kernel = Kernel::rbf();
  /// The count of landmarks. Automatic: 256, or all rows if there are fewer.
  std::optional<Index> landmarks{};
  /// Keep only so many eigenvectors of the landmarks' kernel matrix.
  std::optional<Index> rank{};
  /// How the landmarks are placed. Automatic: k-means for an RBF kernel with at least 4 rows to a
  /// landmark, else random.
  std::optional<LandmarkChoice> landmark_choice{};
  /// Your own landmarks, as raw rows.
  std::optional<Matrix<double>> landmark_rows{};
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// Costs landmarks cubed. Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<KernelMetric<typename X::Scalar>> fit(const X& rows,
                                                             const Control& control = {}) const;

  /// Ignores the labels, so that it can stand beside learners that use them.
  template <RowData X>
  [[nodiscard]] auto fit(const X& rows, const Labels& labels, const Control& control = {}) const {
    detail::check_one_per_row(labels.size(), rows.rows(), "labels");
    return fit(rows, control);
  }
};

namespace detail {

template <Real S>
Fitted<KernelMetric<S>> fit_nystrom(const Nystrom& options, const ShardedRows<S>& rows,
                                    const Control& control) {
  check_at_least(options.rank, 1, "Nystrom::rank");
  const Workers workers(control);
  Random random(control.seed);
  Report report;
  const Scaler<S> scaler = kernel_scaler(rows, options.kernel, options.scaling, workers, report);
  drop_warning(report, Warning::Kind::embeddings);  // It fits no supervision.
  const Points<S> landmarks = pick_landmarks(options, 256, rows, scaler, random, workers, report);
  Kernel kernel = options.kernel;
  if (kernel.has_bandwidth() && !kernel.bandwidth()) {
    kernel = kernel.with_bandwidth(report.chosen["bandwidth"] =
                                       typical_distance(kernel, rows, scaler, random));
  }
  const auto basis =
      make_basis(scaler, kernel, landmarks, options.rank, random, rows.shard(), workers, report);
  return {basis->as_metric(), std::move(report)};
}

}  // namespace detail

template <RowData X>
Fitted<KernelMetric<typename X::Scalar>> Nystrom::fit(const X& rows, const Control& control) const {
  return detail::fit_nystrom<typename X::Scalar>(*this, detail::Rows(rows), control);
}

}  // namespace mensura
