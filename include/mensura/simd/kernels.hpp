#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <utility>

#include <mensura/core/version.hpp>

// What the hot loops take and do. They work on raw pointers, since Eigen's code follows the
// compiler's flags and must never be compiled for another instruction set.

namespace mensura::detail::simd {

using Size = std::ptrdiff_t;

template <class S>
concept Lane = std::same_as<S, float> || std::same_as<S, double>;

/// The numbers in the widest vector of any instruction set. Data is laid out and padded in this
/// unit, so that one layout serves them all.
template <Lane S>
inline constexpr Size panel_width = 64 / sizeof(S);

/// `count` rounded up to whole panels.
template <Lane S>
constexpr Size padded(Size count) {
  return (count + panel_width<S> - 1) / panel_width<S> * panel_width<S>;
}

/// Products are fastest on a multiple of this many rows.
inline constexpr Size tile_rows = 6;

// The part of a product's right-hand side that is in use, 256 KiB, stays in the second-level cache.
inline constexpr Size cached_depth = 256;
template <Lane S>
inline constexpr Size cached_width = 1024 / sizeof(S);

/// A read-only matrix in any layout.
template <Lane S>
struct Strided {
  const S* data;
  Size rows;
  Size cols;
  Size row_stride;
  Size col_stride;

  template <class Dense>
    requires requires(const Dense& x) { x.rowStride(); }
  Strided(const Dense& x)  // NOLINT(*-explicit-*): stands in for any block or transpose
      : data(x.data()),
        rows(x.rows()),
        cols(x.cols()),
        row_stride(x.rowStride()),
        col_stride(x.colStride()) {}

  [[nodiscard]] const S* at(Size i, Size j) const { return data + i * row_stride + j * col_stride; }

  [[nodiscard]] Strided block(Size i, Size j, Size height, Size width) const {
    Strided part = *this;
    part.data = at(i, j);
    part.rows = height;
    part.cols = width;
    return part;
  }

  [[nodiscard]] Strided transposed() const {
    Strided turned = *this;
    std::swap(turned.rows, turned.cols);
    std::swap(turned.row_stride, turned.col_stride);
    return turned;
  }
};

enum class Write : std::uint8_t { assign, add };

/// What a(i, k) and b(k, j) add to entry (i, j) of a generalised product.
enum class Term : std::uint8_t {
  product,              ///< a b
  squared_difference,   ///< (a - b)^2
  absolute_difference,  ///< |a - b|
  chi_squared,          ///< (a - b)^2 / (a + b), or 0 where both are 0
};

/// out(i, j) = the sum over k, in order, of a(i, k) b(k, j), or of another term.
template <Lane S>
struct Product {
  Strided<S> a;
  const S* panels;  ///< b, as `pack` left it.
  S* out;
  Size out_stride;
  Size cols;
  Write write;
};

/// The plane rotation (x, y) -> (c x + s y, c y - s x).
template <Lane S>
struct Rotation {
  S cosine;
  S sine;
};

/// The length of the rows that `rotate_rows` takes.
template <Lane S>
inline constexpr Size rotated_width = 2 * panel_width<S>;

/// Running figures of each column's values x, and of u = (x - origin) factor.
struct Moments {
  const double* origin;
  const double* factor;
  double* minus_least;
  double* greatest;
  double* sum;      ///< Of u.
  double* squares;  ///< The sum of u^2.
};

/// One step of Adam, for the gradient g:
///
///   mean        += mean_share (g - mean)
///   mean_square += square_share (g^2 - mean_square)
///   parameter   -= factor rate mean / sqrt(mean_square)
template <Lane S>
struct AdamStep {
  S* parameters;
  const S* gradient;
  S* mean;
  S* mean_square;
  const S* rates;
  Size count;
  S mean_share;
  S square_share;
  S factor;
};

/// The squared distance given for an anchor to itself and to the padding. Anything over half of it
/// is no neighbour, and gets a slope of 0.
template <Lane S>
inline constexpr S out_of_reach = S(1e30);

/// One row of a batch, the anchor, against all its rows.
template <Lane S>
struct Anchor {
  S* distances;      ///< Squared.
  const S* classes;  ///< A number for each row's class.
  Size width;        ///< Of both: whole panels.
  S own_class;
};

template <Lane S>
struct AnchorLoss {
  S value;
  Size violations;
};

/// The bounds of a squared hinge, and the weight of each kind of pair.
template <Lane S>
struct Hinge {
  S similar_margin;
  S dissimilar_margin;
  S similar_weight;
  S dissimilar_weight;
};

inline constexpr int highest_degree = 15;
/// Up to this degree a minimum is proved global in closed form, and above it by subdivision.
inline constexpr int highest_closed_form_degree = 3;
/// Keeps 1 / speed finite at a cusp.
inline constexpr double least_squared_speed = 1e-24;

/// A trace holds, for each point, one run of numbers per field, with an entry for each curve.
struct Field {
  static constexpr Size arc = 0;          ///< The arc length A(T) to the calibration point.
  static constexpr Size calibration = 1;  ///< T.
  // Only with slopes:
  static constexpr Size arc_derivative = 2;  ///< dA/dp_1, for the product p_1 with the first row.
  static constexpr Size moments = 3;  ///< The first of 2 degree - 1 integrals of t^k / speed(t).
};

/// Where curves of one degree leave their results for some points.
template <Lane S>
struct Trace {
  S* out;
  Size stride;  ///< From one point to the next.
  Size width;   ///< From one field to the next: whole panels.
  Size points;
  Size curves;
  int degree;
  bool with_slopes;
  double least_stiffness;  ///< A floor on f''(T) / (2 speed(T)^2), in the slopes.
};

/// A result that a kernel has left to the scalar path.
struct Unfinished {
  Size point;
  Size curve;
  bool is_calibrated;  ///< The calibration point is proved, and only the arc is not accurate.
};

/// One curve of high degree, as `unit` times a shape, in powers of t - `centre`.
struct HighCurve {
  const double* squared_norm;   ///< The shape's |theta(t)|^2, less a constant.
  const double* squared_speed;  ///< Its |theta'(t)|^2.
  double unit;
  double centre;
  double bend_scale;  ///< About how far from the centre the higher powers overtake the lower.
};

// A file compiles only the tables that it uses. A fit in float takes this first one in double too.

/// What linear algebra takes.
template <Lane S>
struct LinearKernels {
  /// Copies `b` into panels of `panel_width` columns, each row-major, the last padded with zeros.
  void (*pack)(const Strided<S>& b, S* panels);
  void (*multiply)(const Product<S>& product);

