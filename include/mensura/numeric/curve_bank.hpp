#pragma once

#include <utility>
#include <vector>

#include <mensura/numeric/centred_curve.hpp>
#include <mensura/numeric/sparse_product.hpp>

namespace mensura::detail {

using simd::Field;

/// Curves of one degree, set up to take blocks of points: a matrix product, the vector kernels, and
/// the scalar path for what those cannot prove.
template <Real S>
class CurveBank {
 public:
  CurveBank() = default;

  explicit CurveBank(std::vector<CurveGeometry> curves) : curves_(std::move(curves)) {
    if (is_high_degree()) {
      shapes_.resize(size() * degree(), curves_.front().shape().cols());
      for (Index j = 0; j < size(); ++j) {
        const Matrix<double>& shape = centred_.emplace_back(curves_[j]).shape();
        std::copy_n(shape.data(), shape.size(), &shapes_(j * degree(), 0));
      }
      return;
    }
    const Index inputs = curves_.front().shape().cols();
    Matrix<S> rows(degree() * width(), inputs);
    table_.resize(4 * degree() + 1, width());
    for (Index j = 0; j < width(); ++j) {
      const CurveGeometry& curve = curves_[std::min(j, size() - 1)];  // Spare lanes repeat a curve.
      const double inverse_unit = 1 / curve.unit();
      for (Index k = 0; k < degree(); ++k) {
        for (Index c = 0; c < inputs; ++c)
          rows(k * width() + j, c) = static_cast<S>(curve.shape()(k, c) * inverse_unit);
      }
      Index row = 0;
      for (const double c : curve.squared_norm()) table_(row++, j) = static_cast<S>(c);
      for (const double c : curve.squared_speed()) table_(row++, j) = static_cast<S>(c);
      table_(row, j) = static_cast<S>(curve.unit());
    }
    coefficients_.assign(rows.transpose());
  }

  [[nodiscard]] Index size() const { return std::ssize(curves_); }
  /// Of each field of a trace.
  [[nodiscard]] Index width() const { return padded<S>(size()); }
  [[nodiscard]] Index degree() const { return curves_.front().degree(); }
  [[nodiscard]] const CurveGeometry& operator[](Index j) const { return curves_[j]; }

  [[nodiscard]] Index trace_columns(bool with_slopes) const {
    return width() * (with_slopes ? Field::moments + 2 * degree() - 1 : Field::arc_derivative);
  }

  /// A trace of so many `points` in `out`, which has `trace_columns` columns. It has slopes if a
  /// floor is given for the stiffness in them.
  [[nodiscard]] simd::Trace<S> trace_in(const Destination<S>& out, Index points,
                                        std::optional<double> least_stiffness) const {
    return {out.data,
            out.stride,
            width(),
            points,
            size(),
            static_cast<int>(degree()),
            least_stiffness.has_value(),
            least_stiffness.value_or(0)};
  }

  /// Fills such a trace, for points whose rows are contiguous. Returns how many results came from
  /// the scalar path.
  Index trace(  // NOLINT(modernize-use-nodiscard): the count is a diagnostic
      const Strided<S>& points, const Destination<S>& out,
      std::optional<double> least_stiffness = {}) const {
    const simd::Trace<S> to = trace_in(out, points.rows, least_stiffness);
    const auto point = [&](Index i) { return std::span(points.at(i, 0), points.cols); };
    if (!is_high_degree())
      return trace_low_degree(to, point, [&](const Destination<S>& products) {
        multiply(points, coefficients_, products);
      });

    // The points as the panels of a right-hand side, in double.
    constexpr Index panel = panel_width<double>;
    const Index columns = padded<float>(points.rows);
    Scratch<double> panels(columns / panel, points.cols * panel);
    std::fill_n(panels->data(), panels->size(), 0.0);
    for (Index i = 0; i < points.rows; ++i) {
      for (Index k = 0; k < points.cols; ++k)
        (*panels)(i / panel, k * panel + i % panel) = *points.at(i, k);
    }
    return trace_high_degree(to, point, [&](Block shapes, double* products) {
      linear_kernels<double>().multiply(
          {Strided<double>(shapes_).block(shapes.first, 0, shapes.size, points.cols),
           panels->data(), products, columns, columns, Write::assign});
    });
  }

  /// What tracing sparse points needs of their offset.
  [[nodiscard]] std::vector<double> products_with(std::span<const double> offset) const {
    if (!is_high_degree()) return offset_product(offset, coefficients_);
    std::vector<double> products;
    for (Index k = 0; k < shapes_.rows(); ++k)
      products.push_back(dot(row_span(shapes_, k), offset));
    return products;
  }

  /// `trace` for a block of sparse points. `start` is `products_with` their offset.
  void trace(const ShiftedRows<S>& points, Block rows, std::span<const double> start,
             const Destination<S>& out, std::optional<double> least_stiffness = {}) const {
    const simd::Trace<S> to = trace_in(out, rows.size, least_stiffness);
    std::vector<S> whole;
    const auto point = [&](Index i) {
      whole.resize(points.offset.size());
      points.expand(rows.first + i, whole);
      return std::span<const S>(whole);
    };
    if (!is_high_degree()) {
      trace_low_degree(to, point, [&](const Destination<S>& products) {
        multiply(points.nonzeros, rows, coefficients_, start, products);
      });
      return;
    }
    trace_high_degree(to, point, [&](Block shapes, double* products) {
      for (Index k = shapes.first; k < shapes.first + shapes.size; ++k) {
        for (Index i = 0; i < padded<float>(rows.size); ++i)
          *products++ = i < rows.size ? start[k] + sparse_dot(points.nonzeros.row(rows.first + i),
                                                              row_span(shapes_, k))
                                      : 0;
      }
    });
  }

