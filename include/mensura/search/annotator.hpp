#pragma once

#include <cmath>
#include <numeric>
#include <utility>
#include <vector>

#include <mensura/data/tags.hpp>
#include <mensura/search/voters.hpp>

namespace mensura {

/// Tags a row by the vote of its `k` nearest rows, of which the j-th weighs 1 / sqrt(j).
template <Proximity M, RowId Id = Index>
class Annotator {
 public:
  using Scalar = typename M::Scalar;

  /// With tags for each row of `index`, in order of adding. Throws DataError if there are no rows
  /// or the lengths differ, OptionError if `k` < 1.
  Annotator(NeighbourIndex<M, Id> index, Tags tags, Index k = 20)
      : index_(std::move(index)), tags_(std::move(tags)), k_(k) {
    detail::check_voters(index_.size(), tags_.size(), "tags", k);
  }

  template <RowDataOf<Scalar> X>
  Annotator(M metric, const X& rows, Tags tags, Index k = 20, const Control& control = {})
      : Annotator({std::move(metric), rows, control}, std::move(tags), k) {}

  [[nodiscard]] const NeighbourIndex<M, Id>& index() const& { return index_; }
  MENSURA_COPY_IF_TEMPORARY(index)
  [[nodiscard]] const Tags& tags() const& { return tags_; }
  MENSURA_COPY_IF_TEMPORARY(tags)
  [[nodiscard]] Index k() const { return k_; }

  /// Up to `count` tags for each query, best first, and at equal votes the lower tag first. A
  /// value is the tag's share of the vote, from 0 to 1; a tag with no vote is never given.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Tags annotate(const X& queries, Index count = 5,
                              const Control& control = {}) const {
    detail::check_at_least(count, 1, "count");
    const Matrix<Index> neighbours = detail::find_voters(index_, queries, k_, control).ids;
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
  NeighbourIndex<M, Id> index_;
  Tags tags_;
  Index k_;
};

}  // namespace mensura
