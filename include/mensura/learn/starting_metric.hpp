#pragma once

#include <mensura/metric/mahalanobis.hpp>
#include <mensura/train/training_rows.hpp>

namespace mensura {

/// A copy of a model, of either precision, for a learner to start from.
class StartingMetric {
 public:
  template <Bundled M>
  StartingMetric(const M& model) : bundle_(model.to_bundle()) {}  // NOLINT(*-explicit-*)

  [[nodiscard]] const Bundle& bundle() const { return bundle_; }

 private:
  Bundle bundle_;
};

namespace detail {

/// The factor of a starting `Mahalanobis`, in the coordinates in which a learner sees `rows`.
template <Real S>
Matrix<double> starting_factor(const StartingMetric& start, const TrainingRows<S>& rows) {
  Matrix<double> factor = Mahalanobis<double>::from_bundle(start.bundle()).factor();
  check_columns(rows.cols(), factor.cols(), "rows");
  for (Index j = 0; j < factor.cols(); ++j) {
    const double scale = rows.scaler().scale()[j];
    factor.col(j) *= scale > 0 ? rows.unit() / scale : 0;
  }
  return factor;
}

}  // namespace detail
}  // namespace mensura
