#pragma once

#include <filesystem>

#include <mensura/core/report.hpp>
#include <mensura/match/reason.hpp>
#include <mensura/table/schema.hpp>
#include <mensura/table/value.hpp>

// What the members of `Model` give.

namespace mensura {

/// A known row that is near a query.
struct NearRow {
  Index row = 0;                  ///< Its number, from 0, among all rows that were ever added.
  std::string id{};               ///< Its id, or if the rows have none, that number.
  std::string label{};            ///< Empty if it has none.
  double distance = 0;            ///< Its distance from the query.
  std::vector<double> targets{};  ///< Its real targets, if it has any.
  Record cells{};                 ///< Those of `FitOptions::keep_columns`.

  /// On request: the columns in which it is far nearer to the query than rows usually are, the most
  /// important first,
  std::vector<ColumnShare> agree{};
  /// and those others that have the largest shares of the squared distance.
  std::vector<ColumnShare> differ{};
};

/// The answer to one query. The members are filled that the known rows have supervision for.
struct Prediction {
  std::string label{};     ///< Empty if the query is rejected.
  double probability = 0;  ///< Of the likeliest class.
  /// "None of these": it has no value, its nearest row is beyond the threshold, or it may see none.
  /// Its probabilities are then the classes' shares among the rows that it may see.
  bool is_rejected = false;
  std::vector<double> probabilities{};  ///< On request: one for each of `Model::classes`.

  std::vector<double> values{};   ///< One for each real target,
  std::vector<double> spreads{};  ///< and the neighbours' weighted standard deviation there.

  /// Each with its share of the vote, the largest first.
  std::vector<std::pair<std::string, double>> tags{};

  std::vector<NearRow> neighbours{};  ///< The nearest of the rows that voted, the nearest first.

  /// With `PredictOptions::coverage`: the lower and the upper end for each real target.
  std::vector<std::pair<double, double>> intervals{};
  /// On request: the likeliest of the classes that it may see, each with its probability.
  std::vector<std::pair<std::string, double>> classes{};
};

/// A query and a document that are likely the same thing.
struct RecordLink {
  Index query = 0;         ///< Each by its number, and by its id, or if it has none, that number.
  Index row = 0;           ///< The document's number.
  std::string query_id{};  ///< The query's id, or if it has none, its number.
  std::string id{};        ///< The document's id, or if it has none, its number.
  double probability = 0;  ///< The probability that the two are the same thing.
  std::vector<Reason> reasons{};  ///< On request. They sum to the log odds.
};

/// The group of duplicates that a row is in, perhaps alone.
struct Membership {
  Index group = 0;  ///< The number of the group's first row.
  /// That the row matches the others of its group. For a row alone, that its likeliest match is
  /// none.
  double probability = 1;
  std::optional<Index> likeliest{};  ///< Among those others; for a row alone, among all.
  std::vector<Reason> reasons{};     ///< On request: why it matches that row.
  std::string group_id{};  ///< The id of the group's first row, or if it has none, its number.
};

/// Pairs of records, side by side, for someone to judge. The third column takes the answers: 1 or
/// yes, 0 or no. `FitOptions::matches` takes the file back.
struct Sheet {
  std::vector<std::string> columns{};             ///< The header.
  std::vector<std::vector<std::string>> lines{};  ///< The cells of each pair.

  /// As CSV, in which no text is a formula. Throws FileError.
  void save(const std::filesystem::path& path) const;
};

/// How one method did on held-out rows.
struct MethodScore {
  std::string method{};  ///< The method's name.
  double score = 0;      ///< In the report's `measure`. With a time column, that of a bad period.
  std::optional<double> spread{};       ///< The standard deviation over folds, if several.
  std::optional<double> fit_seconds{};  ///< The mean time of a fit.
  std::optional<double>
      mean{};  ///< With a time column: the mean score over all periods, which `score` lies above.

  // For retrieval, where the first method is the plain cosine.
  std::optional<double> precision_at_1{};  ///< The share of queries whose nearest row is a match.
  std::optional<double> gain_low{};        ///< A 95% interval on the gain over that.
  std::optional<double> gain_high{};       ///< The upper end of that interval.

  /// Where a column names groups: the score on more rows of known groups. `score` is on new ones.
  std::optional<double> known{};
};

/// What `Model::fit` or `Model::compare` did.
struct ModelReport : Report {
  Index rows = 0;                        ///< Those that were learned from.
  Index queries = 0;                     ///< If those were documents,
  Index matches = 0;                     ///< and the pairs of the two that were judged.
  std::vector<EncodedColumn> columns{};  ///< As an encoder took them, if there was one.

  Schema schema{};  ///< How the table was read. The notes have its lines too.

  // Of `compare` and of `tune`.
  std::string measure{};  ///< "error", "rmse", "f1", "map_at_r" or "mean_reciprocal_rank".
  std::vector<MethodScore> methods{};  ///< The score of each method.
  Index features = 0;                  ///< The rows' columns, before any encoding.
  Index classes = 0;                   ///< The count of classes, if there are labels.
  Index folds = 0;                     ///< The count of folds that were tested.
};

/// A few lines for people to read.
inline std::ostream& operator<<(std::ostream& out, const ModelReport& report) {
  for (const MethodScore& each : report.methods) {
    out << each.method << ": " << report.measure << ' ' << each.score;
    (each.known ? out << ", and on known groups " << *each.known : out) << '\n';
  }
  if (report.folds == 0) return out << static_cast<const Report&>(report);
  // A comparison has no one fit to describe.
  for (const std::string& note : report.notes) out << note << '\n';
  for (const Warning& warning : report.warnings) out << "warning: " << warning.message << '\n';
  return out;
}

}  // namespace mensura
