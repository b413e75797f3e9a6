#pragma once

#include <Eigen/Eigenvalues>

#include <mensura/core/types.hpp>

namespace mensura::bench {

/// The textbook way to a curve's coordinate, for degree 2: the calibration point from the
/// eigenvalues of a companion matrix, and the arc length from 1,000 rectangles. It gets the Gram
/// matrix ready made and fixed-size matrices, so that it pays only for the method.
class CompanionBaseline {
 public:
  explicit CompanionBaseline(const Matrix<float>& curve)
      : curve_(curve),
        g11_(curve.row(0).squaredNorm()),
        g12_(curve.row(0).dot(curve.row(1))),
        g22_(curve.row(1).squaredNorm()) {}

  template <class Row>
  [[nodiscard]] float arc_length_to(const Row& x) const {
    const float p1 = curve_.row(0).dot(x);
    const float p2 = curve_.row(1).dot(x);
    // Half the slope of the squared distance is 2 g22 t^3 + 3 g12 t^2 + (g11 - 2 p2) t - p1.
    Eigen::Matrix3f companion{{0, 0, p1}, {1, 0, 2 * p2 - g11_}, {0, 1, -3 * g12_}};
    companion.col(2) /= 2 * g22_;
    const Eigen::EigenSolver<Eigen::Matrix3f> solver(companion, false);
    float best = 0;
    float least = detail::largest<float>;
    for (const std::complex<float>& root : solver.eigenvalues()) {
      const float t = root.real();
      const float distance = t * (-2 * p1 + t * (g11_ - 2 * p2 + t * (2 * g12_ + t * g22_)));
      if (distance < least) {
        least = distance;
        best = t;
      }
    }
    constexpr int rectangles = 1000;
    const float width = best / rectangles;
    float length = 0;
    for (int r = 0; r < rectangles; ++r) {
      const float t = (static_cast<float>(r) + 0.5F) * width;
      length += std::sqrt(std::max(0.0F, g11_ + t * (4 * g12_ + t * 4 * g22_)));
    }
    return length * width;
  }

 private:
  Matrix<float> curve_;
  float g11_;
  float g12_;
  float g22_;
};

}  // namespace mensura::bench
