#pragma once

#include <array>
#include <optional>

#include <mensura/learn/comparison_fit.hpp>
#include <mensura/train/hinge.hpp>

namespace mensura {

/// Information-theoretic metric learning (Davis and others, 2007): the matrix nearest to a prior,
/// in the LogDet divergence, that keeps similar pairs within one bound and dissimilar ones beyond
/// another.
struct Itml {
  /// Keeps the directions in which the learned metric spreads the rows most. Automatic: all.
  std::optional<Index> dimensions{};
  /// The `Mahalanobis` metric to stay near. Empty is the Euclidean distance of the scaled rows.
  std::optional<StartingMetric> prior{};
  /// Bounds on the squared distance. Automatic: its 5th and 95th percentiles under the prior.
  std::optional<Margins> margins{};
  /// The slack penalty, which is multiplied by each pair's weight. A large value makes the bounds
  /// hard.
  double gamma = 1;
  /// Pairs to draw from `Labels`. Automatic: two for each row.
  std::optional<Index> pairs{};
  /// The most sweeps over the pairs.
  Index steps = 100;
  /// It has converged when a sweep changes the dual variables by less than this share.
  double tolerance = 1e-3;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;
  /// Your own `PairLoss`, in place of `margins`. L-BFGS then minimises the divergence plus `gamma`
  /// times the sum of the pairs' losses, with `steps` and `tolerance` as in `Mmc`.
  std::optional<AnyPairLoss> pair_loss{};

  /// A sweep costs pairs x inputs^2, on one thread. Throws OptionError or DataError.
  template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Supervision& supervision,
                                                            const Control& control = {}) const;
};

namespace detail {

/// Cyclic Bregman projections, in coordinates where the prior is the identity. For a pair with the
/// difference v, p = v'M v, and s = 1 if it is similar and else -1, Algorithm 1 of the paper is
///
///   alpha = min(dual, s gamma / (gamma + 1) (1 / p - 1 / bound)),   dual -= alpha
///   bound /= 1 + s alpha bound / gamma
///   M += beta M v v'M,   beta = s alpha / (1 - s alpha p)
class BregmanProjector {
 public:
  /// Borrows the points.
  BregmanProjector(const Matrix<double>& points, std::vector<Pair> pairs, const Margins& margins,
                   double gamma)
      : points_(&points),
        pairs_(std::move(pairs)),
        gamma_(gamma),
        matrix_(Matrix<double>::Identity(points.cols(), points.cols())) {
    for (const Pair& pair : pairs_)
      states_.push_back({pair.similar ? margins.similar : margins.dissimilar, 0});
  }

  /// Projects onto each pair's bound in turn. Returns the relative change of the dual variables.
  double sweep(const StopToken& stop) {
    double change = 0;
    double size = 0;
    for (std::size_t c = 0; c < pairs_.size() && !stop.stop_requested(); ++c) {
      auto& [bound, dual] = states_[c];
      const double distance = measure(pairs_[c]);
      if (distance < 1e-12 * bound) continue;  // Rows that the prior cannot tell apart.
      const double sign = pairs_[c].similar ? 1 : -1;
      const double gamma = gamma_ * pairs_[c].weight;
      const double alpha = std::min(dual, sign * gamma / (gamma + 1) * (1 / distance - 1 / bound));
      dual -= alpha;
      change += std::abs(alpha);
      size += dual;
      if (alpha == 0) continue;
      bound /= 1 + sign * alpha * bound / gamma;
      const double beta = sign * alpha / (1 - sign * alpha * distance);
      for (Index i = 0; i < image_.size(); ++i)
        add_scaled(row_span(matrix_, i), beta * image_[i], values_of(image_));
    }
    return change > 0 ? change / std::max(size, change) : 0;
  }

  /// Whether every similar pair is closer than every dissimilar one.
  bool separates(const StopToken& stop) {
    std::array<double, 2> worst{largest<double>, 0};
    for (const Pair& pair : pairs_) {
      if (worst[1] >= worst[0] || stop.stop_requested()) return false;
      worst = pair.similar ? std::array{worst[0], std::max(worst[1], measure(pair))}
                           : std::array{std::min(worst[0], measure(pair)), worst[1]};
    }
    return worst[1] < worst[0];
  }

  [[nodiscard]] const Matrix<double>& matrix() const { return matrix_; }

 private:
  struct State {
    double bound;
    double dual;
  };

  /// The pair's squared distance. Leaves the matrix times its difference in `image_`.
  double measure(const Pair& pair) {
    difference_ = points_->row(pair.first) - points_->row(pair.second);
    image_.resize(difference_.size());
    for (Index i = 0; i < image_.size(); ++i)
      image_[i] = dot<double>(row_span(matrix_, i), values_of(difference_));
    return dot<double>(values_of(image_), values_of(difference_));
  }

