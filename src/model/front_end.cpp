#include <mensura/metric/mahalanobis.hpp>
#include <mensura/model/front_end.hpp>

#include "../instances/kernels.hpp"

namespace mensura {

Index place_among(const std::vector<std::string_view>& names, std::string_view name,
                  std::string_view what) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  std::string known;
  for (const std::string_view each : names)
    known += detail::concat(known.empty() ? "" : ", ", each);
  detail::fail<OptionError>(what, " is ", detail::quoted_text(name), "; it must be one of ", known);
}

Vote VoteOptions::applied_to(Vote vote) const {
  if (rule && rule != vote.rule) vote = {*rule};
  if (k) vote.k = k;
  if (temperature) vote.temperature = temperature;
  if (smoothing) vote.smoothing = smoothing;
  if (balanced) vote.balanced = *balanced;
  return vote;
}

Model model_from_factor(const Matrix<double>& factor, Precision precision) {
  return precision == Precision::float64
             ? Model(AnyMetric<double>(Mahalanobis<double>::from_factor(factor)), {})
             : Model(AnyMetric<float>(Mahalanobis<float>::from_factor(factor)), {});
}

Model model_from_matrix(const Matrix<double>& matrix, Precision precision) {
  return model_from_factor(Mahalanobis<double>::from_matrix(matrix).scaled_factor(), precision);
}

}  // namespace mensura
