#pragma once

#include <cmath>
#include <utility>
#include <vector>

#include <mensura/metric/kernel_block.hpp>

namespace mensura::detail {

template <Real S>
void check_histograms(const SparseBlock<S>& rows, const Kernel& kernel, Place place) {
  for (Index i = 0; i < rows.rows() && kernel.is_for_histograms(); ++i) {
    for (const auto [column, value] : rows.row(i)) {
      if (value < 0) refuse_negative(kernel, place, i, column, value);
    }
  }
}

/// `KernelBlock` for sparse rows and sparse landmarks, and any kernel but a custom one.
///
/// A kernel's distance or product is a sum of terms t(x_j, y_j), one for each column. That is
///
///   sum t(0, 0) + sum [t(x, 0) - t(0, 0)] + sum [t(0, y) - t(0, 0)] + sum c(x, y),
///
/// where c(x, y) = t(x, y) - t(x, 0) - t(0, y) + t(0, 0) is 0 unless both have the column.
template <Real S>
class SparseKernelBlock {
 public:
  using Kind = Kernel::Kind;

  /// Rows and landmarks stand for themselves plus `offset`, which only products see.
  SparseKernelBlock(Kernel kernel, const SparseBlock<S>& landmarks, std::vector<double> offset)
      : kernel_(std::move(kernel)), by_column_(landmarks.transposed()), offset_(std::move(offset)) {
    check_histograms(landmarks, kernel_, {"landmarks", 0});
    const double of_zeros = kernel_.has_bandwidth() ? 0 : squared_length<double>(offset_);
    for (Index j = 0; j < landmarks.rows(); ++j)
      own_sums_.push_back(of_zeros + own_sum(landmarks.row(j)));
  }

  /// What a kernel with a bandwidth divides by it; for the others, the inner products.
  template <Real T>
  void distances(const SparseBlock<S>& rows, View<T> out) const {
    ScratchBuffer<double> storage(out.cols());
    const std::span<double> shared(storage.data(), out.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
      std::ranges::fill(shared, 0);
      for (const auto [column, x] : rows.row(i)) {
        for (const auto [landmark, y] : by_column_.row(column))
          shared[landmark] += shared_term(x, y);
      }
      const double own = own_sum(rows.row(i));
      for (Index j = 0; j < out.cols(); ++j) {
        double sum = own + own_sums_[j] + shared[j];
        // What is left of a copy's distance is rounding, which a root would magnify.
        if (kernel_.has_bandwidth() && sum < 8 * epsilon<double> * own) sum = 0;
        out(i, j) = static_cast<T>(kernel_.kind() == Kind::exponential ? std::sqrt(sum) : sum);
      }
    }
  }

  /// out(i, j) = k(row i, landmark j).
  template <Real T>
  void values(const SparseBlock<S>& rows, View<T> out, Place place) const {
    check_histograms(rows, kernel_, place);
    distances<T>(rows, out);
    to_kernel_values<T>(kernel_, out);
  }

 private:
  /// sum [t(x, 0) - t(0, 0)]
  [[nodiscard]] double own_sum(SparseRow<S> row) const {
    if (!kernel_.has_bandwidth()) return sparse_dot(row, std::span(offset_));
    if (kernel_.kind() == Kind::rbf || kernel_.kind() == Kind::exponential)
      return sum_of_squares(row);
    double sum = 0;
    for (const Entry<S>& entry : row) sum += std::abs(entry.value);
    return sum;
  }

  /// c(x, y)
  [[nodiscard]] double shared_term(double x, double y) const {
    switch (kernel_.kind()) {
      case Kind::rbf:
      case Kind::exponential: return -2 * x * y;
      case Kind::laplacian: return std::abs(x - y) - std::abs(x) - std::abs(y);
      case Kind::chi_squared: return x + y > 0 ? -4 * x * (y / (x + y)) : 0;
      case Kind::hellinger: return -2 * std::sqrt(x) * std::sqrt(y);
      default: return x * y;
    }
  }

  Kernel kernel_;
  SparseBlock<S> by_column_;  // The landmarks.
  std::vector<double> offset_;
  std::vector<double> own_sums_;
};

}  // namespace mensura::detail
