#pragma once

#include <utility>

#include <mensura/metric/embedding.hpp>

namespace mensura::detail {

template <class M>
concept Preparable = requires(const M& model, const Rows<typename M::Scalar>& rows) {
  Preparer::prepare(model, rows, 1);
};

/// The form in which rows are kept for comparing: embedded or prepared if the model allows it.
template <Proximity M, class X, class S = typename M::Scalar>
Matrix<S> to_points(const M& model, const X& given, std::string_view name, const Control& control) {
  const auto rows = Rows<S>::for_model(given, model.input_dimension(), name);
  if constexpr (EmbeddingMetric<M>) {
    return embed_rows(model, rows, thread_count(control));
  } else if constexpr (Preparable<M>) {
    return Preparer::prepare(model, rows, thread_count(control));
  } else {
    return rows.read_all();
  }
}

/// How far apart two results of `to_points` are: the distance, or minus the similarity.
template <Proximity M, class S = typename M::Scalar>
S separation(const M& model, std::span<const S> a, std::span<const S> b) {
  if constexpr (EmbeddingMetric<M>) {
    return row_distance(as_row(a), as_row(b));
  } else {
    const S value = [&]() -> S {
      if constexpr (Metric<M>) {
        return model.distance(a, b);
      } else if constexpr (Preparable<M>) {
        return -Preparer::similarity(model, a, b);
      } else {
        return -model.similarity(a, b);
      }
    }();
    if (!is_finite(value))
      fail<DataError>("the metric or similarity gave ", value, " for two rows");
    return value;
  }
}

/// Moves and scales points to near the origin and near length 1. Products of such points keep their
/// digits, and stay in range, wherever the points lie and however large they are.
template <Real S>
class Frame {
 public:
  Frame() = default;

  explicit Frame(const Matrix<S>& points) : centre_(RowVector<S>::Zero(points.cols())) {
    for (Index i = 0; i < points.rows(); ++i)
      centre_ += points.row(i) / static_cast<S>(points.rows());
    S extent = 0;
    for (Index i = 0; i < points.rows(); ++i) {
      extent = std::max(extent, (points.row(i) - centre_).cwiseAbs().maxCoeff());
    }
    if (extent > std::numeric_limits<S>::min() && is_finite(extent)) {
      scale_ = std::ldexp(S(1), -std::ilogb(extent));
    }
  }

  /// A power of two, so that multiplying by it is exact.
  [[nodiscard]] S scale() const { return scale_; }

  /// Writes the moved point to `out` and returns its squared length. For a point so far out that
  /// products with it could overflow, writes zeros and returns nothing.
  [[nodiscard]] std::optional<S> move(std::span<const S> point, std::span<S> out) const {
    as_row(out) = (as_row(point) - centre_) * scale_;
    const S squared_length = as_row(out).squaredNorm();
    if (is_finite(squared_length) && squared_length < largest<S> / 16) return squared_length;
    as_row(out).setZero();
    return std::nullopt;
  }

 private:
  RowVector<S> centre_;
  S scale_ = 1;
};

}  // namespace mensura::detail
