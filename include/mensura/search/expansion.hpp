#pragma once

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include <mensura/metric/normalized.hpp>
#include <mensura/search/scan.hpp>

namespace mensura {

/// Query expansion, with the gallery expanded too (Radenovic, Tolias and Chum, 2019). It pays where
/// each query has several matches.
struct QueryExpansion {
  /// The rows in each sum, the row itself included.
  Index count = 5;
  /// Each weighs its cosine to this power, or 0 if that is negative.
  double power = 3;
};

/// A metric that replaces a row's embedding under `M`, at length 1, by its weighted sum with those
/// of its nearest gallery rows, again at length 1. Search and evaluation take it as any other.
///
/// It holds the gallery's embeddings, searches them for each row that it embeds, and cannot be
/// saved.
template <EmbeddingMetric M>
class Expanded : public detail::Embedding<Expanded<M>, typename M::Scalar> {
 public:
  using Scalar = typename M::Scalar;

  /// Throws OptionError, or DataError for a bad row.
  template <RowDataOf<Scalar> X>
  Expanded(M metric, const X& gallery, const QueryExpansion& options = {},
           const Control& control = {})
      : metric_(std::move(metric)), options_(options), gallery_(stored(gallery, control)) {}

  [[nodiscard]] Index input_dimension() const { return metric_.input_dimension(); }
  [[nodiscard]] Index output_dimension() const { return metric_.output_dimension(); }

 private:
  friend detail::BlockMapper;
  using S = Scalar;

  template <class X>
  [[nodiscard]] auto stored(const X& gallery, const Control& control) const {
    detail::check_at_least(options_.count, 1, "QueryExpansion::count");
    detail::check_at_least(options_.power, 0, "QueryExpansion::power");
    const detail::Workers workers(control);
    return std::make_shared<const detail::PointStore<S>>(detail::store_of<S>(
        detail::to_points(metric_, gallery, "gallery", workers).matrix(), workers));
  }

  void map_block(View<S> rows, View<S> out, detail::Place place) const {
    detail::BlockMapper::map(metric_, rows, out, place);
    detail::check_no_overflow<S>(out, place);
    const detail::Points<S> points = Matrix<S>(out);
    const auto add_nearest = [&](Index i, const std::vector<Neighbour<S>>& nearest) {
      // A row of the gallery finds itself, which it has already.
      std::span<const Neighbour<S>> others = nearest;
      if (!others.empty() && others[0].distance < 100 * detail::epsilon<S>)
        others = others.subspan(1);
      const std::span<S> sum = detail::row_span(out, i);
      for (const Neighbour<S>& other :
           others.first(std::min(std::ssize(others), options_.count - 1))) {
        const std::span<const S> point = gallery_->point(other.id, {});
        const double cosine = detail::dot(detail::row_span(points.dense, i), point);
        if (cosine > 0)
          detail::add_scaled(sum, static_cast<S>(std::pow(cosine, options_.power)), point);
      }
      const S length = std::sqrt(detail::squared_length<S>(sum));
      for (S& value : sum) value = length > 0 ? value / length : 0;
    };
    detail::scan<S>(*gallery_, {points, {}, {.k = options_.count}, {}, add_nearest}, 1);
  }

  Normalized<M> metric_;
  QueryExpansion options_;
  detail::Shared<detail::PointStore<S>> gallery_;
};

}  // namespace mensura
