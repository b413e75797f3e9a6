#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>
#include <vector>

#include <mensura/metric/embedding.hpp>
#include <mensura/search/frame.hpp>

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

/// How far apart two points are. Without a function, that is their Euclidean distance.
template <Real S>
struct Dissimilarity : std::function<S(std::span<const S>, std::span<const S>)> {
  /// See `BlockMapper::direction_width`.
  Index direction_width = 0;

  /// Whether this one of `points` has no direction, and so ranks last.
  [[nodiscard]] bool is_blank(const Points<S>& points, Index i) const {
    if (direction_width == 0) return false;
    if (points.sparse)
      return std::ranges::all_of(points.sparse->row(i), [&](const auto& entry) {
        return entry.value == 0 || entry.column >= direction_width;
      });
    return std::ranges::all_of(row_span(points.dense, i).first(direction_width),
                               [](S value) { return value == 0; });
  }
};

template <Real S>
S dissimilarity_between(const Dissimilarity<S>& dissimilarity, const Points<S>& a, Index i,
                        const Points<S>& b, Index j) {
  if (dissimilarity.is_blank(b, j)) return largest<S>;
  return dissimilarity ? dissimilarity(row_span(a.dense, i), row_span(b.dense, j))
                       : point_distance(a, i, b, j);
}

/// For two results of `to_points`: the distance, or minus the similarity. It borrows the model.
template <Proximity M, class S = typename M::Scalar>
Dissimilarity<S> dissimilarity_of(const M& model) {
  if constexpr (EmbeddingMetric<M>) {
    return {{}, BlockMapper::direction_width(model)};
  } else {
    const auto between = [&model](std::span<const S> a, std::span<const S> b) {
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
    return {between};
  }
}

}  // namespace mensura::detail
