#pragma once

#include <utility>

#include <mensura/metric/embedding.hpp>
#include <mensura/metric/kernel.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

[[noreturn]] inline void refuse_negative(const Kernel& kernel, Place place, Index i, Index column,
                                         double value) {
  fail<DataError>(place.name, ": row ", place.row(i), ", column ", column, " is ", value, "; the ",
                  kernel.name(), " kernel takes no negative value");
}

template <Real S>
void check_histograms(const ConstView<S>& rows, const Kernel& kernel, Place place) {
  for (Index i = 0; i < rows.rows() && kernel.is_for_histograms(); ++i) {
    if (rows.row(i).minCoeff() >= 0) continue;
    const auto row = row_span(rows, i);
    const auto negative = std::ranges::find_if(row, [](S x) { return x < 0; });
    refuse_negative(kernel, place, i, negative - row.begin(), *negative);
  }
}

/// Turns distances, or for a kernel with no bandwidth inner products, into the kernel's values.
template <Real S>
void to_kernel_values(const Kernel& kernel, View<S>& out) {
  if (const std::optional<double> bandwidth = kernel.bandwidth()) {
    for (Index i = 0; i < out.rows(); ++i)
      simd::similarity_kernels<S>().decay(&out(i, 0), static_cast<S>(1 / *bandwidth), out.cols());
  } else if (kernel.kind() == Kernel::Kind::polynomial) {
    Scratch<S> base(1, out.cols());
    for (Index i = 0; i < out.rows(); ++i) {
      *base = out.row(i).array() += static_cast<S>(kernel.offset());
      for (int power = 1; power < kernel.degree(); ++power) out.row(i).array() *= base->array();
    }
  }
}

/// A kernel between blocks of rows and fixed landmarks.
template <Real S>
class KernelBlock {
 public:
  using Kind = Kernel::Kind;

  KernelBlock(Kernel kernel, Matrix<S> landmarks)
      : kernel_(std::move(kernel)),
        count_(landmarks.rows()),
        origin_(RowVector<S>::Zero(landmarks.cols())) {
    check_histograms<S>(landmarks, kernel_, {"landmarks", 0});
    if (kernel_.kind() == Kind::custom) {
      landmarks_ = landmarks.template cast<double>();
      return;
    }
    if (goes_by_products()) {
      // About the landmarks' own mean, |x|^2 + |y|^2 - 2 x.y loses few digits.
      to_product_space(landmarks);
      for (Index i = 0; i < count_; ++i) origin_ += landmarks.row(i) / static_cast<S>(count_);
      squared_lengths_.resize(count_);
      for (Index i = 0; i < count_; ++i) {
        landmarks.row(i) -= origin_;
        squared_lengths_[i] = squared_length<S>(row_span(landmarks, i));
      }
    }
    packed_.assign(landmarks.transpose());
  }

  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] Index size() const { return count_; }

  /// What a kernel with a bandwidth divides by it. Overwrites `rows`.
  void distances(View<S> rows, View<S> out) const {
    if (kernel_.kind() == Kind::laplacian) {
      multiply(rows, packed_, out, Write::assign, Term::absolute_difference);
    } else if (kernel_.kind() == Kind::exponential) {
      // Not by products: the root would magnify their rounding near a landmark.
      multiply(rows, packed_, out, Write::assign, Term::squared_difference);
      for (Index i = 0; i < rows.rows(); ++i)
        simd::similarity_kernels<S>().take_roots(&out(i, 0), count_);
    } else if (kernel_.kind() == Kind::chi_squared) {
      multiply(rows, packed_, out, Write::assign, Term::chi_squared);
    } else {
      to_product_space(rows);
      multiply(rows, packed_, out);
      for (Index i = 0; i < rows.rows(); ++i) {
        const S own = squared_length<S>(row_span(rows, i));
        kernels<S>().to_squared_distances(&out(i, 0), own, squared_lengths_.data(), count_);
      }
    }
  }

  /// out(i, j) = k(row i, landmark j). Overwrites `rows`.
  void values(View<S> rows, View<S> out, Place place) const {
    check_histograms<S>(rows, kernel_, place);
    if (kernel_.kind() == Kind::custom) return call_function(rows, out, place);
    kernel_.bandwidth() ? distances(rows, out) : multiply(rows, packed_, out);
    to_kernel_values<S>(kernel_, out);
  }

 private:
  [[nodiscard]] bool goes_by_products() const {
    return kernel_.kind() == Kind::rbf || kernel_.kind() == Kind::hellinger;
  }

  void to_product_space(View<S> rows) const {
    for (Index i = 0; i < rows.rows(); ++i) {
      if (kernel_.kind() == Kind::hellinger) rows.row(i) = rows.row(i).cwiseSqrt();
      rows.row(i) -= origin_;
    }
  }

  void call_function(const View<S>& rows, View<S>& out, Place place) const {
    Scratch<double> row(1, rows.cols());
    for (Index i = 0; i < rows.rows(); ++i) {
      *row = rows.row(i).template cast<double>();
      for (Index j = 0; j < count_; ++j) {
        out(i, j) = static_cast<S>(kernel_.function()(row_span(*row, 0), row_span(landmarks_, j)));
        if (is_finite(out(i, j))) continue;
        fail<DataError>("the kernel's function gave ", out(i, j), " for row ", place.row(i), " of ",
                        place.name);
      }
    }
  }

  Kernel kernel_;
  Index count_;
  RowVector<S> origin_;
  RowVector<S> squared_lengths_;
  Packed<S> packed_;
  Matrix<double> landmarks_;  // For a custom kernel only.
};

}  // namespace mensura::detail
