#pragma once

#include <mensura/train/loop.hpp>

#include "support/helpers.hpp"

namespace mensura::test {

/// Checks one regularised batch's gradient against central differences in every parameter.
template <detail::TrainableMap Map>
void check_gradient(Map& map, detail::Objective<double>& objective,
                    const detail::TrainingRows<double>& rows) {
  const auto evaluate = [&](const Vector<double>& parameters) {
    Map copy = map;
    copy.parameters() = parameters;
    detail::Random random(1);
    objective.restart();
    detail::BatchEvaluator evaluator(copy, objective, rows, 1);
    const double loss = evaluator.evaluate(random, true).value;
    return std::pair(loss, evaluator.gradient());
  };
  // Off the start, where a first row has length 1 and its normalising would go unchecked.
  const Vector<double> at =
      map.parameters() + 0.05 * random_matrix<double>(map.parameters().size(), 1, 11);
  constexpr double step = 1e-6;
  Vector<double> differences(at.size());
  for (Index i = 0; i < at.size(); ++i) {
    const Vector<double> nudge = step * Vector<double>::Unit(at.size(), i);
    differences[i] = (evaluate(at + nudge).first - evaluate(at - nudge).first) / (2 * step);
  }
  CHECK(differences.norm() > 1e-3);
  CHECK(relative_error(Matrix<double>(evaluate(at).second), Matrix<double>(differences)) < 1e-6);
}

}  // namespace mensura::test
