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
  if (temperature) {
    vote.temperature = temperature;
    vote.wide.reset();
  }
  if (smoothing) vote.smoothing = smoothing;
  if (balanced) vote.balanced = *balanced;
  return vote;
}

std::string kept_column_name(const std::string& column) {
  constexpr std::array own{"query",  "query_id", "rank",       "row",         "id",    "label",
                           "target", "distance", "prediction", "probability", "agree", "differ"};
  const bool is_taken = std::ranges::find(own, column) != own.end() || column.starts_with("kept_");
  return is_taken ? "kept_" + column : column;
}

void check_neighbours_fit(const Model& model, Index queries, Index k) {
  constexpr std::size_t node_size = 64;
  const std::size_t of_cells =
      model.metadata().kept_columns.size() * (sizeof(Record::value_type) + node_size);
  const double results = static_cast<double>(queries) * static_cast<double>(k);
  detail::check_memory(2 * results * static_cast<double>(sizeof(NearRow) + of_cells),
                       "the neighbours", "; ask for fewer, or give fewer queries at a time");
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
