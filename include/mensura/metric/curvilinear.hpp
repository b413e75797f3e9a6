#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <mensura/data/scaling.hpp>
#include <mensura/metric/curve.hpp>
#include <mensura/metric/embedding.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/numeric/curve_bank.hpp>

namespace mensura {

/// A distance measured along curves. Output j is how far along curve j a row's nearest point
/// lies, times that curve's length from t = 0 to t = 1. Straight curves give a Mahalanobis metric.
///
/// The map jumps where a row's nearest point moves to another branch of a curve. Embedding a row
/// costs curves x degree x (inputs + degree).
template <Real S>
class Curvilinear : public detail::Embedding<Curvilinear<S>, S> {
 public:
  /// Its name in a model file.
  static constexpr std::string_view kind = "curvilinear";

  /// The curves, as for `from_coefficients`, lie among the rows that `scaler` has transformed.
  Curvilinear(Scaler<S> scaler, std::vector<Matrix<S>> coefficients,
              std::optional<double> stretch = {})
      : scaler_(std::move(scaler)),
        coefficients_(checked(std::move(coefficients), scaler_.size())),
        bank_(detail::bank_of(coefficients_)),
        offset_(detail::offset_of(scaler_)),
        offset_products_(bank_.products_with(offset_)),
        unit_lengths_(bank_.size()),
        stretch_(stretch) {
    detail::check_at_least(stretch, 0, "stretch");
    for (Index j = 0; j < bank_.size(); ++j) {
      unit_lengths_[j] = static_cast<S>(bank_[j].arc_length(1));
    }
  }

  /// From a degree x inputs matrix per curve, whose row k multiplies t^(k+1). Curves of lower
  /// degree are filled up with zeros. Throws DataError for no curves, differing widths, a degree
  /// above 15, or a value that is not finite.
  static Curvilinear from_coefficients(std::vector<Matrix<S>> coefficients) {
    const Index inputs = coefficients.empty() ? 1 : std::max<Index>(coefficients.front().cols(), 1);
    return {Scaler<S>(inputs), std::move(coefficients)};
  }

  /// From the arrays of a file. Throws DataError unless they are valid.
  static Curvilinear from_bundle(const Bundle& bundle) {
    detail::check_kind(bundle, kind);
    const Matrix<S> stacked = bundle.numbers<S>("coefficients", 3);
    const Index degree = bundle.at("coefficients", 3).shape[1];
    std::vector<Matrix<S>> coefficients;
    for (Index first = 0; first < stacked.rows(); first += degree) {
      coefficients.emplace_back(stacked.middleRows(first, degree));
    }
    return {Scaler<S>::from_bundle(bundle), std::move(coefficients),
            bundle.contains("stretch") ? std::optional(bundle.number("stretch")) : std::nullopt};
  }

  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const {
    Bundle bundle = detail::bundle_of_kind(kind);
    scaler_.add_to(bundle);
    std::vector<S> stacked;
    for (const Matrix<S>& curve : coefficients_) {
      stacked.insert(stacked.end(), curve.data(), curve.data() + curve.size());
    }
    bundle.set("coefficients", {{output_dimension(), degree(), input_dimension()}, stacked});
    if (stretch_) bundle.set_number("stretch", *stretch_);
    return bundle;
  }

  /// The count of columns that it takes.
  [[nodiscard]] Index input_dimension() const { return scaler_.size(); }
  /// The number of curves.
  [[nodiscard]] Index output_dimension() const { return bank_.size(); }
  /// The degree of the curves.
  [[nodiscard]] Index degree() const { return bank_.degree(); }
  /// The centring and scaling that rows get first.
  [[nodiscard]] const Scaler<S>& scaler() const& { return scaler_; }
  MENSURA_COPY_IF_TEMPORARY(scaler)
  /// For each curve, degree x inputs, in the scaled coordinates.
  [[nodiscard]] const std::vector<Matrix<S>>& coefficients() const& { return coefficients_; }
  MENSURA_COPY_IF_TEMPORARY(coefficients)
  /// The standard deviation of the training rows' embeddings, divided by that of the scaled rows,
  /// if it is known. Refinement uses it.
  [[nodiscard]] std::optional<double> stretch() const { return stretch_; }

