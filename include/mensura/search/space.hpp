#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <mensura/metric/embedding.hpp>

namespace mensura::detail {

template <class M>
concept Preparable = requires(const M& model, const Rows<typename M::Scalar>& rows) {
  Preparer::prepare(model, rows, 1);
};

enum class Side : std::uint8_t { documents, queries };

/// The form in which rows are kept for comparing: embedded or prepared if the model allows it.
template <Proximity M, class X, class S = typename M::Scalar>
Points<S> to_points(const M& model, const X& given, std::string_view name, const Workers& workers,
                    Side side = Side::documents) {
  auto rows = Rows<S>::for_model(given, model.input_dimension(), name);
  if (side == Side::queries) rows = rows.as_queries();
  if constexpr (EmbeddingMetric<M>) {
    return embed_points(model, rows, workers);
  } else if constexpr (Preparable<M>) {
    return Preparer::prepare(model, rows, workers);
  } else {
    return rows.read_all();
  }
}

template <Proximity M, class X>
auto query_points(const M& model, const X& queries, const Workers& workers) {
  return to_points(model, queries, "queries", workers, Side::queries);
}

/// How far apart two points are. Empty for the Euclidean distance.
template <Real S>
using Separation = std::function<S(std::span<const S>, std::span<const S>)>;

template <Real S>
S separate(const Separation<S>& separation, const Points<S>& a, Index i, const Points<S>& b,
           Index j) {
  return separation ? separation(row_span(a.dense, i), row_span(b.dense, j))
                    : point_distance(a, i, b, j);
}

/// For two results of `to_points`: the distance, or minus the similarity. It borrows the model.
template <Proximity M, class S = typename M::Scalar>
Separation<S> separation_of(const M& model) {
  if constexpr (EmbeddingMetric<M>) {
    return {};
  } else {
    return [&model](std::span<const S> a, std::span<const S> b) {
      S value{};
      if constexpr (Metric<M>) {
        value = model.distance(a, b);
      } else if constexpr (Preparable<M>) {
        value = -Preparer::similarity(model, a, b);
      } else {
        value = -model.similarity(a, b);
      }
      if (!is_finite(value))
        fail<DataError>("the metric or similarity gave ", value, " for two rows");
      return value;
    };
  }
}

/// The power of two that brings `extent` near 1, or 1 if there is none.
template <Real S>
S inverse_power_of_two(S extent) {
  const bool is_usable = extent > std::numeric_limits<S>::min() && is_finite(extent);
  return is_usable ? std::ldexp(S(1), -std::ilogb(extent)) : 1;
}

/// Moves and scales most points to near the origin and near length 1. Products of such points keep
/// their digits, and stay in range, wherever the points lie and however large they are. It goes by
/// the quantiles of a sample, which outliers do not move.
template <Real S>
class Frame {
 public:
  Frame() = default;

  explicit Frame(const Matrix<S>& sample) : centre_(sample.cols()) {
    const Index count = sample.rows();
    std::vector<S> values(count);
    const auto quantile = [&](Index tenths) {
      const auto place = values.begin() + std::ssize(values) * tenths / 10;
      std::nth_element(values.begin(), place, values.end());
      return *place;
    };
    for (Index j = 0; j < sample.cols(); ++j) {
      for (Index i = 0; i < count; ++i) values[i] = sample(i, j);
      centre_[j] = quantile(5);
    }
    for (Index i = 0; i < count; ++i) {
      values[i] = 0;
      for (Index j = 0; j < sample.cols(); ++j)
        values[i] = std::max(values[i], std::abs(sample(i, j) - centre_[j]));
    }
    std::erase(values, S(0));
    if (!values.empty()) scale_ = inverse_power_of_two(quantile(8));
  }

  /// A power of two, so that multiplying by it is exact.
  [[nodiscard]] S scale() const { return scale_; }

  /// For a point that is very far out, the result may be infinite.
  void move(std::span<const S> point, std::span<S> out) const {
    as_row(out) = (as_row(point) - centre_) * scale_;
  }

 private:
  RowVector<S> centre_;
  S scale_ = 1;
};

}  // namespace mensura::detail
