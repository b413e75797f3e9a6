#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/data/rows.hpp>
#include <mensura/numeric/copies.hpp>
#include <mensura/system/parallel.hpp>

namespace mensura {

/// Row indices, each list ascending.
struct Split {
  std::vector<Index> train{};
  std::vector<Index> test{};

  friend bool operator==(const Split&, const Split&) = default;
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

/// For each row, the one that stands for all those with its bits and its label. That is the first
/// of one group, the second of the next, and so on, in case the copies follow the folds' rhythm.
template <Real S>
std::vector<Index> representative_copies(const Rows<S>& rows, const Labels& labels) {
  std::unordered_map<std::uint64_t, Index> group_of;
  std::vector<std::vector<Index>> groups;
  const std::vector<Index> all = first_indices(rows.rows());
  for_each_block(rows.rows(), rows_per_block, 1, [&](Block block) {
    const Points<S> points = rows.hold(std::span(all).subspan(block.first, block.size));
    for (Index i = 0; i < block.size; ++i) {
      const std::uint64_t hash = hash_of_row(points, i, labels.codes()[block.first + i]);
      const auto [entry, is_new] = group_of.emplace(hash, std::ssize(groups));
      if (is_new) groups.emplace_back();
      groups[entry->second].push_back(block.first + i);
    }
  });
  std::vector<Index> representatives(rows.rows());
  for (std::size_t g = 0; g < groups.size(); ++g) {
    for (const Index row : groups[g]) representatives[row] = groups[g][g % groups[g].size()];
  }
  return representatives;
}

/// The same by the bits alone.
template <Real S>
std::vector<Index> representative_copies(const Rows<S>& rows) {
  return representative_copies(rows, Labels(std::vector<int>(rows.rows())));
}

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

/// `keep_copies_together`, where all labels may also be the same.
template <Real S>
std::vector<Split> with_copies_together(const std::vector<Split>& splits, const Rows<S>& rows,
                                        const Labels& labels) {
  const std::vector<Index> representatives = representative_copies(rows, labels);
  std::vector<Split> moved;
  for (const Split& split : splits) {
    moved.push_back(with_representatives(split, representatives));
    if (moved.back().test.empty() ||
        labels.select(moved.back().train).class_count() < std::min<Index>(2, labels.class_count()))
      return splits;
  }
  return moved;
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
  const Labels filled =
      labels.select(detail::first_indices(labels.size()));  // Without empty classes.
  detail::check_folds(folds, filled.class_count(), "classes");
  const std::vector<Index> order =
      detail::Random(seed).sample(filled.class_count(), filled.class_count());
  std::vector<Index> fold_of_row(labels.size());
  for (Index row = 0; row < labels.size(); ++row)
    fold_of_row[row] = order[filled.codes()[row]] % folds;
  return detail::splits_from_folds(fold_of_row, folds);
}

/// The same splits, but with all copies of a row on one side: tested on a copy of a training row, a
/// model that only remembers looks good. Copies have the same bits and the same label. If that
/// would leave a split without test rows or without two classes to train on, as where only a few
/// rows are distinct, none is changed. Throws DataError for an index out of range.
template <RowData X>
std::vector<Split> keep_copies_together(const std::vector<Split>& splits, const X& rows,
                                        const Labels& labels) {
  detail::check_one_per_row(labels.size(), rows.rows(), "labels");
  return detail::with_copies_together(splits, detail::Rows<typename X::Scalar>(rows), labels);
}

/// The same for rows without classes, whose copies need only have the same bits.
template <RowData X>
std::vector<Split> keep_copies_together(const std::vector<Split>& splits, const X& rows) {
  return keep_copies_together(splits, rows, Labels(std::vector<int>(rows.rows())));
}

}  // namespace mensura
