#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/metric/kernel_metric.hpp>
#include <mensura/numeric/cholesky.hpp>
#include <mensura/numeric/subspace_iteration.hpp>
#include <mensura/prepare/shard.hpp>

namespace mensura::detail {

/// The Nystrom features z(x) = W k(x), whose inner products approximate the kernel: W whitens the
/// landmarks' own kernel matrix.
///
/// With a rank, W holds that matrix's top eigenvectors. Without, W is its inverse Cholesky factor,
/// which is far cheaper, and whose first p features are those of the first p landmarks.
template <Real S>
class NystromBasis {
 public:
  NystromBasis(Scaler<S> scaler, const Kernel& kernel, Matrix<S> landmarks,
               std::optional<Index> rank, Random& random, const Workers& workers, Report& report)
      : scaler_(std::move(scaler)),
        landmarks_(std::move(landmarks)),
        block_(kernel, landmarks_),
        is_nested_(!rank) {
    whitening_ = (rank ? truncated(*rank, random, workers, report) : factored(workers, report))
                     .template cast<S>();
    for (Index first = 0; first < size(); first += cached_width<S>) {
      const Index end = std::min(first + cached_width<S>, size());
      panels_.emplace_back(whitening_.block(first, 0, end - first, landmarks_for(end)).transpose());
    }
  }

  /// The count of features.
  [[nodiscard]] Index size() const { return whitening_.rows(); }
  [[nodiscard]] bool is_nested() const { return is_nested_; }
  [[nodiscard]] const Scaler<S>& scaler() const { return scaler_; }
  [[nodiscard]] const Kernel& kernel() const { return block_.kernel(); }

  /// The features of raw `rows`, which it overwrites.
  void features(View<S> rows, View<S> out, Place place) const {
    scaler_.apply(rows);
    Scratch<S> values(out.rows(), block_.size());
    block_.values(rows, *values, place);
    Index column = 0;
    for (const Packed<S>& panel : panels_) {
      multiply(values->leftCols(panel.rows()), panel, out.middleCols(column, panel.cols()));
      column += panel.cols();
    }
    check_no_overflow<S>(out, place);
  }

  /// The map x -> z(x).
  [[nodiscard]] KernelMetric<S> as_metric() const {
    return {scaler_, kernel(), landmarks_, whitening_};
  }

  /// The map x -> `coefficients` z(x), on as many of the first features as that has columns.
  [[nodiscard]] KernelMetric<S> as_metric(const Matrix<double>& coefficients,
                                          const Workers& workers) const {
    const Index used = landmarks_for(coefficients.cols());
    Matrix<S> weights(coefficients.rows(), used);
    for_each_block(used, cached_width<double>, workers, [&](Block block) {
      const Matrix<double> part =
          whitening_.block(0, block.first, coefficients.cols(), block.size).template cast<double>();
      weights.middleCols(block.first, block.size) = product(coefficients, part).template cast<S>();
    });
    return {scaler_, kernel(), landmarks_.topRows(used), std::move(weights)};
  }

  /// Whether the two give the same features.
  [[nodiscard]] bool matches(const NystromBasis& other) const {
    const auto same = [](const auto& a, const auto& b) {
      return a.rows() == b.rows() && a.cols() == b.cols() && a == b;
    };
    return this == &other ||
           (kernel().kind() == other.kernel().kind() && same(landmarks_, other.landmarks_) &&
            same(whitening_, other.whitening_) && same(scaler_.centre(), other.scaler_.centre()) &&
            same(scaler_.scale(), other.scaler_.scale()));
  }

 private:
  /// Directions weaker than this share of the mean diagonal entry hold only the rounding of kernel
  /// values in `S`, which whitening must not magnify.
  static constexpr double noise_floor = std::same_as<S, float> ? 1e-6 : 1e-11;

  [[nodiscard]] Index landmarks_for(Index features) const {
    return is_nested_ ? features : landmarks_.rows();
  }

  [[nodiscard]] Matrix<double> landmark_kernel(const Workers& workers) const {
    Matrix<double> wide = landmarks_.template cast<double>();
    const KernelBlock<double> block(kernel(), wide);
    Matrix<double> values(wide.rows(), wide.rows());
    for_each_block(wide.rows(), rows_per_block, workers, [&](Block part) {
      auto out = values.middleRows(part.first, part.size);
      block.values(wide.middleRows(part.first, part.size), out, {"landmarks", part.first});
      check_no_overflow<double>(out, {"landmarks", part.first});
    });
    if (!(values.diagonal().mean() > 0))
      fail<DataError>("the kernel is not above 0 on the landmarks");
    return values;
  }

  [[nodiscard]] Matrix<double> factored(const Workers& workers, Report& report) const {
    double shift = 0;
    const auto make = [&] {
      Matrix<double> values = landmark_kernel(workers);
      shift = std::max(shift, noise_floor * values.diagonal().mean());
      return values;
    };
    Matrix<double> factor = shifted_cholesky(make, shift, workers);
    if (factor.size() == 0)
      fail<DataError>("the kernel is not positive semi-definite on the landmarks");
    invert_lower(factor, workers);
    // The trace of K (K + shift I)^-1 counts the eigenvalues of K that are above the shift.
    report.rank = std::max<Index>(
        1, std::llround(static_cast<double>(factor.rows()) - shift * factor.squaredNorm()));
    return factor;
  }

  [[nodiscard]] Matrix<double> truncated(Index rank, Random& random, const Workers& workers,
                                         Report& report) const {
    const Matrix<double> values = landmark_kernel(workers);
    const Index count = values.rows();
    const Index tracked = std::min(rank, count) * 5 / 4 + 16;
    const auto times = [&](const Matrix<double>& basis) { return product(basis, values, workers); };
    const Eigenpairs pairs = count <= 200 + dimensions_per_tracked_vector * tracked
                                 ? symmetric_eigen(values, workers, rank)
                                 : subspace_iteration(times, count, tracked, 12, random, workers);
    const Index usable = (pairs.values.array() > noise_floor * values.diagonal().mean()).count();
    report.rank = reduce_to(rank, usable, "rank", report);
    const double next =
        report.rank < pairs.values.size() ? std::max(pairs.values[report.rank], 0.0) : 0;
    report.eigengap = (pairs.values[report.rank - 1] - next) / static_cast<double>(count);
    return pairs.top(report.rank).scaled_vectors(-0.5);
  }

  Scaler<S> scaler_;
  Matrix<S> landmarks_;
  KernelBlock<S> block_;
  bool is_nested_;
  Matrix<S> whitening_;            // features x landmarks
  std::vector<Packed<S>> panels_;  // Its transpose in runs of columns, without a triangle's zeros.
};

/// The basis on these landmarks, or, if that is stopped, on the first few of them.
template <Real S>
std::shared_ptr<const NystromBasis<S>> make_basis(const Scaler<S>& scaler, const Kernel& kernel,
                                                  const Matrix<S>& landmarks,
                                                  std::optional<Index> rank, Random& random,
                                                  const Shard& shard, const Workers& workers,
                                                  Report& report) {
  const auto on_first = [&](Index count, const Workers& by) {
    return std::make_shared<const NystromBasis<S>>(scaler, kernel, landmarks.topRows(count), rank,
                                                   random, by, report);
  };
  return shard.unless_stopped(
      report, [&] { return on_first(landmarks.rows(), workers); },
      [&] {
        const Index count = std::min<Index>(landmarks.rows(), 256);
        report.chosen["landmarks"] = static_cast<double>(count);
        return on_first(count, workers.unstoppable());
      });
}

}  // namespace mensura::detail
