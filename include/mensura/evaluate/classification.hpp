#pragma once

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include <mensura/data/class_probabilities.hpp>
#include <mensura/evaluate/verification.hpp>

// In each of these measures a whole number may be spelled in one way on each side, as 1 and 1.0.
// Each throws DataError if there are no labels or the lengths differ.

namespace mensura {

namespace detail {

/// `truth` for so many `rows`, with its whole numbers spelled as in `predicted`.
inline Labels comparable_truth(const Labels& truth, const Labels& predicted, Index rows) {
  check_one_per_row(truth.size(), rows, "truth");
  if (truth.size() == 0) fail<DataError>("truth: there are no labels");
  // Predictions may lack some classes, so 1.1 among them is no sign that 1.10 is not another.
  std::vector<std::string> names = truth.spelled_as(predicted).classes();
  for (Index c = 0; c < truth.class_count(); ++c) {
    const double value = label_value(names[c]).value_or(0);
    if (value != std::floor(value)) names[c] = truth.classes()[c];
  }
  return truth.renamed(names);
}

/// For each class of `truth`, its column in `probabilities`, if it has one.
inline std::vector<std::optional<Index>> columns_for(const Labels& truth,
                                                     const ClassProbabilities& probabilities) {
  const Labels known(probabilities.classes);
  if (known.class_count() != probabilities.values.cols())
    fail<DataError>("probabilities: has ", probabilities.values.cols(), " columns for ",
                    known.class_count(), " classes");
  check_finite(probabilities.values, "probabilities");
  std::vector<std::optional<Index>> columns;
  for (const std::string& name :
       comparable_truth(truth, known, probabilities.values.rows()).classes())
    columns.push_back(known.find(name));
  return columns;
}

}  // namespace detail

/// The share of rows, from 0 to 1, whose two labels differ.
inline double error_rate(const Labels& predicted, const Labels& truth) {
  const Labels right = detail::comparable_truth(truth, predicted, predicted.size());
  Index wrong = 0;
  for (Index row = 0; row < truth.size(); ++row) wrong += predicted[row] == right[row] ? 0 : 1;
  return static_cast<double>(wrong) / static_cast<double>(truth.size());
}

/// The mean, over the classes that are true of some row, of the share of their rows that are right.
inline double balanced_accuracy(const Labels& predicted, const Labels& truth) {
  const Labels right = detail::comparable_truth(truth, predicted, predicted.size());
  double sum = 0;
  for (const std::vector<Index>& members : right.rows_by_class()) {
    for (const Index row : members) sum += predicted[row] == right[row] ? 1.0 / members.size() : 0;
  }
  return sum / static_cast<double>(detail::count_filled_classes(right));
}

/// How often each true class was predicted as each class.
struct ConfusionTable {
  std::vector<std::string> classes{};  ///< The true ones, then those that were only predicted.
  Matrix<Index> counts{};              ///< A row for each true class, a column for each predicted.
};

/// The confusion matrix. It takes classes x classes of memory.
inline ConfusionTable confusion_table(const Labels& predicted, const Labels& truth) {
  Labels right = detail::comparable_truth(truth, predicted, predicted.size());
  std::vector<Index> columns;
  for (const std::string& name : predicted.classes()) columns.push_back(right.add_class(name));
  const Index count = right.class_count();
  detail::check_matrix_fits<Index>(count, count, "the confusion table");
  ConfusionTable table{right.classes(), Matrix<Index>(count, count)};
  std::ranges::fill(detail::values_of(table.counts), 0);
  for (Index row = 0; row < truth.size(); ++row)
    ++table.counts(right.codes()[row], columns[predicted.codes()[row]]);
  return table;
}

/// The mean of -ln p, for the probability p of a row's true class, taken as at least 1e-15.
inline double log_loss(const ClassProbabilities& probabilities, const Labels& truth) {
  const std::vector<std::optional<Index>> columns = detail::columns_for(truth, probabilities);
  double sum = 0;
  for (Index row = 0; row < truth.size(); ++row) {
    const std::optional<Index> column = columns[truth.codes()[row]];
    sum -= std::log(std::max(column ? probabilities.values(row, *column) : 0, 1e-15));
  }
  return sum / static_cast<double>(truth.size());
}

/// The area under the ROC curve of each true class against the rest, a tie counting half; then the
/// mean over those classes. Throws DataError if there is only one.
inline double roc_auc(const ClassProbabilities& probabilities, const Labels& truth) {
  const std::vector<std::optional<Index>> columns = detail::columns_for(truth, probabilities);
  const Index classes = detail::count_filled_classes(truth);
  if (classes < 2) detail::fail<DataError>("truth: all rows are of one class; the AUC needs two");
  double sum = 0;
  for (Index c = 0; c < truth.class_count(); ++c) {
    if (std::ranges::count(truth.codes(), c) == 0) continue;
    // A row and a class are a pair, which is the closer the likelier the class is.
    const std::optional<Index> column = columns[c];
    Pairs pairs;
    std::vector<double> distances;
    for (Index row = 0; row < truth.size(); ++row) {
      pairs.push_back({row, c, truth.codes()[row] == c});
      distances.push_back(column ? -probabilities.values(row, *column) : 0);
    }
    sum += Verification(distances, pairs).auc();
  }
  return sum / static_cast<double>(classes);
}

}  // namespace mensura
