#pragma once

#include <cstdint>
#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/core/random.hpp>
#include <mensura/core/rows.hpp>

namespace mensura {

/// Row indices, each list ascending.
struct Split {
  std::vector<Index> train{};
  std::vector<Index> test{};
};

/// A copy of the rows named. Throws DataError for an index out of range.
template <RowData X>
Matrix<typename X::Scalar> select_rows(const X& rows, std::span<const Index> indices) {
  for (const Index row : indices) detail::check_row_index(row, rows.rows(), "select_rows");
  return detail::Rows(rows).gather(indices);
}

namespace detail {

inline std::vector<Split> splits_from_folds(const std::vector<Index>& fold_of_row, Index folds) {
  std::vector<Split> splits(folds);
  for (Index row = 0; row < std::ssize(fold_of_row); ++row) {
    for (Index fold = 0; fold < folds; ++fold) {
      (fold == fold_of_row[row] ? splits[fold].test : splits[fold].train).push_back(row);
    }
  }
  return splits;
}

inline void check_folds(Index folds, Index available, const char* things) {
  check_at_least(folds, 2, "folds");
  if (folds > available)
    fail<DataError>(folds, " folds need as many ", things, "; there are ", available);
}

}  // namespace detail

/// Row i is tested in fold i mod `folds`.
inline std::vector<Split> interleaved_folds(Index rows, Index folds = 5) {
  detail::check_folds(folds, rows, "rows");
  std::vector<Index> fold_of_row(rows);
  for (Index row = 0; row < rows; ++row) fold_of_row[row] = row % folds;
  return detail::splits_from_folds(fold_of_row, folds);
}

/// Random folds that each hold an equal share of every class.
inline std::vector<Split> stratified_folds(const Labels& labels, Index folds = 5,
                                           std::uint64_t seed = 0) {
  detail::check_folds(folds, labels.size(), "rows");
  detail::Random random(seed);
  std::vector<Index> fold_of_row(labels.size());
  Index dealt = 0;
  for (std::vector<Index>& members : labels.rows_by_class()) {
    random.sample_to_front(members, std::ssize(members));
    for (const Index row : members) fold_of_row[row] = dealt++ % folds;
  }
  return detail::splits_from_folds(fold_of_row, folds);
}

/// Random folds that keep each class whole, so that test rows are of classes never trained on.
inline std::vector<Split> class_folds(const Labels& labels, Index folds = 5,
                                      std::uint64_t seed = 0) {
  detail::check_folds(folds, labels.class_count(), "classes");
  const std::vector<Index> order =
      detail::Random(seed).sample(labels.class_count(), labels.class_count());
  std::vector<Index> fold_of_row(labels.size());
  for (Index row = 0; row < labels.size(); ++row)
    fold_of_row[row] = order[labels.codes()[row]] % folds;
  return detail::splits_from_folds(fold_of_row, folds);
}

}  // namespace mensura
