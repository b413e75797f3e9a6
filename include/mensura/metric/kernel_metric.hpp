#pragma once

#include <memory>
#include <utility>

#include <mensura/metric/landmark_kernel.hpp>

namespace mensura {

/// The Euclidean distance between W k(x), where k(x) holds a row's kernel values with some
/// landmarks. Embedding a row costs landmarks x (inputs + outputs).
///
/// Large weights cancel, and magnify the rounding of the kernel values. A model in float whose
/// weights would do so works in double inside.
template <Real S>
class KernelMetric : public detail::Embedding<KernelMetric<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "kernel";

  /// `landmarks` lie among the rows that `scaler` has transformed, and `weights` is outputs x
  /// landmarks. Throws DataError if the shapes disagree, OptionError if a bandwidth is missing.
  KernelMetric(Scaler<S> scaler, Kernel kernel, Matrix<S> landmarks, Matrix<S> weights)
      : KernelMetric({std::move(scaler), with_bandwidth(std::move(kernel)), std::move(landmarks)},
                     std::move(weights)) {}

  /// Only for use within the library.
  KernelMetric(detail::LandmarkKernel<S> kernel, Matrix<S> weights)
      : kernel_(std::move(kernel)), weights_(std::move(weights)), packed_(weights_.transpose()) {
    if (weights_.size() == 0) detail::fail<DataError>("weights: is empty");
    detail::check_columns(weights_.cols(), kernel_.size(), "weights");
    detail::check_finite(weights_, "weights");
    if constexpr (std::same_as<S, float>) {
      if (loses_digits())
        wide_ = std::make_shared<const Wide>(Wide{
            kernel_.widened(),
            detail::Packed<double>(Matrix<double>(weights_.template cast<double>()).transpose())});
    }
  }

  /// On the rows as given.
  static KernelMetric from_weights(Kernel kernel, const Matrix<S>& landmarks, Matrix<S> weights) {
    return {Scaler<S>(std::max<Index>(landmarks.cols(), 1)), std::move(kernel), landmarks,
            std::move(weights)};
  }

  /// From the arrays of a file. Throws DataError unless they are valid.
  static KernelMetric from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    return {detail::LandmarkKernel<S>::from_bundle(bundle), bundle.numbers<S>("weights")};
  }

  /// Throws DataError for a custom kernel.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    kernel_.add_to(bundle);
    bundle.set_matrix("weights", weights_);
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return scaler().size(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return weights_.rows(); }
  /// The centring and scaling that rows get first.
  [[nodiscard]] const Scaler<S>& scaler() const& { return kernel_.scaler(); }
  MENSURA_COPY_IF_TEMPORARY(scaler)
  /// The kernel, with its bandwidth.
  [[nodiscard]] const Kernel& kernel() const& { return kernel_.kernel(); }
  MENSURA_COPY_IF_TEMPORARY(kernel)
  /// The count of landmarks.
  [[nodiscard]] Index landmark_count() const { return kernel_.size(); }
  /// Throws DataError for a model of sparse rows, whose landmarks are sparse arrays of its bundle.
  [[nodiscard]] const Matrix<S>& landmarks() const& {
    if (kernel_.landmarks().is_sparse())
      detail::fail<DataError>("this model's landmarks are sparse; to_bundle gives their non-zeros");
    return kernel_.landmarks().dense;
  }
  MENSURA_COPY_IF_TEMPORARY(landmarks)
  /// Outputs x landmarks.
  [[nodiscard]] const Matrix<S>& weights() const& { return weights_; }
  MENSURA_COPY_IF_TEMPORARY(weights)

  /// The inner product of the embeddings. To rank by it, see `InnerProduct`.
  template <detail::RowOf<S> A, detail::RowOf<S> B>
  [[nodiscard]] S similarity(const A& a, const B& b) const {
    return this->inner_product(a, b);
  }

 private:
  friend detail::BlockMapper;

  struct Wide {
    detail::LandmarkKernel<double> kernel;
    detail::Packed<double> packed;
  };

  static Kernel with_bandwidth(Kernel kernel) {
    if (kernel.has_bandwidth() && !kernel.bandwidth())
      detail::fail<OptionError>("the kernel of a model needs a bandwidth");
    return kernel;
  }

  /// Whether rounding would pass a hundred-thousandth of the distances among some of the landmarks.
  [[nodiscard]] bool loses_digits() const {
    const Index count = std::min<Index>(kernel_.size(), 32);
    Matrix<S> values(count, kernel_.size());
    kernel_.scaled_values(kernel_.landmarks().middle_rows(0, count), values);
    Matrix<S> points(count, output_dimension());
    detail::multiply(values, packed_, points);
    const Matrix<double> wide = points.template cast<double>();
    const double spread = (wide.rowwise() - wide.row(0)).norm() / std::sqrt(count);
    const double rounding =
        detail::epsilon<S> * values.cwiseAbs().maxCoeff() * weights_.template cast<double>().norm();
    return rounding > 1e-5 * spread;
  }

  template <OneOf<View<S>, detail::SparseBlock<S>> Block>
  void map_in_double(const Block& rows, View<S> out, detail::Place place) const {
    detail::Scratch<double> values(rows.rows(), kernel_.size());
    if constexpr (std::same_as<Block, View<S>>) {
      detail::Scratch<double> copy(rows.rows(), rows.cols());
      *copy = rows.template cast<double>();
      wide_->kernel.values(*copy, *values, place);
    } else {
      wide_->kernel.values(rows.template cast<double>(), *values, place);
    }
    detail::Scratch<double> points(out.rows(), out.cols());
    detail::multiply(*values, wide_->packed, *points);
    out = points->template cast<S>();
  }

  template <OneOf<View<S>, detail::SparseBlock<S>> Block>
  void map_block(Block rows, View<S> out, detail::Place place) const {
    if (wide_) return map_in_double(rows, out, place);
    detail::Scratch<S> values(rows.rows(), kernel_.size());
    kernel_.values(std::move(rows), *values, place);
    detail::multiply(*values, packed_, out);
  }

  detail::LandmarkKernel<S> kernel_;
  Matrix<S> weights_;
  detail::Packed<S> packed_;
  std::shared_ptr<const Wide> wide_;  // Null unless it works in double.
};

}  // namespace mensura
