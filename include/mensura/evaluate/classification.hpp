#pragma once

#include <mensura/core/labels.hpp>

namespace mensura {

/// The share of rows, from 0 to 1, whose two labels differ. A whole number may be spelled in one
/// way on each side, as 1 and 1.0. Throws DataError if there are no labels or the lengths differ.
inline double error_rate(const Labels& predicted, const Labels& truth) {
  detail::check_one_per_row(truth.size(), predicted.size(), "truth");
  if (truth.size() == 0) detail::fail<DataError>("truth: there are no labels");
  // Predictions may lack some classes, so 1.1 among them is no sign that 1.10 is not another.
  std::vector<std::string> names = truth.spelled_as(predicted).classes();
  for (Index c = 0; c < truth.class_count(); ++c) {
    const double value = detail::label_value(names[c]).value_or(0);
    if (value != std::floor(value)) names[c] = truth.classes()[c];
  }
  Index wrong = 0;
  for (Index row = 0; row < truth.size(); ++row)
    wrong += predicted[row] == names[truth.codes()[row]] ? 0 : 1;
  return static_cast<double>(wrong) / static_cast<double>(truth.size());
}

}  // namespace mensura
