#pragma once

#include <mensura/data/targets.hpp>
#include <mensura/metric/mahalanobis.hpp>

namespace mensura {

/// Targets Y with Y Y' = `similarities`, a symmetric rows x rows matrix, so that `Rkml` learns to
/// give those similarities. Costs rows cubed. Throws as `Mahalanobis::from_matrix` does.
template <DenseRows X>
Targets targets_from_similarities(const X& similarities,
                                  Indefinite indefinite = Indefinite::reject) {
  return Targets(
      Mahalanobis<double>::from_matrix(similarities, indefinite).scaled_factor().transpose(),
      Targets::Origin::zero);
}

}  // namespace mensura
