#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <mensura/core/check.hpp>

namespace mensura {

/// How a row's nearest neighbours decide its class, or its real targets.
struct Vote {
  /// How the neighbours are weighted.
  enum class Rule : std::uint8_t {
    majority,  ///< All weigh the same.
    soft,      ///< A neighbour at distance d weighs exp(-(d - the nearest distance) / temperature).
    centroid,  ///< The soft vote of the classes' means, in place of the rows. For classes only.
  };

  /// A second scale of the soft vote, for a metric whose first outputs are predictions. At that
  /// scale a neighbour weighs by how like the query's its predictions are, however far it is.
  struct Wide {
    Index predictions = 1;   ///< The count of those outputs.
    double share = 0;        ///< This scale's part of the whole weight.
    double temperature = 1;  ///< For the distance between predictions.
    /// For real targets, from 0 to 1: how much of the difference between the query's prediction and
    /// a neighbour's is added to that neighbour's target.
    double adjustment = 0;

    friend bool operator==(const Wide&, const Wide&) = default;
  };

  /// How the neighbours are weighted.
  Rule rule = Rule::majority;
  /// Neighbours that vote, with all rows that are as near as the k-th. Automatic: 5 for a majority,
  /// 64 for the soft vote and 256 for a wide one; but where the nearest row is of a class of one or
  /// two rows, that class wins. Under the centroid vote, those that an `Answer` lists: 5.
  std::optional<Index> k{};
  /// The temperature of the soft and the centroid vote, in the metric's units. Automatic: the one
  /// with the least leave-one-out error.
  std::optional<double> temperature{};
  /// The part of a class probability that is spread over all classes alike. It changes no predicted
  /// class. Automatic: with an automatic temperature, that of the least leave-one-out log loss;
  /// else 0.
  std::optional<double> smoothing{};
  /// Whether a row's weight is divided by the size of its class, so that all classes are equally
  /// likely beforehand. The centroid vote is always so.
  bool balanced = false;
  /// `Auto` sets it for a large table. It needs the soft vote, with a `temperature`.
  std::optional<Wide> wide{};

  /// A majority of the `k` nearest rows.
  static Vote majority(std::optional<Index> k = {}) { return {Rule::majority, k}; }
  /// The soft vote, in which nearer rows weigh more.
  static Vote soft(std::optional<double> temperature = {}) { return {Rule::soft, {}, temperature}; }
  /// The soft vote of the classes' means.
  static Vote centroid(std::optional<double> temperature = {}) {
    return {Rule::centroid, {}, temperature};
  }

  /// `k`, or its automatic value.
  [[nodiscard]] Index voters() const {
    if (wide) return k.value_or(256);
    return k.value_or(rule == Rule::soft ? 64 : 5);
  }

  friend bool operator==(const Vote&, const Vote&) = default;
};

/// The name of a value, as options and reports spell it.
inline std::string_view to_string(Vote::Rule rule) {
  if (rule == Vote::Rule::centroid) return "centroid";
  return rule == Vote::Rule::soft ? "soft" : "majority";
}

namespace detail {

inline void check_vote(const Vote& vote) {
  check_at_least(vote.k, 1, "k");
  check_positive(vote.temperature, "the vote's temperature");
  check_between(vote.smoothing, 0, 1, "the vote's smoothing");
  if (vote.temperature && vote.rule == Vote::Rule::majority)
    fail<OptionError>(
        "the vote's temperature is set, but only the soft and centroid votes have one");
  if (!vote.wide) return;
  if (vote.rule != Vote::Rule::soft || !vote.temperature)
    fail<OptionError>("a wide vote must be a soft one, with a temperature");
  check_at_least(vote.wide->predictions, 1, "the wide vote's predictions");
  check_between(vote.wide->share, 0, 1, "the wide vote's share");
  check_positive(vote.wide->temperature, "the wide vote's temperature");
  check_between(vote.wide->adjustment, 0, 1, "the wide vote's adjustment");
}

}  // namespace detail

}  // namespace mensura
