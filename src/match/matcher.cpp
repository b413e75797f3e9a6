#include <mensura/match/matcher.hpp>
#include <mensura/metric/normalized.hpp>

#include "../table/decimal_marks.hpp"
#include "fields.hpp"
#include "fit_matcher.hpp"

namespace mensura {
namespace detail {

/// The columns of `Matcher::encode` for tokens that are not known. Each has one kind of token.
inline constexpr Index unknown_token_columns = 1 << 16;

}  // namespace detail

Matcher::Matcher(detail::MatcherParts parts)
    : parts_(std::make_shared<const detail::MatcherParts>(std::move(parts))) {}

FittedMatcher Matcher::learn(const DataFrame& documents, const DataFrame* queries,
                             const detail::KnownPairs& known, const EncoderOptions& options,
                             const Control& control) {
  for (const auto& [name, type] : options.types) {
    if (!documents.find(name) && (queries == nullptr || !queries->find(name)))
      detail::fail<OptionError>(documents.source(), ": has no column ", detail::quoted_text(name),
                                " to give the type ", to_string(type));
  }
  Report report;
  detail::MatcherParts parts{detail::field_names(documents, queries, options, report),
                             options.missing};
  const detail::MarkHints hints{.given = options.decimal};
  const DataFrame asking =
      detail::with_settled_marks(queries != nullptr ? *queries : DataFrame(), hints);
  detail::fit_parts(parts, detail::with_settled_marks(documents, hints),
                    queries != nullptr ? &asking : nullptr, known, control, report);
  report.rank = parts.weights.known.size();
  report.notes.push_back(
      detail::concat("read the rows as records of ", parts.fields(),
                     " columns; tokens that occur in more than one record: ", report.rank));
  if (known.queries().empty())
    report.notes.emplace_back("there are no labels, so the probabilities are a rough guess");
  return {Matcher(std::move(parts)), std::move(report)};
}

FittedMatcher Matcher::fit(const DataFrame& queries, const DataFrame& documents,
                           const Matches& matches, const EncoderOptions& options,
                           const Control& control) {
  for (const Match& match : matches) {
    detail::check_row_index(match.query, queries.rows(), "a match's query");
    detail::check_row_index(match.document, documents.rows(), "a match's document");
  }
  return learn(documents, &queries, detail::KnownPairs(matches), options, control);
}

FittedMatcher Matcher::fit(const DataFrame& records, const Labels& entities,
                           const EncoderOptions& options, const Control& control) {
  if (entities.size() > 0) detail::check_one_per_row(entities.size(), records.rows(), "labels");
  const std::vector<Index> labelled = entities.rows_except({""});
  if (!labelled.empty() && entities.select(labelled).class_count() == std::ssize(labelled))
    detail::fail<DataError>(
        records.source(), ": no two rows have the same label, so there is no match to learn from");
  return learn(records, nullptr, detail::KnownPairs(entities), options, control);
}

FittedMatcher Matcher::fit(const DataFrame& records, const Pairs& pairs,
                           const EncoderOptions& options, const Control& control) {
  detail::check_answers(pairs, records.rows(), {});
  return learn(records, nullptr, detail::KnownPairs(pairs), options, control);
}

Matcher Matcher::from_bundle(const Bundle& bundle) {
  return Matcher(detail::parts_from_bundle(bundle));
}

Bundle Matcher::to_bundle() const { return detail::parts_to_bundle(*parts_); }

bool Matcher::operator==(const Matcher& other) const {
  return &*parts_ == &*other.parts_ || to_bundle() == other.to_bundle();
}

std::vector<std::string> Matcher::columns_among(const std::vector<std::string>& columns) const {
  std::vector<std::string> names = parts_->names_among(columns);
  std::erase(names, "");
  return names;
}

Index Matcher::output_dimension() const {
  return parts_->weights.known.size() + detail::unknown_token_columns;
}

template <Real S>
AnyMetric<S> Matcher::metric() const {
  const detail::TokenWeights& weights = parts_->weights;
  RowVector<S> factors(output_dimension());
  for (Index j = 0; j < factors.size(); ++j) {
    const Index unknown = j - weights.known.size();
    factors[j] = weights.weight_if_shared(
        unknown < 0 ? weights.known[j] : detail::Token{static_cast<std::uint64_t>(unknown)}, 1, 1);
  }
  return Normalized<AnyMetric<S>>(Euclidean<S>({RowVector<S>::Zero(factors.size()), factors}));
}

template <Real S>
FileRows<S> Matcher::encode(const DataFrame& table, const Control& control) const {
  const detail::TokenWeights& weights = parts_->weights;
  const auto column_of = [&](detail::Token token) {
    const std::int32_t number = weights.known.find(token);
    return number >= 0 ? number
                       : static_cast<std::int32_t>(weights.known.size() +
                                                   token.bits % detail::unknown_token_columns);
  };
  detail::Records records(parts_->fields());
  records.append(detail::with_settled_marks(table), parts_->columns_of(table), column_of,
                 detail::Workers(control));
  detail::SparseBlock<S> rows(output_dimension());
  for (Index row = 0; row < records.size(); ++row) {
    for (detail::Uses uses = records[row]; !uses.empty();) {
      const detail::Uses own = detail::take_token(uses);
      rows.add(own[0].token, detail::field_sum(own, weights.of_fields));
    }
    rows.end_row();
  }
  return {std::make_shared<const detail::Points<S>>(std::move(rows)), table.source()};
}

template AnyMetric<float> Matcher::metric() const;
template AnyMetric<double> Matcher::metric() const;
template FileRows<float> Matcher::encode(const DataFrame&, const Control&) const;
template FileRows<double> Matcher::encode(const DataFrame&, const Control&) const;

}  // namespace mensura
