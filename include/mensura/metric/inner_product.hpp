#pragma once

#include <utility>

#include <mensura/metric/embedding.hpp>

namespace mensura {

/// The inner product of `M`'s embeddings, as a `Similarity` and nothing else, so that search and
/// evaluation rank by it instead of by distance.
template <EmbeddingMetric M>
class InnerProduct {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;

  /// Compares the embeddings of `inner`.
  explicit InnerProduct(M inner) : inner_(std::move(inner)) {}

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return inner_.input_dimension(); }
  /// The metric that gives the embeddings.
  [[nodiscard]] const M& inner() const& { return inner_; }
  MENSURA_COPY_IF_TEMPORARY(inner)

  /// The inner product of the embeddings of two rows.
  template <detail::RowOf<Scalar> A, detail::RowOf<Scalar> B>
  [[nodiscard]] Scalar similarity(const A& a, const B& b) const {
    return detail::Preparer::compare(*this, a, b);
  }

 private:
  friend detail::Preparer;

  [[nodiscard]] Matrix<Scalar> prepare(const detail::Rows<Scalar>& rows,
                                       const detail::Workers& workers) const {
    return detail::embed_rows(inner_, rows, workers);
  }

  static Scalar prepared_similarity(std::span<const Scalar> a, std::span<const Scalar> b) {
    return detail::dot(a, b);
  }

  M inner_;
};

}  // namespace mensura
