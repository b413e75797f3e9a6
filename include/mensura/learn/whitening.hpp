#pragma once

#include <numeric>
#include <optional>

#include <mensura/learn/linear_fit.hpp>

namespace mensura {

/// Principal components, each scaled to variance 1. It needs no supervision.
struct Whitening {
  /// The output dimension. Automatic: the rank of the rows.
  std::optional<Index> dimensions{};
  /// False leaves the components their own variances: plain PCA.
  bool whiten = true;
  /// From 0 to 1: how far each variance moves towards their mean before it is divided by.
  double shrinkage = 0;
  /// How the columns are scaled before learning. Automatic: standardised, unless the rows are
  /// sparse.
  Scaling scaling = Scaling::automatic;

  /// Costs rows x inputs x dimensions. Throws OptionError or DataError.
  template <RowData X>
  [[nodiscard]] Fitted<Mahalanobis<typename X::Scalar>> fit(const X& rows,
                                                            const Control& control = {}) const;

  /// Ignores the labels, so that it can stand beside learners that use them.
  template <RowData X>
  [[nodiscard]] auto fit(const X& rows, const Labels& labels, const Control& control = {}) const {
    detail::check_one_per_row(labels.size(), rows.rows(), "labels");
    return fit(rows, control);
  }
};

namespace detail {

template <Real S>
Fitted<Mahalanobis<S>> fit_whitening(const Whitening& options, const Rows<S>& rows,
                                     const Control& control) {
  check_between(options.shrinkage, 0, 1, "Whitening::shrinkage");
  LinearFit<S> fit(options, rows, control);
  return fit.run([&] {
    Eigenpairs kept = fit.axes(options.dimensions);
    kept = kept.top(fit.output_count(kept.values.size()));
    if (!options.whiten) {
      scale(values_of(kept.vectors), fit.rows().unit());
      return fit.finish(kept.vectors);
    }
    const std::span variances = values_of(kept.values);
    const double mean = std::accumulate(variances.begin(), variances.end(), 0.0) / variances.size();
    for (double& variance : variances) variance = std::lerp(variance, mean, options.shrinkage);
    return fit.finish(kept.scaled_vectors(-0.5));
  });
}

}  // namespace detail

template <RowData X>
Fitted<Mahalanobis<typename X::Scalar>> Whitening::fit(const X& rows,
                                                       const Control& control) const {
  return detail::fit_whitening(*this, detail::Rows(rows), control);
}

}  // namespace mensura
