#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include <mensura/core/check.hpp>

namespace mensura {

/// How a row's nearest neighbours decide its class, or its real targets.
struct Vote {
  enum class Rule : std::uint8_t {
    majority,  ///< All weigh the same.
    soft,      ///< A neighbour at distance d weighs exp(-(d - the nearest distance) / temperature).
  };

  Rule rule = Rule::majority;
  /// Neighbours that vote. Automatic: 5 for a majority, 64 for the soft vote.
  std::optional<Index> k{};
  /// Of the soft vote, in the metric's units. Automatic: that of the least leave-one-out error.
  std::optional<double> temperature{};
  /// The part of a class probability that is spread over all classes alike. It changes no predicted
  /// class. Automatic: with an automatic temperature, that of the least leave-one-out log loss;
  /// else 0.
  std::optional<double> smoothing{};

  static Vote majority(std::optional<Index> k = {}) { return {Rule::majority, k}; }
  static Vote soft(std::optional<double> temperature = {}) { return {Rule::soft, {}, temperature}; }

  /// `k`, or its automatic value.
  [[nodiscard]] Index voters() const { return k.value_or(rule == Rule::soft ? 64 : 5); }

  friend bool operator==(const Vote&, const Vote&) = default;
};

inline std::string_view to_string(Vote::Rule rule) {
  return rule == Vote::Rule::soft ? "soft" : "majority";
}

namespace detail {

inline void check_vote(const Vote& vote) {
  check_at_least(vote.k, 1, "k");
  check_positive(vote.temperature, "the vote's temperature");
  check_between(vote.smoothing, 0, 1, "the vote's smoothing");
  if (vote.temperature && vote.rule != Vote::Rule::soft)
    fail<OptionError>("the vote's temperature is set, but only the soft vote has one");
}

}  // namespace detail

}  // namespace mensura
