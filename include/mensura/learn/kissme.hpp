#pragma once

#include <optional>
#include <variant>

#include <mensura/learn/linear_fit.hpp>
#include <mensura/train/comparison_objectives.hpp>

namespace mensura {

/// KISSME (Koestinger and others, 2012): the log-likelihood ratio of two Gaussians, one for the
/// differences of similar pairs and one for dissimilar, clipped to a metric. `Labels` stand for all
/// their pairs, which are never listed.
struct Kissme {
  /// The output dimension. Automatic: all that survive the clipping.
  std::optional<Index> dimensions{};
  /// From 0 to 1: how far both covariances move towards the identity. Automatic:
  /// dimensions / (dimensions + samples).
  std::optional<double> shrinkage{};
  Scaling scaling = Scaling::standardize;

  /// Costs (rows + pairs) x inputs^2. Throws OptionError or DataError.
  template <RowData X, OneOf<Labels, Pairs> Supervision>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

namespace detail {

struct PairCovariances {
  Matrix<double> similar;
  Matrix<double> dissimilar;
  double samples;  ///< Independent similar differences.
};

template <Real S>
PairCovariances pair_covariances(const Labels& labels, LinearFit<S>& fit) {
  check_class_mates(labels, fit.rows(), fit.report());
  // Over the pairs of m rows, the differences' outer products sum to m times the rows' scatter.
  Matrix<double> deviations = class_deviations(fit.points(), labels);
  double similar_pairs = 0;
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    const auto size = static_cast<double>(members.size());
    for (const Index row : members) deviations.row(row) *= std::sqrt(size);
    similar_pairs += size * (size - 1) / 2;
  }
  const auto count = static_cast<double>(labels.size());
  const Matrix<double> similar = product(deviations.transpose(), deviations, fit.threads());
  Matrix<double> dissimilar = -similar;
  dissimilar.diagonal() += count * count * fit.axes().values;
  return {similar / similar_pairs, dissimilar / (count * (count - 1) / 2 - similar_pairs),
          count - static_cast<double>(labels.class_count())};
}

template <Real S>
PairCovariances pair_covariances(const Pairs& given, LinearFit<S>& fit) {
  const std::vector<Pair> pairs = usable_comparisons(given, fit.rows(), fit.report());
  const Matrix<double> points = fit.points();
  const auto covariance_of = [&](bool similar) -> Matrix<double> {
    Matrix<double> sum = Matrix<double>::Zero(points.cols(), points.cols());
    double total_weight = 0;
    for_each_block(std::ssize(pairs), 1024, 1, [&](Block block) {
      Matrix<double> differences(block.size, points.cols());
      Index used = 0;
      for (const Pair& pair : std::span(pairs).subspan(block.first, block.size)) {
        if (pair.similar != similar) continue;
        differences.row(used++) =
            std::sqrt(pair.weight) * (points.row(pair.first) - points.row(pair.second));
        total_weight += pair.weight;
      }
      multiply_threaded<double>(differences.topRows(used).transpose(), differences.topRows(used),
                                sum, fit.threads(), Write::add);
    });
    return sum / total_weight;
  };
  const Index samples =
      std::min<Index>(std::ranges::count(pairs, true, &Pair::similar), points.rows());
  return {covariance_of(true), covariance_of(false), static_cast<double>(samples)};
}

template <Real S>
Fitted<Mahalanobis<S>> fit_kissme(const Kissme& options, const Rows<S>& rows,
                                  std::variant<const Labels*, const Pairs*> supervision,
                                  const Control& control) {
  check_between(options.shrinkage, 0, 1, "Kissme::shrinkage");
  LinearFit<S> fit(options, rows, control);
  const PairCovariances covariances =
      std::visit([&](const auto* given) { return pair_covariances(*given, fit); }, supervision);
  const double shrinkage = fit.shrinkage(options.shrinkage, covariances.samples);
  const auto inverse = [&](const Matrix<double>& covariance) {
    const Matrix<double> root =
        symmetric_eigen(fit.shrunk(covariance, shrinkage)).scaled_vectors(-0.5);
    return product(root.transpose(), root, fit.threads());
  };
  const Eigenpairs ratio =
      symmetric_eigen<double>(inverse(covariances.similar) - inverse(covariances.dissimilar));
  if (ratio.values[0] > 0) return fit.finish_along_axes(positive_factor(ratio));
  fit.report().warnings.push_back(
      {Warning::Kind::metric_unchanged, 1,
       "similar pairs are closer in no direction, so the metric is Euclidean"});
  return fit.finish_along_axes(Matrix<double>::Identity(ratio.values.size(), ratio.values.size()));
}
MENSURA_PREBUILT(fit_kissme);

}  // namespace detail

template <RowData X, OneOf<Labels, Pairs> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Kissme::fit(const X& rows, const Supervision& supervision,
                                                    const Control& control) const {
  return detail::fit_kissme(*this, detail::Rows(rows), &supervision, control);
}

}  // namespace mensura