  S (*dot)(const S* x, const S* y, Size count);
  S (*squared_distance)(const S* x, const S* y, Size count);
  /// y += factor x.
  void (*add_scaled)(S* y, S factor, const S* x, Size count);
  /// Takes in `rows`, each of which is contiguous.
  void (*add_moments)(const Strided<double>& rows, const Moments& moments);
  /// For row r of a symmetric matrix's lower triangle, which has r + 1 entries: takes v w' + w v'
  /// from it, and then adds what it gives to the matrix's product p with `next`.
  void (*reflect_row)(S* row, Size r, const S* v, const S* w, const S* next, S* p);
  /// Applies rotation i to rows i and i + 1, the last first.
  void (*rotate_rows)(S* rows, const Rotation<S>* rotations, Size count);
};

/// What the values of an RBF, Laplacian or chi-squared kernel take.
template <Lane S>
struct SimilarityKernels {
  void (*multiply_terms)(const Product<S>& product, Term term);
  /// x -> exp(-rate x), for x >= 0. What is negligible becomes 0: denormals slow later products.
  void (*decay)(S* values, S rate, Size count);
  void (*take_roots)(S* values, Size count);
};

/// The hot loops of one instruction set.
template <Lane S>
struct Kernels : LinearKernels<S> {
  /// x.y -> max(|x|^2 + |y|^2 - 2 x.y, 0), for one x and `count` y.
  void (*to_squared_distances)(S* products, S own, const S* squared_lengths, Size count);
  void (*adam_step)(const AdamStep<S>& step);
  /// x -> x / (1 + exp(-x)). It also writes the derivatives, unless `slopes` is null.
  void (*silu)(S* values, S* slopes, Size count);

  /// These two write the places, ascending, of the values that pass, and return their count.
  /// `width` is whole panels.
  Size (*list_at_most)(const S* values, Size width, S limit, std::int32_t* places);
  /// Those whose magnitude is above `share` times the largest.
  Size (*list_significant)(const S* values, Size width, S share, std::int32_t* places);

  /// Squared distances D -> exp(least D - D). Returns their sum.
  S (*to_soft_weights)(S* distances, Size width);
  /// `weight` times -log p, or times 1 - p, for the softmax mass p of -D on the anchor's class.
  /// This and the next replace each distance by the loss's slope in it.
  AnchorLoss<S> (*neighbourhood_loss)(const Anchor<S>& anchor, S weight, bool take_log);
  AnchorLoss<S> (*hinge_loss)(const Anchor<S>& anchor, const Hinge<S>& hinge);
  /// `weight` times the sum over other classes' rows j of max(0, 1 + D_target - D_j). Adds to
  /// `slopes`.
  AnchorLoss<S> (*margin_loss)(const Anchor<S>& anchor, Size target, S weight, S* slopes);
  /// For each listed j, adds slopes[j] (e_anchor - e_j) to row `anchor` of `sums`, and takes it
  /// from row j. Rows of both matrices have `width` numbers: whole panels.
  void (*add_pair_slopes)(const S* embeddings, S* sums, Size width, Size anchor, const S* slopes,
                          const std::int32_t* places, Size count);

  /// Curves up to `highest_closed_form_degree`. `table` has rows of `trace.width`: the squared
  /// norms' coefficients, the squared speeds', then the units. `products` has, for each point, a
  /// run of that width for each power. This and the next list what they leave, and return its
  /// count.
  Size (*trace_low_degree)(const Trace<S>& trace, const S* table, const S* products,
                           Unfinished* left);
  /// One curve, into the first entry of each field. `products` has a row of
  /// `padded<float>(trace.points)` for each row of the shape.
  Size (*trace_high_degree)(const Trace<S>& trace, const HighCurve& curve, const double* products,
                            Unfinished* left);
  /// From a row of slopes in the arcs for each point, writes the slopes in the products, laid out
  /// as for `trace_low_degree`. Adds to the rows of `sums`: over the points, slope times arc, then
  /// times dA/dp_1 T^(k+1) for each moment k, then times each moment.
  void (*back_through_arcs)(const Trace<S>& trace, const S* arc_slopes, S* product_slopes, S* sums);
};

}  // namespace mensura::detail::simd