  const Matrix<double>* points_;
  std::vector<Pair> pairs_;
  double gamma_;
  Matrix<double> matrix_;
  std::vector<State> states_;
  RowVector<double> difference_;
  RowVector<double> image_;
};

/// The 5th and 95th percentiles of the squared distance between distinct points.
template <Real S>
Margins percentile_margins(const Matrix<S>& points, Random random) {
  std::vector<double> distances;
  for (int draw = 0; draw < 20000; ++draw) {
    const Index first = random.below(points.rows());
    const double distance =
        (points.row(first) - points.row(random.below(points.rows()))).squaredNorm();
    if (distance > 0) distances.push_back(distance);
  }
  if (distances.empty()) fail<DataError>("rows: nearly all are at distance 0 under the prior");
  std::sort(distances.begin(), distances.end());
  return {distances[distances.size() / 20], distances[distances.size() * 19 / 20]};
}

template <Real S>
Matrix<double> prior_factor(const Itml& options, LinearFit<S>& fit) {
  return options.prior ? starting_factor(*options.prior, fit.rows())
                       : fit.axes().vectors * fit.rows().unit();
}

template <Real S>
Fitted<Mahalanobis<S>> minimise_own_loss(const AnyPairLoss& loss, const std::vector<Pair>& pairs,
                                         const Itml& options, LinearFit<S>& fit) {
  const Matrix<double> prior = prior_factor(options, fit);
  const Matrix<double> points = fit.points_along(prior);
  // The objective over gamma and the count of pairs, with the divergence taken per dimension.
  const double prior_weight = points.cols() / (options.gamma * std::ssize(pairs));
  const Matrix<double> root =
      minimise_over_factor(mean_pair_loss(loss, pairs), differences_of(points, pairs), prior_weight,
                           false, options, fit);
  return fit.finish_rotated(root, points, prior);
}

template <Real S>
Fitted<Mahalanobis<S>> project_onto(std::vector<Pair> pairs, const Itml& options,
                                    LinearFit<S>& fit) {
  const Control& control = fit.control();
  Report& report = fit.report();

  const Matrix<double> prior = prior_factor(options, fit);
  const Matrix<double> points = fit.points_along(prior);
  const Margins margins =
      options.margins ? *options.margins : percentile_margins(points, Random(control.seed));
  if (!options.margins)
    report.chosen.insert(
        {{"margins.similar", margins.similar}, {"margins.dissimilar", margins.dissimilar}});

  BregmanProjector projector(points, std::move(pairs), margins, options.gamma);
  fit.iterate(options.steps, "projecting",
              [&] { return projector.sweep(control.stop) <= options.tolerance; });
  check_finite(projector.matrix(), "the learned matrix");
  if (projector.separates(control.stop)) report.stop_reason = StopReason::nothing_violated;
  if (projector.matrix().isIdentity(0)) warn_unchanged(report);

  fit.renew_grace();
  return fit.finish_rotated(symmetric_eigen(projector.matrix(), fit.workers()).scaled_vectors(0.5),
                            points, prior);
}

template <Real S>
Fitted<Mahalanobis<S>> fit_itml(const Itml& options, const Rows<S>& rows,
                                LabelsOr<Pair> supervision, const Control& control) {
  check_positive(options.gamma, "Itml::gamma");
  check_at_least(options.pairs, 2, "Itml::pairs");
  check_at_least(options.steps, 0, "Itml::steps");
  check_at_least(options.tolerance, 0, "Itml::tolerance");
  if (options.margins && options.pair_loss)
    fail<OptionError>("Itml::margins and Itml::pair_loss are both set; give one");
  if (options.margins) {
    check_margins(*options.margins);
    check_positive(options.margins->similar, "margins.similar");
  }
  LinearFit<S> fit(options, rows, control);
  std::vector<Pair> pairs =
      comparisons_for<Pair>(supervision, options.pairs, 2 * rows.rows(), "pairs", fit);
  return fit.run([&] {
    return options.pair_loss ? minimise_own_loss(*options.pair_loss, pairs, options, fit)
                             : project_onto(std::move(pairs), options, fit);
  });
}

}  // namespace detail

template <RowData X, SupervisionOf<Labels, Pairs> Supervision>
Fitted<Mahalanobis<typename X::Scalar>> Itml::fit(const X& rows, const Supervision& supervision,
                                                  const Control& control) const {
  const detail::KindOf<Supervision>& known = supervision;
  return detail::fit_itml(*this, detail::Rows(rows), &known, control);
}

}  // namespace mensura
