#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <mensura/data/class_probabilities.hpp>
#include <mensura/search/voters.hpp>

namespace mensura::detail {

/// The labels of an index's rows, with the size of each class.
struct Classes {
  Labels labels{};
  std::vector<Index> sizes{};

  explicit Classes(Labels all) : labels(std::move(all)), sizes(labels.class_count(), 0) {
    for (const Index code : labels.codes()) ++sizes[code];
  }
};

/// What a vote comes to for one query.
struct Tally {
  std::vector<double> weights;  ///< Of each voter. They sum to 1.
  Index winner;                 ///< The nearest voter of the class with the most weight.
  double probability;           ///< Of that class.
};

/// Counts the votes of rows, given by their positions, one query at a time.
template <Real S>
class ClassVote {
 public:
  /// It borrows them all.
  ClassVote(const Classes& classes, const Vote& vote, const Neighbours<S>& voters)
      : classes_(&classes), vote_(&vote), voters_(&voters), votes_(classes.sizes.size(), 0) {}

  [[nodiscard]] Tally tally(Index query) {
    const std::span voters = row_span(voters_->ids, query);
    std::vector<double> weights = voter_weights(*voters_, query, *vote_);
    if (vote_->balanced && vote_->rule != Vote::Rule::centroid) {
      double total = 0;
      for (std::size_t j = 0; j < voters.size(); ++j)
        total += weights[j] /= static_cast<double>(classes_->sizes[code_of(voters[j])]);
      for (double& weight : weights) weight /= total;
    }
    for (std::size_t j = 0; j < voters.size(); ++j) votes_[code_of(voters[j])] += weights[j];
    const Index winner =
        *std::ranges::max_element(voters, {}, [&](Index row) { return votes_[code_of(row)]; });
    const double probability = smoothed(votes_[code_of(winner)]);
    for (const Index row : voters) votes_[code_of(row)] = 0;
    return {std::move(weights), winner, probability};
  }

  /// Writes each class's probability.
  void share_out(Index query, const Tally& tally, std::span<double> out) const {
    std::ranges::fill(out, 0);
    for (Index j = 0; j < voters_->ids.cols(); ++j)
      out[code_of(voters_->ids(query, j))] += tally.weights[j];
    for (double& share : out) share = smoothed(share);
  }

 private:
  [[nodiscard]] Index code_of(Index row) const { return classes_->labels.codes()[row]; }

  [[nodiscard]] double smoothed(double share) const {
    const double smoothing = vote_->smoothing.value_or(0);
    return (1 - smoothing) * share + smoothing / static_cast<double>(votes_.size());
  }

  const Classes* classes_;
  const Vote* vote_;
  const Neighbours<S>* voters_;
  std::vector<double> votes_;
};

/// The least of these distances that a new one like them stays within, with a probability of at
/// least `kept`. Of n, that is the ceil((n + 1) kept)-th smallest.
template <Real S>
double conformal_threshold(Matrix<S> distances, double kept) {
  if (!is_finite(kept) || kept <= 0 || kept >= 1)
    fail<OptionError>("the share to keep is ", kept, "; it must be above 0 and below 1");
  constexpr double slack = 1 - 1e-12;  // So that 20 * 0.95 is not above 19.
  const std::span values = values_of(distances);
  const auto rank =
      static_cast<Index>(std::ceil(static_cast<double>(values.size() + 1) * kept * slack));
  if (rank > std::ssize(values)) {
    fail<DataError>("a threshold that keeps ", kept, " takes at least ",
                    std::ceil(kept / (1 - kept) * slack), " rows, not ", values.size());
  }
  std::nth_element(values.begin(), values.begin() + rank - 1, values.end());
  return values[rank - 1];
}

}  // namespace mensura::detail
