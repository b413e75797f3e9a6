#pragma once

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include <mensura/learn/linear_fit.hpp>
#include <mensura/learn/starting_metric.hpp>
#include <mensura/numeric/lbfgs.hpp>
#include <mensura/prepare/samplers.hpp>
#include <mensura/train/pair_loss.hpp>

// What the linear learners from pairs, triplets and quadruplets share.

namespace mensura::detail {

template <class Item>
using LabelsOr = std::variant<const Labels*, const Comparisons<Item>*>;

/// The usable ones among those given; or from labels, `count` at random. `option` names that.
template <OneOf<Pair, Quadruplet> Item, Real S>
std::vector<Item> comparisons_for(LabelsOr<Item> supervision, std::optional<Index> count,
                                  Index automatic, const char* option, LinearFit<S>& fit) {
  if (const auto* const given = std::get_if<const Comparisons<Item>*>(&supervision))
    return usable_comparisons(**given, fit.rows(), fit.report());
  const Labels& labels = *std::get<const Labels*>(supervision);
  check_class_mates(labels, fit.rows(), fit.report());
  const Sampling sampling{choose(count, automatic, option, fit.report()), fit.control().seed};
  if constexpr (std::same_as<Item, Pair>) {
    return usable_comparisons(sample_pairs(labels, sampling), fit.rows(), fit.report());
  } else {
    return usable_comparisons(sample_quadruplets(labels, sampling), fit.rows(), fit.report());
  }
}

/// A row for each pair: its first point less its second.
inline Matrix<double> differences_of(const Matrix<double>& points, std::span<const Pair> pairs) {
  check_matrix_fits<double>(3 * std::ssize(pairs), points.cols(), "the pairs' differences");
  Matrix<double> differences(std::ssize(pairs), points.cols());
  for (Index i = 0; i < differences.rows(); ++i)
    differences.row(i) = points.row(pairs[i].first) - points.row(pairs[i].second);
  return differences;
}

/// |`factor` d| for each row d of `differences`.
inline std::vector<double> lengths_after(const Matrix<double>& factor,
                                         const Matrix<double>& differences) {
  const Matrix<double> images = product(differences, factor.transpose());
  std::vector<double> lengths(images.rows());
  for (Index i = 0; i < images.rows(); ++i)
    lengths[i] = std::sqrt(squared_length(row_span(images, i)));
  return lengths;
}

/// Whether every similar pair is closer than every dissimilar one.
inline bool are_separated(std::span<const Pair> pairs, std::span<const double> distances) {
  double nearest_dissimilar = largest<double>;
  double furthest_similar = 0;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].similar) furthest_similar = std::max(furthest_similar, distances[i]);
    if (!pairs[i].similar) nearest_dissimilar = std::min(nearest_dissimilar, distances[i]);
  }
  return furthest_similar < nearest_dissimilar;
}

inline void note_nothing_violated(Report& report) {
  if (report.stop_reason != StopReason::stopped) report.stop_reason = StopReason::nothing_violated;
}

/// Runs L-BFGS for a learner with the options `steps` and `tolerance`, and returns where it ends.
template <class Options, Real S>
std::vector<double> minimise(const Lbfgs::Function& function, std::vector<double> start,
                             const Options& options, LinearFit<S>& fit) {
  Lbfgs solver(function, std::move(start));
  if (!is_finite(solver.value())) fail<DataError>("the loss of the starting metric is not finite");
  const double first = solver.value();
  int small_steps = 0;
  fit.iterate(options.steps, "minimising", [&] {
    const double fall = solver.step();
    small_steps = fall <= options.tolerance * (first - solver.value()) ? small_steps + 1 : 0;
    return fall == 0 || small_steps == 2;
  });
  fit.report().first_loss = first;
  fit.report().last_loss = solver.value();
  if (solver.value() == first) warn_unchanged(fit.report());
  return solver.point();
}

/// Returns a loss on some distances, and writes its slope in each.
using DistanceLoss =
    std::function<double(std::span<const double> distances, std::span<double> slopes)>;

/// The weighted mean of a user's `loss` over `pairs`. It borrows both.
inline DistanceLoss mean_pair_loss(const AnyPairLoss& loss, const std::vector<Pair>& pairs) {
  return [&loss, &pairs](std::span<const double> distances, std::span<double> slopes) {
    double mean = 0;
    for (std::size_t i = 0; i < pairs.size(); ++i) {
      const double share = pairs[i].weight / static_cast<double>(pairs.size());
      const auto [value, slope] = loss.at(square(distances[i]), pairs[i].similar);
      mean += share * value;
      slopes[i] = share * slope * 2 * distances[i];
    }
    return mean;
  };
}

/// The triangular or diagonal L that minimises, for M = L'L of size n,
///
///   loss(|L d| for each row d of `differences`) + prior_weight (tr M - log det M - n) / n.
///
/// The second term is the LogDet divergence from the identity, where it starts.
template <class Options, Real S>
Matrix<double> minimise_over_factor(const DistanceLoss& loss, const Matrix<double>& differences,
                                    double prior_weight, bool is_diagonal, const Options& options,
                                    LinearFit<S>& fit) {
  const Index size = differences.cols();
  const double weight = prior_weight / static_cast<double>(size);
  const Packed<double> by_column(differences.transpose());
  Matrix<double> images(size, differences.rows());
  std::vector<double> distances(differences.rows());
  std::vector<double> slopes(differences.rows());
  const auto objective = [&](std::span<const double> x, std::span<double> gradient) {
    fit.workers().check_stop();
    const auto factor = as_matrix(x.data(), size, size);
    auto slope = as_matrix(gradient.data(), size, size);
    multiply(factor, by_column, images);
    auto lengths = as_row(std::span(distances)).array();
    lengths.setZero();
    for (Index k = 0; k < size; ++k) lengths += images.row(k).array().square();
    lengths = lengths.sqrt();
    double value = loss(distances, slopes);
    // The slope of |L d| in L is (L d) d' / |L d|, and at L d = 0 may be taken as 0.
    for (std::size_t i = 0; i < slopes.size(); ++i)
      slopes[i] = distances[i] > 1e-150 ? slopes[i] / distances[i] : 0;
    for (Index k = 0; k < size; ++k) images.row(k).array() *= as_row(std::span(slopes)).array();
    multiply<double>(images, differences, slope, Write::assign, fit.workers());
    add_scaled(gradient, 2 * weight, x);
    value += weight * (squared_length(x) - static_cast<double>(size));
    for (Index i = 0; i < size; ++i) {
      for (Index j = 0; j < size; ++j)
        slope(i, j) = j == i || (j > i && !is_diagonal) ? slope(i, j) : 0;
      value -= 2 * weight * std::log(std::abs(factor(i, i)));
      slope(i, i) -= 2 * weight / factor(i, i);
    }
    return value;
  };
  std::vector<double> identity(size * size, 0);
  for (Index i = 0; i < size; ++i) identity[i * size + i] = 1;
  const std::vector<double> best = minimise(objective, std::move(identity), options, fit);
  return as_matrix(best.data(), size, size);
}

}  // namespace mensura::detail
