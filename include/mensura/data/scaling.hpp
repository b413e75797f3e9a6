#pragma once

#include <cstdint>
#include <utility>

#include <mensura/core/bundle.hpp>
#include <mensura/data/points.hpp>

namespace mensura {

/// How a learner scales the rows, once it has centred them. The model keeps both, and takes raw
/// rows.
enum class Scaling : std::uint8_t {
  standardize,  ///< Every column gets the same spread, so that its units do not matter.
  uniform,      ///< One factor for all columns: for embeddings, pixels and other shared units.
  none,         ///< No factor. `ScaledEuclidean` then does not centre either.
  automatic,    ///< `uniform` for sparse rows, whose rare columns must not be magnified; else
                ///< `standardize`.
};

namespace detail {

/// Scaled rows have a length of about 1, and rounding to float must move them far less. Of a column
/// that is not scaled, all that is known is whether float still holds its whole numbers.
inline void check_float_will_do(const RowVector<double>& centre, const RowVector<double>& scale) {
  check_columns(scale.size(), centre.size(), "scale");
  double squared_shift = 0;
  for (Index j = 0; j < centre.size(); ++j) {
    const double rounding = std::abs(centre[j]) * epsilon<float> / 2;
    const double factor = std::abs(scale[j]);
    if (factor != 1) squared_shift += square(rounding * factor);
    const bool vanishes = factor > 0 && factor < std::numeric_limits<float>::min();
    if (vanishes || (factor == 1 ? rounding > 1 : squared_shift > square(0.02))) {
      fail<DataError>("float cannot tell apart the values of column ", j, ", which lie around ",
                      centre[j], "; load the model as double");
    }
  }
}

}  // namespace detail

/// The first step of a model: x -> (x - centre) * scale, column by column.
template <Real S>
class Scaler {
 public:
  /// Leaves rows as they are. Throws OptionError unless `inputs` is at least 1.
  explicit Scaler(Index inputs) {
    detail::check_at_least(inputs, 1, "inputs");
    centre_.setZero(inputs);
    scale_.setOnes(inputs);
  }

  /// Throws DataError unless both are finite and of one length.
  Scaler(RowVector<S> centre, RowVector<S> scale)
      : centre_(std::move(centre)), scale_(std::move(scale)) {
    if (centre_.size() == 0) detail::fail<DataError>("centre: is empty");
    detail::check_columns(scale_.size(), centre_.size(), "scale");
    detail::check_finite(detail::row_span(std::as_const(centre_), 0), "centre", 0);
    detail::check_finite(detail::row_span(std::as_const(scale_), 0), "scale", 0);
  }

  /// Throws DataError if `S` is too coarse for the rows that the bundle was made for.
  static Scaler from_bundle(const Bundle& bundle) {
    if (std::same_as<S, float> &&
        std::holds_alternative<std::vector<double>>(bundle.at("centre", 1).values))
      detail::check_float_will_do(bundle.vector<double>("centre"), bundle.vector<double>("scale"));
    return {bundle.vector<S>("centre"), bundle.vector<S>("scale")};
  }

  /// Stores the centre and the scale in a model's bundle.
  void add_to(Bundle& bundle) const {
    bundle.set_vector("centre", centre_);
    bundle.set_vector("scale", scale_);
  }

  /// The count of columns.
  [[nodiscard]] Index size() const { return centre_.size(); }
  /// What is subtracted from each column.
  [[nodiscard]] const RowVector<S>& centre() const& { return centre_; }
  MENSURA_COPY_IF_TEMPORARY(centre)
  /// 0 for a column that was constant, and is therefore ignored.
  [[nodiscard]] const RowVector<S>& scale() const& { return scale_; }
  MENSURA_COPY_IF_TEMPORARY(scale)

  /// Transforms `rows` in place. Throws DataError if their width is wrong.
  void apply(View<S> rows) const {
    detail::check_columns(rows.cols(), size(), "rows");
    for (Index i = 0; i < rows.rows(); ++i) {
      rows.row(i) = (rows.row(i) - centre_).cwiseProduct(scale_);
    }
  }

 private:
  RowVector<S> centre_;
  RowVector<S> scale_;
};

namespace detail {

/// Centring would fill sparse rows, so they are only scaled. `scaler.apply` gives the result plus
/// `offset_of(scaler)`, which each product then takes into account once for all rows.
template <Real S>
void scale_nonzeros(const Scaler<S>& scaler, SparseBlock<S>& rows) {
  for (auto& [column, value] : rows.entries()) value *= scaler.scale()[column];
}

/// The image of a row of zeros.
template <Real S>
std::vector<double> offset_of(const Scaler<S>& scaler) {
  std::vector<double> image(scaler.size());
  for (Index j = 0; j < scaler.size(); ++j)
    image[j] = -double{scaler.centre()[j]} * scaler.scale()[j];
  return image;
}

/// Whichever suits their form. The distances are the same.
template <Real S>
void scale_points(const Scaler<S>& scaler, Points<S>& points) {
  points.sparse ? scale_nonzeros(scaler, *points.sparse) : scaler.apply(points.dense);
}

}  // namespace detail
}  // namespace mensura
