#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <mensura/data/scaling.hpp>
#include <mensura/metric/embedding.hpp>
#include <mensura/numeric/robust_scale.hpp>

namespace mensura {

/// The plain distance after a monotone map of each column, which removes its unit and bounds its
/// outliers. It is what a `TableEncoder` does to numbers, and the first step of a model from
/// `Auto`.
template <Real S>
class RobustEuclidean : public detail::Embedding<RobustEuclidean<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "robust_euclidean";

  /// From the scale of each column.
  explicit RobustEuclidean(std::vector<detail::RobustScale> scales)
      : scales_(std::make_shared<const std::vector<detail::RobustScale>>(std::move(scales))) {}

  /// Throws DataError if `S` is too coarse for the rows that the bundle was made for.
  static RobustEuclidean from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    const Matrix<double> parameters = bundle.numbers<double>("scales");
    std::vector<detail::RobustScale> scales;
    RowVector<double> centre(parameters.rows());
    RowVector<double> factor(parameters.rows());
    for (Index j = 0; j < parameters.rows(); ++j) {
      const auto& scale = scales.emplace_back(
          detail::RobustScale::from_parameters(detail::row_span(parameters, j)));
      centre[j] = scale.centre();
      factor[j] = scale.is_constant() ? 0 : 1 / (scale.unit() * std::sqrt(parameters.rows()));
    }
    if (std::same_as<S, float> && bundle.text("fitted_in") != "float")
      detail::check_float_will_do(centre, factor);
    return RobustEuclidean(std::move(scales));
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    bundle.set_matrix("scales", detail::parameters_of(*scales_));
    bundle.set_text("fitted_in", std::same_as<S, float> ? "float" : "double");
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return std::ssize(*scales_); }
  /// The count of columns that it takes.
  [[nodiscard]] Index output_dimension() const { return input_dimension(); }

 private:
  friend detail::BlockMapper;

  void map_block(View<S> rows, View<S> out, detail::Place /*place*/) const {
    for (Index j = 0; j < rows.cols(); ++j) {
      for (Index i = 0; i < rows.rows(); ++i) out(i, j) = static_cast<S>((*scales_)[j](rows(i, j)));
    }
  }

  detail::Shared<std::vector<detail::RobustScale>> scales_;
};

}  // namespace mensura
