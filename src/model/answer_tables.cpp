#include <mensura/model/answer_tables.hpp>

namespace mensura {

ClassProbabilities classes_of(std::span<const Prediction> answers, const Model& model) {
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

Matrix<double> targets_of(std::span<const Prediction> answers) {
  Matrix<double> table(answers.size(), answers.empty() ? 0 : answers[0].values.size());
  for (Index i = 0; i < table.rows(); ++i) {
    if (std::ssize(answers[i].values) != table.cols())
      detail::fail<DataError>("answers: they differ in their count of targets");
    std::ranges::copy(answers[i].values, table.row(i).begin());
  }
  return table;
}

Tags tags_of(std::span<const Prediction> answers, const Model& model) {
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
