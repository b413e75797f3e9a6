#pragma once

#include <utility>

#include <mensura/data/rows.hpp>
#include <mensura/numeric/curve_geometry.hpp>

namespace mensura {

namespace detail {

template <Real S>
Matrix<double> checked_curve(const Matrix<S>& coefficients, std::string_view name) {
  if (coefficients.size() == 0 || coefficients.rows() > highest_degree) {
    fail<DataError>(name, ": is ", coefficients.rows(), " x ", coefficients.cols(),
                    "; it must be degree x inputs, with a degree from 1 to ", highest_degree);
  }
  check_finite(coefficients, name);
  return coefficients.template cast<double>();
}

}  // namespace detail

/// A polynomial curve through the origin. It computes in double whatever `S` is; for many points
/// or curves, `Curvilinear` is far faster.
///
/// Members throw DataError for an argument that is not finite or a result that overflows.
template <Real S>
class Curve {
 public:
  /// `coefficients` is degree x inputs, with a degree from 1 to 15; row k multiplies t^(k+1).
  explicit Curve(Matrix<S> coefficients)
      : coefficients_(std::move(coefficients)),
        geometry_(detail::checked_curve(coefficients_, "coefficients")) {}

  /// The degree of the polynomial.
  [[nodiscard]] Index degree() const { return coefficients_.rows(); }
  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return coefficients_.cols(); }
  /// Degree x inputs. Row k is the coefficient of t^(k + 1).
  [[nodiscard]] const Matrix<S>& coefficients() const& { return coefficients_; }
  MENSURA_COPY_IF_TEMPORARY(coefficients)

  /// theta(t).
  [[nodiscard]] RowVector<S> position(S t) const {
    return combine_rows(t, [&](double k) { return std::pow(static_cast<double>(t), k); });
  }

  /// theta'(t).
  [[nodiscard]] RowVector<S> tangent(S t) const {
    return combine_rows(t, [&](double k) { return k * std::pow(static_cast<double>(t), k - 1); });
  }

  /// A(t): the length along the curve from 0 to `t`, negative for a negative `t`.
  [[nodiscard]] S arc_length(S t) const {
    return checked(geometry_.arc_length(checked(t, "t")), "the arc length");
  }

  /// T(x): the t of the curve's nearest point to `x`, over all real t. Distances that agree to
  /// 2e-13 of the size of their terms tie, and the smallest t wins. A zero curve gives 0.
  template <detail::RowOf<S> V>
  [[nodiscard]] S calibration_point(const V& x) const {
    return checked(locate(x), "the calibration point");
  }

  /// A(1) A(T(x)): this curve's entry in a `Curvilinear` embedding.
  template <detail::RowOf<S> V>
  [[nodiscard]] S coordinate(const V& x) const {
    return checked(geometry_.arc_length(1) * geometry_.arc_length(locate(x)), "the coordinate");
  }

 private:
  static S checked(double value, const char* name) {
    if (detail::is_finite(static_cast<S>(value))) return static_cast<S>(value);
    detail::fail<DataError>(name, " is not finite");
  }

  template <class V>
  [[nodiscard]] double locate(const V& x) const {
    const Matrix<S> point = detail::Rows<S>::single(x, input_dimension(), "x").read_all();
    return geometry_.calibration_point(detail::row_span(point, 0));
  }

  template <class Weight>
  [[nodiscard]] RowVector<S> combine_rows(S t, const Weight& weight) const {
    checked(t, "t");
    RowVector<double> sum = RowVector<double>::Zero(input_dimension());
    for (Index k = 0; k < degree(); ++k) {
      sum += weight(static_cast<double>(k + 1)) * coefficients_.row(k).template cast<double>();
    }
    return sum.unaryExpr([](double x) { return checked(x, "the curve at t"); });
  }

  Matrix<S> coefficients_;
  detail::CurveGeometry geometry_;
};

}  // namespace mensura
