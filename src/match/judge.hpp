#pragma once

#include "logistic.hpp"
#include "pair_features.hpp"

namespace mensura::detail {

/// How well a pair does, before its rivals are looked at.
struct PairScore {
  double cosine = 0;
  double log_odds = -10;
};

/// The two best pairs of one record, by each score.
class Rivals {
 public:
  static constexpr Index features = 3;
  using Margins = Eigen::Matrix<double, 1, features>;

  void add(PairScore score) {
    for (const auto member : {&PairScore::cosine, &PairScore::log_odds}) {
      second_.*member = std::max(second_.*member, std::min(best_.*member, score.*member));
      best_.*member = std::max(best_.*member, score.*member);
    }
  }

  /// By how much one of those pairs leads the best of the others.
  [[nodiscard]] Margins margins(PairScore own) const {
    const auto lead = [&](double PairScore::* member) {
      return own.*member - (own.*member >= best_.*member ? second_ : best_).*member;
    };
    // Each levels off at what is a clear lead.
    return {lead(&PairScore::cosine), std::tanh(lead(&PairScore::cosine) / 0.1) / 2,
            std::tanh(lead(&PairScore::log_odds) / 3) / 2};
  }

 private:
  PairScore best_;
  PairScore second_;
};

/// Logistic regressions that turn a pair of records into the probability that they match.
struct Judge {
  /// Each has a coefficient for each of the `PairFeatures`, then for the margins that it sees, and
  /// then an intercept. The first sees the pair alone, the next also the query's other candidates,
  /// and the last the document's too. From one table there is only the first.
  std::vector<Vector<double>> stages{};

  [[nodiscard]] double without_margins(std::size_t stage, const RowVector<double>& features) const {
    return features.dot(stages[stage].head(features.size())) + stages[stage].tail<1>()[0];
  }

  /// `margins` are those of the query, and then of the document.
  [[nodiscard]] double of_margins(std::size_t stage,
                                  const std::array<Rivals::Margins, 2>& margins) const {
    const auto sides = static_cast<Index>(stage);
    double sum = 0;
    for (Index side = 0; side < sides; ++side)
      sum += margins[side].dot(
          stages[stage].tail(1 + (sides - side) * Rivals::features).head<Rivals::features>());
    return sum;
  }

  /// The judge without labels, which is also the prior of one with labels: even odds at a cosine of
  /// `cut`, better ones for a pair that leads its rivals, and poor ones for a thin record.
  static Judge untrained(Index fields, bool has_two_tables, double cut = 0.5) {
    constexpr double against_thin_records = 25;  // Enough for a city alone, at a cosine of 1.
    const Index features = PairFeatures::count(fields);
    Judge judge;
    for (Index sides = 0; sides <= (has_two_tables ? 2 : 0); ++sides) {
      Vector<double>& stage =
          judge.stages.emplace_back(Vector<double>::Zero(features + sides * Rivals::features + 1));
      stage[0] = sides == 0 ? 14 : 10;
      stage[PairFeatures::thinness] = -against_thin_records;
      stage.tail<1>()[0] = -stage[0] * cut;
      for (Index side = 0; side < sides; ++side) stage[features + side * Rivals::features + 1] = 3;
    }
    return judge;
  }

  /// From now on a pair loses up to these log odds as its cells in the field grow unlike.
  void demand_agreement(Index field, double penalty) {
    for (Vector<double>& stage : stages) {
      stage[PairFeatures::count(field)] += penalty;
      stage.tail<1>()[0] -= penalty / 2;
    }
  }

  /// The same only where they have next to nothing in common.
  void forbid_conflict(Index field, double penalty) {
    for (Vector<double>& stage : stages)
      stage[PairFeatures::count(field) + PairFeatures::conflict] -= penalty;
  }
};

}  // namespace mensura::detail
