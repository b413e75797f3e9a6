#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include <mensura/core/class_probabilities.hpp>
#include <mensura/search/voters.hpp>

namespace mensura {

/// Gives a row the class with the most weight among its nearest rows. A tie goes to the class of
/// the nearest tied neighbour.
template <Proximity M>
class KnnClassifier {
 public:
  using Scalar = typename M::Scalar;

  /// Throws DataError if there are no rows or not one label for each, OptionError for a bad vote.
  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, Labels labels, const Vote& vote,
                const Control& control = {})
      : voters_(std::move(metric), rows, labels, "labels", vote, control),
        labels_(std::move(labels)) {}

  /// By the majority of `k`.
  template <RowDataOf<Scalar> X>
  KnnClassifier(M metric, const X& rows, Labels labels, Index k = 5, const Control& control = {})
      : KnnClassifier(std::move(metric), rows, std::move(labels), Vote::majority(k), control) {}

  /// With what was automatic filled in.
  [[nodiscard]] Vote vote() const { return voters_.vote(); }

  template <detail::InputOf<Scalar> X>
  [[nodiscard]] Labels predict(const X& queries, const Control& control = {}) const {
    return winners(voters_.search(queries, control));
  }

  /// Each class's share of the vote, after its smoothing. It takes queries x classes of memory.
  template <detail::InputOf<Scalar> X>
  [[nodiscard]] ClassProbabilities probabilities(const X& queries,
                                                 const Control& control = {}) const {
    const Neighbours<Scalar> found = voters_.search(queries, control);
    const Index classes = labels_.class_count();
    detail::check_matrix_fits<double>(found.ids.rows(), classes, "the probabilities");
    const double smoothing = vote().smoothing.value_or(0);
    Matrix<double> shares(found.ids.rows(), classes);
    std::ranges::fill(detail::values_of(shares), smoothing / static_cast<double>(classes));
    for (Index i = 0; i < shares.rows(); ++i)
      add_votes(found, i, 1 - smoothing, detail::row_span(shares, i));
    return {labels_.classes(), std::move(shares), winners(found)};
  }

 private:
  void add_votes(const Neighbours<Scalar>& found, Index i, double total,
                 std::span<double> votes) const {
    const std::vector<double> weights = voters_.weights(found, i);
    for (Index j = 0; j < found.ids.cols(); ++j)
      votes[labels_.codes()[found.ids(i, j)]] += total * weights[j];
  }

  [[nodiscard]] Labels winners(const Neighbours<Scalar>& found) const {
    const auto& codes = labels_.codes();
    std::vector<double> votes(labels_.class_count(), 0);
    std::vector<Index> rows;
    for (Index i = 0; i < found.ids.rows(); ++i) {
      const auto voters = detail::row_span(found.ids, i);
      add_votes(found, i, 1, votes);
      rows.push_back(
          *std::ranges::max_element(voters, {}, [&](Index row) { return votes[codes[row]]; }));
      for (const Index row : voters) votes[codes[row]] = 0;
    }
    return labels_.select(rows);
  }

  detail::Voters<M> voters_;
  Labels labels_;
};

}  // namespace mensura
