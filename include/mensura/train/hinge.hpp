#pragma once

#include <algorithm>

#include <mensura/core/check.hpp>

namespace mensura {

/// The squared hinge on a pair's squared distance D: max(0, D - similar)^2 for a similar pair, and
/// max(0, dissimilar - D)^2 for a dissimilar one.
struct Margins {
  double similar = 2;     ///< A similar pair should have at most this squared distance.
  double dissimilar = 8;  ///< A dissimilar pair should have at least this one.
};

namespace detail {

inline void check_margins(const Margins& margins) {
  check_at_least(margins.similar, 0, "margins.similar");
  check_positive(margins.dissimilar, "margins.dissimilar");
  check_at_least(margins.dissimilar, margins.similar, "margins.dissimilar");
}

/// Half the hinge's slope in D; its square is the loss.
inline double hinge_excess(const Margins& margins, double squared_distance, bool similar) {
  return similar ? std::max(0.0, squared_distance - margins.similar)
                 : std::min(0.0, squared_distance - margins.dissimilar);
}

/// The D that parts pairs taken for similar from pairs taken for dissimilar.
inline double hinge_threshold(const Margins& margins) {
  return (margins.similar + margins.dissimilar) / 2;
}

}  // namespace detail
}  // namespace mensura
