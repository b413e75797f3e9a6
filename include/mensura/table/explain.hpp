#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/metric/any_metric.hpp>
#include <mensura/table/encoder.hpp>

namespace mensura {

/// Which of a metric's inputs belong to which of the user's columns.
class ColumnGroups {
 public:
  // NOLINTBEGIN(*-explicit-*)
  /// An input each, called "column 1" and so on.
  ColumnGroups() = default;
  /// An input each.
  ColumnGroups(const std::vector<std::string>& names) {
    for (const std::string& name : names)
      columns_.push_back({.name = name, .first = std::ssize(columns_), .width = 1});
  }
  ColumnGroups(const TableEncoder& encoder) : columns_(encoder.columns()) {}
  // NOLINTEND(*-explicit-*)

  /// Throws DataError if they do not cover so many `inputs`.
  [[nodiscard]] std::vector<EncodedColumn> over(Index inputs) const {
    std::vector<EncodedColumn> all = columns_;
    for (Index j = 0; j < inputs && columns_.empty(); ++j)
      all.push_back({.name = detail::concat("column ", j + 1), .first = j, .width = 1});
    detail::check_columns(all.back().first + all.back().width, inputs, "columns");
    return all;
  }

 private:
  std::vector<EncodedColumn> columns_;
};

namespace detail {

/// Walks from row a to row b by changing one column at a time, in this `order`. To each column's
/// entry of `sums` it adds (e(after) - e(before)) . (e(b) - e(a)), for the embedding e. Those
/// amounts sum to the squared distance, and their mean over all orders is the Shapley value.
template <Real S>
void add_walk(const AnyMetric<S>& metric, std::span<const S> a, std::span<const S> b,
              const std::vector<EncodedColumn>& columns, std::span<const Index> order,
              std::span<double> sums) {
  const auto embed = [&](std::span<const S> row) {
    return metric.embed(as_row(row), {.threads = 1});
  };
  const Matrix<S> start = embed(a);
  const Matrix<S> end = embed(b);
  const auto progress = [&](std::span<const S> point) {
    double along = 0;
    for (Index k = 0; k < start.size(); ++k)
      along += (double{point[k]} - start(k)) * (double{end(k)} - start(k));
    return along;
  };

  std::vector<Index> differing;
  for (const Index c : order) {
    const auto [first, width] = std::pair(columns[c].first, columns[c].width);
    if (!std::ranges::equal(a.subspan(first, width), b.subspan(first, width)))
      differing.push_back(c);
  }
  std::vector<S> current(a.begin(), a.end());
  double reached = 0;
  for_each_block(std::ssize(differing), rows_per_block, 1, [&](Block block) {
    Matrix<S> steps(block.size, std::ssize(a));
    for (Index i = 0; i < block.size; ++i) {
      const EncodedColumn& column = columns[differing[block.first + i]];
      std::copy_n(&b[column.first], column.width, &current[column.first]);
      std::copy(current.begin(), current.end(), &steps(i, 0));
    }
    const Matrix<S> embedded = metric.embed(steps, {.threads = 1});
    for (Index i = 0; i < block.size; ++i) {
      const double along = progress(row_span(embedded, i));
      sums[differing[block.first + i]] += along - std::exchange(reached, along);
    }
  });
}

/// From `walks` walks in random orders, between rows 0 and 1 of `ends`, then rows 2 and 3, and so
/// on round. Each is also taken in the reverse order, which removes most of the sampling error.
template <Real S>
Explanation explain_pairs(const AnyMetric<S>& metric, const Matrix<S>& ends, Index walks,
                          const ColumnGroups& groups, const Control& control) {
  const std::vector<EncodedColumn> columns = groups.over(metric.input_dimension());
  const Index count = std::ssize(columns);
  std::vector<std::vector<double>> sums(walks, std::vector<double>(count, 0));
  for_each_block(walks, 1, Workers(control), [&](Block walk) {
    const Index first = 2 * walk.index % ends.rows();
    std::vector<Index> order = Random(control.seed + walk.index).sample(count, count);
    for (int direction = 0; direction < 2; ++direction) {
      add_walk(metric, row_span(ends, first), row_span(ends, first + 1), columns, order,
               sums[walk.index]);
      std::reverse(order.begin(), order.end());
    }
  });

  std::vector<std::pair<double, Index>> by_size;  // Minus the column's sum, and its number.
  double total = 0;
  for (Index c = 0; c < count; ++c) {
    double sum = 0;
    for (const std::vector<double>& of_walk : sums) sum += of_walk[c];
    by_size.emplace_back(-sum, c);
    total += sum;
  }
  if (!is_finite(total)) fail<DataError>("rows: their squared distance overflows");
  std::sort(by_size.begin(), by_size.end());
  Explanation explanation{std::sqrt(std::max(total, 0.0) / static_cast<double>(2 * walks))};
  for (const auto& [minus_sum, c] : by_size)
    explanation.shares.push_back(
        {columns[c].name, total > 0 && minus_sum != 0 ? -minus_sum / total : 0});
  return explanation;
}

}  // namespace detail

/// Each column's share in the squared distance between rows `a` and `b`: its Shapley value, from 64
/// orders of the columns. That is exact for a linear metric. It costs 64 x columns embeddings.
/// `columns` is an encoder, or the inputs' names. Throws DataError for a bad row.
template <EmbeddingMetric M, detail::RowOf<typename M::Scalar> A,
          detail::RowOf<typename M::Scalar> B>
Explanation explain(const M& metric, const A& a, const B& b, const ColumnGroups& columns = {},
                    const Control& control = {}) {
  using S = typename M::Scalar;
  Matrix<S> ends(2, metric.input_dimension());
  detail::Rows<S>::single(a, ends.cols(), "a").read(0, ends.topRows(1));
  detail::Rows<S>::single(b, ends.cols(), "b").read(0, ends.bottomRows(1));
  return detail::explain_pairs<S>(metric, ends, 32, columns, control);
}

/// Which columns matter overall: the same shares, of the summed squared distances of random pairs
/// of `rows`. It takes 1,000 pairs, or for many columns as few as 50.
template <EmbeddingMetric M, RowDataOf<typename M::Scalar> X>
Explanation explain(const M& metric, const X& rows, const ColumnGroups& columns = {},
                    const Control& control = {}) {
  using S = typename M::Scalar;
  const auto given = detail::Rows<S>::for_model(rows, metric.input_dimension());
  if (given.rows() < 2) detail::fail<DataError>("rows: there must be at least two");
  const Index pairs = std::clamp<Index>(50000 / std::ssize(columns.over(given.cols())), 50, 1000);
  detail::Random random(control.seed);
  std::vector<Index> ends;
  for (Index pair = 0; pair < pairs; ++pair) {
    for (const Index row : random.sample(given.rows(), 2)) ends.push_back(row);
  }
  return detail::explain_pairs<S>(metric, given.gather(ends), pairs, columns, control);
}

}  // namespace mensura
