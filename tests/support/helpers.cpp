#include "support/helpers.hpp"

namespace mensura::test {

double relative_error(const Matrix<double>& actual, const Matrix<double>& expected) {
  REQUIRE(actual.rows() == expected.rows());
  REQUIRE(actual.cols() == expected.cols());
  REQUIRE(actual.allFinite());
  return (actual - expected).cwiseAbs().maxCoeff() /
         std::max(expected.cwiseAbs().maxCoeff(), 1e-300);
}

double relative_error(const Matrix<float>& actual, const Matrix<float>& expected) {
  return relative_error(Matrix<double>(actual.cast<double>()),
                        Matrix<double>(expected.cast<double>()));
}

Pairs nearby_pairs(const Labels& labels, Index reach) {
  Pairs pairs;
  for (Index i = 0; i + reach < labels.size(); ++i) {
    for (Index j = i + 1; j <= i + reach; ++j) pairs.push_back({i, j, labels[i] == labels[j]});
  }
  return pairs;
}

Triplets nearby_triplets(const Labels& labels) {
  Triplets triplets;
  const Index classes = labels.class_count();
  for (Index i = 0; i + 2 * classes < labels.size(); ++i) {
    for (Index k = 1; k < classes; ++k) triplets.push_back({i, i + classes * (1 + k % 2), i + k});
  }
  return triplets;
}

std::string contents_of(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(in), {}};
}

std::string messages(const std::vector<Warning>& warnings) {
  std::string text;
  for (const Warning& warning : warnings) text += warning.message + '\n';
  return text;
}

bool mentions(const std::vector<Warning>& warnings, std::string_view part) {
  return messages(warnings).find(part) != std::string::npos;
}

bool has_note(const Report& report, std::string_view part) {
  return std::ranges::any_of(
      report.notes, [&](const std::string& note) { return note.find(part) != std::string::npos; });
}

HeldOutScore score_in(const Report& report) {
  REQUIRE(report.held_out);
  return report.held_out.value_or(HeldOutScore{});
}

}  // namespace mensura::test
