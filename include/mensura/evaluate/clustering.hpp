#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include <mensura/data/labels.hpp>

// How well two partitions of the same rows agree, whatever their parts are called. Each measure is
// symmetric, is 1 for equal partitions, and equals scikit-learn's at its defaults. They throw
// DataError if there are no rows, or the lengths differ.

namespace mensura {
namespace detail {

/// The rows in each part of two partitions, and in each pair of parts that has some.
class Contingency {
 public:
  Contingency(const Labels& a, const Labels& b)
      : rows_(a.size()),
        sizes_{std::vector<Index>(a.class_count(), 0), std::vector<Index>(b.class_count(), 0)} {
    check_one_per_row(b.size(), a.size(), "the second labels");
    if (rows_ == 0) fail<DataError>("labels: there are none");
    for (Index row = 0; row < rows_; ++row) {
      ++sizes_[0][a.codes()[row]];
      ++sizes_[1][b.codes()[row]];
      ++cells_[{a.codes()[row], b.codes()[row]}];
    }
  }

  [[nodiscard]] bool are_equal() const {
    return std::ranges::all_of(cells_, [&](const auto& cell) {
      return cell.second == sizes_[0][cell.first.first] &&
             cell.second == sizes_[1][cell.first.second];
    });
  }

  [[nodiscard]] double mutual_information() const {
    double sum = 0;
    for (const auto& [parts, shared] : cells_)
      sum += information(shared, sizes_[0][parts.first], sizes_[1][parts.second]);
    return std::max(sum, 0.0);
  }

  [[nodiscard]] double mean_entropy() const {
    double sum = 0;
    for (const std::vector<Index>& sizes : sizes_) {
      for (const Index size : sizes) sum += size > 0 ? information(size, size, size) / 2 : 0;
    }
    return sum;
  }

  /// Over all shuffles of one partition's rows, under which the rows that parts of sizes a and b
  /// share are hypergeometric (Vinh, Epps and Bailey, 2010).
  [[nodiscard]] double expected_information() const {
    std::vector<double> log_factorial(rows_ + 1, 0);
    for (Index n = 2; n <= rows_; ++n) log_factorial[n] = log_factorial[n - 1] + std::log(n);
    const auto log_choose = [&](Index n, Index k) {
      return log_factorial[n] - log_factorial[k] - log_factorial[n - k];
    };
    std::array<std::map<Index, double>, 2> parts_of_size;
    for (std::size_t side = 0; side < 2; ++side) {
      for (const Index size : sizes_[side]) ++parts_of_size[side][size];
    }
    double sum = 0;
    for (const auto& [a, first_parts] : parts_of_size[0]) {
      for (const auto& [b, second_parts] : parts_of_size[1]) {
        for (Index shared = std::max<Index>(1, a + b - rows_); shared <= std::min(a, b); ++shared) {
          const double chance = std::exp(log_choose(a, shared) + log_choose(rows_ - a, b - shared) -
                                         log_choose(rows_, b));
          sum += first_parts * second_parts * chance * information(shared, a, b);
        }
      }
    }
    return sum;
  }

  /// Hubert and Arabie's, from the pairs of rows that are together in both partitions, and in each.
  [[nodiscard]] double adjusted_rand_index() const {
    const double in_both = pairs_in_both();
    const std::array in_one{pairs_in_one(0), pairs_in_one(1)};
    const double expected = in_one[0] * in_one[1] / pairs_in(rows_);
    return (in_both - expected) / ((in_one[0] + in_one[1]) / 2 - expected);
  }

  [[nodiscard]] double pairs_in_both() const {
    double sum = 0;
    for (const auto& cell : cells_) sum += pairs_in(cell.second);
    return sum;
  }

  [[nodiscard]] double pairs_in_one(std::size_t side) const {
    double sum = 0;
    for (const Index size : sizes_[side]) sum += pairs_in(size);
    return sum;
  }

  /// The mean over the rows of the share of a row's part on this `side` that is in its other part.
  [[nodiscard]] double mean_overlap(std::size_t side) const {
    double sum = 0;
    for (const auto& [parts, shared] : cells_)
      sum += square(static_cast<double>(shared)) /
             static_cast<double>(sizes_[side][side == 0 ? parts.first : parts.second]);
    return sum / static_cast<double>(rows_);
  }

 private:
  static double pairs_in(Index size) {
    return static_cast<double>(size) * static_cast<double>(size - 1) / 2;
  }

  /// One cell's term of the mutual information.
  [[nodiscard]] double information(Index shared, Index a, Index b) const {
    const double share = static_cast<double>(shared) / static_cast<double>(rows_);
    return share * std::log(static_cast<double>(shared) / static_cast<double>(a) *
                            static_cast<double>(rows_) / static_cast<double>(b));
  }

  Index rows_;
  std::array<std::vector<Index>, 2> sizes_;
  std::map<std::pair<Index, Index>, Index> cells_;
};

}  // namespace detail

/// NMI: their mutual information over the mean of their entropies. Chance alone raises it as the
/// parts get more.
inline double normalized_mutual_information(const Labels& a, const Labels& b) {
  const detail::Contingency table(a, b);
  return table.are_equal() ? 1 : table.mutual_information() / table.mean_entropy();
}

/// AMI: the same, with the information that chance would give taken from both. It is about 0 for
/// random partitions.
inline double adjusted_mutual_information(const Labels& a, const Labels& b) {
  const detail::Contingency table(a, b);
  if (table.are_equal()) return 1;
  const double expected = table.expected_information();
  return (table.mutual_information() - expected) / (table.mean_entropy() - expected);
}

/// The share of pairs of rows on which they agree, rescaled so that chance gives 0.
inline double adjusted_rand_index(const Labels& a, const Labels& b) {
  const detail::Contingency table(a, b);
  return table.are_equal() ? 1 : table.adjusted_rand_index();
}

}  // namespace mensura