  /// Curve `j`, in the coordinates that `scaler()` gives. Throws OptionError if there is none.
  [[nodiscard]] Curve<S> curve(Index j) const {
    detail::check_between(j, 0, output_dimension() - 1, "the curve's index");
    return Curve<S>(coefficients_[j]);
  }

  /// The same metric as a matrix: the line through m gives a scaled row z the coordinate m . z.
  /// Throws DataError unless the degree is 1.
  [[nodiscard]] Mahalanobis<S> to_mahalanobis() const {
    if (degree() != 1)
      detail::fail<DataError>("the curves have degree ", degree(),
                              "; only those of degree 1 are a Mahalanobis metric");
    Matrix<S> factor(output_dimension(), input_dimension());
    for (Index j = 0; j < factor.rows(); ++j) factor.row(j) = coefficients_[j];
    return {scaler_, std::move(factor)};
  }

  /// T(x) for each raw row and curve: n x curves.
  template <detail::InputOf<S> X>
  [[nodiscard]] Matrix<S> calibration_points(const X& rows, const Control& control = {}) const {
    return FieldMap(*this, Field::calibration).embed(rows, control);
  }

  /// A(T(x)) for each raw row and curve: n x curves.
  template <detail::InputOf<S> X>
  [[nodiscard]] Matrix<S> arc_lengths(const X& rows, const Control& control = {}) const {
    return FieldMap(*this, Field::arc).embed(rows, control);
  }

 private:
  friend detail::BlockMapper;
  using Field = detail::Field;

  /// One field of the trace, dressed as a model so that it gets the same checks and threads.
  struct FieldMap : detail::Embedding<FieldMap, S> {
    FieldMap(const Curvilinear& of, Index which) : owner(&of), field(which) {}

    [[nodiscard]] Index input_dimension() const { return owner->input_dimension(); }
    [[nodiscard]] Index output_dimension() const { return owner->output_dimension(); }
    template <OneOf<View<S>, detail::SparseBlock<S>> Block>
    void map_block(Block rows, View<S> out, detail::Place /*place*/) const {
      owner->trace(rows, field, out);
    }

    const Curvilinear* owner;
    Index field;
  };

  static std::vector<Matrix<S>> checked(std::vector<Matrix<S>> curves, Index inputs) {
    if (curves.empty()) detail::fail<DataError>("coefficients: there must be at least one curve");
    Index degree = 0;
    for (std::size_t j = 0; j < curves.size(); ++j) {
      const std::string name = detail::concat("coefficients of curve ", j);
      detail::check_columns(detail::checked_curve(curves[j], name).cols(), inputs, name);
      degree = std::max<Index>(degree, curves[j].rows());
    }
    for (Matrix<S>& curve : curves) {
      Matrix<S> filled(degree, inputs);
      std::fill(std::copy_n(curve.data(), curve.size(), filled.data()),
                filled.data() + filled.size(), S(0));
      curve = std::move(filled);
    }
    return curves;
  }

  void trace(View<S>& rows, Index field, View<S>& out) const {
    scaler_.apply(rows);
    detail::trace_field(bank_, rows, field, out);
  }

  void trace(detail::SparseBlock<S>& rows, Index field, View<S>& out) const {
    detail::scale_nonzeros(scaler_, rows);
    detail::trace_sparse_field<S>(bank_, {rows, offset_}, offset_products_, field, out);
  }

  template <OneOf<View<S>, detail::SparseBlock<S>> Block>
  void map_block(Block rows, View<S> out, detail::Place /*place*/) const {
    trace(rows, Field::arc, out);
    for (Index i = 0; i < out.rows(); ++i) out.row(i) = out.row(i).cwiseProduct(unit_lengths_);
  }

  Scaler<S> scaler_;
  std::vector<Matrix<S>> coefficients_;
  detail::CurveBank<S> bank_;
  std::vector<double> offset_;  // These two are for sparse rows.
  std::vector<double> offset_products_;
  RowVector<S> unit_lengths_;
  std::optional<double> stretch_;
};

}  // namespace mensura
