#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include <mensura/core/report.hpp>
#include <mensura/data/scaling.hpp>

namespace mensura::detail {

/// A column whose values are so many times the usual size is no word, and would rule the cosine.
inline constexpr double outsized_column_factor = 10;

/// Weights for the columns of sparse rows, which are taken for those of text.
///
/// Whole numbers are counts, and get the inverse document frequency 1 + log((1 + n) / (1 + n_j)).
/// Other values are taken to be weighted already. A column whose values are over 10 times the usual
/// size has another unit, and is brought down to that size.
template <Real S>
Scaler<S> text_weights(const SparseBlock<S>& rows, Report& report) {
  std::vector<double> counts(rows.cols(), 0);
  std::vector<double> sizes(rows.cols(), 0);  // The mean magnitude of each column's non-zeros.
  bool are_counts = true;
  for (const auto [column, value] : rows.entries()) {
    sizes[column] += (std::abs(value) - sizes[column]) / ++counts[column];
    are_counts = are_counts && value > 0 && value == std::floor(value);
  }
  std::vector<double> used = sizes;
  std::erase(used, 0);
  const auto middle = used.begin() + std::ssize(used) / 2;
  std::nth_element(used.begin(), middle, used.end());

  RowVector<S> weights(rows.cols());
  Index large = 0;
  for (Index j = 0; j < rows.cols(); ++j) {
    const double rarity = are_counts ? 1 + std::log((1.0 + rows.rows()) / (1 + counts[j])) : 1;
    const bool is_large = sizes[j] > outsized_column_factor * *middle;
    large += is_large ? 1 : 0;
    weights[j] = static_cast<S>(is_large ? rarity * *middle / sizes[j] : rarity);
  }
  report.notes.push_back(
      concat("the rows are sparse, so the untrained metric is their cosine",
             are_counts ? ", with their counts weighted by inverse document frequency" : ""));
  if (large > 0)
    report.notes.push_back(concat("columns with values over ", outsized_column_factor,
                                  " times the usual size, which were scaled down: ", large));
  return {RowVector<S>::Zero(rows.cols()), std::move(weights)};
}

}  // namespace mensura::detail
