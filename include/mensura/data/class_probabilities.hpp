#pragma once

#include <string>
#include <vector>

#include <mensura/data/labels.hpp>

namespace mensura {

/// How likely each class is, for each of some rows.
struct ClassProbabilities {
  std::vector<std::string> classes{};  ///< The class of each column of `values`.
  Matrix<double> values{};             ///< rows x classes. Each row sums to 1.
  Labels predicted{};                  ///< For each row, a class that no other is likelier than.

  /// The probability of the class that is predicted for `row`.
  [[nodiscard]] double confidence(Index row) const {
    detail::check_row_index(row, values.rows(), "confidence");
    return std::ranges::max(detail::row_span(values, row));
  }
};

}  // namespace mensura
