#pragma once

#include <cmath>

#include <mensura/data/targets.hpp>
#include <mensura/numeric/linear_algebra.hpp>

namespace mensura {

/// The root of the mean, over all rows and targets, of the squared difference. Throws DataError if
/// there are no rows, the shapes differ, or a prediction is not finite.
template <DenseRows X>
double root_mean_square_error(const X& predicted, const Targets& truth) {
  Matrix<double> errors = detail::Rows(predicted, "predicted").read_all().template cast<double>();
  detail::check_one_per_row(truth.size(), errors.rows(), "truth");
  if (truth.size() == 0) detail::fail<DataError>("truth: there are no targets");
  if (errors.cols() != truth.values().cols())
    detail::fail<DataError>("truth: has ", truth.values().cols(), " targets, and the prediction ",
                            errors.cols());
  errors -= truth.values();
  return detail::length(detail::values_of(errors)) / std::sqrt(errors.size());
}

}  // namespace mensura
