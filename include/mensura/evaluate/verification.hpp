#pragma once

#include <cmath>
#include <vector>

#include <mensura/core/random.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/search/space.hpp>

namespace mensura {

/// The rule "a pair is the same if its distance is at most `threshold`", and how it does. Rates are
/// shares of the pairs' weight.
struct OperatingPoint {
  double threshold = 0;          ///< A pair is accepted as similar if its distance is at most this.
  double false_accept_rate = 0;  ///< The share of dissimilar pairs that are accepted.
  double true_accept_rate = 0;   ///< Also called recall.
  double accuracy = 0;           ///< The share of all pairs that are judged rightly.
  double precision = 1;          ///< The share of accepted pairs that are similar.
};

/// How well distances tell similar pairs from dissimilar ones. A threshold lies midway between two
/// distinct distances, so it never parts a tie, and nothing depends on the order of the pairs.
class Verification {
 public:
  /// From each pair's distance. Throws DataError unless there is weight on both kinds of pair.
  Verification(std::span<const double> distances, const Pairs& pairs) {
    detail::check_one_per_row(std::ssize(distances), pairs.size(), "distances");
    detail::check_finite(distances, "distances", 0);
    detail::check_comparisons(pairs, std::numeric_limits<Index>::max());
    std::vector<Index> order = detail::first_indices(pairs.size());
    std::ranges::sort(order, {}, [&](Index i) { return std::pair(distances[i], pairs[i].weight); });

    // First the weights accepted, which become rates once their totals are known.
    const double least = distances[order.front()];
    OperatingPoint point{least - std::max(std::abs(least), 1.0)};
    curve_.push_back(point);
    for (std::size_t n = 0; n < order.size(); ++n) {
      const Pair& pair = pairs[order[n]];
      (pair.similar ? point.true_accept_rate : point.false_accept_rate) += pair.weight;
      const double here = distances[order[n]];
      const double next = n + 1 < order.size() ? distances[order[n + 1]] : here;
      if (next == here && n + 1 < order.size()) continue;
      const double middle = here / 2 + next / 2;
      point.threshold = middle < next ? middle : here;
      curve_.push_back(point);
    }
    const double similar = point.true_accept_rate;
    const double dissimilar = point.false_accept_rate;
    if (similar == 0 || dissimilar == 0) {
      detail::fail<DataError>("pairs: none is ", similar == 0 ? "similar" : "dissimilar",
                              "; verification needs both kinds");
    }
    for (OperatingPoint& each : curve_) {
      const double accepted = each.true_accept_rate + each.false_accept_rate;
      each.accuracy =
          (each.true_accept_rate + dissimilar - each.false_accept_rate) / (similar + dissimilar);
      if (accepted > 0) each.precision = each.true_accept_rate / accepted;
      each.true_accept_rate /= similar;
      each.false_accept_rate /= dissimilar;
    }
  }

  /// The ROC curve, from accepting nothing to accepting everything.
  [[nodiscard]] const std::vector<OperatingPoint>& roc_curve() const& { return curve_; }
  MENSURA_COPY_IF_TEMPORARY(roc_curve)

  /// The chance that a similar pair is closer than a dissimilar one, a tie counting half.
  [[nodiscard]] double auc() const {
    double area = 0;
    for (std::size_t i = 1; i < curve_.size(); ++i) {
      area += (curve_[i].false_accept_rate - curve_[i - 1].false_accept_rate) *
              (curve_[i].true_accept_rate + curve_[i - 1].true_accept_rate) / 2;
    }
    return area;
  }

  /// Where the curve, joined by straight lines, has equal false accepts and false rejects.
  [[nodiscard]] double equal_error_rate() const {
    const auto excess = [](const OperatingPoint& p) {
      return p.false_accept_rate + p.true_accept_rate - 1;
    };
    const auto after = std::find_if(curve_.begin(), curve_.end(),
                                    [&](const OperatingPoint& p) { return excess(p) >= 0; });
    const OperatingPoint& before = *std::prev(after);
    return std::lerp(before.false_accept_rate, after->false_accept_rate,
                     excess(before) / (excess(before) - excess(*after)));
  }

  // Of equally good points, each of these gives the one with the lowest threshold.

  /// The threshold that judges the most pairs rightly.
  [[nodiscard]] OperatingPoint best_accuracy() const {
    return best_by([](const OperatingPoint& p) { return p.accuracy; });
  }

  /// The threshold with the best F-score, in which recall counts `beta` times as much as precision.
  [[nodiscard]] OperatingPoint best_f_beta(double beta = 1) const {
    detail::check_positive(beta, "beta");
    return best_by([&](const OperatingPoint& p) {
      return p.true_accept_rate > 0 ? 1 / (beta * beta / p.true_accept_rate + 1 / p.precision) : 0;
    });
  }

  /// The most true accepts with no more than this `rate` of false ones.
  [[nodiscard]] OperatingPoint at_false_accept_rate(double rate) const {
    detail::check_between(rate, 0, 1, "the false-accept rate");
    return best_by([&](const OperatingPoint& p) {
      return p.false_accept_rate <= rate ? p.true_accept_rate : -1;
    });
  }

 private:
  template <std::invocable<OperatingPoint> Merit>
  [[nodiscard]] OperatingPoint best_by(const Merit& merit) const {
    OperatingPoint best = curve_.front();
    for (const OperatingPoint& point : curve_) best = merit(point) > merit(best) ? point : best;
    return best;
  }

  std::vector<OperatingPoint> curve_;
};

/// Measures `pairs` of `rows`. For a `Similarity`, the distance is minus the similarity.
template <Proximity M, RowDataOf<typename M::Scalar> X>
Verification evaluate_verification(const M& model, const X& rows, const Pairs& pairs,
                                   const Control& control = {}) {
  const detail::Workers workers(control);
  const auto points = detail::to_points(model, rows, "rows", workers);
  detail::check_comparisons(pairs, points.rows());
  const auto dissimilarity = detail::dissimilarity_of(model);
  std::vector<double> distances(pairs.size());
  detail::for_each_block(pairs.size(), 4096, workers, [&](detail::Block block) {
    for (Index i = block.first; i < block.first + block.size; ++i) {
      distances[i] = detail::dissimilarity_between(dissimilarity, points, pairs[i].first, points,
                                                   pairs[i].second);
    }
  });
  return {distances, pairs};
}

}  // namespace mensura
