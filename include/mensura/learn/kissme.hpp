#pragma once

#include <optional>
#include <variant>

#include <mensura/learn/linear_fit.hpp>
#include <mensura/train/hinge.hpp>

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
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// Costs (rows + pairs) x inputs^2. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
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
    for (const Index row : members) scale(row_span(deviations, row), std::sqrt(size));
    similar_pairs += size * (size - 1) / 2;
  }
  const auto count = static_cast<double>(labels.size());
  Matrix<double> similar = product(deviations.transpose(), deviations, fit.workers());
  Matrix<double> dissimilar = similar;  // All pairs, less the similar ones.
  for (Index i = 0; i < similar.rows(); ++i)
    dissimilar(i, i) -= count * count * fit.axes().values[i];
  scale(values_of(dissimilar), -1 / (count * (count - 1) / 2 - similar_pairs));
  scale(values_of(similar), 1 / similar_pairs);
  return {similar, dissimilar, count - static_cast<double>(count_filled_classes(labels))};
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
        for (Index j = 0; j < points.cols(); ++j)
          differences(used, j) =
              std::sqrt(pair.weight) * (points(pair.first, j) - points(pair.second, j));
        ++used;
        total_weight += pair.weight;
      }
      const auto taken = Strided<double>(differences).block(0, 0, used, points.cols());
      multiply<double>(taken.transposed(), taken, sum, Write::add, fit.workers());
    });
    scale(values_of(sum), 1 / total_weight);
    return sum;
  };
  const Index samples =
      std::min<Index>(std::ranges::count(pairs, true, &Pair::similar), points.rows());
  return {covariance_of(true), covariance_of(false), static_cast<double>(samples)};
}

/// M = the positive part of C_similar^-1 - C_dissimilar^-1.
template <Real S>
Fitted<Mahalanobis<S>> kissme_from(const PairCovariances& covariances, const Kissme& options,
                                   LinearFit<S>& fit) {
  const double shrinkage = fit.shrinkage(options.shrinkage, covariances.samples);
  const auto inverse = [&](const Matrix<double>& covariance) {
    const Matrix<double> root =
        symmetric_eigen(fit.shrunk(covariance, shrinkage), fit.workers()).scaled_vectors(-0.5);
    return product(root.transpose(), root, fit.workers());
  };
  const Eigenpairs ratio = symmetric_eigen(
      inverse(covariances.similar) - inverse(covariances.dissimilar), fit.workers());
  if (ratio.values[0] > 0) return fit.finish_along_axes(positive_factor(ratio));
  fit.report().warnings.push_back(
      {Warning::Kind::metric_unchanged, 1,
       "similar pairs are closer in no direction, so the metric is Euclidean"});
  return fit.finish_along_axes(Matrix<double>::Identity(ratio.values.size(), ratio.values.size()));
}

template <Real S>
Fitted<Mahalanobis<S>> fit_kissme(const Kissme& options, const Rows<S>& rows,
                                  std::variant<const Labels*, const Pairs*> supervision,
                                  const Control& control) {
  check_between(options.shrinkage, 0, 1, "Kissme::shrinkage");
  LinearFit<S> fit(options, rows, control);
  const auto covariances_of = [&](const auto* given) { return pair_covariances(*given, fit); };
  return fit.run(
      [&] { return kissme_from(std::visit(covariances_of, supervision), options, fit); });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Kissme::fit(const X& rows, const Supervision& supervision,
                                                    const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_kissme(*this, detail::Rows(rows), &known, control);
}

}  // namespace mensura
