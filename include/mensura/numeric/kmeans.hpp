#pragma once

#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/core/rows.hpp>
#include <mensura/numeric/product.hpp>

namespace mensura::detail {

/// For each point, the index of its nearest centre.
template <Real S>
std::vector<Index> nearest_centres(const Matrix<S>& points, const Matrix<S>& centres, int threads) {
  const Packed<S> packed(centres.transpose());
  const RowVector<S> half_norms = centres.rowwise().squaredNorm().transpose() / 2;
  std::vector<Index> nearest(points.rows());
  for_each_block(points.rows(), rows_per_block, threads, [&](Block block) {
    Scratch<S> products(block.size, centres.rows());
    multiply(points.middleRows(block.first, block.size), packed, *products);
    for (Index i = 0; i < block.size; ++i) {
      (half_norms - products->row(i)).minCoeff(&nearest[block.first + i]);
    }
  });
  return nearest;
}

/// `count` centres by Lloyd's iteration from randomly drawn points. `count` is at most the number
/// of points, and a centre that loses all its points stays where it is.
template <Real S>
Matrix<S> kmeans(const Matrix<S>& points, Index count, Random& random, int threads) {
  constexpr int most_rounds = 10;
  Matrix<S> centres = Rows(points).gather(random.sample(points.rows(), count));
  std::vector<Index> assigned;
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<Index> nearest = nearest_centres(points, centres, threads);
    if (nearest == assigned) break;
    assigned = std::move(nearest);
    std::vector<S> members(count, 0);
    for (Index i = 0; i < points.rows(); ++i) {  // A running mean, which its first point resets.
      auto centre = centres.row(assigned[i]);
      if (++members[assigned[i]] == 1) centre = points.row(i);
      centre += (points.row(i) - centre) / members[assigned[i]];
    }
  }
  return centres;
}

}  // namespace mensura::detail
