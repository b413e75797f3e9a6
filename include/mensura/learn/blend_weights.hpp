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
/// takes only a part of the step.
inline Blend tune_weights(Blend blend, const BlendJudge& judge) {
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
  return blend;
}

/// If the blend does not beat the untrained metric by `enough` standard errors, this mixes the two.
/// The further it falls short, the more the untrained metric weighs, until that is all that is
/// left.
inline Blend fall_back(const Blend& blend, const VoteErrors& untrained, double enough,
                       const BlendJudge& judge) {
  const double share =
      std::min((enough - standard_gain(untrained, blend.errors)) / fall_back_range, 1.0);
  if (share <= 0) return blend;
  std::vector<double> weights = blend.weights;
  for (double& weight : weights) weight *= 1 - share;
  weights[0] += share;
  return judged_blend(weights, judge);
}

}  // namespace mensura::detail
