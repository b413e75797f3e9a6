#pragma once

#include <mensura/core/comparisons.hpp>
#include <mensura/core/matches.hpp>
#include <mensura/core/stacked_rows.hpp>

namespace mensura {

/// Something whose `fit(queries, documents, matches, control)`, or else whose `fit` from `Pairs`,
/// gives a metric for rows of `S`.
template <class L, class S>
concept MatchLearner = requires(const L& learner, const Matrix<S>& rows, const Control& control) {
  learner.fit(rows, rows, Matches{}, control).metric;
} || requires(const L& learner, const detail::StackedRows<S>& rows, const Control& control) {
  learner.fit(rows, Pairs{}, control).metric;
};

/// Fits any such learner to `matches`. One that only knows pairs gets the documents and the queries
/// as one set of rows, a similar pair for each match, and a dissimilar one for a grade of 0. Throws
/// DataError if the widths differ or a match names no row.
template <RowData Q, RowDataOf<typename Q::Scalar> D, MatchLearner<typename Q::Scalar> L>
auto fit_matches(const L& learner, const Q& queries, const D& documents, const Matches& matches,
                 const Control& control = {}) {
  using S = typename Q::Scalar;
  if constexpr (requires { learner.fit(queries, documents, matches, control); }) {
    return learner.fit(queries, documents, matches, control);
  } else {
    const detail::StackedRows<S> rows(detail::Rows<S>(queries, "queries"),
                                      detail::Rows<S>(documents, "documents"));
    detail::check_matches(matches, queries.rows(), documents.rows());
    Pairs pairs;
    for (const auto& [query, document, grade] : matches)
      pairs.push_back({documents.rows() + query, document, grade > 0, grade > 0 ? grade : 1});
    return learner.fit(rows, pairs, control);
  }
}

}  // namespace mensura
