#pragma once

#include <utility>

#include <mensura/metric/embedding.hpp>

namespace mensura {

/// The inner product of `M`'s embeddings, as a `Similarity` and nothing else, so that search and
/// evaluation rank by it instead of by distance.
template <EmbeddingMetric M>
class InnerProduct {
 public:
  using Scalar = typename M::Scalar;

  explicit InnerProduct(M inner) : inner_(std::move(inner)) {}

  [[nodiscard]] Index input_dimension() const { return inner_.input_dimension(); }
  [[nodiscard]] const M& inner() const& { return inner_; }
  MENSURA_COPY_IF_TEMPORARY(inner)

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
