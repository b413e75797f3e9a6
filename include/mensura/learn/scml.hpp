#pragma once

#include <algorithm>
#include <cmath>
#include <optional>

#include <mensura/learn/scml_parts.hpp>

namespace mensura {

/// Sparse compositional metric learning (Shi, Bellet and Sha, 2014): M = sum w_i b_i b_i' for a few
/// of many given directions b_i. Over w >= 0 it minimises
///
///   mean of hinge(1 + d^2(anchor, positive) - d^2(anchor, negative)) + sparsity sum w_i.
///
/// The hinge's corner is rounded: it is z^2 / 2 from 0 to 1, and z - 1/2 beyond.
struct Scml {
  /// Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
  std::optional<Index> dimensions{};
  /// The weight of the L1 penalty, for directions of length 1 among scaled rows of a mean square
  /// length of 1.
  double sparsity = 1e-4;
  /// How many directions to find, by discriminant analysis around random rows. Automatic: 64 more
  /// than twice the rank of the rows.
  std::optional<Index> basis_size{};
  /// Your own directions instead, each a row that acts on raw rows.
  std::optional<Matrix<double>> basis{};
  /// From `Labels`: the most rows that get triplets, of their 3 nearest class-mates and 10 nearest
  /// other rows.
  Index anchors = 500;
  /// The most iterations of L-BFGS.
  Index steps = 200;
  /// It has converged when two steps each gain less than this share of all that was gained.
  double tolerance = 1e-3;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// A step costs triplets x directions; from `Labels`, finding the triplets costs anchors x rows x
  /// inputs. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Triplets> Supervision>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

namespace detail {

/// The objective as a function of the square roots of the weights, which removes the constraint w
/// >= 0. `squares` has the squared distance of each pair along each direction: directions x pairs.
inline Lbfgs::Function scml_objective(const Matrix<double>& squares,
                                      const std::vector<Triplet>& triplets,
                                      const TripletPairs& named, double sparsity) {
  return [&, sparsity](std::span<const double> roots, std::span<double> gradient) {
    std::vector<double> distances(squares.cols(), 0);
    for (Index b = 0; b < squares.rows(); ++b)
      add_scaled<double>(distances, square(roots[b]), row_span(squares, b));
    std::vector<double> slopes(squares.cols(), 0);
    double loss = sparsity * squared_length(roots);
    for (std::size_t t = 0; t < triplets.size(); ++t) {
      const auto [positive, negative] = named.places[t];
      const double excess = 1 + distances[positive] - distances[negative];
      const double slope = std::clamp(excess, 0.0, 1.0);
      const double share = triplets[t].weight / static_cast<double>(triplets.size());
      loss += share * slope * (excess - slope / 2);
      slopes[positive] += share * slope;
      slopes[negative] -= share * slope;
    }
    for (Index b = 0; b < squares.rows(); ++b)
      gradient[b] = 2 * roots[b] * (dot<double>(row_span(squares, b), slopes) + sparsity);
    return loss;
  };
}

/// The user's directions along the axes, at length 1.
template <Real S>
Matrix<double> basis_along_axes(const Matrix<double>& given, LinearFit<S>& fit) {
  const Matrix<double> seen = starting_factor(Mahalanobis<S>::from_factor(given), fit.rows());
  Matrix<double> basis = product(seen, fit.axes().vectors.transpose(), fit.workers());
  for (Index b = 0; b < basis.rows(); ++b)
    scale(row_span(basis, b), 1 / std::max(length(row_span(seen, b)), 1e-300));
  return basis;
}

template <Real S>
Fitted<Mahalanobis<S>> compose(const Scml& options, const Matrix<double>& points,
                               const std::vector<Triplet>& triplets, LinearFit<S>& fit) {
  const TripletPairs named(triplets);
  const Index size = points.cols();
  Matrix<double> basis =
      options.basis
          ? basis_along_axes(*options.basis, fit)
          : local_discriminants(
                points, named.pairs,
                choose(options.basis_size, 64 + 2 * size, "basis_size", fit.report()), fit);
  check_matrix_fits<double>(basis.rows(), std::ssize(named.pairs),
                            "the pairs' distances along the basis");
  const Matrix<double> differences = differences_of(points, named.pairs);
  Matrix<double> squares = product(basis, differences.transpose(), fit.workers());
  for (double& value : values_of(squares)) value *= value;
  // It starts where the mean squared distance is 2, a little above the margin.
  const double start =
      std::sqrt(2 * static_cast<double>(squares.cols()) / std::max(squares.sum(), 1e-200));
  const std::vector<double> roots =
      minimise(scml_objective(squares, triplets, named, options.sparsity),
               std::vector<double>(basis.rows(), start), options, fit);

  fit.renew_grace();
  Index used = 0;
  for (Index b = 0; b < basis.rows(); ++b) {
    const bool is_used = std::abs(roots[b]) >= 0.01 * largest_magnitude(roots);
    scale(row_span(basis, b), is_used ? roots[b] : 0);
    used += is_used ? 1 : 0;
  }
  fit.report().notes.push_back(concat("kept ", used, " of ", basis.rows(), " directions"));
  const Matrix<double> root = positive_factor(
      symmetric_eigen(product(basis.transpose(), basis, fit.workers()), fit.workers()));
  const std::vector<double> distances = lengths_after(root, differences);
  if (std::ranges::all_of(named.places, [&](auto place) {
        return distances[place.first] < distances[place.second];
      }))
    note_nothing_violated(fit.report());
  return fit.finish_rotated(root, points, fit.axes().vectors);
}

template <Real S>
Fitted<Mahalanobis<S>> fit_scml(const Scml& options, const Rows<S>& rows,
                                LabelsOr<Triplet> supervision, const Control& control) {
  check_at_least(options.sparsity, 0, "Scml::sparsity");
  check_at_least(options.basis_size, 1, "Scml::basis_size");
  check_at_least(options.anchors, 1, "Scml::anchors");
  check_at_least(options.steps, 0, "Scml::steps");
  check_at_least(options.tolerance, 0, "Scml::tolerance");
  if (options.basis && options.basis_size)
    fail<OptionError>("Scml::basis and Scml::basis_size are both set; give one");
  LinearFit<S> fit(options, rows, control);
  const auto* const labels = std::get_if<const Labels*>(&supervision);
  std::vector<Triplet> triplets;
  if (labels != nullptr) {
    check_class_mates(**labels, fit.rows(), fit.report());
  } else {
    triplets =
        usable_comparisons(*std::get<const Triplets*>(supervision), fit.rows(), fit.report());
  }
  return fit.run([&] {
    const Matrix<double> points = fit.points();
    if (labels != nullptr)
      triplets = usable_comparisons(
          nearest_triplets(points, **labels, options.anchors, fit.random(), fit.workers()),
          fit.rows(), fit.report());
    return compose(options, points, triplets, fit);
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Triplets> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Scml::fit(const X& rows, const Supervision& supervision,
                                                  const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_scml(*this, detail::Rows(rows), &known, control);
}

}  // namespace mensura
