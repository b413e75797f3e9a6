#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <vector>

#include <mensura/core/vote.hpp>
#include <mensura/numeric/linear_algebra.hpp>
#include <mensura/search/nearest_list.hpp>
#include <mensura/search/point_store.hpp>

// The weights of one query's voters, for answering and for validation alike.

namespace mensura::detail {

/// Nearest first: a query's `k` nearest rows, and all that are as near as the last of those. So the
/// order of the rows changes no vote.
template <Real S>
using Voters = std::vector<Neighbour<S>>;

inline std::vector<double> as_shares(std::vector<double> weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= total;
  return weights;
}

/// One query's voters, nearest first.
struct Poll {
  /// For a poll that is kept, to try votes on.
  static constexpr Index most_kept_ties = 256;

  std::vector<Index> rows{};
  std::vector<double> gaps{};    ///< From the nearest.
  std::vector<double> counts{};  ///< Of the rows that each stands for.
  double nearest = 0;            ///< The distance that the gaps count from.
  /// For a wide vote: how far each voter's predictions are from the query's, less the least.
  std::vector<double> wide_gaps{};
  /// For one that adjusts, voters x predictions: the query's less the voter's.
  Matrix<double> differences{};

  /// Of more than `most_ties` voters at one distance it takes an even sample.
  template <Real S>
  static Poll of(const Voters<S>& voters, Index most_ties = std::numeric_limits<Index>::max()) {
    Poll poll{.nearest = voters.empty() ? 0 : voters[0].distance};
    poll.rows.reserve(voters.size());
    poll.gaps.reserve(voters.size());
    poll.counts.reserve(voters.size());
    for (Index first = 0, tied = 0; first < std::ssize(voters); first += tied) {
      const S distance = voters[first].distance;
      tied = 1;
      while (first + tied < std::ssize(voters) && voters[first + tied].distance == distance) ++tied;
      const Index kept = std::min(tied, most_ties);
      for (Index n = 0; n < kept; ++n) {
        poll.rows.push_back(voters[first + n * tied / kept].id);
        poll.gaps.push_back(distance - poll.nearest);
        poll.counts.push_back(static_cast<double>(tied) / static_cast<double>(kept));
      }
    }
    return poll;
  }

  /// The same with what `vote` needs of the points. The voters are positions in the `store`.
  template <Real S>
  static Poll of(const Voters<S>& voters, const Vote& vote, const PointStore<S>& store,
                 const Points<S>& queries, Index query,
                 Index most_ties = std::numeric_limits<Index>::max()) {
    Poll poll = of(voters, most_ties);
    if (!vote.wide || voters.empty()) return poll;
    const Index count = vote.wide->predictions;
    if (store.is_sparse() || count > store.width())
      fail<OptionError>("the wide vote is for a metric whose first ", count,
                        " outputs are predictions");
    Matrix<double> all(poll.rows.size(), count);
    poll.wide_gaps.reserve(poll.rows.size());
    for (Index j = 0; j < all.rows(); ++j) {
      const std::span<const S> point = store.point(poll.rows[j], {});
      double squares = 0;
      for (Index p = 0; p < count; ++p)
        squares += square(all(j, p) = static_cast<double>(queries.dense(query, p)) - point[p]);
      poll.wide_gaps.push_back(std::sqrt(squares));
    }
    const double least = std::ranges::min(poll.wide_gaps);
    for (double& gap : poll.wide_gaps) gap -= least;
    if (vote.wide->adjustment > 0) poll.differences = std::move(all);
    return poll;
  }

  /// In proportion to the voters' shares.
  [[nodiscard]] std::vector<double> weights(const Vote& vote) const {
    if (!vote.wide) return decayed(gaps, vote.temperature);
    std::vector<double> all = as_shares(decayed(gaps, vote.temperature));
    const std::vector<double> wide = as_shares(decayed(wide_gaps, vote.wide->temperature));
    for (std::size_t j = 0; j < all.size(); ++j) all[j] += vote.wide->share * (wide[j] - all[j]);
    return all;
  }

  /// Each voter's count times exp(-gap / temperature). Without a temperature it is the count.
  [[nodiscard]] std::vector<double> decayed(std::span<const double> by,
                                            std::optional<double> temperature) const {
    std::vector<double> all = counts;
    for (std::size_t j = 0; temperature && j < all.size(); ++j)
      all[j] *= by[j] > 0 ? std::exp(-by[j] / *temperature) : 1;
    return all;
  }

  /// What each of the `known` targets, voters x targets, would gain if its row had the query's
  /// prediction. The slope is that among these voters, so the targets may be in any unit. It is
  /// damped for a query that lies far from all of them.
  [[nodiscard]] Matrix<double> adjustments(const Matrix<double>& known) const {
    Matrix<double> gains = Matrix<double>::Zero(known.rows(), known.cols());
    if (differences.cols() != known.cols()) return gains;
    const auto count = static_cast<double>(known.rows());
    for (Index t = 0; t < known.cols(); ++t) {
      double mean = 0;
      for (Index j = 0; j < known.rows(); ++j) mean += differences(j, t) / count;
      double covariance = 0;
      double variance = square(mean);
      for (Index j = 0; j < known.rows(); ++j) {
        covariance += (mean - differences(j, t)) * (known(j, t) - known(0, t));
        variance += square(mean - differences(j, t));
      }
      const double slope = covariance / variance;
      for (Index j = 0; j < known.rows() && is_finite(slope); ++j)
        gains(j, t) = slope * differences(j, t);
    }
    return gains;
  }

  /// The vote on the `known` targets, and below it their spread. It stays within their range.
  [[nodiscard]] Matrix<double> mean_and_spread(const Vote& vote,
                                               const Matrix<double>& known) const {
    const std::vector<double> shares = as_shares(weights(vote));
    const Matrix<double> gains = vote.wide ? adjustments(known) : Matrix<double>();
    Matrix<double> result(2, known.cols());
    std::vector<double> deviations(shares.size());
    for (Index t = 0; t < known.cols(); ++t) {
      const auto adjusted = [&](Index j) {
        return vote.wide ? known(j, t) + vote.wide->adjustment * gains(j, t) : known(j, t);
      };
      double lowest = known(0, t);
      double highest = known(0, t);
      double mean = 0;
      for (Index j = 0; j < known.rows(); ++j) {
        lowest = std::min(lowest, known(j, t));
        highest = std::max(highest, known(j, t));
        mean += shares[j] * adjusted(j);
      }
      for (Index j = 0; j < known.rows(); ++j)
        deviations[j] = std::sqrt(shares[j]) * (adjusted(j) - mean);
      result(0, t) = std::clamp(mean, lowest, highest);
      result(1, t) = length(deviations);
    }
    return result;
  }
};

/// Rows that were held out or left out, each with its voters among the others.
struct HeldOutVotes {
  std::vector<Index> rows{};
  std::vector<Poll> polls{};
  Vote vote = Vote::soft();  ///< What they were polled for.

  void drop_rows_without_voters() {
    for (std::size_t i = 0; i < polls.size(); ++i) rows[i] = polls[i].rows.empty() ? -1 : rows[i];
    std::erase(rows, -1);
    std::erase_if(polls, [](const Poll& poll) { return poll.rows.empty(); });
  }

  /// The median, over the polls for which it is not 0, of the greatest of these gaps.
  [[nodiscard]] double usual_spread(std::vector<double> Poll::* gaps) const {
    std::vector<double> spreads;
    for (const Poll& poll : polls) spreads.push_back(std::ranges::max(poll.*gaps));
    return usual_size(std::move(spreads), 1);
  }
};

}  // namespace mensura::detail
