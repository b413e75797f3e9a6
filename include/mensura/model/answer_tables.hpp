#pragma once

#include <mensura/data/class_probabilities.hpp>
#include <mensura/model.hpp>
#include <mensura/store/index_contents.hpp>

// A model's answers in the forms that the measures of evaluate/ take.

namespace mensura {

/// For `error_rate`, `log_loss` and their like. It has no columns unless the answers have every
/// class's probability.
ClassProbabilities classes_of(std::span<const Prediction> answers, const Model& model);

/// For `root_mean_square_error`.
Matrix<double> targets_of(std::span<const Prediction> answers);

/// For `evaluate_annotation`. Each tag's value is its share of the vote.
Tags tags_of(std::span<const Prediction> answers, const Model& model);

}  // namespace mensura
