#pragma once

#include <mensura/data/comparisons.hpp>
#include <mensura/data/matches.hpp>
#include <mensura/data/stacked_rows.hpp>

namespace mensura {
namespace detail {

/// Among `StackedRows`. Throws DataError for a match that names no row.
inline Pairs pairs_of(const Matches& matches, Index queries, Index documents) {
  check_matches(matches, queries, documents);
  Pairs pairs;
  for (const auto& [query, document, grade] : matches)
    pairs.push_back({documents + query, document, grade > 0, grade > 0 ? grade : 1});
  return pairs;
}

}  // namespace detail

/// Something whose `fit(queries, documents, matches, control)`, or else whose `fit` from `Pairs`,
/// gives a metric for rows of `S`.
template <class L, class S>
concept MatchLearner = requires(const L& learner, const Matrix<S>& rows, const Control& control) {
  learner.fit(rows, rows, Matches{}, control).metric;
} || requires(const L& learner, const detail::Rows<S>& rows, const Control& control) {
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
    return learner.fit(rows.as_rows(), detail::pairs_of(matches, queries.rows(), documents.rows()),
                       control);
  }
}

}  // namespace mensura
