#pragma once

#include <utility>
#include <vector>

#include <mensura/core/labels.hpp>
#include <mensura/search/neighbour_index.hpp>

namespace mensura {

/// Gives a row the commonest label of its `k` nearest rows. A tie goes to the class of the nearest
/// tied neighbour.
template <Proximity M>
class KnnClassifier {
 public:
  using Scalar = typename M::Scalar;

  /// Throws DataError if there are no rows or not one label for each, OptionError if `k` < 1.
  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, Labels labels, Index k = 5, const Control& control = {})
      : index_(std::move(metric), rows, control), labels_(std::move(labels)), k_(k) {
    detail::check_voters(index_.size(), labels_.size(), "labels", k);
  }

  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Labels predict(const X& queries, const Control& control = {}) const {
    detail::check_voters(index_.size(), labels_.size(), "labels",
                         k_);  // It may have been moved from.
    const Matrix<Index> neighbours = index_.search(queries, k_, control).ids;
    const auto& codes = labels_.codes();
    std::vector<Index> votes(labels_.class_count(), 0);
    std::vector<Index> winners;
    for (Index i = 0; i < neighbours.rows(); ++i) {
      const auto voters = detail::row_span(neighbours, i);
      for (const Index row : voters) ++votes[codes[row]];
      winners.push_back(
          *std::ranges::max_element(voters, {}, [&](Index row) { return votes[codes[row]]; }));
      for (const Index row : voters) votes[codes[row]] = 0;
    }
    return labels_.select(winners);
  }

 private:
  NeighbourIndex<M> index_;
  Labels labels_;
  Index k_;
};

}  // namespace mensura
