#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/rows.hpp>
#include <mensura/numeric/sparse_product.hpp>

// k-means, by inner products. So the points should lie about the origin, at a moderate size.

namespace mensura::detail {

/// Calls `visit(i, gains)` for each point x, on any thread, with x.c - |c|^2 / 2 for each centre c.
/// That is (|x|^2 - |x - c|^2) / 2.
template <Real S, std::invocable<Index, std::span<S>> Visit>
void compare_with_centres(const Points<S>& points, const Matrix<S>& centres, const Workers& workers,
                          const Visit& visit) {
  const Packed<S> packed(centres.transpose());
  const std::vector<double> no_offset(padded<S>(centres.rows()), 0);
  std::vector<S> half_norms(centres.rows());
  for (Index c = 0; c < centres.rows(); ++c)
    half_norms[c] = squared_length(row_span(centres, c)) / 2;
  for_each_block(points.rows(), rows_per_block, workers, [&](Block block) {
    Scratch<S> products(block.size, centres.rows());
    points.sparse ? multiply(*points.sparse, block, packed, no_offset, *products)
                  : multiply(points.dense.middleRows(block.first, block.size), packed, *products);
    for (Index i = 0; i < block.size; ++i) {
      add_scaled(row_span(*products, i), -1, half_norms);
      visit(block.first + i, row_span(*products, i));
    }
  });
}

template <Real S>
std::vector<Index> nearest_centres(const Points<S>& points, const Matrix<S>& centres,
                                   const Workers& workers) {
  std::vector<Index> nearest(points.rows());
  compare_with_centres(points, centres, workers, [&](Index i, std::span<S> gains) {
    // Not std::max_element, in which each step waits to load the best of the step before.
    S best = gains[0];
    for (Index c = 1; c < centres.rows(); ++c) {
      if (!(gains[c] > best)) [[likely]]
        continue;
      best = gains[c];
      nearest[i] = c;
    }
  });
  return nearest;
}

/// Moves each centre to the mean of its points. One that has none stays where it is.
template <Real S>
void move_to_means(const Points<S>& points, std::span<const Index> assigned, Matrix<S>& centres) {
  Matrix<double> sums = Matrix<double>::Zero(centres.rows(), centres.cols());
  std::vector<Index> members(centres.rows(), 0);
  for (Index i = 0; i < points.rows(); ++i) {
    const std::span<double> sum = row_span(sums, assigned[i]);
    ++members[assigned[i]];
    if (points.sparse) {
      for (const auto [column, value] : points.sparse->row(i)) sum[column] += value;
    } else {
      as_row(sum) += points.dense.row(i).template cast<double>();
    }
  }
  for (Index c = 0; c < centres.rows(); ++c) {
    if (members[c] > 0)
      centres.row(c) = (sums.row(c) / static_cast<double>(members[c])).template cast<S>();
  }
}

struct Assignment {
  std::vector<Index> centres;  ///< Of each point.
  Index rounds = 0;
  bool has_converged = false;
};

/// Lloyd's iteration. It leaves each centre at the mean of its points.
template <Real S>
Assignment lloyd(const Points<S>& points, Matrix<S>& centres, Index most_rounds,
                 const Workers& workers) {
  Assignment result;
  for (; result.rounds < most_rounds; ++result.rounds) {
    std::vector<Index> nearest = nearest_centres(points, centres, workers);
    result.has_converged = nearest == result.centres;
    if (result.has_converged) break;
    result.centres = std::move(nearest);
    move_to_means(points, result.centres, centres);
  }
  return result;
}

/// `count` of the points, by greedy k-means++ (Arthur and Vassilvitskii, 2007): each is the best of
/// a few, drawn with odds of their squared distance from those before.
template <Real S>
Matrix<S> kmeans_plus_plus(const Points<S>& points, Index count, Random& random,
                           const Workers& workers) {
  std::vector<Index> chosen;
  std::vector<double> squares(points.rows(), largest<double>);  // To the nearest chosen.
  std::vector<double> sums(points.rows());
  std::vector<Index> candidates{random.below(points.rows())};
  while (std::ssize(chosen) < count) {
    Matrix<double> after(points.rows(), std::ssize(candidates));
    compare_with_centres(
        points, points.select(candidates).matrix(), workers, [&](Index i, std::span<S> gains) {
          const double own = points.sparse ? sum_of_squares(points.sparse->row(i))
                                           : squared_length(row_span(points.dense, i));
          for (Index c = 0; c < after.cols(); ++c)
            after(i, c) = std::clamp(own - 2 * gains[c], 0.0, squares[i]);
        });
    std::vector<double> totals(candidates.size(), 0);
    for (Index i = 0; i < points.rows(); ++i) add_scaled<double>(totals, 1, row_span(after, i));
    const Index best = std::min_element(totals.begin(), totals.end()) - totals.begin();
    chosen.push_back(candidates[best]);
    for (Index i = 0; i < points.rows(); ++i) squares[i] = after(i, best);
    std::partial_sum(squares.begin(), squares.end(), sums.begin());
    candidates.resize(2 + static_cast<Index>(std::log(count)));
    for (Index& row : candidates)
      row = std::upper_bound(sums.begin(), sums.end() - 1, random.uniform() * sums.back()) -
            sums.begin();
  }
  return points.select(chosen).matrix();
}

/// `count` centres after a few rounds from randomly drawn points, of which there are at least as
/// many.
template <Real S>
Matrix<S> kmeans(const Points<S>& points, Index count, Random& random, const Workers& workers) {
  Matrix<S> centres = points.select(random.sample(points.rows(), count)).matrix();
  lloyd(points, centres, 10, workers);
  return centres;
}

}  // namespace mensura::detail
