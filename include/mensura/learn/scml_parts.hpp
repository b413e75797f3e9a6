#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <mensura/learn/comparison_fit.hpp>
#include <mensura/search/ranking.hpp>

// The triplets and the basis of `Scml`.

namespace mensura::detail {

/// For up to `anchors` random rows, each of its 3 nearest class-mates with each of its 10 nearest
/// rows of other classes.
template <Real T>
Triplets nearest_triplets(const Matrix<T>& points, const Labels& labels, Index anchors,
                          Random& random, const Workers& workers) {
  const std::vector<std::vector<Index>> members = labels.rows_by_class();
  std::vector<Index> rows = first_indices(labels.size());
  std::erase_if(rows, [&](Index row) { return members[labels.codes()[row]].size() < 2; });
  rows = thinned(rows, anchors, random);
  const GalleryScanner<T> scanner(points);
  std::vector<std::vector<Triplet>> found(rows.size());
  for_each_block(std::ssize(rows), scanner.block_size(), workers, [&](Block block) {
    Scratch<T> distances(block.size, points.rows());
    scanner.scan(Rows(points).gather(std::span(rows).subspan(block.first, block.size)), *distances);
    for (Index i = 0; i < block.size; ++i) {
      const Index anchor = rows[block.first + i];
      NearestList<T> mates(3, largest<T>, anchor);
      NearestList<T> others(10, largest<T>, anchor);
      for (Index j = 0; j < points.rows(); ++j)
        (labels.codes()[j] == labels.codes()[anchor] ? mates : others)
            .offer({(*distances)(i, j), j});
      const std::vector<Neighbour<T>> impostors = others.take();
      for (const Neighbour<T>& mate : mates.take()) {
        for (const Neighbour<T>& other : impostors)
          found[block.first + i].push_back({anchor, mate.id, other.id});
      }
    }
  });
  Triplets triplets;
  for (const std::vector<Triplet>& some : found) {
    for (const Triplet& triplet : some) triplets.push_back(triplet);
  }
  return triplets;
}

/// The distinct pairs in some triplets, so that each is measured once.
struct TripletPairs {
  std::vector<Pair> pairs;                      ///< Each from an anchor; similar if to a positive.
  std::vector<std::pair<Index, Index>> places;  ///< Of each triplet's two among them.

  explicit TripletPairs(std::span<const Triplet> triplets) {
    std::map<std::tuple<Index, Index, bool>, Index> known;
    const auto place_of = [&](Index anchor, Index other, bool similar) {
      const auto [entry, is_new] = known.try_emplace({anchor, other, similar}, std::ssize(pairs));
      if (is_new) pairs.push_back({anchor, other, similar});
      return entry->second;
    };
    for (const auto& [anchor, positive, negative, weight] : triplets) {
      const Index to_positive = place_of(anchor, positive, true);
      places.emplace_back(to_positive, place_of(anchor, negative, false));
    }
  }
};

/// `count` directions of length 1. They are Fisher's discriminants between the dissimilar
/// pairs and the similar ones: first of all pairs, then the best few of those around one random
/// anchor after another.
template <Real S>
Matrix<double> local_discriminants(const Matrix<double>& points, std::span<const Pair> pairs,
                                   Index count, LinearFit<S>& fit) {
  const Index size = points.cols();
  Matrix<double> basis(count, size);
  std::vector<Neighbour<double>> nearness(pairs.size());
  for (Index filled = 0, region = 0; filled < count; ++region) {
    const Index centre = pairs[fit.random().below(std::ssize(pairs))].first;
    for (Index i = 0; i < std::ssize(pairs); ++i)
      nearness[i] = {squared_distance(row_span(points, centre), row_span(points, pairs[i].first)),
                     i};
    const Index taken = region == 0
                            ? std::ssize(pairs)
                            : std::min(std::ssize(pairs),
                                       std::max(std::ssize(pairs) >> (1 + region % 4), 40 + size));
    std::vector<Neighbour<double>> ranked = nearness;
    std::nth_element(ranked.begin(), ranked.begin() + taken - 1, ranked.end());
    std::array<std::vector<Pair>, 2> by_kind;
    for (Index i = 0; i < std::ssize(pairs); ++i) {
      if (nearness[i] <= ranked[taken - 1]) by_kind[pairs[i].similar ? 1 : 0].push_back(pairs[i]);
    }
    const auto scatter = [&](std::span<const Pair> some) {
      const Matrix<double> differences = differences_of(points, some);
      return product(differences.transpose(), differences, fit.workers());
    };
    const double shrinkage =
        static_cast<double>(size) / static_cast<double>(size + std::ssize(by_kind[1]));
    const Matrix<double> found =
        fit.discriminants({scatter(by_kind[0]), fit.shrunk(scatter(by_kind[1]), shrinkage)})
            .vectors;
    const Index kept =
        region == 0 ? std::min(size, (count + 1) / 2) : std::min<Index>((size + 1) / 2, 4);
    for (Index i = 0; i < kept && filled < count; ++i, ++filled)
      basis.row(filled) = found.row(i) / length(row_span(found, i));
  }
  return basis;
}

}  // namespace mensura::detail
