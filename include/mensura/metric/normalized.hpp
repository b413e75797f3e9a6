#pragma once

#include <utility>

#include <mensura/metric/any_metric.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura {

/// Compares the embeddings of `M` by direction alone: each is scaled to length 1, with no centring,
/// and a zero vector stays zero. The squared distance is 2 - 2 cosine.
template <EmbeddingMetric M>
class Normalized : public detail::Embedding<Normalized<M>, typename M::Scalar> {
 public:
  using Scalar = typename M::Scalar;
  static constexpr std::string_view kind = "normalized";

  explicit Normalized(M inner) : inner_(std::move(inner)) {}

  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    bundle.set_part("inner", detail::bundle_of(inner_));
    return bundle;
  }

  [[nodiscard]] Index input_dimension() const { return inner_.input_dimension(); }
  [[nodiscard]] Index output_dimension() const { return inner_.output_dimension(); }
  [[nodiscard]] const M& inner() const { return inner_; }

  /// The cosine; 0 if either embedding is zero.
  template <detail::RowOf<Scalar> A, detail::RowOf<Scalar> B>
  [[nodiscard]] Scalar similarity(const A& a, const B& b) const {
    return this->inner_product(a, b);
  }

 private:
  friend detail::BlockMapper;

  void map_block(View<Scalar> rows, View<Scalar> out, detail::Place place) const {
    detail::BlockMapper::map(inner_, rows, out, place);
    for (Index i = 0; i < out.rows(); ++i) {
      const Scalar size = out.row(i).cwiseAbs().maxCoeff();
      if (size == 0) continue;
      out.row(i) /= size;  // First, so that the squares stay in range.
      out.row(i) /= std::sqrt(detail::squared_length<Scalar>(detail::row_span(out, i)));
    }
  }

  M inner_;
};

}  // namespace mensura
