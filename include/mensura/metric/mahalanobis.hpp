#pragma once

#include <cstdint>
#include <utility>

#include <mensura/data/scaling.hpp>
#include <mensura/metric/embedding.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura {

/// What to do with a matrix that has clearly negative eigenvalues.
enum class Indefinite : std::uint8_t {
  reject,
  clip,  ///< Take the nearest positive semi-definite matrix.
};

namespace detail {

template <DenseRows X>
Matrix<double> read_matrix(const X& x, std::string_view name) {
  if (x.size() == 0) fail<DataError>(name, ": is empty");
  return Rows(x, name).read_all().template cast<double>();
}

/// Departures from symmetry or definiteness up to this share of a matrix's size are rounding. It
/// suits float whatever the type: matrices in double are often computed or stored in float.
inline constexpr double matrix_tolerance = 1e-5;

/// The symmetric part of `m`. Throws DataError unless `m` is square, and symmetric to rounding.
inline Matrix<double> checked_symmetric(const Matrix<double>& m) {
  if (m.rows() != m.cols()) {
    fail<DataError>("matrix: is ", m.rows(), " x ", m.cols(), "; it must be square");
  }
  const double allowed = matrix_tolerance * largest_magnitude(values_of(m));
  Matrix<double> symmetric(m.rows(), m.cols());
  for (Index i = 0; i < m.rows(); ++i) {
    for (Index j = i; j < m.cols(); ++j) {
      if (std::abs(m(i, j) - m(j, i)) > allowed) {
        fail<DataError>("matrix: is not symmetric: entry (", i, ", ", j, ") is ", m(i, j),
                        " but entry (", j, ", ", i, ") is ", m(j, i));
      }
      symmetric(i, j) = symmetric(j, i) = m(i, j) / 2 + m(j, i) / 2;
    }
  }
  return symmetric;
}

/// For descending eigenvalues.
inline bool is_indefinite(const Vector<double>& eigenvalues) {
  const std::span values = values_of(eigenvalues);
  return values.back() < -matrix_tolerance * largest_magnitude(values);
}

inline void check_semidefinite(const Vector<double>& eigenvalues) {
  if (!is_indefinite(eigenvalues)) return;
  fail<DataError>("matrix: is indefinite, with eigenvalues from ", values_of(eigenvalues).back(),
                  " to ", eigenvalues[0],
                  "; a metric needs a positive semi-definite matrix (Indefinite::clip makes one)");
}

/// L with L'L = the positive part of a matrix: a row for each eigenvalue above rounding, or one
/// row of zeros if there is none.
inline Matrix<double> positive_factor(const Eigenpairs& pairs) {
  const Index rank = pairs.rank(4 * epsilon<double>);
  Eigenpairs kept = pairs.top(std::max<Index>(rank, 1));
  if (rank == 0) kept.values[0] = 0;
  return kept.scaled_vectors(0.5);
}

/// L with L'L = the symmetric `m`, or its positive part.
template <Real T>
Matrix<T> factor_of(const Matrix<T>& m, Indefinite indefinite, const Workers& workers) {
  // With columns in very different units, M's small eigenvalues drown in the rounding of its large
  // ones. With a unit diagonal they do not.
  const Vector<T> units = m.diagonal().unaryExpr([](double x) { return x > 0 ? std::sqrt(x) : 0; });
  const Vector<T> inverse = units.unaryExpr([](double x) { return x > 0 ? 1 / x : 0; });
  if ((units.array() > 0 || m.rowwise().template lpNorm<1>().array() == 0).all()) {
    const Eigenpairs pairs =
        symmetric_eigen(inverse.asDiagonal() * m * inverse.asDiagonal(), workers);
    if (!is_indefinite(pairs.values)) return positive_factor(pairs) * units.asDiagonal();
  }
  const Eigenpairs pairs = symmetric_eigen(m, workers);
  if (indefinite == Indefinite::reject) check_semidefinite(pairs.values);
  return positive_factor(pairs);
}

}  // namespace detail

/// The distance sqrt((x - y)' M (x - y)) = |L x - L y|. Embedding a row costs inputs x outputs.
template <Real S>
class Mahalanobis : public detail::Embedding<Mahalanobis<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "mahalanobis";

  /// `scaled_factor` is outputs x inputs, and acts on rows that `scaler` has transformed.
  Mahalanobis(Scaler<S> scaler, Matrix<S> scaled_factor)
      : scaler_(std::move(scaler)),
        factor_(std::move(scaled_factor)),
        packed_(factor_.transpose()) {
    if (factor_.size() == 0) detail::fail<DataError>("factor: is empty");
    detail::check_columns(factor_.cols(), scaler_.size(), "factor");
    detail::check_finite(factor_, "factor");
    image_of_zero_ = detail::offset_product<S>(detail::offset_of(scaler_), packed_);
  }

  /// From L, outputs x inputs, such as the weights of a linear layer.
  template <DenseRows X>
  static Mahalanobis from_factor(const X& factor) {
    const Matrix<S> checked = detail::read_matrix(factor, "factor").template cast<S>();
    return {Scaler<S>(checked.cols()), checked};
  }

  /// From M, at the cost of an eigendecomposition. Directions in which M is 0 get no output.
  /// Throws DataError unless M is square, symmetric and positive semi-definite, each to rounding.
  template <DenseRows X>
  static Mahalanobis from_matrix(const X& matrix, Indefinite indefinite = Indefinite::reject) {
    return from_factor(
        detail::factor_of(detail::checked_symmetric(detail::read_matrix(matrix, "matrix")),
                          indefinite, detail::Workers(Control{})));
  }

  /// From the arrays of a file. Throws DataError unless they are valid.
  static Mahalanobis from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    return {Scaler<S>::from_bundle(bundle), bundle.numbers<S>("factor")};
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    scaler_.add_to(bundle);
    bundle.set_matrix("factor", factor_);
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return factor_.cols(); }
  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const { return factor_.rows(); }
  /// The centring and scaling that rows get first.
  [[nodiscard]] const Scaler<S>& scaler() const& { return scaler_; }
  MENSURA_COPY_IF_TEMPORARY(scaler)
  /// L for rows that `scaler()` has transformed.
  [[nodiscard]] const Matrix<S>& scaled_factor() const& { return factor_; }
  MENSURA_COPY_IF_TEMPORARY(scaled_factor)

  /// L for raw rows: the scaling is folded in.
  [[nodiscard]] Matrix<S> factor() const { return factor_ * scaler_.scale().asDiagonal(); }

  /// M = L'L for raw rows.
  [[nodiscard]] Matrix<S> matrix() const {
    const Matrix<S> raw = factor();
    return detail::product(raw.transpose(), raw);
  }

 private:
  friend detail::BlockMapper;

  void map_block(View<S> rows, View<S> out, detail::Place /*place*/) const {
    scaler_.apply(rows);
    detail::multiply(rows, packed_, out);
  }

  void map_block(detail::SparseBlock<S> rows, View<S> out, detail::Place /*place*/) const {
    detail::scale_nonzeros(scaler_, rows);
    detail::multiply(rows, {0, 0, rows.rows()}, packed_, image_of_zero_, out);
  }

  Scaler<S> scaler_;
  Matrix<S> factor_;
  detail::Packed<S> packed_;
  std::vector<double> image_of_zero_;
};

}  // namespace mensura
