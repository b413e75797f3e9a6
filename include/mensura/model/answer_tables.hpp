#pragma once

#include <mensura/data/class_probabilities.hpp>
#include <mensura/model.hpp>
#include <mensura/store/index_contents.hpp>

// A model's answers in the forms that the measures of evaluate/ take.

namespace mensura {

/// For `error_rate`, `log_loss` and their like. It has no columns unless the answers have every
/// class's probability.
inline ClassProbabilities classes_of(std::span<const Prediction> answers, const Model& model) {
  const Index classes = answers.empty() ? 0 : std::ssize(answers[0].probabilities);
  ClassProbabilities table{model.classes(), Matrix<double>(answers.size(), classes)};
  for (const Prediction& each : answers) {
    if (std::ssize(each.probabilities) != classes)
      detail::fail<DataError>("answers: they differ in their count of probabilities");
    std::ranges::copy(each.probabilities, table.values.row(table.predicted.size()).begin());
    table.predicted.push_back(each.label);
  }
  return table;
}

/// For `root_mean_square_error`.
inline Matrix<double> targets_of(std::span<const Prediction> answers) {
  Matrix<double> table(answers.size(), answers.empty() ? 0 : answers[0].values.size());
  for (Index i = 0; i < table.rows(); ++i) {
    if (std::ssize(answers[i].values) != table.cols())
      detail::fail<DataError>("answers: they differ in their count of targets");
    std::ranges::copy(answers[i].values, table.row(i).begin());
  }
  return table;
}

/// For `evaluate_annotation`. Each tag's value is its share of the vote.
inline Tags tags_of(std::span<const Prediction> answers, const Model& model) {
  const std::optional<Tags>& known = model.contents().tags;
  if (!known) detail::fail<DataError>("the model has no known rows with tags");
  Labels names;
  for (Index tag = 0; tag < known->tag_count(); ++tag) names.add_class(known->name(tag));
  Tags table(known->tag_count(), known->names());
  for (const Prediction& each : answers) {
    std::vector<Tags::Entry> row;
    for (const auto& [name, share] : each.tags)
      row.push_back({static_cast<int>(names.find(name).value_or(-1)), static_cast<float>(share)});
    table.push_back(row);
  }
  return table;
}

}  // namespace mensura
