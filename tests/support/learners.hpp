#pragma once

#include <string>
#include <vector>

#include <mensura/mensura.hpp>

#include "learners/all.hpp"
#include "support/helpers.hpp"

namespace mensura::test {

/// A learner in the suites that every learner must pass.
template <Real S>
struct TestedLearner : AnyLearner<S> {
  std::string name;
  bool uses_labels;  ///< False also for a setting too small for a thousand classes.
};

template <Real S>
TestedLearner<S> tested(std::string name, const AnyLearner<S>& learner, bool uses_labels = true) {
  return {learner, std::move(name), uses_labels};
}

/// `Mlkr` with a target that tells classes apart.
struct MlkrOnLabels {
  template <Real S>
  [[nodiscard]] auto fit(const Matrix<S>& x, const Labels& y, const Control& control) const {
    return Mlkr{.steps = 60}.fit(
        x, Targets(std::vector<double>(y.codes().begin(), y.codes().end())), control);
  }
};

/// Every learner, with few enough steps for a quick test. A new learner gets a line here.
template <Real S>
std::vector<TestedLearner<S>> all_learners() {
  return {
      tested<S>("Cdml", Cdml{.steps = 60}),
      tested<S>("Cdml, degree 3, hinge",
                Cdml{.curves = 8, .degree = 3, .loss = Cdml::Loss::squared_hinge, .steps = 60}),
      tested<S>("Cdml, degree 5", Cdml{.curves = 6, .degree = 5, .steps = 30}, false),
      tested<S>("Nca", Nca{.steps = 60}),
      tested<S>("Lmnn", Lmnn{.rounds = 2, .steps = 40}),
      tested<S>("Mlkr", MlkrOnLabels{}, false),
      tested<S>("Itml", Itml{.steps = 10}),
      tested<S>("Mmc", Mmc{}),
      tested<S>("Mmc, diagonal", Mmc{.diagonal = true}),
      tested<S>("Sdml", Sdml{}),
      tested<S>("Lsml", Lsml{}),
      tested<S>("Scml", Scml{.basis_size = 40, .anchors = 100}),
      tested<S>("Lfda", Lfda{}),
      tested<S>("Rca", Rca{}),
      tested<S>("Kissme", Kissme{}),
      tested<S>("Whitening", Whitening{.shrinkage = 0.5}, false),
      tested<S>("Rkml", Rkml{.landmarks = 100}),
      tested<S>("Rkml, rank 10",
                Rkml{.landmarks = 40, .rank = 10, .landmark_choice = LandmarkChoice::kmeans},
                false),
      tested<S>("Rkml, exponential", Rkml{.kernel = Kernel::exponential(), .landmarks = 50}, false),
      tested<S>("AdaptiveRkml", AdaptiveRkml{.landmarks = 100}),
      tested<S>("AdaptiveRkml, Laplacian",
                AdaptiveRkml{.kernel = Kernel::laplacian(), .landmarks = 50}, false),
      tested<S>("Network", Network{.width = 16, .epochs = 10}, false),
      tested<S>("Auto", Auto{.effort = 0.1}),
      tested<S>("Nystrom", Nystrom{.landmarks = 50}, false),
      tested<S>("Nystrom, then Cdml",
                Pipeline{Nystrom{.landmarks = 30}, Cdml{.steps = 30, .scaling = Scaling::uniform}},
                false),
  };
}

}  // namespace mensura::test
