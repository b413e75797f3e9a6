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
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// Throws OptionError, or DataError for a bad row.
  template <RowDataOf<Scalar> X>
  Expanded(M metric, const X& gallery, const QueryExpansion& options = {},
           const Control& control = {})
      : metric_(std::move(metric)), options_(options), gallery_(stored(gallery, control)) {}

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return metric_.input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return metric_.output_dimension(); }

 private:
  friend detail::BlockMapper;
  using S = Scalar;

  template <class X>
  [[nodiscard]] auto stored(const X& gallery, const Control& control) const {
    detail::check_at_least(options_.count, 1, "QueryExpansion::count");
    detail::check_at_least(options_.power, 0, "QueryExpansion::power");
    const detail::Workers workers(control);
    return std::make_shared<const detail::PointStore<S>>(
        detail::store_of<S>(detail::to_points(metric_, gallery, "gallery", workers), workers));
  }

  /// The embeddings of rows that are at `points`, in the gallery's form.
  [[nodiscard]] detail::Points<S> expanded(detail::Points<S> points) const {
    using Points = detail::Points<S>;
    points = gallery_->alike(std::move(points));
    std::vector<Points> sums(points.rows());
    const auto add_nearest = [&](Index i, const std::vector<Neighbour<S>>& nearest) {
      // A row of the gallery finds itself, which it has already.
      std::span<const Neighbour<S>> others = nearest;
      if (!others.empty() && others[0].distance < 100 * detail::epsilon<S>)
        others = others.subspan(1);
      others = others.first(std::min(std::ssize(others), options_.count - 1));
      const Points terms = Points::gathered(std::ssize(others) + 1, points, [&](Index n) {
        return n == 0 ? typename Points::Source{&points, i} : gallery_->source_of(others[n - 1].id);
      });
      std::vector<double> weights{1};
      for (Index n = 1; n < terms.rows(); ++n) {
        const double cosine = detail::point_product(terms, 0, n);
        weights.push_back(cosine > 0 ? std::pow(cosine, options_.power) : 0);
      }
      const double length = std::sqrt(detail::point_product(terms.weighted_sum(weights), 0, 0));
      for (double& weight : weights) weight = length > 0 ? weight / length : 0;
      sums[i] = terms.weighted_sum(weights);
    };
    detail::scan<S>(*gallery_, {points, {}, {.k = options_.count}, {}, add_nearest}, 1);
    return Points::gathered(points.rows(), points,
                            [&](Index i) { return typename Points::Source{&sums[i], 0}; });
  }

  void map_block(View<S> rows, View<S> out, detail::Place place) const {
    detail::BlockMapper::map(metric_, rows, out, place);
    detail::check_no_overflow<S>(out, place);
    out = expanded(Matrix<S>(out)).matrix();
  }

  [[nodiscard]] bool keeps_zeros() const { return gallery_->is_sparse(); }

  [[nodiscard]] detail::SparseBlock<S> map_to_nonzeros(detail::SparseBlock<S> rows,
                                                       detail::Place place) const {
    detail::SparseBlock<S> points =
        detail::BlockMapper::map_to_nonzeros(metric_, std::move(rows), place);
    detail::check_no_overflow(points, place);
    return expanded(std::move(points)).nonzeros();
  }

  Normalized<M> metric_;
  QueryExpansion options_;
  detail::Shared<detail::PointStore<S>> gallery_;
};

}  // namespace mensura
