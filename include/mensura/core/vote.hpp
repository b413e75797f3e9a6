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

  /// How the neighbours are weighted.
  Rule rule = Rule::majority;
  /// Neighbours that vote, with all rows that are as near as the k-th. Automatic: 5 for a majority
  /// and 64 for the soft vote; but where the nearest row is of a class of one or two rows, that
  /// class wins. Under the centroid vote, those that an `Answer` lists: 5.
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

  /// A majority of the `k` nearest rows.
  static Vote majority(std::optional<Index> k = {}) { return {Rule::majority, k}; }
  /// The soft vote, in which nearer rows weigh more.
  static Vote soft(std::optional<double> temperature = {}) { return {Rule::soft, {}, temperature}; }
  /// The soft vote of the classes' means.
  static Vote centroid(std::optional<double> temperature = {}) {
    return {Rule::centroid, {}, temperature};
  }

  /// `k`, or its automatic value.
  [[nodiscard]] Index voters() const { return k.value_or(rule == Rule::soft ? 64 : 5); }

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
}

}  // namespace detail

}  // namespace mensura
