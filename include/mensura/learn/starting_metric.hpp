#pragma once

#include <mensura/metric/mahalanobis.hpp>
#include <mensura/prepare/training_rows.hpp>

namespace mensura {

/// A copy of a model, of either precision, for a learner to start from.
class StartingMetric {
 public:
  /// Copies the parameters of `model`.
  template <Bundled M>
  StartingMetric(const M& model) : bundle_(model.to_bundle()) {}  // NOLINT(*-explicit-*)

  /// Those parameters.
  [[nodiscard]] const Bundle& bundle() const& { return bundle_; }
  MENSURA_COPY_IF_TEMPORARY(bundle)

 private:
  Bundle bundle_;
};

namespace detail {

/// The factor of a starting `Mahalanobis`, in the coordinates in which a learner sees `rows`.
template <Real S>
Matrix<double> starting_factor(const StartingMetric& start, const TrainingRows<S>& rows) {
  // Read from the bundle, so that a fit in float need not compile a model in double.
  check_kind(start.bundle(), Mahalanobis<S>::kind);
  Matrix<double> factor = start.bundle().numbers<double>("factor");
  const Matrix<double> theirs = start.bundle().numbers<double>("scale", 1);
  check_columns(rows.cols(), factor.cols(), "rows");
  check_columns(theirs.cols(), factor.cols(), "scale");
  for (Index i = 0; i < factor.rows(); ++i) {
    for (Index j = 0; j < factor.cols(); ++j) {
      const double ours = rows.scaler().scale()[j];
      factor(i, j) *= ours > 0 ? theirs(j) * (rows.unit() / ours) : 0;
    }
  }
  return factor;
}

}  // namespace detail
}  // namespace mensura
