#pragma once

#include <optional>

#include <mensura/learn/linear_fit.hpp>

namespace mensura {

/// Relevant components analysis (Bar-Hillel and others, 2005): whitens the scatter within groups of
/// rows that are known to belong together. A row in no group gets a label of its own.
struct Rca {
  /// Keeps the directions of most total scatter per scatter within groups. Automatic: all.
  std::optional<Index> dimensions{};
  /// From 0 to 1: how far the scatter within groups moves towards the identity. Automatic:
  /// dimensions / (dimensions + samples).
  std::optional<double> shrinkage{};
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// Costs rows x inputs^2. Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows, const Labels& labels,
                                                            const Control& control = {}) const;
};

namespace detail {

template <Real S>
Fitted<Mahalanobis<S>> fit_rca(const Rca& options, const Rows<S>& rows, const Labels& labels,
                               const Control& control) {
  check_between(options.shrinkage, 0, 1, "Rca::shrinkage");
  LinearFit<S> fit(options, rows, control);
  check_class_mates(labels, fit.rows(), fit.report());
  return fit.run([&] {
    const Matrix<double> deviations = class_deviations(fit.points(), labels);
    const auto grouped =
        static_cast<double>(labels.size() - fit.report().count(Warning::Kind::singleton_classes));
    const double shrinkage = fit.shrinkage(
        options.shrinkage, static_cast<double>(labels.size() - count_filled_classes(labels)));
    const Matrix<double> within =
        product(deviations.transpose(), deviations, fit.workers()) / grouped;
    return fit.finish_along_axes(
        fit.discriminants({fit.axes().values.asDiagonal(), fit.shrunk(within, shrinkage)}).vectors);
  });
}

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Rca::fit(const X& rows, const Labels& labels,
                                                 const Control& control) const {
  return detail::fit_rca(*this, detail::Rows(rows), labels, control);
}

}  // namespace mensura
