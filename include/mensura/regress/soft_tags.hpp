#pragma once

#include <cmath>
#include <vector>

#include <mensura/data/tags.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/prepare/shard.hpp>

namespace mensura::detail {

/// The share of the singular vectors that soft tags keep. Dropping the rest is what makes tags that
/// occur together alike.
inline constexpr double kept_share_of_tag_rank = 0.38;
/// A small vocabulary has too few directions to spare any.
inline constexpr Index fewest_tag_directions = 32;

/// Over all rows of tags y: the Gram matrix of log(1 + y), then a row of y, and one of y log y.
inline Matrix<double> tag_sums(const Tags& tags, const Workers& workers) {
  const Index count = tags.tag_count();
  Matrix<double> sums = Matrix<double>::Zero(count + 2, count);
  std::vector<double> logs(count, 0);  // The row in hand.
  for (Index row = 0; row < tags.size(); ++row) {
    workers.check_stop();
    for (const auto [tag, value] : tags[row]) {
      const double y = value;
      sums(count, tag) += y;
      sums(count + 1, tag) += y * std::log(y);
      logs[tag] = std::log1p(y);
    }
    for (const auto [tag, value] : tags[row]) {
      if (8 * std::ssize(tags[row]) > count) {
        add_scaled(row_span(sums, tag), logs[tag], logs);
      } else {
        for (const Tags::Entry& other : tags[row])
          sums(tag, other.tag) += logs[tag] * logs[other.tag];
      }
    }
    for (const Tags::Entry& entry : tags[row]) logs[entry.tag] = 0;
  }
  return sums;
}

/// The RKML paper's soft form of tags is log(1 + y) times this matrix, scaled to length 1. It
/// weighs each tag by one minus its entropy over the rows, then keeps the top left singular
/// vectors.
template <Real T = double>
Matrix<T> soft_tag_projection(const Tags& tags, const Shard& shard, const Workers& workers) {
  const Index count = tags.tag_count();
  check_matrix_fits<T>(6 * count, count, "the soft form of these tags");
  Matrix<T> sums = tag_sums(tags, workers);
  shard.sum_all(sums);
  Vector<T> weights = Vector<T>::Zero(count);
  for (Index j = 0; j < count; ++j) {
    const double total = sums(count, j);
    if (total > 0)
      weights[j] = 1 + (sums(count + 1, j) / total - std::log(total)) / std::log(shard.total);
  }
  if (weights.maxCoeff() < 1e-9) fail<DataError>("tags: every row has the same tags");
  const auto kept_of = [](Index rank) {
    return std::min(
        rank, std::max<Index>(fewest_tag_directions,
                              std::llround(kept_share_of_tag_rank * static_cast<double>(rank))));
  };
  const Eigenpairs pairs = symmetric_eigen(
      weights.asDiagonal() * sums.topRows(count) * weights.asDiagonal(), workers, kept_of(count));
  return weights.asDiagonal() * pairs.top(kept_of(pairs.rank())).scaled_vectors(-0.5).transpose();
}

}  // namespace mensura::detail
