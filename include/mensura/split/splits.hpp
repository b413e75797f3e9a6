#pragma once

#include <cstdint>
#include <vector>

#include <mensura/split/splitter.hpp>

// Folds by one plain rule each, for following a protocol. `Splitter` looks at the rows.

namespace mensura {

/// A copy of the rows named. Throws DataError for an index out of range.
template <RowData X>
Matrix<typename X::Scalar> select_rows(const X& rows, std::span<const Index> indices) {
  for (const Index row : indices) detail::check_row_index(row, rows.rows(), "select_rows");
  return detail::Rows(rows).gather(indices);
}

namespace detail {

/// `split` with each row on the side of its representative, if that is on one side.
inline Split with_representatives(const Split& split, const std::vector<Index>& representatives) {
  enum class Part : std::uint8_t { neither, train, test };
  std::vector<Part> parts(representatives.size(), Part::neither);
  for (const auto& [rows, side] :
       {std::pair(&split.train, Part::train), {&split.test, Part::test}}) {
    for (const Index row : *rows) {
      check_row_index(row, std::ssize(representatives), "splits");
      parts[row] = side;
    }
  }
  Split moved;
  for (Index row = 0; row < std::ssize(representatives); ++row) {
    if (parts[row] == Part::neither) continue;
    const Part side =
        parts[representatives[row]] == Part::neither ? parts[row] : parts[representatives[row]];
    (side == Part::test ? moved.test : moved.train).push_back(row);
  }
  return moved;
}

}  // namespace detail

/// Row i is tested in fold i mod `folds`.
inline std::vector<Split> interleaved_folds(Index rows, Index folds = 5) {
  detail::check_folds(folds, rows, "rows");
  std::vector<Index> fold_of_row(rows);
  for (Index row = 0; row < rows; ++row) fold_of_row[row] = row % folds;
  return detail::Folds{fold_of_row, folds}.splits();
}

/// Random folds that each hold an equal share of every class.
inline std::vector<Split> stratified_folds(const Labels& labels, Index folds = 5,
                                           std::uint64_t seed = 0) {
  detail::check_folds(folds, labels.size(), "rows");
  return detail::make_folds({}, labels, folds, seed).splits();
}

/// Random folds that keep each class whole, so that test rows are of classes never trained on.
inline std::vector<Split> class_folds(const Labels& labels, Index folds = 5,
                                      std::uint64_t seed = 0) {
  detail::check_folds(folds, detail::count_filled_classes(labels), "classes");
  return detail::make_folds_of_units({}, {labels.codes().begin(), labels.codes().end()}, folds,
                                     seed)
      .splits();
}

/// The same splits, but with all copies of a row on one side: tested on a copy of a training row, a
/// model that only remembers looks good. Rows that are equal by chance are no copies. If that would
/// leave a split without test rows or without two classes to train on, none is changed. Throws
/// DataError for an index out of range.
template <RowData X>
std::vector<Split> keep_copies_together(const std::vector<Split>& splits, const X& rows,
                                        const Labels& labels) {
  detail::check_one_per_row(labels.size(), rows.rows(), "labels");
  const Labels sets(detail::tied_rows(
      rows.rows(), detail::true_copies(detail::Rows<typename X::Scalar>(rows), 1), {}));
  // The first row of one set, the second of the next, in case the copies follow the folds' rhythm.
  std::vector<Index> representatives(rows.rows());
  for (std::size_t turn = 0; const std::vector<Index>& set : sets.rows_by_class()) {
    for (const Index row : set) representatives[row] = set[turn % set.size()];
    ++turn;
  }
  std::vector<Split> moved;
  for (const Split& split : splits) {
    moved.push_back(detail::with_representatives(split, representatives));
    if (moved.back().test.empty() ||
        labels.select(moved.back().train).class_count() < std::min<Index>(2, labels.class_count()))
      return splits;
  }
  return moved;
}

/// The same for rows without classes.
template <RowData X>
std::vector<Split> keep_copies_together(const std::vector<Split>& splits, const X& rows) {
  return keep_copies_together(splits, rows, detail::one_class(rows.rows()));
}

}  // namespace mensura
