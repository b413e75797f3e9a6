#pragma once

#include <mensura/core/control.hpp>
#include <mensura/core/report.hpp>
#include <mensura/data/comparisons.hpp>
#include <mensura/data/file_rows.hpp>
#include <mensura/data/matches.hpp>
#include <mensura/table/column_type.hpp>
#include <mensura/table/data_frame.hpp>

namespace mensura {

class Bundle;
template <Real S>
class AnyMetric;
struct FittedMatcher;

namespace detail {
struct MatcherParts;
class KnownPairs;
}  // namespace detail

/// Tells which records are the same thing. It has a learned metric on their tokens, and a judge
/// that gives a pair of them a probability. It is an immutable value. A `Model` holds one as
/// `Metadata::matcher`, and has `link` and `duplicates` to apply it.
///
/// Each `fit` takes the `types` and `missing` of its options. If it is stopped, it gives the usable
/// matcher that it has. It throws DataError for labels that name no row, or contradict each other.
class Matcher {
 public:
  /// From two tables, whose columns may differ. There may be no matches.
  static FittedMatcher fit(const DataFrame& queries, const DataFrame& documents,
                           const Matches& matches, const EncoderOptions& options = {},
                           const Control& control = {});

  /// From one table, in which the rows with one label are one thing. An empty label says nothing,
  /// and there may be none at all.
  static FittedMatcher fit(const DataFrame& records, const Labels& entities,
                           const EncoderOptions& options = {}, const Control& control = {});

  /// From one table, and pairs of its rows that are one thing or are not.
  static FittedMatcher fit(const DataFrame& records, const Pairs& pairs,
                           const EncoderOptions& options = {}, const Control& control = {});

  /// From the arrays of a file. Throws DataError unless they are valid.
  static Matcher from_bundle(const Bundle& bundle);
  /// The arrays that a file keeps of it.
  [[nodiscard]] Bundle to_bundle() const;

  /// The columns that it reads from a table with these `columns`, which may be laid out as the
  /// documents or as the queries were.
  [[nodiscard]] std::vector<std::string> columns_among(
      const std::vector<std::string>& columns) const;

  /// The token metric, on the rows of `encode`: the cosine under the tokens' learned weights.
  template <Real S = float>
  [[nodiscard]] AnyMetric<S> metric() const;

  /// Sparse rows, with a column for each token that training had twice. The other tokens are hashed
  /// to 65,536 more, where they weigh as rare ones. Throws DataError if a column is missing.
  template <Real S = float>
  [[nodiscard]] FileRows<S> encode(const DataFrame& table, const Control& control = {}) const;

  /// The length of an embedding.
  [[nodiscard]] Index output_dimension() const;

  /// Only for use within the library.
  [[nodiscard]] const detail::MatcherParts& parts() const { return *parts_; }

  /// Whether all parameters are equal.
  bool operator==(const Matcher& other) const;

 private:
  explicit Matcher(detail::MatcherParts parts);

  static FittedMatcher learn(const DataFrame& documents, const DataFrame* queries,
                             const detail::KnownPairs& known, const EncoderOptions& options,
                             const Control& control);

  detail::Shared<detail::MatcherParts> parts_;
};

/// What `Matcher::fit` returns.
struct FittedMatcher {
  Matcher matcher;  ///< The learned matcher.
  Report report;    ///< What the fit did.
};

}  // namespace mensura
