#pragma once

#include <functional>
#include <string>
#include <vector>

#include <mensura/mensura.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

/// A learner behind one signature, for the suites that every learner must pass.
template <Real S>
struct TestedLearner {
  std::string name;
  std::function<Fitted<AnyMetric<S>>(const Matrix<S>&, const Labels&, const Control&)> run;
  bool uses_labels = true;  ///< False also for a setting too small for a thousand classes.

  [[nodiscard]] Fitted<AnyMetric<S>> fit(const Matrix<S>& x, const Labels& y,
                                         const Control& control = {}) const {
    return run(x, y, control);
  }
};

template <Real S, class L>
TestedLearner<S> tested(std::string name, const L& learner, bool uses_labels = true) {
  return {std::move(name),
          [learner](const Matrix<S>& x, const Labels& y, const Control& control) {
            auto [metric, report] = learner.fit(x, y, control);
            return Fitted<AnyMetric<S>>{std::move(metric), std::move(report)};
          },
          uses_labels};
}

/// Every learner, with few enough steps for a quick test. A new learner gets a line here.
template <Real S>
std::vector<TestedLearner<S>> all_learners() {
  return {
      tested<S>("Cdml", Cdml{.steps = 60}),
      tested<S>("Cdml, degree 3, hinge",
                Cdml{.curves = 8, .degree = 3, .loss = Cdml::Loss::squared_hinge, .steps = 60}),
      tested<S>("Rkml", Rkml{.landmarks = 100}),
      tested<S>("Rkml, rank 10",
                Rkml{.landmarks = 40, .rank = 10, .landmark_choice = LandmarkChoice::kmeans},
                false),
      tested<S>("Nystrom", Nystrom{.landmarks = 50}, false),
      tested<S>("Nystrom, then Cdml",
                Pipeline{Nystrom{.landmarks = 30}, Cdml{.steps = 30, .scaling = Scaling::uniform}},
                false),
  };
}

}  // namespace mensura::test
