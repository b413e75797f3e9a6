#pragma once

#include <mensura/core/labels.hpp>

namespace mensura {

/// The share of rows, from 0 to 1, whose two labels differ. Throws DataError if there are no
/// labels or the lengths differ.
inline double error_rate(const Labels& predicted, const Labels& truth) {
  detail::check_one_per_row(truth.size(), predicted.size(), "truth");
  if (truth.size() == 0) detail::fail<DataError>("truth: there are no labels");
  Index wrong = 0;
  for (Index row = 0; row < truth.size(); ++row) wrong += predicted[row] == truth[row] ? 0 : 1;
  return static_cast<double>(wrong) / static_cast<double>(truth.size());
}

}  // namespace mensura
