#pragma once

#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <mensura/metric/curvilinear.hpp>
#include <mensura/metric/joined.hpp>
#include <mensura/metric/mahalanobis.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/metric/robust_euclidean.hpp>
#include <mensura/prepare/spread.hpp>

// The identity rule for a model that has no matrix.

namespace mensura::detail {

/// A model without the `Normalized` that may be around it. Curves of degree 1 are a `Mahalanobis`
/// here.
template <Real S>
struct Unwrapped {
  AnyMetric<S> inner;
  bool by_cosine;

  [[nodiscard]] AnyMetric<S> wrap(const AnyMetric<S>& other) const {
    return by_cosine ? AnyMetric<S>(Normalized<AnyMetric<S>>(other)) : other;
  }
};

template <Real S>
AnyMetric<S> straightened(const AnyMetric<S>& metric) {
  const auto* const curves = metric.template get_if<Curvilinear<S>>();
  return curves != nullptr && curves->degree() == 1 ? AnyMetric<S>(curves->to_mahalanobis())
                                                    : metric;
}

template <EmbeddingMetric M>
Unwrapped<typename M::Scalar> unwrapped(const Normalized<M>& metric) {
  return {straightened<typename M::Scalar>(metric.inner()), true};
}

template <EmbeddingMetric M, class S = typename M::Scalar>
Unwrapped<S> unwrapped(const M& metric) {
  const AnyMetric<S> any = metric;
  if (const auto* const cosine = any.template get_if<Normalized<AnyMetric<S>>>())
    return unwrapped(*cosine);
  if (const auto* const cosine = any.template get_if<Normalized<Mahalanobis<S>>>())
    return unwrapped(*cosine);
  return {straightened(any), false};
}

/// For a model's embedding e, and the scaled row z that its first step makes, strength r gives
///
///     (1 - r) |e - e'|^2 + r s^2 |z - z'|^2,   s = the spread of e over that of z: the stretch.
///
/// For a matrix M and rows that spread alike in all d directions, s^2 is tr M / d.
template <Real S>
class ModelBlend {
 public:
  /// Without `rows` it takes the stretch that the model has recorded, or else rows that stand in
  /// for the training rows. Throws DataError for a model with a part that is the user's own.
  ModelBlend(const AnyMetric<S>& model, const Rows<S>* rows, const Control& control)
      : model_(model), scaled_row_(model) {
    Bundle step = model.to_bundle();
    const bool has_record = step.contains("stretch");
    const bool by_cosine = go_to_first_step(step);
    const Index inputs = model.input_dimension();
    const Scaler<S> scaler =
        step.contains("centre") ? Scaler<S>::from_bundle(step) : Scaler<S>(inputs);
    scaled_row_ = step.contains("scales") ? AnyMetric<S>(RobustEuclidean<S>::from_bundle(step))
                                          : Euclidean<S>(scaler);
    if (by_cosine) scaled_row_ = Normalized<AnyMetric<S>>(scaled_row_);

    if (rows == nullptr && has_record) {
      stretch_ = step.number("stretch");
      source_ = "the training rows";
      return;
    }
    if (rows != nullptr && rows->rows() < 2) fail<DataError>("rows: there must be at least two");
    const Rows<S> sample = rows != nullptr ? typical_rows<S>(*rows, control.seed)
                                           : Rows<S>::owning(stand_ins(step, scaler, control.seed));
    const double spread = spread_of(embed_points(scaled_row_, sample, Workers(control)));
    stretch_ = spread > 0 ? spread_of(embed_points(model, sample, Workers(control))) / spread : 0;
  }

  [[nodiscard]] const AnyMetric<S>& scaled_row() const { return scaled_row_; }
  /// 1 where the rows cannot tell.
  [[nodiscard]] double stretch() const { return stretch_ > 0 ? stretch_ : 1; }
  [[nodiscard]] const std::string& source() const { return source_; }

  [[nodiscard]] AnyMetric<S> at(double strength) const {
    if (strength == 0) return model_;
    std::vector<typename Joined<S>::Part> parts;
    if (strength < 1) parts.push_back({model_, 1 - strength});
    parts.push_back({scaled_row_, strength * square(stretch())});
    return Joined<S>(std::move(parts));
  }

 private:
  /// Returns whether a `Normalized` lay on the way.
  static bool go_to_first_step(Bundle& bundle) {
    bool by_cosine = false;
    for (bool has_moved = true; has_moved;) {
      has_moved = false;
      for (const std::string part : {"inner", "first", "part0", "documents"}) {
        if (!bundle.contains(part + ".kind")) continue;
        bundle = bundle.part(part);
        by_cosine = by_cosine || part == "inner";
        has_moved = true;
      }
    }
    return by_cosine;
  }

  /// A kernel's landmarks; else random rows, whose columns are independent and spread as the
  /// training rows' did.
  Matrix<S> stand_ins(const Bundle& step, const Scaler<S>& scaler, std::uint64_t seed) {
    const bool has_landmarks = step.contains("landmarks");
    source_ = has_landmarks ? "the landmarks" : "random rows";
    Random random(seed);
    const Index inputs = scaler.size();
    Matrix<S> rows =
        has_landmarks ? step.numbers<S>("landmarks") : random.normal_matrix<S>(256, inputs);
    const Matrix<S> scales = step.contains("scales") ? step.numbers<S>("scales") : Matrix<S>();
    const S length = has_landmarks ? 1 : std::sqrt(static_cast<S>(inputs));
    for (Index i = 0; i < rows.rows(); ++i) {
      for (Index j = 0; j < inputs; ++j) {
        const S factor = scaler.scale()[j];
        rows(i, j) =
            scales.size() > 0
                ? scales(j, RobustScale::first_quantile + random.below(RobustScale::quantiles))
                : scaler.centre()[j] + (factor != 0 ? rows(i, j) / length / factor : 0);
      }
    }
    return rows;
  }

  AnyMetric<S> model_;
  AnyMetric<S> scaled_row_;
  double stretch_ = 0;
  std::string source_ = "the rows given";
};

}  // namespace mensura::detail
