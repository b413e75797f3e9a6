#pragma once

#include <variant>
#include <vector>

#include <mensura/regress/ridge.hpp>
#include <mensura/split/splitter.hpp>

// Generalised cross-validation leaves out one row at a time. Among rows in groups or in order, a
// row's relatives then predict it, and the ridge comes out too weak. So there a fold judges it.

namespace mensura::detail {

/// The rows of that fold, ascending; none unless the rows are known to be related.
template <Real S>
std::vector<Index> rows_to_judge_by(const Rows<S>& rows, RegressionTargets targets,
                                    std::uint64_t seed) {
  const Relations& relations = provenance_of(rows).relations;
  if (relations.groups.empty() && relations.order.empty()) return {};
  const Labels classes =
      std::visit([](const auto* given) -> Labels { return strata_of(*given); }, targets);
  const Split split = make_folds(relations, classes, 5, seed).split(0);
  return split.train.size() < split.test.size() ? std::vector<Index>() : split.test;
}

/// The sums of these few of the `rows`.
template <Real S>
RegressionSums sums_of_some(const NystromBasis<S>& basis, const Rows<S>& rows,
                            const std::vector<Index>& some, const TargetCoder::Reader& read_target,
                            Index target_columns, const Control& control) {
  RegressionSums sums(basis.size());
  sums.widen(target_columns);
  accumulate(basis, rows_at(rows, some),
             [&](Index row, TargetRow& out) { read_target(some[row], out); }, RowOrder::given, sums,
             {.threads = control.threads, .stop = control.stop});
  return sums;
}

struct RidgeTrial {
  double ridge;
  double score;
};

/// The ridge with the least squared error on the rows `held_out`, which are among `all`. For the
/// coefficients B of the other rows, that error is |Y|^2 - 2 tr(B Z'Y) + tr(B Z'Z B').
template <Real T>
RidgeTrial best_ridge_on(const RegressionSums& held_out, RegressionSums all,
                         const Matrix<T>* projection, const Workers& workers) {
  all.gram -= held_out.gram;
  std::array<Matrix<T>, 2> cross{all.cross - held_out.cross, held_out.cross};
  for (Matrix<T>& each : cross) {
    if (projection != nullptr) each = product(projection->transpose(), each, workers);
  }
  const Matrix<T> gram = held_out.gram.selfadjointView<Eigen::Lower>();
  const double mean_square = all.gram.trace() / (all.rows - held_out.rows);
  const RidgeSolver solver(all, projection, workers);
  return minimise_on_log_grid(mean_square, 3, 8, [&](double ridge) -> RidgeTrial {
    const Matrix<T> inverse = solver.inverse_factor(ridge);
    const Matrix<T> b = product(product(cross[0], inverse.transpose(), workers), inverse, workers);
    const double error =
        held_out.target_squares + b.cwiseProduct(product(b, gram, workers) - 2 * cross[1]).sum();
    return {ridge, std::max(error, 0.0) / held_out.rows};
  });
}

}  // namespace mensura::detail