 private:
  [[nodiscard]] bool is_high_degree() const { return degree() > simd::highest_closed_form_degree; }

  // These know the points through their products with the curves' rows, which `multiply` writes.
  // Only the scalar path asks for a whole `point(i)`.

  template <std::invocable<Index> Point, std::invocable<Destination<S>> Multiply>
  Index trace_low_degree(const simd::Trace<S>& to, const Point& point,
                         const Multiply& multiply) const {  // NOLINT(modernize-use-nodiscard)
    ScratchBuffer<simd::Unfinished> left(to.points * size());
    Scratch<S> products(to.points, degree() * width());
    multiply(*products);
    const Index count =
        kernels<S>().trace_low_degree(to, table_.data(), products->data(), left.data());
    return finish_all(std::span(left.data(), count), to, point);
  }

  template <std::invocable<Index> Point, std::invocable<Block, double*> Multiply>
  Index trace_high_degree(const simd::Trace<S>& all, const Point& point,
                          const Multiply& multiply) const {  // NOLINT(modernize-use-nodiscard)
    ScratchBuffer<simd::Unfinished> left(all.points * size());
    const Index columns = padded<float>(all.points);
    for (Index i = 0; i < all.points && all.with_slopes; ++i)  // The spare lanes will be read.
      std::fill_n(all.out + i * all.stride, trace_columns(true), S(0));
    ScratchBuffer<double> products(tile_rows * degree() * columns);  // Of so many curves at a time.
    Index count = 0;
    simd::Trace<S> to = all;
    for (Index j = 0; j < size(); ++j, ++to.out) {
      if (j % tile_rows == 0)
        multiply({0, j * degree(), std::min<Index>(tile_rows, size() - j) * degree()},
                 products.data());
      const double* const own = &products[j % tile_rows * degree() * columns];
      const Index end =
          count + kernels<S>().trace_high_degree(to, centred_[j].for_kernel(), own, &left[count]);
      for (; count < end; ++count) left[count].curve = j;
    }
    return finish_all(std::span(left.data(), count), all, point);
  }

  template <std::invocable<Index> Point>
  [[nodiscard]] Index finish_all(std::span<const simd::Unfinished> left, const simd::Trace<S>& to,
                                 const Point& point) const {
    for (const auto [i, j, is_calibrated] : left)
      finish(curves_[j], is_calibrated ? std::span<const S>() : point(i), is_calibrated, to,
             to.out + i * to.stride + j);
    return std::ssize(left);
  }

  static void finish(const CurveGeometry& curve, std::span<const S> x, bool is_calibrated,
                     const simd::Trace<S>& trace, S* fields) {
    const auto set = [&](Index field, double value) {
      fields[field * trace.width] = static_cast<S>(value);
    };
    const double tolerance = std::same_as<S, float> ? 1e-6 : Quadrature<double>::tolerance;
    const double t =
        is_calibrated ? fields[Field::calibration * trace.width] : curve.calibration_point(x);
    set(Field::calibration, t);
    if (!trace.with_slopes) {
      set(Field::arc, curve.arc_length(t, tolerance));
      return;
    }
    const auto [length, moments] = curve.arc_with_moments(t, tolerance);
    set(Field::arc, length);
    if (!is_calibrated) {
      const double stiffness = std::max(curve.stiffness(x, t), trace.least_stiffness);
      set(Field::arc_derivative, 1 / std::max(stiffness * curve.speed(t), 1e-12 * curve.unit()));
    }
    for (Index k = 0; k < moments.size(); ++k) set(Field::moments + k, moments[k]);
  }

  std::vector<CurveGeometry> curves_;
  // For low degrees:
  Packed<S> coefficients_;  // Column k * width() + j is row k of curve j, over its unit squared.
  Matrix<S> table_;         // A column per curve: its two polynomials, then its unit.
  // For high degrees:
  std::vector<CentredCurve> centred_;
  Matrix<double> shapes_;  // Their rows, one curve after another.
};

// The ways in for a model, apart from the class so that they can be compiled once.

template <Real S>
CurveBank<S> bank_of(const std::vector<Matrix<S>>& curves) {
  std::vector<CurveGeometry> geometries;
  geometries.reserve(curves.size());
  for (const Matrix<S>& curve : curves) geometries.emplace_back(curve.template cast<double>());
  return CurveBank<S>(std::move(geometries));
}

/// One `field` of the trace of `points`: points x curves.
template <Real S>
void trace_field(const CurveBank<S>& bank, const View<S>& points, Index field, View<S>& out) {
  Scratch<S> fields(points.rows(), bank.trace_columns(false));
  bank.trace(points, *fields);
  for (Index i = 0; i < points.rows(); ++i)
    std::copy_n(&(*fields)(i, field * bank.width()), bank.size(), &out(i, 0));
}

template <Real S>
void trace_sparse_field(const CurveBank<S>& bank, const ShiftedRows<S>& points,
                        std::span<const double> start, Index field, View<S>& out) {
  Scratch<S> fields(points.rows(), bank.trace_columns(false));
  bank.trace(points, {0, 0, points.rows()}, start, *fields);
  out = fields->middleCols(field * bank.width(), bank.size());
}

}  // namespace mensura::detail
