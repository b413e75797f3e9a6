#pragma once

#include <utility>

#include <mensura/core/scaling.hpp>
#include <mensura/metric/kernel_block.hpp>

namespace mensura {

/// The Euclidean distance between W k(x), where k(x) holds a row's kernel values with some
/// landmarks. Embedding a row costs landmarks x (inputs + outputs).
template <Real S>
class KernelMetric : public detail::Embedding<KernelMetric<S>, S> {
 public:
  static constexpr std::string_view kind = "kernel";

  /// `landmarks` lie among the rows that `scaler` has transformed, and `weights` is outputs x
  /// landmarks. Throws DataError if the shapes disagree, OptionError if a bandwidth is missing.
  KernelMetric(Scaler<S> scaler, Kernel kernel, Matrix<S> landmarks, Matrix<S> weights)
      : scaler_(std::move(scaler)),
        landmarks_(std::move(landmarks)),
        weights_(std::move(weights)),
        block_(checked(std::move(kernel)), landmarks_),
        packed_(weights_.transpose()) {}

  /// On the rows as given.
  static KernelMetric from_weights(Kernel kernel, const Matrix<S>& landmarks, Matrix<S> weights) {
    return {Scaler<S>(std::max<Index>(landmarks.cols(), 1)), std::move(kernel), landmarks,
            std::move(weights)};
  }

  static KernelMetric from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    return {Scaler<S>::from_bundle(bundle), Kernel::from_bundle(bundle.part("kernel")),
            bundle.numbers<S>("landmarks"), bundle.numbers<S>("weights")};
  }

  /// Throws DataError for a custom kernel.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    scaler_.add_to(bundle);
    bundle.set_part("kernel", kernel().to_bundle());
    bundle.set_matrix("landmarks", landmarks_);
    bundle.set_matrix("weights", weights_);
    return bundle;
  }

  [[nodiscard]] Index input_dimension() const { return scaler_.size(); }
  [[nodiscard]] Index output_dimension() const { return weights_.rows(); }
  [[nodiscard]] const Scaler<S>& scaler() const& { return scaler_; }
  MENSURA_COPY_IF_TEMPORARY(scaler)
  [[nodiscard]] const Kernel& kernel() const& { return block_.kernel(); }
  MENSURA_COPY_IF_TEMPORARY(kernel)
  [[nodiscard]] const Matrix<S>& landmarks() const& { return landmarks_; }
  MENSURA_COPY_IF_TEMPORARY(landmarks)
  [[nodiscard]] const Matrix<S>& weights() const& { return weights_; }
  MENSURA_COPY_IF_TEMPORARY(weights)

  /// The inner product of the embeddings. To rank by it, see `InnerProduct`.
  template <detail::RowOf<S> A, detail::RowOf<S> B>
  [[nodiscard]] S similarity(const A& a, const B& b) const {
    return this->inner_product(a, b);
  }

 private:
  friend detail::BlockMapper;

  [[nodiscard]] Kernel checked(Kernel kernel) const {
    if (kernel.has_bandwidth() && !kernel.bandwidth())
      detail::fail<OptionError>("the kernel of a model needs a bandwidth");
    if (weights_.size() == 0) detail::fail<DataError>("weights: is empty");
    detail::check_columns(landmarks_.cols(), scaler_.size(), "landmarks");
    detail::check_columns(weights_.cols(), landmarks_.rows(), "weights");
    detail::check_finite(landmarks_, "landmarks");
    detail::check_finite(weights_, "weights");
    return kernel;
  }

  void map_block(View<S> rows, View<S> out, detail::Place place) const {
    scaler_.apply(rows);
    detail::Scratch<S> values(rows.rows(), block_.size());
    block_.values(rows, *values, place);
    detail::multiply(*values, packed_, out);
  }

  Scaler<S> scaler_;
  Matrix<S> landmarks_;
  Matrix<S> weights_;
  detail::KernelBlock<S> block_;
  detail::Packed<S> packed_;
};

}  // namespace mensura
