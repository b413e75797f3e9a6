#pragma once

#include <utility>
#include <vector>

#include <mensura/core/scratch.hpp>
#include <mensura/numeric/product.hpp>
#include <mensura/prepare/shard.hpp>
#include <mensura/system/parallel.hpp>

namespace mensura::detail {

/// One pass over `rows`, in a fixed number of parts, so that its result has the same bits at any
/// thread count. `add(block, first_row, partial)` folds a block into a partial result that began
/// as `start`; `merge(total, partial)` joins those, in order.
template <class Source, class Add, class Merge>
Matrix<double> fold_rows(const Source& rows, const Matrix<double>& start, const Workers& workers,
                         const Add& add, const Merge& merge) {
  constexpr Index doubles_in_all_parts = Index{1} << 23;
  const Index parts = std::clamp<Index>(doubles_in_all_parts / start.size(), 2, 32);
  if (rows.rows() == 0) return start;
  // Making a partial result should cost little beside reading its rows.
  const Index fewest_rows = 8 * start.size() / rows.cols();
  const Index part_size =
      round_up(std::max(ceil_divide(rows.rows(), parts), std::min(fewest_rows, rows.rows() / 4)),
               rows_per_block);
  std::vector<Matrix<double>> partials(ceil_divide(rows.rows(), part_size), start);
  for_each_block(rows.rows(), part_size, workers, [&](Block part) {
    for_each_block(part.size, rows_per_block, workers.serial(), [&](Block block) {
      Scratch<typename Source::Scalar> values(block.size, rows.cols());
      rows.read(part.first + block.first, *values);
      Scratch<double> wide(block.size, rows.cols());
      *wide = values->template cast<double>();
      add(*wide, part.first + block.first, partials[part.index]);
    });
  });
  for (std::size_t part = 1; part < partials.size(); ++part) merge(partials[0], partials[part]);
  return std::move(partials[0]);
}

/// `fold_rows` for a sum of `height` x `width`, over all the team's rows.
template <class Source, class Add>
Matrix<double> sum_over_rows(const Source& rows, Index height, Index width, const Workers& workers,
                             const Add& add) {
  Matrix<double> zeros(height, width);
  std::fill_n(zeros.data(), zeros.size(), 0.0);
  const auto merge = [](Matrix<double>& total, const Matrix<double>& partial) {
    add_scaled(values_of(total), 1, values_of(partial));
  };
  Matrix<double> sum = fold_rows(rows, zeros, workers, add, merge);
  rows.shard().sum_all(sum);
  return sum;
}

}  // namespace mensura::detail
