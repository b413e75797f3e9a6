#pragma once

#include <utility>
#include <vector>

#include <mensura/numeric/curve_lanes.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// Curves of one degree, set up to take blocks of points: one matrix product for all of them, the
/// vector path, and the scalar path for what that cannot prove.
template <Real S>
class CurveBank {
 public:
  /// A trace holds, for each point, one run of `width()` numbers per field.
  struct Field {
    static constexpr Index arc = 0;          ///< The arc length A(T) to the calibration point.
    static constexpr Index calibration = 1;  ///< T.
    // Only with slopes:
    static constexpr Index pull = 2;     ///< dA/dp_1, for the product p_1 with the first row.
    static constexpr Index moments = 3;  ///< The first of 2 degree - 1, as in `CurveGeometry`.
  };

  CurveBank() = default;

  explicit CurveBank(std::vector<CurveGeometry> curves) : curves_(std::move(curves)) {
    if (degree() > highest_vector_degree) return;
    Matrix<S> rows(degree() * width(), curves_.front().shape().cols());
    table_.resize(4 * degree() + 1, width());
    for (Index j = 0; j < width(); ++j) {
      const CurveGeometry& curve = curves_[std::min(j, size() - 1)];  // Spare lanes repeat a curve.
      for (Index k = 0; k < degree(); ++k) {
        rows.row(k * width() + j) = (curve.shape().row(k) * (1 / curve.unit())).template cast<S>();
      }
      Index row = 0;
      for (const double c : curve.squared_norm()) table_(row++, j) = static_cast<S>(c);
      for (const double c : curve.squared_speed()) table_(row++, j) = static_cast<S>(c);
      table_(row, j) = static_cast<S>(curve.unit());
    }
    coefficients_.assign(rows.transpose());
  }

  [[nodiscard]] Index size() const { return std::ssize(curves_); }
  [[nodiscard]] Index width() const { return padded<S>(size()); }
  [[nodiscard]] Index degree() const { return curves_.front().degree(); }
  [[nodiscard]] const CurveGeometry& operator[](Index j) const { return curves_[j]; }

  [[nodiscard]] Index trace_columns(bool with_slopes) const {
    return width() * (with_slopes ? Field::moments + 2 * degree() - 1 : Field::pull);
  }

  /// Fills `out`, of `trace_columns(WithSlopes)` columns. In the slopes, the stiffness is raised
  /// to `least_stiffness`. Returns how many results came from the scalar path.
  template <bool WithSlopes>
  Index trace(  // NOLINT(modernize-use-nodiscard): the count is a diagnostic
      const ConstView<S>& points, View<S> out, double least_stiffness = 0) const {
    switch (degree()) {
      case 1: return trace_in_lanes<1, WithSlopes>(points, out, least_stiffness);
      case 2: return trace_in_lanes<2, WithSlopes>(points, out, least_stiffness);
      case 3: return trace_in_lanes<3, WithSlopes>(points, out, least_stiffness);
      default: break;
    }
    out.setZero();
    for (Index i = 0; i < points.rows(); ++i) {
      for (Index j = 0; j < size(); ++j) {
        trace_one<WithSlopes>(curves_[j], row_span(points, i), &out(i, j), least_stiffness);
      }
    }
    return points.rows() * size();
  }

 private:
  using V = Lanes<S>;

  template <int Degree, bool WithSlopes>
  Index trace_in_lanes(const ConstView<S>& points, View<S>& out, double least_stiffness) const {
    const Index stride = width();
    Scratch<S> products(points.rows(), Degree * stride);
    multiply(points, coefficients_, *products);
    Scratch<S> found(points.rows(), 3 * V::size);
    Index unproven = 0;
    for (Index first = 0; first < size(); first += V::size) {
      const CurveLanes<S, Degree> lanes(&table_(0, first), stride);
      const V unit = V::load(&table_(4 * Degree, first));
      // Two loops and not one: short bodies let the processor overlap successive points.
      for (Index i = 0; i < points.rows(); ++i) {
        const auto [t, stiffness, proven] = lanes.calibrate(&(*products)(i, first), stride);
        t.store(&(*found)(i, 0));
        (proven & V(1)).store(&(*found)(i, V::size));
        if constexpr (WithSlopes) stiffness.store(&(*found)(i, 2 * V::size));
      }
      for (Index i = 0; i < points.rows(); ++i) {
        S* const to = &out(i, first);
        S* const is_good = &(*found)(i, V::size);
        const V t = V::load(&(*found)(i, 0));
        const V proven = V(0) < V::load(is_good);
        const auto arc = lanes.template arc<WithSlopes>(t, proven);
        (arc.length * unit).store(to + Field::arc * stride);
        t.store(to + Field::calibration * stride);
        if constexpr (WithSlopes) {
          const V stiffness =
              max(V::load(&(*found)(i, 2 * V::size)), static_cast<S>(least_stiffness));
          (V(1) / (stiffness * lanes.speed(t) * unit)).store(to + Field::pull * stride);
          const V inverse_unit = V(1) / unit;
          for (Index k = 0; k < 2 * Degree - 1; ++k) {
            (arc.moments[k] * inverse_unit).store(to + (Field::moments + k) * stride);
          }
        }
        if (!any(~(proven & arc.accurate))) continue;
        (proven & arc.accurate & V(1)).store(is_good);
        for (Index lane = 0; lane < std::min(V::size, size() - first); ++lane) {
          if (is_good[lane] > 0) continue;
          trace_one<WithSlopes>(curves_[first + lane], row_span(points, i), to + lane,
                                least_stiffness);
          ++unproven;
        }
      }
    }
    return unproven;
  }

  template <bool WithSlopes>
  void trace_one(const CurveGeometry& curve, std::span<const S> x, S* to,
                 [[maybe_unused]] double least_stiffness) const {
    const auto set = [&](Index field, double value) {
      to[field * width()] = static_cast<S>(value);
    };
    const double t = curve.calibration_point(x);
    set(Field::calibration, t);
    if constexpr (WithSlopes) {
      const auto [length, moments] = curve.arc_with_moments(t);
      const double stiffness = std::max(curve.stiffness(x, t), least_stiffness);
      set(Field::arc, length);
      set(Field::pull, 1 / std::max(stiffness * curve.speed(t), 1e-12 * curve.unit()));
      for (Index k = 0; k < moments.size(); ++k) set(Field::moments + k, moments[k]);
    } else {
      set(Field::arc, curve.arc_length(t));
    }
  }

  std::vector<CurveGeometry> curves_;
  Packed<S> coefficients_;  // Column k * width() + j is row k of curve j, over its unit squared.
  Matrix<S> table_;         // A column per curve: its two polynomials, then its unit.
};

}  // namespace mensura::detail
