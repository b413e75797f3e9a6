#pragma once

#include <cmath>
#include <vector>

#include <mensura/evaluate/retrieval.hpp>

namespace mensura::detail {

/// The retrieval scores of some rows against themselves, for each of the identity rule's
/// `strengths`.
///
/// With z a `scaled` row, e its `mapped` one and c the square of the `stretch`, strength r gives
///
///   D = (1 - r) |e - e'|^2 + r c |z - z'|^2,
///
/// so two passes over all pairs serve every strength. Between embeddings of lengths a and b that
/// are brought to length 1, the squared distance is (D - (a - b)^2) / (a b).
template <Real S>
std::vector<RetrievalScores> score_blends(const Matrix<S>& mapped, const Matrix<S>& scaled,
                                          double stretch, bool by_cosine,
                                          std::span<const double> strengths,
                                          const Relevance& relevance, const Workers& workers) {
  const GalleryScanner<S> mapped_scanner(mapped);
  const GalleryScanner<S> scaled_scanner(scaled);
  const Index count = mapped.rows();

  // Lengths are taken in a unit that keeps their squares in range.
  const double unit = mapped_scanner.scale();
  const auto squared_size = [](const auto& values, double factor) {
    return (values.template cast<double>() * factor).squaredNorm();
  };
  const auto squared_in = [](double factor, double length) {
    return square(std::min(factor * length, 1e100));
  };
  const double scaled_unit = scaled_scanner.scale();
  const double c = square(stretch * unit / scaled_unit);
  std::vector<double> lengths;  // By strength, then by row.
  for (const double r : strengths) {
    for (Index i = 0; i < count && by_cosine; ++i) {
      lengths.push_back(std::sqrt((1 - r) * squared_size(mapped.row(i), unit) +
                                  r * c * squared_size(scaled.row(i), scaled_unit)));
    }
  }
  const auto chord = [](double squared, double a, double b) {
    if (a == 0 || b == 0) return a == b ? 0.0 : 1.0;  // A zero vector stays zero.
    return (squared - square(a - b)) / (a * b);
  };

  const auto rank = [&](Block block, const auto& score) {
    Scratch<S> learned(block.size, count);
    Scratch<S> unlearned(block.size, count);
    mapped_scanner.scan(mapped.middleRows(block.first, block.size), *learned);
    scaled_scanner.scan(scaled.middleRows(block.first, block.size), *unlearned);
    std::vector<double> distances(count);
    for (Index n = 0; n < std::ssize(strengths); ++n) {
      const double r = strengths[n];
      for (Index i = 0; i < block.size; ++i) {
        for (Index j = 0; j < count; ++j) {
          const double squared = (1 - r) * squared_in(unit, (*learned)(i, j)) +
                                 r * c * squared_in(scaled_unit, (*unlearned)(i, j));
          distances[j] = by_cosine ? chord(squared, lengths[n * count + block.first + i],
                                           lengths[n * count + j])
                                   : squared;
        }
        score(n, block.first + i, distances);
      }
    }
  };
  return score_rankings<double>(std::ssize(strengths), count, mapped_scanner.block_size(),
                                relevance, workers, rank);
}

}  // namespace mensura::detail
