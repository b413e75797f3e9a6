#pragma once

#include "records.hpp"

namespace mensura::detail {

/// How many documents, and how many queries, there are or have some token. One table has no
/// queries.
struct RecordCounts {
  double documents = 0;
  double queries = 0;

  [[nodiscard]] double total() const { return documents + queries; }
};

/// What is known of a token apart from its spelling. Its learned log weight is linear in these.
struct TokenTraits {
  static constexpr Index count = 7;
  static constexpr Index of_two_tables = 2;  ///< The last ones.
  using Values = Eigen::Matrix<double, 1, count>;

  double idf;
  Values values = Values::Zero();

  /// So many `have` it, out of `all`.
  TokenTraits(Token token, RecordCounts have, RecordCounts all)
      : idf(std::log(1 + std::max(all.total(), 1.0) / std::max(have.total(), 1.0))) {
    const auto flag = [](bool holds) { return holds ? 1.0 : 0.0; };
    values.head<count - of_two_tables>() << flag(token.is_word()), flag(token.has_digit()),
        flag(token.is_word() && token.has_digit()), std::log(idf), flag(have.total() <= 1);
    if (all.queries == 0 || all.documents == 0) return;
    // A prior of two records makes a rare token even.
    const double rate_ratio = (have.queries / all.queries + 2 / all.total()) /
                              (have.documents / all.documents + 2 / all.total());
    values.tail<of_two_tables>() << flag(have.documents == 0 || have.queries == 0),
        std::abs(std::log(rate_ratio));
  }
};

/// The parameters of the token metric. A token's value in a record is its IDF, times
/// exp(slopes . traits + its own offset), times the summed weights of the fields that have it.
struct TokenWeights {
  std::vector<float> of_fields{};
  TokenTraits::Values slopes = TokenTraits::Values::Zero();

  /// The tokens of at least two training records, with their counts there and their offsets.
  Vocabulary known{};
  std::vector<RecordCounts> counts{};
  std::vector<float> offsets{};
  RecordCounts rows{};  ///< Of training.
  /// The median count of a training record's tokens, each at the weight of its field.
  double usual_size = 0;

  /// Each count is that of training or the `present` one, whichever is greater. So a few records
  /// are weighed as in training, and a token that training did not have is rare, unless it is
  /// common now.
  [[nodiscard]] TokenTraits traits(Token token, RecordCounts present,
                                   RecordCounts present_rows) const {
    const Index number = known.find(token);
    const RecordCounts trained = number >= 0 ? counts[number] : RecordCounts{};
    const double documents = std::max(rows.documents, present_rows.documents);
    // The total count of queries stays that of training, so that one query changes only the weights
    // of its own tokens. If there are more queries now, their token counts are scaled down instead.
    const double usual_queries = rows.queries > 0 ? rows.queries : documents;
    const double queries = std::ceil(
        present.queries * std::min(1.0, usual_queries / std::max(present_rows.queries, 1.0)));
    return {token,
            {std::max(trained.documents, present.documents), std::max(trained.queries, queries)},
            {documents, rows.queries}};
  }

  [[nodiscard]] float weight(Token token, const TokenTraits& traits) const {
    constexpr double reach = 10;  // So that the squares stay within float.
    const Index number = known.find(token);
    const double log_factor = slopes.dot(traits.values) + (number >= 0 ? offsets[number] : 0);
    return static_cast<float>(traits.idf * std::exp(std::clamp(log_factor, -reach, reach)));
  }

  /// The weight of a token that so many of the `documents` have, if a query has it too.
  [[nodiscard]] float weight_if_shared(Token token, double have, double documents) const {
    return weight(token, traits(token, {std::max(have, 1.0), 1}, {documents, 1}));
  }
};

}  // namespace mensura::detail
