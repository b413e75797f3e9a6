#pragma once

#include <utility>

#include <mensura/metric/any_metric.hpp>

namespace mensura {

/// One map for queries, and another for the documents that they search among.
///
/// Rows are documents unless said otherwise, also in `distance`. They are queries in
/// `embed_queries`, and wherever search, votes and evaluation take `queries`. That also holds where
/// this is a part of another model.
template <Real S>
class TwoSided : public detail::Embedding<TwoSided<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "two_sided";

  /// Throws DataError unless the two have the same inputs and outputs.
  TwoSided(AnyMetric<S> queries, AnyMetric<S> documents)
      : queries_(std::move(queries)), documents_(std::move(documents)) {
    detail::check_columns(queries_.input_dimension(), input_dimension(), "the query map's input");
    detail::check_columns(queries_.output_dimension(), output_dimension(),
                          "the query map's output");
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    bundle.set_part("queries", queries_.to_bundle());
    bundle.set_part("documents", documents_.to_bundle());
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return documents_.input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return documents_.output_dimension(); }
  /// The map of the queries.
  [[nodiscard]] const AnyMetric<S>& queries() const& { return queries_; }
  MENSURA_COPY_IF_TEMPORARY(queries)
  /// The map of the documents.
  [[nodiscard]] const AnyMetric<S>& documents() const& { return documents_; }
  MENSURA_COPY_IF_TEMPORARY(documents)

 private:
  friend detail::BlockMapper;

  template <OneOf<View<S>, detail::SparseBlock<S>> Block>
  void map_block(Block rows, View<S> out, detail::Place place) const {
    detail::BlockMapper::map(place.are_queries ? queries_ : documents_, std::move(rows), out,
                             place);
  }

  AnyMetric<S> queries_;
  AnyMetric<S> documents_;
};

/// `M` with every row as a query: for embedding queries into a buffer, or through `EmbeddedRows`.
template <EmbeddingMetric M>
class QuerySide : public detail::Embedding<QuerySide<M>, typename M::Scalar> {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// Maps every row as `inner` maps a query.
  explicit QuerySide(M inner) : inner_(std::move(inner)) {}

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return inner_.input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return inner_.output_dimension(); }

 private:
  friend detail::BlockMapper;

  template <OneOf<View<Scalar>, detail::SparseBlock<Scalar>> Block>
  void map_block(Block rows, View<Scalar> out, detail::Place place) const {
    place.are_queries = true;
    detail::BlockMapper::map(inner_, std::move(rows), out, place);
  }

  M inner_;
};

}  // namespace mensura
