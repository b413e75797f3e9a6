#pragma once

#include <utility>

#include <mensura/metric/mahalanobis.hpp>

namespace mensura {

/// The score -(x - y)' M (x - y) for a symmetric M that may be indefinite. It ranks rows, but is no
/// metric: a row need not be its own best match.
template <Real S>
class QuadraticSimilarity {
 public:
  /// The precision: float or double.
  using Scalar = S;

  /// `scaled_matrix` acts on rows that `scaler` has transformed. Throws DataError unless it is
  /// finite, symmetric and of the scaler's size.
  QuadraticSimilarity(Scaler<S> scaler, const Matrix<S>& scaled_matrix)
      : scaler_(std::move(scaler)),
        matrix_(detail::checked_symmetric(detail::read_matrix(scaled_matrix, "matrix"))
                    .template cast<S>()),
        packed_(matrix_) {
    detail::check_columns(matrix_.cols(), scaler_.size(), "matrix");
  }

  /// From a symmetric matrix, which may be indefinite.
  template <DenseRows X>
  static QuadraticSimilarity from_matrix(const X& matrix) {
    const Matrix<S> checked = detail::read_matrix(matrix, "matrix").template cast<S>();
    return {Scaler<S>(checked.cols()), checked};
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return scaler_.size(); }
  /// The centring and scaling that rows get first.
  [[nodiscard]] const Scaler<S>& scaler() const& { return scaler_; }
  MENSURA_COPY_IF_TEMPORARY(scaler)
  /// M for rows that `scaler()` has transformed.
  [[nodiscard]] const Matrix<S>& scaled_matrix() const& { return matrix_; }
  MENSURA_COPY_IF_TEMPORARY(scaled_matrix)

  /// Costs inputs squared. Search and evaluation pay that once per row, and not per pair.
  template <detail::RowOf<S> A, detail::RowOf<S> B>
  [[nodiscard]] S similarity(const A& a, const B& b) const {
    return detail::Preparer::compare(*this, a, b);
  }

 private:
  friend detail::Preparer;

  /// Each scaled row x, followed by M x.
  [[nodiscard]] Matrix<S> prepare(const detail::Rows<S>& rows,
                                  const detail::Workers& workers) const {
    const Index inputs = input_dimension();
    Matrix<S> prepared(rows.rows(), 2 * inputs);
    detail::for_each_block(rows.rows(), detail::rows_per_block, workers, [&](detail::Block block) {
      auto scaled = prepared.block(block.first, 0, block.size, inputs);
      rows.read(block.first, scaled);
      scaler_.apply(scaled);
      detail::multiply(scaled, packed_, prepared.block(block.first, inputs, block.size, inputs));
    });
    return prepared;
  }

  [[nodiscard]] S prepared_similarity(std::span<const S> a, std::span<const S> b) const {
    using detail::as_row;
    const std::size_t inputs = a.size() / 2;
    return (as_row(b.first(inputs)) - as_row(a.first(inputs)))
        .dot(as_row(a.last(inputs)) - as_row(b.last(inputs)));
  }

  Scaler<S> scaler_;
  Matrix<S> matrix_;
  detail::Packed<S> packed_;
};

}  // namespace mensura
