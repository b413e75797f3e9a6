#pragma once

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <mensura/core/tags.hpp>
#include <mensura/search/neighbour_index.hpp>

namespace mensura {

/// Tags a row by the vote of its `k` nearest rows, of which the j-th weighs 1 / sqrt(j).
template <Proximity M>
class Annotator {
 public:
  using Scalar = typename M::Scalar;

  /// Throws DataError if there are no rows or the lengths differ, OptionError if `k` < 1.
  template <RowDataOf<Scalar> X>
  Annotator(M metric, const X& rows, Tags tags, Index k = 20, const Control& control = {})
      : index_(std::move(metric), rows, control), tags_(std::move(tags)), k_(k) {
    detail::check_voters(index_.size(), tags_.size(), "tags", k);
  }

  /// Up to `count` tags for each query, best first, and at equal votes the lower tag first. A
  /// value is the tag's share of the vote, from 0 to 1; a tag with no vote is never given.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Tags annotate(const X& queries, Index count = 5,
                              const Control& control = {}) const {
    detail::check_at_least(count, 1, "count");
    detail::check_voters(index_.size(), tags_.size(), "tags", k_);  // It may have been moved from.
    const Matrix<Index> neighbours = index_.search(queries, k_, control).ids;
    std::vector<double> weights;
    for (Index j = 1; j <= neighbours.cols(); ++j) weights.push_back(1 / std::sqrt(j));
    const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
    for (double& weight : weights) weight /= total;

    Tags result(tags_.tag_count(), tags_.names());
    std::vector<double> votes(tags_.tag_count(), 0);
    std::vector<Tags::Entry> voted;
    for (Index i = 0; i < neighbours.rows(); ++i) {
      voted.clear();
      for (Index j = 0; j < neighbours.cols(); ++j) {
        for (const Tags::Entry& entry : tags_[neighbours(i, j)]) {
          if (votes[entry.tag] == 0) voted.push_back(entry);
          votes[entry.tag] += weights[j];
        }
      }
      for (Tags::Entry& entry : voted)
        entry.value = static_cast<float>(std::exchange(votes[entry.tag], 0));
      std::ranges::sort(
          voted, {}, [](const Tags::Entry& entry) { return std::pair(-entry.value, entry.tag); });
      result.push_back(std::span(voted).first(std::min(count, std::ssize(voted))));
    }
    return result;
  }

 private:
  NeighbourIndex<M> index_;
  Tags tags_;
  Index k_;
};

}  // namespace mensura
