#pragma once

#include <utility>

#include <mensura/metric/any_metric.hpp>

namespace mensura {

/// The metric `B` on the embeddings of `A`.
template <EmbeddingMetric A, EmbeddingMetric B>
  requires std::same_as<typename A::Scalar, typename B::Scalar>
class Chain : public detail::Embedding<Chain<A, B>, typename A::Scalar> {
 public:
  /// The precision: float or double.
  using Scalar = typename A::Scalar;
  /// Its name in a model file.
  static constexpr std::string_view kind = "chain";

  /// Throws DataError unless `second` takes what `first` gives.
  Chain(A first, B second) : first_(std::move(first)), second_(std::move(second)) {
    detail::check_columns(first_.output_dimension(), second_.input_dimension(),
                          "the first metric's output");
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    bundle.set_part("first", detail::bundle_of(first_));
    bundle.set_part("second", detail::bundle_of(second_));
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return first_.input_dimension(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return second_.output_dimension(); }
  /// The metric that maps the raw rows.
  [[nodiscard]] const A& first() const& { return first_; }
  MENSURA_COPY_IF_TEMPORARY(first)
  /// The metric that maps the embeddings of the first.
  [[nodiscard]] const B& second() const& { return second_; }
  MENSURA_COPY_IF_TEMPORARY(second)

 private:
  friend detail::BlockMapper;

  using Sparse = detail::SparseBlock<Scalar>;

  void map_block(View<Scalar> rows, View<Scalar> out, detail::Place place) const {
    map_through_dense(rows, out, place);
  }

  void map_block(Sparse rows, View<Scalar> out, detail::Place place) const {
    if (!detail::BlockMapper::keeps_zeros(first_))
      return map_through_dense(std::move(rows), out, place);
    detail::BlockMapper::map(second_, through_first(std::move(rows), place), out, place);
  }

  [[nodiscard]] Index direction_width() const {
    return detail::BlockMapper::direction_width(first_) > 0
               ? output_dimension()
               : detail::BlockMapper::direction_width(second_);
  }

  [[nodiscard]] bool keeps_zeros() const {
    return detail::BlockMapper::keeps_zeros(first_) && detail::BlockMapper::keeps_zeros(second_);
  }

  [[nodiscard]] Sparse map_to_nonzeros(Sparse rows, detail::Place place) const {
    return detail::BlockMapper::map_to_nonzeros(second_, through_first(std::move(rows), place),
                                                place);
  }

  template <OneOf<View<Scalar>, Sparse> Block>
  void map_through_dense(Block rows, View<Scalar>& out, detail::Place place) const {
    detail::Scratch<Scalar> between(rows.rows(), first_.output_dimension());
    detail::BlockMapper::map(first_, std::move(rows), *between, place);
    detail::check_no_overflow<Scalar>(*between, place);
    detail::BlockMapper::map(second_, *between, out, place);
  }

  [[nodiscard]] Sparse through_first(Sparse rows, detail::Place place) const {
    Sparse between = detail::BlockMapper::map_to_nonzeros(first_, std::move(rows), place);
    detail::check_no_overflow(between, place);
    return between;
  }

  A first_;
  B second_;
};

}  // namespace mensura
