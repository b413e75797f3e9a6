#pragma once

#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include <mensura/core/random.hpp>
#include <mensura/core/report.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/metric/quadratic_similarity.hpp>
#include <mensura/refine/model_blend.hpp>

namespace mensura {

/// The quantities of a matrix on which the paper's generalisation bounds depend.
struct MatrixSummary {
  /// The sum of the diagonal.
  double trace = 0;
  /// The root of the sum of all squared entries.
  double frobenius_norm = 0;
  /// The trace over the Frobenius norm, with which the paper's bound for positive semi-definite
  /// matrices grows. Empty for other matrices.
  std::optional<double> trace_over_norm{};
  /// The reciprocal, with which the paper's bound for symmetric matrices grows. Empty unless the
  /// trace is above 0.
  std::optional<double> norm_over_trace{};
  Vector<double> spectrum{};  ///< Descending.
};

/// The matrix at each stage, in the model's scaled coordinates.
struct RefinementReport {
  MatrixSummary before{};         ///< As it was trained.
  MatrixSummary unclipped{};      ///< As the rule left it.
  MatrixSummary after{};          ///< As the result holds it.
  Index clipped_eigenvalues = 0;  ///< Or flipped.
  /// The diagonal rule's a: the share of the diagonal that strength 1 removes.
  std::optional<double> diagonal_limit{};
  /// For a model without a matrix, whose summaries are empty: the standard deviation of its
  /// embeddings, divided by that of the scaled rows.
  std::optional<double> stretch{};
  std::string stretch_source{};  ///< The rows on which `stretch` was measured, in words.
};

/// A refined metric with its report.
template <class M>
using Refined = Fitted<M, RefinementReport>;

/// A `Mahalanobis`, alone or under `Normalized`.
template <class M>
concept Refinable = std::same_as<M, Mahalanobis<typename M::Scalar>> ||
                    std::same_as<M, Normalized<Mahalanobis<typename M::Scalar>>>;

/// Posterior refinement (Wang, Yang and Xu, ECCV 2022): changes a trained matrix M, with no data,
/// so that it fits its training classes less tightly. For a matrix or a layer's weights, start from
/// `Mahalanobis::from_matrix` or `from_factor`.
struct Refinement {
  /// How the matrix is changed.
  enum class Rule : std::uint8_t {
    identity,  ///< (1 - r) M + r (tr M / d) I.
    random,    ///< A share r of the off-diagonal pairs, drawn by `Control::seed`, becomes 0.
    diagonal,  ///< The diagonal times 1 - r a.
  };

  /// How the matrix is changed.
  Rule rule = Rule::identity;
  /// r, from 0 (unchanged) to 1.
  double strength = 0.5;
  /// For the diagonal rule: a is the largest that keeps M semi-definite, instead of 1.
  bool keep_semidefinite = false;
  /// Negative eigenvalues become their absolute values, instead of 0. Automatic: for the diagonal
  /// rule, which does harm without it.
  std::optional<bool> flip{};

  /// `flip`, or its automatic value.
  [[nodiscard]] bool flips() const { return flip.value_or(rule == Rule::diagonal); }

  /// Negative eigenvalues are clipped or flipped, so that the result is a metric. Costs one or two
  /// eigendecompositions of inputs x inputs. Throws OptionError for a strength out of range.
  template <Refinable M>
  [[nodiscard]] Refined<M> apply(const M& metric, const Control& control = {}) const;

  /// For a model of any other kind. Unless it holds a `Mahalanobis` or curves of degree 1, only the
  /// identity rule applies: (1 - r) times its squared distance, plus r times that of the scaled
  /// rows at the same spread. A `Cdml` model knows that spread; for others it is estimated. Throws
  /// OptionError.
  template <EmbeddingMetric M>
    requires(!Refinable<M>)
  [[nodiscard]] Refined<AnyMetric<typename M::Scalar>> apply(const M& metric,
                                                             const Control& control = {}) const;

  /// The same, with the spread measured on `rows`, which should be like the training rows.
  template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
  [[nodiscard]] Refined<AnyMetric<typename M::Scalar>> apply(const M& metric, const X& rows,
                                                             const Control& control = {}) const;

  /// The matrix just as the rule leaves it.
  template <Real S>
  [[nodiscard]] Refined<QuadraticSimilarity<S>> apply_unclipped(const Mahalanobis<S>& metric,
                                                                const Control& control = {}) const;

