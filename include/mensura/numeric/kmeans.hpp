#pragma once

#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/core/rows.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// For each point, the index of its nearest centre.
template <Real S>
std::vector<Index> nearest_centres(const Matrix<S>& points, const Matrix<S>& centres,
                                   const Workers& workers) {
  const Packed<S> packed(centres.transpose());
  std::vector<S> half_norms(centres.rows());
  for (Index c = 0; c < centres.rows(); ++c)
    half_norms[c] = squared_length(row_span(centres, c)) / 2;
  std::vector<Index> nearest(points.rows());
  for_each_block(points.rows(), rows_per_block, workers, [&](Block block) {
    Scratch<S> products(block.size, centres.rows());
    multiply(points.middleRows(block.first, block.size), packed, *products);
    for (Index i = 0; i < block.size; ++i) {
      const std::span<S> row = row_span(*products, i);
      add_scaled(row, -1, half_norms);
      nearest[block.first + i] = std::max_element(row.begin(), row.end()) - row.begin();
    }
  });
  return nearest;
}

/// `count` centres by Lloyd's iteration from randomly drawn points. `count` is at most the number
/// of points, and a centre that loses all its points stays where it is.
template <Real S>
Matrix<S> kmeans(const Matrix<S>& points, Index count, Random& random, const Workers& workers) {
  constexpr int most_rounds = 10;
  Matrix<S> centres = Rows(points).gather(random.sample(points.rows(), count));
  std::vector<Index> assigned;
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<Index> nearest = nearest_centres(points, centres, workers);
    if (nearest == assigned) break;
    assigned = std::move(nearest);
    std::vector<S> members(count, 0);
    for (Index i = 0; i < points.rows(); ++i) {  // A running mean, which its first point resets.
      const std::span<S> centre = row_span(centres, assigned[i]);
      const S share = 1 / ++members[assigned[i]];
      if (share == 1) std::ranges::copy(row_span(points, i), centre.begin());
      for (Index j = 0; j < points.cols(); ++j) centre[j] += (points(i, j) - centre[j]) * share;
    }
  }
  return centres;
}

}  // namespace mensura::detail
