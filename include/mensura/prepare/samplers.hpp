#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/data/labels.hpp>
#include <mensura/system/limits.hpp>

namespace mensura {

/// How pairs, triplets and quadruplets are drawn from labels.
struct Sampling {
  /// Automatic: ten for each row, however many classes there are.
  std::optional<Index> count{};
  std::uint64_t seed = 0;  ///< The seed of the draw.
};

namespace detail {

/// Draws triplets uniformly: an anchor that has a class-mate, such a mate, and a row of another
/// class.
class TripletSampler {
 public:
  TripletSampler(const Labels& labels, const Sampling& sampling)
      : count_(sampling.count.value_or(10 * labels.size())), random_(sampling.seed) {
    check_at_least(sampling.count, 1, "Sampling::count");
    check_memory(static_cast<double>(count_) * sizeof(Triplet), "Sampling::count");
    for (const std::vector<Index>& members : labels.rows_by_class()) {
      const Index first = std::ssize(by_class_);
      const Index size = std::ssize(members);
      if (size == labels.size()) fail<DataError>("labels: all rows are of one class");
      for (Index i = 0; i < size && size > 1; ++i) anchors_.push_back({first, size, i});
      by_class_.insert(by_class_.end(), members.begin(), members.end());
    }
    if (anchors_.empty()) fail<DataError>("labels: no two rows are of one class");
  }

  [[nodiscard]] Index count() const { return count_; }

  Triplet draw() {
    const auto [first, size, place] = anchors_[random_.below(std::ssize(anchors_))];
    const Index positive = (place + 1 + random_.below(size - 1)) % size;
    const Index total = std::ssize(by_class_);
    const Index negative = (first + size + random_.below(total - size)) % total;
    return {by_class_[first + place], by_class_[first + positive], by_class_[negative]};
  }

 private:
  struct Anchor {
    Index class_first;
    Index class_size;
    Index place;
  };

  Index count_;
  Random random_;
  std::vector<Index> by_class_;
  std::vector<Anchor> anchors_;
};

}  // namespace detail

/// Random triplets. Throws DataError unless there are two classes, one of them with two rows.
inline Triplets sample_triplets(const Labels& labels, const Sampling& sampling = {}) {
  detail::TripletSampler sampler(labels, sampling);
  Triplets triplets;
  while (triplets.size() < sampler.count()) triplets.push_back(sampler.draw());
  return triplets;
}

/// Random pairs, similar and dissimilar by turns. Throws as `sample_triplets` does.
inline Pairs sample_pairs(const Labels& labels, const Sampling& sampling = {}) {
  detail::TripletSampler sampler(labels, sampling);
  Pairs pairs;
  while (pairs.size() < sampler.count()) {
    const Triplet drawn = sampler.draw();
    const bool similar = pairs.size() % 2 == 0;
    pairs.push_back({drawn.anchor, similar ? drawn.positive : drawn.negative, similar});
  }
  return pairs;
}

/// Random quadruplets: two rows of one class, and two others of different ones. Throws as
/// `sample_triplets` does.
inline Quadruplets sample_quadruplets(const Labels& labels, const Sampling& sampling = {}) {
  detail::TripletSampler sampler(labels, sampling);
  Quadruplets quadruplets;
  while (quadruplets.size() < sampler.count()) {
    const Triplet alike = sampler.draw();
    const Triplet apart = sampler.draw();
    quadruplets.push_back({alike.anchor, alike.positive, apart.anchor, apart.negative});
  }
  return quadruplets;
}

/// Every pair of rows, for judging a metric on a few thousand of them.
inline Pairs all_pairs(const Labels& labels) {
  detail::check_memory(detail::square(static_cast<double>(labels.size())) * sizeof(Pair),
                       "all pairs");
  Pairs pairs;
  for (Index i = 0; i < labels.size(); ++i) {
    for (Index j = i + 1; j < labels.size(); ++j)
      pairs.push_back({i, j, labels.codes()[i] == labels.codes()[j]});
  }
  return pairs;
}

}  // namespace mensura