  friend bool operator==(const Refinement&, const Refinement&) = default;
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Refinement::Rule rule) {
  switch (rule) {
    case Refinement::Rule::identity: return "identity";
    case Refinement::Rule::random: return "random";
    case Refinement::Rule::diagonal: return "diagonal";
  }
  return "unknown";
}

namespace detail {

inline MatrixSummary summarize(const Vector<double>& spectrum) {
  const std::span values = values_of(spectrum);
  MatrixSummary summary{.trace = std::accumulate(values.begin(), values.end(), 0.0),
                        .frobenius_norm = length(values),
                        .spectrum = spectrum};
  if (summary.trace > 1e-12 * summary.frobenius_norm) {
    summary.norm_over_trace = summary.frobenius_norm / summary.trace;
    if (!is_indefinite(spectrum)) summary.trace_over_norm = summary.trace / summary.frobenius_norm;
  }
  return summary;
}

template <Real S>
const Mahalanobis<S>& linear_part(const Mahalanobis<S>& metric) {
  return metric;
}

template <Real S>
const Mahalanobis<S>& linear_part(const Normalized<Mahalanobis<S>>& metric) {
  return metric.inner();
}

/// A model's matrix and its eigenpairs, which every refinement of it shares.
template <Real S>
class Refiner {
 public:
  Refiner(const Mahalanobis<S>& metric, std::uint64_t seed, const Workers& workers)
      : metric_(&metric), seed_(seed), workers_(workers) {
    check_memory(6 * square(static_cast<double>(metric.input_dimension())) * sizeof(double),
                 "refinement");
    const Matrix<double> factor = metric.scaled_factor().template cast<double>();
    matrix_ = product(factor.transpose(), factor, workers);
    check_finite(matrix_, "matrix");
    pairs_ = symmetric_eigen(matrix_, workers);
    // What lies past the factor's rank is rounding, which a weak identity rule would magnify.
    pairs_.values.tail(std::max<Index>(factor.cols() - factor.rows(), 0)).setZero();
  }

  [[nodiscard]] Refined<Mahalanobis<S>> clipped(const Refinement& how) const {
    RefinementReport report;
    const Matrix<double> matrix = changed(how, report);
    Eigenpairs pairs = eigenpairs_of(matrix, how);
    report.unclipped = summarize(pairs.values);
    const Vector<double>& values = pairs.values;
    report.clipped_eigenvalues =
        (values.array() < -1e-12 * report.unclipped.frobenius_norm).count();
    const bool flips = how.flips() && report.clipped_eigenvalues > 0;
    if (flips) pairs = flipped(pairs);
    report.after = summarize(values.cwiseMax(0));
    if (matrix == matrix_) return {*metric_, report};

    // Eigenpairs lose the small columns of a matrix in mixed units; `factor_of` keeps them.
    const Vector<double> diagonal = matrix.diagonal();
    const bool has_mixed_units =
        (diagonal.array() > 0 && diagonal.array() < 1e-10 * diagonal.maxCoeff()).any();
    const Matrix<double> factor = has_mixed_units && !flips
                                      ? factor_of(matrix, Indefinite::clip, workers_)
                                      : positive_factor(pairs);
    return {{metric_->scaler(), factor.template cast<S>()}, report};
  }

  void disregard_stop() { workers_ = workers_.unstoppable(); }

  [[nodiscard]] Refined<QuadraticSimilarity<S>> unclipped(const Refinement& how) const {
    RefinementReport report;
    const Matrix<double> matrix = changed(how, report);
    report.after = report.unclipped = summarize(eigenpairs_of(matrix, how).values);
    return {{metric_->scaler(), matrix.template cast<S>()}, report};
  }

 private:
  /// With the absolute values, again descending.
  static Eigenpairs flipped(const Eigenpairs& pairs) {
    Eigenpairs result = pairs;
    Index first = 0;
    Index last = pairs.values.size() - 1;
    for (Index i = 0; i < pairs.values.size(); ++i) {
      const Index next = pairs.values[first] >= -pairs.values[last] ? first++ : last--;
      result.values[i] = std::abs(pairs.values[next]);
      std::ranges::copy(row_span(pairs.vectors, next), &result.vectors(i, 0));
    }
    return result;
  }

  [[nodiscard]] Matrix<double> changed(const Refinement& how, RefinementReport& report) const {
    report.before = summarize(pairs_.values);
    Matrix<double> matrix = matrix_;
    switch (how.rule) {
      case Refinement::Rule::identity:
        matrix *= 1 - how.strength;
        matrix.diagonal().array() += how.strength * matrix_.diagonal().mean();
        break;
      case Refinement::Rule::random: zero_pairs(matrix, how.strength); break;
      case Refinement::Rule::diagonal:
        report.diagonal_limit = how.keep_semidefinite ? semidefinite_limit() : 1;
        matrix.diagonal() *= 1 - how.strength * *report.diagonal_limit;
        break;
    }
    return matrix;
  }

