#pragma once

#include <mensura/metric/any_metric.hpp>
#include <mensura/model.hpp>
#include <mensura/store/index_contents.hpp>

// For a program that takes its options at run time, as the command and the Python package do.

namespace mensura {

/// The place of `name` among `names`. Throws an OptionError that says `what` it was, if it has
/// none.
Index place_among(const std::vector<std::string_view>& names, std::string_view name,
                  std::string_view what);

/// The value of an enumeration, up to `last`, that `to_string` calls `name`. Throws as
/// `place_among`.
template <class Enum>
  requires std::is_enum_v<Enum>
Enum value_called(std::string_view name, Enum last, std::string_view what) {
  std::vector<std::string_view> names;
  for (int value = 0; value <= static_cast<int>(last); ++value)
    names.push_back(to_string(static_cast<Enum>(value)));
  return static_cast<Enum>(place_among(names, name, what));
}

/// The members of a `Vote` that a user has given.
struct VoteOptions {
  std::optional<Vote::Rule> rule{};     ///< Another rule starts from its own defaults.
  std::optional<Index> k{};             ///< As in `Vote`.
  std::optional<double> temperature{};  ///< As in `Vote`.
  std::optional<double> smoothing{};    ///< As in `Vote`.
  std::optional<bool> balanced{};       ///< As in `Vote`.

  /// Whether none is given.
  [[nodiscard]] bool empty() const {
    return !rule && !k && !temperature && !smoothing && !balanced;
  }
  /// `vote` with those changes.
  [[nodiscard]] Vote applied_to(Vote vote) const;
};

/// What a table of results calls a kept column: its name, after "kept_" if the results have such a
/// column of their own.
std::string kept_column_name(const std::string& column);

/// Throws OptionError unless so many neighbours of so many queries fit in memory, with a copy.
void check_neighbours_fit(const Model& model, Index queries, Index k);

/// Calls `visit` with the `AnyMetric` of `model`, in its own precision.
template <std::invocable<AnyMetric<float>> Visit>
auto with_metric(const Model& model, const Visit& visit) {
  return model.info().saved_in_double ? visit(model.metric<double>())
                                      : visit(model.metric<float>());
}

/// The model of `Mahalanobis::from_factor`.
Model model_from_factor(const Matrix<double>& factor, Precision precision);
/// The model of `Mahalanobis::from_matrix`.
Model model_from_matrix(const Matrix<double>& matrix, Precision precision);

}  // namespace mensura
