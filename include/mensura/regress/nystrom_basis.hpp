#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <mensura/core/reporting.hpp>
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
  NystromBasis(LandmarkKernel<S> kernel, std::optional<Index> rank, Random& random,
               const Workers& workers, Report& report)
      : kernel_(std::move(kernel)), is_nested_(!rank) {
    set_whitening((rank ? truncated(*rank, random, workers, report) : factored(workers, report))
                      .template cast<S>());
  }

  /// Throws DataError unless the arrays suit one another.
  explicit NystromBasis(const Bundle& bundle)
      : kernel_(LandmarkKernel<S>::from_bundle(bundle)),
        is_nested_(bundle.integer("is_nested") != 0) {
    Matrix<S> whitening = bundle.numbers<S>("whitening");
    check_columns(whitening.cols(), kernel_.size(), "whitening");
    check_between(whitening.rows(), is_nested_ ? kernel_.size() : 1, kernel_.size(),
                  "the count of features");
    set_whitening(std::move(whitening));
  }

  void add_to(Bundle& bundle) const {
    kernel_.add_to(bundle);
    bundle.set_integer("is_nested", is_nested_ ? 1 : 0);
    bundle.set_matrix("whitening", whitening_);
  }

  /// The count of features.
  [[nodiscard]] Index size() const { return whitening_.rows(); }
  [[nodiscard]] bool is_nested() const { return is_nested_; }
  [[nodiscard]] const Scaler<S>& scaler() const { return kernel_.scaler(); }
  [[nodiscard]] const Kernel& kernel() const { return kernel_.kernel(); }

  [[nodiscard]] const Matrix<S>& whitening() const { return whitening_; }

  /// The k(x) of raw `rows`.
  void kernel_values(Points<S> rows, View<S> out, Place place) const {
    rows.sparse ? kernel_.values(std::move(*rows.sparse), out, place)
                : kernel_.values(rows.dense, out, place);
  }

  /// The features of the rows that have these kernel `values`.
  void whiten(const Strided<S>& values, const Destination<S>& out) const {
    Index column = 0;
    for (const Packed<S>& panel : panels_) {
      multiply(values.block(0, 0, values.rows, panel.rows()), panel,
               out.block(0, column, panel.cols()));
      column += panel.cols();
    }
  }

  /// The same in double, for a few sums of many rows' values, in which much then cancels.
  [[nodiscard]] Matrix<double> whitened(const Matrix<double>& values,
                                        const Workers& workers) const {
    Matrix<double> out(size(), values.rows());
    for_each_block(size(), 4 * tile_rows, workers, [&](Block block) {
      Scratch<double> part(block.size, landmarks_for(block.first + block.size));
      *part = whitening_.block(block.first, 0, block.size, part->cols()).template cast<double>();
      multiply<double>(*part, values.leftCols(part->cols()).transpose(),
                       out.middleRows(block.first, block.size));
    });
    return out.transpose();
  }

  /// The features of raw `rows`.
  void features(Points<S> rows, View<S> out, Place place) const {
    Scratch<S> values(out.rows(), kernel_.size());
    kernel_values(std::move(rows), *values, place);
    whiten(*values, out);
    check_no_overflow<S>(out, place);
  }

  /// The map x -> z(x).
  [[nodiscard]] KernelMetric<S> as_metric() const { return {kernel_, whitening_}; }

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
    return {kernel_.leading(used), std::move(weights)};
  }

  /// Whether the two give the same features.
  [[nodiscard]] bool matches(const NystromBasis& other) const {
    const auto same = [](const auto& a, const auto& b) {
      return a.rows() == b.rows() && a.cols() == b.cols() && a == b;
    };
    return this == &other || (kernel().kind() == other.kernel().kind() &&
                              same(kernel_.landmarks().dense, other.kernel_.landmarks().dense) &&
                              kernel_.landmarks().sparse == other.kernel_.landmarks().sparse &&
                              same(whitening_, other.whitening_) &&
                              same(scaler().centre(), other.scaler().centre()) &&
                              same(scaler().scale(), other.scaler().scale()));
  }

 private:
  /// Directions weaker than this share of the mean diagonal entry hold only the rounding of kernel
  /// values in `S`, which whitening must not magnify.
  static constexpr double noise_floor = std::same_as<S, float> ? 1e-6 : 1e-11;

  [[nodiscard]] Index landmarks_for(Index features) const {
    return is_nested_ ? features : kernel_.size();
  }

  void set_whitening(Matrix<S> whitening) {
    whitening_ = std::move(whitening);
    for (Index first = 0; first < size(); first += cached_width<S>) {
      const Index end = std::min(first + cached_width<S>, size());
      panels_.emplace_back(whitening_.block(first, 0, end - first, landmarks_for(end)).transpose());
    }
  }

  [[nodiscard]] Matrix<double> landmark_kernel(const Workers& workers) const {
    Matrix<double> values = kernel_.gram(workers);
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
    const Index size = values.rows();
    const Index tracked = std::min(rank, size) * 5 / 4 + 16;
    const auto times = [&](const Matrix<double>& basis) { return product(basis, values, workers); };
    const Eigenpairs pairs = size <= 200 + dimensions_per_tracked_vector * tracked
                                 ? symmetric_eigen(values, workers, rank)
                                 : subspace_iteration(times, size, tracked, 12, random, workers);
    const Index usable = (pairs.values.array() > noise_floor * values.diagonal().mean()).count();
    report.rank = reduce_to(rank, usable, "rank", report);
    const double next =
        report.rank < pairs.values.size() ? std::max(pairs.values[report.rank], 0.0) : 0;
    report.eigengap = (pairs.values[report.rank - 1] - next) / static_cast<double>(size);
    return pairs.top(report.rank).scaled_vectors(-0.5);
  }

  LandmarkKernel<S> kernel_;
  bool is_nested_;
  Matrix<S> whitening_;            // features x landmarks
  std::vector<Packed<S>> panels_;  // Its transpose in runs of columns, without a triangle's zeros.
};

/// The basis on these landmarks, or, if that is stopped, on the first few of them.
template <Real S>
std::shared_ptr<const NystromBasis<S>> make_basis(const Scaler<S>& scaler, const Kernel& kernel,
                                                  const Points<S>& landmarks,
                                                  std::optional<Index> rank, Random& random,
                                                  const Shard& shard, const Workers& workers,
                                                  Report& report) {
  const auto on_first = [&](Index count, const Workers& by) {
    return std::make_shared<const NystromBasis<S>>(
        LandmarkKernel<S>(scaler, kernel, landmarks.middle_rows(0, count)), rank, random, by,
        report);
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
