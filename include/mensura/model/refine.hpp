#pragma once

#include <mensura/model.hpp>
#include <mensura/refine/choice.hpp>

namespace mensura {

/// The options of `refine`.
struct RefineOptions {
  /// Automatic: the best on the held-out classes, which it then needs.
  std::optional<Refinement::Rule> rule{};
  /// Automatic: the best on the held-out classes, or without any, that of `Refinement`.
  std::optional<double> strength{};
  /// As in `Refinement`.
  bool keep_semidefinite = false;
  /// As in `Refinement`.
  std::optional<bool> flip{};
  /// Whether the model is first made to compare by cosine.
  bool cosine = false;
  /// Rows of held-out classes. Without `labels` they only measure the spread of a model that has
  /// no matrix, and should be like its training rows.
  std::optional<Data> rows{};
  /// The class of each of `rows`.
  std::optional<Labels> labels{};
  /// Labels whose rows are left out of every ranking.
  std::vector<std::string> junk{};
};

/// `model` after posterior refinement, as the result's `metric`. It has no known rows, since their
/// embeddings no longer hold. Without labels there is one trial, which has no scores.
RefinementChoice<Model> refine(const Model& model, const RefineOptions& options,
                               const Control& control = {});

}  // namespace mensura
