#pragma once

#include <utility>
#include <vector>

#include <mensura/metric/any_metric.hpp>
#include <mensura/metric/embedded_rows.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura {

/// Compares the embeddings of `M` by direction alone: each is scaled to length 1, with no centring,
/// and a zero vector stays zero. The squared distance is 2 - 2 cosine.
///
/// A zero vector has no cosine, so a search ranks it last, at the largest distance that there is.
template <EmbeddingMetric M>
class Normalized : public detail::Embedding<Normalized<M>, typename M::Scalar> {
 public:
  /// The precision: float or double.
  using Scalar = typename M::Scalar;
  /// Its name in a model file.
  static constexpr std::string_view kind = "normalized";

  /// Brings the embeddings of `inner` to length 1.
  explicit Normalized(M inner) : inner_(std::move(inner)) {}

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    bundle.set_part("inner", detail::bundle_of(inner_));
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return inner_.input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return inner_.output_dimension(); }
  /// The metric whose embeddings are normalised.
  [[nodiscard]] const M& inner() const& { return inner_; }
  MENSURA_COPY_IF_TEMPORARY(inner)

  /// The cosine; 0 if either embedding is zero.
  template <detail::RowOf<Scalar> A, detail::RowOf<Scalar> B>
  [[nodiscard]] Scalar similarity(const A& a, const B& b) const {
    return this->inner_product(a, b);
  }

  /// Which of `rows` have no direction.
  template <RowDataOf<Scalar> X>
  [[nodiscard]] std::vector<Index> zero_rows(const X& rows, const Control& control = {}) const {
    const EmbeddedRows embedded(inner_, rows, control);
    std::vector<Index> found;
    if (const detail::SparseBlock<Scalar>* const sparse = embedded.sparse()) {
      for (Index i = 0; i < sparse->rows(); ++i) {
        if (largest_in(sparse->row(i)) == 0) found.push_back(i);
      }
      return found;
    }
    detail::Rows(embedded).in_blocks([&](const Matrix<Scalar>& block, Index first) {
      for (Index i = 0; i < block.rows(); ++i) {
        if (std::ranges::count(detail::row_span(block, i), 0) == block.cols())
          found.push_back(first + i);
      }
    });
    return found;
  }

 private:
  friend detail::BlockMapper;

  void map_block(View<Scalar> rows, View<Scalar> out, detail::Place place) const {
    detail::BlockMapper::map(inner_, rows, out, place);
    normalize(out);
  }

  void map_block(detail::SparseBlock<Scalar> rows, View<Scalar> out, detail::Place place) const {
    detail::BlockMapper::map(inner_, std::move(rows), out, place);
    normalize(out);
  }

  [[nodiscard]] bool keeps_zeros() const { return detail::BlockMapper::keeps_zeros(inner_); }
  [[nodiscard]] Index direction_width() const { return output_dimension(); }

  [[nodiscard]] detail::SparseBlock<Scalar> map_to_nonzeros(detail::SparseBlock<Scalar> rows,
                                                            detail::Place place) const {
    detail::SparseBlock<Scalar> out =
        detail::BlockMapper::map_to_nonzeros(inner_, std::move(rows), place);
    for (Index i = 0; i < out.rows(); ++i) {
      const Scalar size = largest_in(out.row(i));
      if (size == 0) continue;
      for (auto& entry : out.row(i)) entry.value /= size;
      const auto length =
          static_cast<Scalar>(std::sqrt(detail::sum_of_squares<Scalar>(out.row(i))));
      for (auto& entry : out.row(i)) entry.value /= length;
    }
    return out;
  }

  static Scalar largest_in(detail::SparseRow<Scalar> row) {
    Scalar size = 0;
    for (const auto& entry : row) size = std::max(size, std::abs(entry.value));
    return size;
  }

  static void normalize(View<Scalar>& out) {
    for (Index i = 0; i < out.rows(); ++i) {
      const Scalar size = out.row(i).cwiseAbs().maxCoeff();
      if (size == 0) continue;
      out.row(i) /= size;  // First, so that the squares stay in range.
      out.row(i) /= std::sqrt(detail::squared_length<Scalar>(detail::row_span(out, i)));
    }
  }

  M inner_;
};

/// The cosine of the rows as given: the distance that a network's embeddings come with.
template <Real S>
Normalized<AnyMetric<S>> plain_cosine(Index inputs) {
  return Normalized<AnyMetric<S>>(Euclidean<S>(inputs));
}

}  // namespace mensura
