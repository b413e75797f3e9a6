#pragma once

#include <functional>
#include <string>
#include <vector>

#include <mensura/mensura.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

/// A learner behind one signature, for the suites that every learner must pass.
template <Real S>
struct AnyLearner {
  std::string name;
  std::function<Fitted<AnyMetric<S>>(const Matrix<S>&, const Labels&, const Control&)> run;
  bool uses_labels = true;

  [[nodiscard]] Fitted<AnyMetric<S>> fit(const Matrix<S>& x, const Labels& y,
                                         const Control& control = {}) const {
    return run(x, y, control);
  }
};

template <Real S, class L>
AnyLearner<S> any_learner(std::string name, const L& learner, bool uses_labels = true) {
  return {std::move(name),
          [learner](const Matrix<S>& x, const Labels& y, const Control& control) {
            auto [metric, report] = learner.fit(x, y, control);
            return Fitted<AnyMetric<S>>{std::move(metric), std::move(report)};
          },
          uses_labels};
}

/// Every learner, with few enough steps for a quick test. A new learner gets a line here.
template <Real S>
std::vector<AnyLearner<S>> all_learners() {
  return {
      any_learner<S>("Cdml", Cdml{.steps = 60}),
      any_learner<S>(
          "Cdml, degree 3, hinge",
          Cdml{.curves = 8, .degree = 3, .loss = Cdml::Loss::squared_hinge, .steps = 60}),
  };
}

}  // namespace mensura::test
