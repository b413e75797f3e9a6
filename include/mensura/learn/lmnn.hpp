#pragma once

#include <optional>

#include <mensura/learn/linear_fit.hpp>
#include <mensura/metric/euclidean.hpp>
#include <mensura/search/neighbour_index.hpp>
#include <mensura/train/margin_objective.hpp>

namespace mensura {

/// Large margin nearest neighbour (Weinberger and Saul, 2009): draws each row's nearest class-mates
/// in, and pushes rows of other classes a margin beyond them.
struct Lmnn {
  /// The output dimension. Automatic: the rank of the rows.
  std::optional<Index> dimensions{};
  /// Target neighbours of each row, found once, by the Euclidean distance of the scaled rows.
  Index k = 3;
  /// From 0 to 1: the weight of pushing, against 1 minus this for pulling.
  double push = 0.5;
  std::optional<Index> steps{};
  /// Rows per step.
  std::optional<Index> batch_size{};
  /// A factor on the step size.
  double learning_rate = 1;
  /// The length of a random vector added to each row in each step, as a share of the rows' own.
  double noise = 0;
  Scaling scaling = Scaling::standardize;

  /// Finding the targets costs rows x class size x inputs; a step, as for `Nca`.
  /// Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows, const Labels& labels,
                                                            const Control& control = {}) const;
};

namespace detail {

template <Real S>
Fitted<Mahalanobis<S>> fit_lmnn(const Lmnn& options, const Rows<S>& rows, const Labels& labels,
                                const Control& control) {
  check_between(options.k, 1, 1000, "Lmnn::k");
  check_between(options.push, 0, 1, "Lmnn::push");
  LinearFit<S> fit(options, rows, control);
  check_class_mates(labels, rows, fit.report());
  const TrainingPlan plan = fit.plan(options, 50);

  Matrix<Index> targets = Matrix<Index>::Constant(labels.size(), options.k, -1);
  double total_distance = 0;
  for (const std::vector<Index>& members : labels.rows_by_class()) {
    const NeighbourIndex index(Euclidean<S>(rows.cols()), fit.rows().gather(members), control);
    const auto [ids, distances] = index.search_self(options.k, control);
    for (Index i = 0; i < ids.rows(); ++i) {
      for (Index j = 0; j < ids.cols(); ++j) targets(members[i], j) = members[ids(i, j)];
    }
    total_distance += distances.sum();
  }
  // The margin is 1, so that is about how far targets should start.
  const double mean_distance = total_distance / static_cast<double>((targets.array() >= 0).count());
  MarginObjective<S> objective(labels, std::move(targets), plan.batch_size, options.push);
  return fit.descend(objective, plan, 1 / std::max(mean_distance, 0.02));
}
MENSURA_PREBUILT(fit_lmnn);

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Lmnn::fit(const X& rows, const Labels& labels,
                                                  const Control& control) const {
  return detail::fit_lmnn(*this, detail::Rows(rows), labels, control);
}

}  // namespace mensura
