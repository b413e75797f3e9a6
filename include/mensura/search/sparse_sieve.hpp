#pragma once

#include <span>
#include <vector>

#include <mensura/search/nearest_list.hpp>
#include <mensura/search/space.hpp>

namespace mensura::detail {

/// The squared distances from some sparse queries to one sparse point after another, as
/// |q|^2 + |r|^2 - 2 q.r. An inverted index of the queries gives the products, in time that follows
/// the columns which the point shares with them.
template <Real S>
class SparseQueries {
 public:
  explicit SparseQueries(const SparseBlock<S>& queries)
      : by_column_(queries.transposed()), products_(queries.rows()) {
    for (Index i = 0; i < queries.rows(); ++i)
      squared_lengths_.push_back(sum_of_squares(queries.row(i)));
  }

  /// Calls `visit(query, squared distance, a bound on its rounding error)` for each query. These
  /// two are not finite if the squares overflow.
  template <std::invocable<Index, double, double> Visit>
  void compare_with(SparseRow<S> point, const Visit& visit) {
    std::ranges::fill(products_, 0);
    add_inner_products(point, by_column_, products_);
    const double own = sum_of_squares(point);
    const double rounding =
        static_cast<double>(by_column_.nonzeros() + point.size() + 8) * epsilon<double>;
    for (Index i = 0; i < std::ssize(products_); ++i) {
      const double both = own + squared_lengths_[i];
      visit(i, both - 2 * products_[i], rounding * both + 1e-290);
    }
  }

 private:
  SparseBlock<S> by_column_;
  std::vector<double> squared_lengths_;
  std::vector<double> products_;
};

/// Calls `measure(i, j)` for each of `points` that may be in reach of list i.
template <Real S, std::invocable<Index, Index> Measure>
void sift_sparse(SparseQueries<S>& queries, const SparseBlock<S>& points,
                 std::span<const NearestList<S>> lists, const Measure& measure) {
  for (Index j = 0; j < points.rows(); ++j) {
    queries.compare_with(points.row(j), [&](Index i, double squared, double error) {
      // A measured distance has its own rounding.
      const double reach = 1.001 * lists[i].reach() + std::numeric_limits<S>::min();
      if (reach > 1e150 || !is_finite(error) || squared - error <= square(reach)) measure(i, j);
    });
  }
}

}  // namespace mensura::detail
