#pragma once

#include <cmath>
#include <vector>

#include <mensura/numeric/curve_geometry.hpp>

namespace mensura::detail {

/// A curve of high degree as the vector kernel takes it: theta(c + t) = theta(c) + phi(t).
///
/// A curve that winds through the rows has large terms that cancel, and about t = 0 its squared
/// distances lose most of their digits. About the middle of its windings they keep them.
class CentredCurve {
 public:
  explicit CentredCurve(const CurveGeometry& curve) {
    const Matrix<double>& rows = curve.shape();
    const Index degree = curve.degree();
    // The shift that makes the last row but one shortest: the mean of the polynomial's roots.
    const double top = squared_length(row_span(rows, degree - 1)) * static_cast<double>(degree);
    centre_ = top > 0 ? -dot(row_span(rows, degree - 1), row_span(rows, degree - 2)) / top : 0;
    std::vector<double> at_centre = shift(rows);
    // Else the curve has only strayed far from the rows, as one with a tiny last row does.
    const bool winds = std::sqrt(squared_length<double>(at_centre)) <
                       std::abs(centre_) * std::sqrt(squared_length(row_span(rows, 0)));
    if (!winds || !(100 * size_at(shape_, centre_) < size_at(rows, 2 * centre_))) {
      centre_ = 0;
      at_centre = shift(rows);
    }
    unit_ = curve.unit();
    squared_norm_ = Polynomial(2 * degree + 1);
    squared_speed_ = Polynomial(2 * degree - 1);
    add_squares(shape_, squared_norm_, squared_speed_);
    for (Index k = 0; k < degree; ++k)
      squared_norm_[k + 1] += 2 * dot<double>(row_span(shape_, k), at_centre);
    bend_scale_ = find_bend_scale();
  }

  /// Row k multiplies t^(k+1) in phi, in units of the curve's shape.
  [[nodiscard]] const Matrix<double>& shape() const { return shape_; }

  [[nodiscard]] simd::HighCurve for_kernel() const {
    return {squared_norm_.begin(), squared_speed_.begin(), unit_, centre_, bend_scale_};
  }

 private:
  /// Sets phi by Taylor's shift, and returns theta(c).
  std::vector<double> shift(const Matrix<double>& rows) {
    shape_ = rows;
    std::vector<double> at_centre(rows.cols(), 0);
    for (Index done = 0; done < rows.rows() && centre_ != 0; ++done) {
      for (Index k = rows.rows() - 1; k >= done; --k)
        add_scaled(k > 0 ? row_span(shape_, k - 1) : std::span(at_centre), centre_,
                   row_span(shape_, k));
    }
    return at_centre;
  }

  /// The sum of the terms' lengths, to which rounding errors are proportional.
  static double size_at(const Matrix<double>& rows, double t) {
    double size = 0;
    for (Index k = rows.rows() - 1; k >= 0; --k)
      size = (size + std::sqrt(squared_length(row_span(rows, k)))) * std::abs(t);
    return size;
  }

  /// About the |t| at which the upper half of the powers overtakes the lower; 1 for a line.
  [[nodiscard]] double find_bend_scale() const {
    ShortList logs;  // Of the rows' lengths, up to the last that is not 0.
    for (Index k = 0; k < shape_.rows(); ++k)
      logs.push_back(std::log(std::max(squared_length(row_span(shape_, k)), 1e-300)) / 2);
    while (logs.size() > 0 && logs.back() < -340) logs.pop_back();
    if (logs.size() < 2) return 1;
    double log_scale = -20;
    for (Index low = 0; low < logs.size() / 2; ++low) {
      double overtaken = 20;
      for (Index high = logs.size() / 2; high < logs.size(); ++high)
        overtaken = std::min(overtaken, (logs[low] - logs[high]) / static_cast<double>(high - low));
      log_scale = std::max(log_scale, overtaken);
    }
    return std::exp(log_scale);
  }

  Matrix<double> shape_;
  Polynomial squared_norm_;  // |theta(c + t)|^2 - |theta(c)|^2
  Polynomial squared_speed_;
  double unit_ = 1;
  double centre_ = 0;
  double bend_scale_ = 1;
};

}  // namespace mensura::detail