  [[nodiscard]] Eigenpairs eigenpairs_of(const Matrix<double>& matrix,
                                         const Refinement& how) const {
    if (matrix == matrix_) return pairs_;
    if (how.rule != Refinement::Rule::identity) return symmetric_eigen(matrix, workers_);
    return {blended_values(how.strength), pairs_.vectors};
  }

  [[nodiscard]] Vector<double> blended_values(double strength) const {
    const Vector<double>& values = pairs_.values;
    return (1 - strength) * values.array() + strength * matrix_.diagonal().mean();
  }

  /// The first of one random order of the pairs, so that a larger share zeroes a superset.
  void zero_pairs(Matrix<double>& matrix, double share) const {
    const Index size = matrix.rows();
    std::vector<Index> pairs;
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < i; ++j) pairs.push_back(i * size + j);
    }
    const Index count = std::llround(share * static_cast<double>(pairs.size()));
    Random(seed_).sample_to_front(pairs, count);
    for (const Index pair : std::span(pairs).first(count)) {
      matrix(pair / size, pair % size) = matrix(pair % size, pair / size) = 0;
    }
  }

  /// M - a diag(M) is semi-definite up to the least eigenvalue of M scaled to a unit diagonal.
  [[nodiscard]] double semidefinite_limit() const {
    const Vector<double> inverse =
        matrix_.diagonal().unaryExpr([](double x) { return x > 0 ? 1 / std::sqrt(x) : 0; });
    Matrix<double> correlations = inverse.asDiagonal() * matrix_ * inverse.asDiagonal();
    correlations.diagonal().setOnes();
    const double least = symmetric_eigen(correlations, workers_, 0).values.minCoeff();
    return least > rank_tolerance ? std::min(least, 1.0) : 0;
  }

  const Mahalanobis<S>* metric_;
  std::uint64_t seed_;
  Workers workers_;
  Matrix<double> matrix_;
  Eigenpairs pairs_;
};

inline void check_options(const Refinement& options) {
  check_between(options.strength, 0, 1, "Refinement::strength");
}

/// `rows` may be null.
template <Real S>
Refined<AnyMetric<S>> refine_any(const Refinement& how, const Unwrapped<S>& model,
                                 const Rows<S>* rows, const Control& control) {
  check_options(how);
  if (const auto* const linear = model.inner.template get_if<Mahalanobis<S>>()) {
    auto [refined, report] = Refiner<S>(*linear, control.seed, Workers(control)).clipped(how);
    return {model.wrap(refined), std::move(report)};
  }
  if (how.rule != Refinement::Rule::identity)
    fail<OptionError>("the ", to_string(how.rule),
                      " rule needs a Mahalanobis metric or curves of degree 1; other models take "
                      "the identity rule");
  const ModelBlend<S> blend(model.inner, rows, control);
  return {model.wrap(blend.at(how.strength)),
          {.stretch = blend.stretch(), .stretch_source = blend.source()}};
}

}  // namespace detail

template <Refinable M>
Refined<M> Refinement::apply(const M& metric, const Control& control) const {
  detail::check_options(*this);
  auto [refined, report] =
      detail::Refiner(detail::linear_part(metric), control.seed, detail::Workers(control))
          .clipped(*this);
  return {M(std::move(refined)), std::move(report)};
}

template <EmbeddingMetric M>
  requires(!Refinable<M>)
Refined<AnyMetric<typename M::Scalar>> Refinement::apply(const M& metric,
                                                         const Control& control) const {
  return detail::refine_any<typename M::Scalar>(*this, detail::unwrapped(metric), nullptr, control);
}

template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
Refined<AnyMetric<typename M::Scalar>> Refinement::apply(const M& metric, const X& rows,
                                                         const Control& control) const {
  const auto given = detail::Rows<typename M::Scalar>::for_model(rows, metric.input_dimension());
  return detail::refine_any(*this, detail::unwrapped(metric), &given, control);
}

template <Real S>
Refined<QuadraticSimilarity<S>> Refinement::apply_unclipped(const Mahalanobis<S>& metric,
                                                            const Control& control) const {
  detail::check_options(*this);
  return detail::Refiner(metric, control.seed, detail::Workers(control)).unclipped(*this);
}

}  // namespace mensura
