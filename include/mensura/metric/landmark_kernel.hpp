#pragma once

#include <optional>
#include <utility>

#include <mensura/data/scaling.hpp>
#include <mensura/data/sparse_arrays.hpp>
#include <mensura/metric/sparse_kernel_block.hpp>

namespace mensura::detail {

/// k(x): the kernel values of a raw row with some landmarks, where either may be dense or sparse.
template <Real S>
class LandmarkKernel {
 public:
  /// The landmarks have been through `scale_points`. Throws DataError if they do not suit the
  /// scaler.
  LandmarkKernel(Scaler<S> scaler, Kernel kernel, Points<S> landmarks)
      : scaler_(std::move(scaler)), kernel_(std::move(kernel)), landmarks_(std::move(landmarks)) {
    check_columns(landmarks_.cols(), scaler_.size(), "landmarks");
    check_finite(landmarks_.dense, "landmarks");
    if (landmarks_.sparse) {
      sparse_block_.emplace(kernel_, *landmarks_.sparse, offset_of(scaler_));
    } else {
      dense_block_.emplace(kernel_, landmarks_.dense);
    }
  }

  static LandmarkKernel from_bundle(const Bundle& bundle) {
    const Scaler<S> scaler = Scaler<S>::from_bundle(bundle);
    return {scaler, Kernel::from_bundle(bundle.part("kernel")),
            bundle.contains("landmarks.ends")
                ? Points(nonzeros_in<S>(bundle, "landmarks", scaler.size()))
                : Points(bundle.numbers<S>("landmarks"))};
  }

  void add_to(Bundle& bundle) const {
    scaler_.add_to(bundle);
    bundle.set_part("kernel", kernel_.to_bundle());
    landmarks_.sparse ? set_nonzeros(bundle, "landmarks", *landmarks_.sparse)
                      : bundle.set_matrix("landmarks", landmarks_.dense);
  }

  [[nodiscard]] Index size() const { return landmarks_.rows(); }
  [[nodiscard]] const Scaler<S>& scaler() const { return scaler_; }
  [[nodiscard]] const Kernel& kernel() const { return kernel_; }
  [[nodiscard]] const Points<S>& landmarks() const { return landmarks_; }

  /// With only the first `count` landmarks.
  [[nodiscard]] LandmarkKernel leading(Index count) const {
    return {scaler_, kernel_, landmarks_.middle_rows(0, count)};
  }

  /// rows x landmarks. Overwrites `rows`.
  void values(View<S> rows, View<S> out, Place place) const {
    if (!dense_block_) {
      SparseBlock<S> nonzeros(rows.cols());
      for (Index i = 0; i < rows.rows(); ++i)
        nonzeros.add_row(std::span<const S>(row_span(rows, i)));
      return values(std::move(nonzeros), out, place);
    }
    scaler_.apply(rows);
    dense_block_->values(rows, out, place);
  }

  /// The same for rows in the coordinates of the landmarks.
  void scaled_values(Points<S> rows, View<S> out) const {
    if (sparse_block_ && rows.sparse)
      sparse_block_->template values<S>(*rows.sparse, out, {"landmarks", 0});
    if (dense_block_) dense_block_->values(rows.dense, out, {"landmarks", 0});
  }

  void values(SparseBlock<S> rows, View<S> out, Place place) const {
    if (sparse_block_) {
      scale_nonzeros(scaler_, rows);
      return sparse_block_->template values<S>(rows, out, place);
    }
    with_zeros(rows, place, [&](View<S> dense, Block block, Place from) {
      scaler_.apply(dense);
      if (dense_block_) dense_block_->values(dense, out.middleRows(block.first, block.size), from);
    });
  }

  /// The same kernel in double.
  [[nodiscard]] LandmarkKernel<double> widened() const {
    return {Scaler<double>(scaler_.centre().template cast<double>(),
                           scaler_.scale().template cast<double>()),
            kernel_, landmarks_.template cast<double>()};
  }

  /// The landmarks' values with one another, in double.
  [[nodiscard]] Matrix<double> gram(const Workers& workers) const {
    Matrix<double> wide = landmarks_.dense.template cast<double>();
    std::optional<KernelBlock<double>> block;
    if (dense_block_) block.emplace(kernel_, wide);
    Matrix<double> all(size(), size());
    for_each_block(size(), rows_per_block, workers, [&](Block part) {
      const View<double> out = all.middleRows(part.first, part.size);
      const Place place{"landmarks", part.first};
      if (block) block->values(wide.middleRows(part.first, part.size), out, place);
      if (sparse_block_)
        sparse_block_->template values<double>(Rows(landmarks_).nonzeros(part.first, part.size),
                                               out, place);
      check_no_overflow<double>(out, place);
    });
    return all;
  }

 private:
  Scaler<S> scaler_;
  Kernel kernel_;
  Points<S> landmarks_;
  std::optional<KernelBlock<S>> dense_block_;  // One of the two, by the landmarks' form.
  std::optional<SparseKernelBlock<S>> sparse_block_;
};

}  // namespace mensura::detail
