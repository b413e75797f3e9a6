#pragma once

#include <algorithm>
#include <string>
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
  /// Each of a table's columns, with the outputs that `encoder` makes of it.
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

/// From `walks` walks: between rows 0 and 1 of `ends`, then rows 2 and 3, and so on round.
template <Real S>
Explanation explain_pairs(const AnyMetric<S>& metric, const Points<S>& ends, Index walks,
                          const ColumnGroups& groups, const Control& control);

}  // namespace detail

/// Each column's share in the squared distance between rows `a` and `b`: its Shapley value, from 64
/// orders of the columns, or for many columns as few as 8. That is exact for a linear metric. Each
/// order costs an embedding for each column in which the rows differ. `columns` is an encoder, or
/// the inputs' names. Throws DataError for a bad row.
template <EmbeddingMetric M, detail::RowOf<typename M::Scalar> A,
          detail::RowOf<typename M::Scalar> B>
Explanation explain(const M& metric, const A& a, const B& b, const ColumnGroups& columns = {},
                    const Control& control = {}) {
  using S = typename M::Scalar;
  Matrix<S> ends(2, metric.input_dimension());
  detail::Rows<S>::single(a, ends.cols(), "a").read(0, ends.topRows(1));
  detail::Rows<S>::single(b, ends.cols(), "b").read(0, ends.bottomRows(1));
  const bool is_sparse =
      detail::is_worth_keeping_sparse(2, ends.cols(), (ends.array() != 0).count());
  const Index differing = std::min<Index>(std::ssize(columns.over(ends.cols())),
                                          (ends.row(0).array() != ends.row(1).array()).count());
  const Index walks = std::clamp<Index>(4000 / (differing + 1), 4, 32);
  return detail::explain_pairs<S>(metric, detail::Points<S>(ends).in_form(is_sparse), walks,
                                  columns, control);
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
  return detail::explain_pairs<S>(metric, given.hold(ends), pairs, columns, control);
}

}  // namespace mensura
