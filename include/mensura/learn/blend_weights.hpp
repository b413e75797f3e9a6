#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>
#include <vector>

#include <mensura/evaluate/hold_out.hpp>

// How held-out errors move the weights of a blend. A hard choice on a few dozen rows loses to a
// good fixed blend, so each weight moves only as far as the evidence goes.

namespace mensura::detail {

/// The step of the search over a part's weight. Held-out rows cannot tell much finer ones apart.
inline constexpr double weight_step = 4;
/// A smaller gain, in standard errors, is taken for chance.
inline constexpr double least_gain = 0.5;
/// The standard errors over which `fall_back` goes from the learned blend to the untrained metric.
inline constexpr double fall_back_range = 2;

/// A part with less of the squared distance is not worth its time.
inline constexpr double least_share = 0.01;

struct Blend {
  std::vector<double> weights;  ///< They sum to 1. The first is that of the untrained metric.
  VoteErrors errors{};
};

using BlendJudge = std::function<VoteErrors(const std::vector<double>& weights)>;

inline Blend judged_blend(const std::vector<double>& weights, const BlendJudge& judge) {
  const std::vector<double> shares = as_shares(weights);
  return {shares, judge(shares)};
}

/// A coordinate search, which multiplies or divides each part's weight by `weight_step`. A clear
/// gain on the validation rows takes the whole step, and that part is tried again. A doubtful gain
/// takes only a part of the step. Parts that end below the `least` share are dropped.
inline Blend tune_weights(const std::vector<double>& start, double least, const BlendJudge& judge) {
  Blend blend = judged_blend(start, judge);
  std::vector<char> is_open(blend.weights.size(), 1);
  // Of just two parts, moving one is moving the other.
  if (std::ssize(blend.weights) - std::ranges::count(blend.weights, 0) <= 2) is_open.back() = 0;
  for (int round = 0; round < 4; ++round) {
    for (std::size_t part = 0; part < blend.weights.size(); ++part) {
      if (std::exchange(is_open[part], 0) == 0 || blend.weights[part] == 0) continue;
      const auto scaled = [&](double factor) {
        std::vector<double> weights = blend.weights;
        weights[part] *= factor;
        return judged_blend(weights, judge);
      };
      for (const double factor : {1 / weight_step, weight_step}) {
        Blend moved = scaled(factor);
        const double earned = standard_gain(blend.errors, moved.errors) - least_gain;
        if (earned <= 0) continue;
        is_open[part] = earned >= 1 ? 1 : 0;
        blend = earned >= 1 ? std::move(moved) : scaled(std::pow(factor, earned));
        break;
      }
    }
  }
  std::vector<double> kept = blend.weights;
  for (double& weight : kept) weight = weight < least ? 0 : weight;
  return kept == blend.weights ? blend : judged_blend(kept, judge);
}

/// Mixes the untrained metric into a blend whose gain over it is so many standard errors short of
/// enough. The greater the `shortfall`, the more that weighs, until it is all that is left.
inline Blend fall_back(const Blend& blend, double shortfall, const BlendJudge& judge) {
  const double share = std::min(shortfall / fall_back_range, 1.0);
  std::vector<double> weights = blend.weights;
  for (double& weight : weights) weight *= 1 - share;
  weights[0] += share;
  return judged_blend(weights, judge);
}

}  // namespace mensura::detail
