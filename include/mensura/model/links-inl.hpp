#pragma once

#include <mensura/match/explain.hpp>
#include <mensura/match/groups.hpp>
#include <mensura/match/questions.hpp>
#include <mensura/model/state.hpp>
#include <mensura/store/row_files.hpp>

// The members of `Model` that match records.

namespace mensura {
namespace detail {

/// One table of a call.
struct NamedRecords {
  std::shared_ptr<const DataFrame> cells;
  FieldColumns columns;
  bool has_ids;
  std::function<NearRow(Index)> at;  ///< The number and the id of the row at a place.

  static NamedRecords of(const Data& data, const Model& model, const MatcherParts& parts,
                         const LinkOptions& options) {
    Input input(data, {}, options.id);
    take_ids_as_in_training(input, model.contents().metadata);
    input.match(model.contents().metadata, model.input_dimension());
    const auto table = std::make_shared<const DataFrame>(input.frame());
    Labels ids = input.ids();
    const bool are_named = ids.size() > 0;
    return {table, parts.columns_of(*table), are_named,
            [ids = std::move(ids)](Index row) -> NearRow {
              return {row, ids.size() > 0 ? ids[row] : std::to_string(row)};
            }};
  }

  [[nodiscard]] std::vector<std::string> texts(Index row) const {
    return texts_of(*cells, columns, row);
  }
};

inline const MatcherParts& matcher_for(const Model& model, const LinkOptions& options) {
  const std::optional<Matcher>& matcher = model.contents().metadata.matcher;
  if (!matcher)
    fail<OptionError>(
        "the model was not fitted to match records; fit one with the method option set to tokens, "
        "or for duplicates give the distance option");
  check_between(options.threshold, 0, 1, "the threshold option");
  return matcher->parts();
}

inline std::shared_ptr<const RecordIndex> indexed(const NamedRecords& records,
                                                  const TokenWeights& weights,
                                                  const Control& control) {
  notify(control, {"reading the records", 0, 1});
  auto index = std::make_shared<RecordIndex>(std::ssize(weights.of_fields));
  index->append(*records.cells, records.columns, Workers(control));
  index->weigh(weights, Workers(control));
  return index;
}

/// One table whose rows are set against one another.
inline std::shared_ptr<const RecordIndex> indexed_alone(const NamedRecords& records,
                                                        const MatcherParts& parts,
                                                        const Control& control) {
  TokenWeights weights = parts.weights;
  weights.slopes.tail<TokenTraits::of_two_tables>().setZero();
  return indexed(records, weights, control);
}

/// Queries and documents, and the judged candidates of each query. It borrows its arguments.
struct Linking {
  const MatcherParts& parts;
  NamedRecords queries;
  NamedRecords documents;
  std::shared_ptr<const RecordIndex> index;
  TablePair tables;
  JudgedPairs pairs;

  Linking(const Model& model, const ModelState& state, const Data& asking,
          const LinkOptions& options, const Control& control)
      : parts(matcher_for(model, options)),
        queries(NamedRecords::of(asking, model, parts, options)),
        documents(options.documents ? NamedRecords::of(*options.documents, model, parts, options)
                                    : known(state)),
        index(options.documents ? indexed(documents, parts.weights, control) : state.tokens),
        tables(*index, *queries.cells, queries.columns, Workers(control)),
        pairs(tables, parts.judge, coverage()) {
    tables.weigh(parts.weights);
    for_all_candidates(tables, control, [&](auto some, const CandidateLists& lists) {
      pairs.add(some, lists, Workers(control));
    });
  }
  Linking(const Linking&) = delete;
  Linking& operator=(const Linking&) = delete;

 private:
  [[nodiscard]] NamedRecords known(const ModelState& state) const {
    if (!state.tokens)
      fail<DataError>("the model has no known records to link to; add some, or give the documents");
    return {state.contents().records, parts.all_columns(), state.info.id_type != IdType::numbers,
            [&state](Index place) { return state.near_row(state.numbers().all()[place], 0); }};
  }

  /// The queries for each document, as a share of what training had.
  [[nodiscard]] double coverage() const {
    const RecordCounts now = tables.rows();
    const RecordCounts then = parts.weights.rows;
    return std::min(1.0,
                    now.queries * then.documents / std::max(now.documents * then.queries, 1.0));
  }
};

/// `roles` name the two records and the answer.
inline Sheet sheet_of(std::vector<LikelyPair> pairs, Index count, const KnownPairs& answered,
                      const std::array<const NamedRecords*, 2>& sides,
                      const std::array<std::string, 3>& roles, std::uint64_t seed) {
  const bool is_one_table = sides[0] == sides[1];
  pairs = questions_among(pairs, count, answered, is_one_table, seed);
  for (const auto& [pair, is_match] : answered.judged()) {
    check_row_index(pair.first, sides[0]->cells->rows(), "an answered pair");
    check_row_index(pair.second, sides[1]->cells->rows(), "an answered pair");
    if (!is_one_table || pair.first < pair.second) pairs.push_back({0, pair.first, pair.second});
  }
  Sheet sheet{{roles[0] + (sides[0]->has_ids ? "" : "_row"),
               roles[1] + (sides[1]->has_ids ? "" : "_row"), roles[2]}};
  std::vector<std::pair<std::size_t, std::string>> shown;
  for (std::size_t n = 0; n < 2 * sides[0]->columns.names.size(); ++n) {
    if (const std::string& name = sides[n % 2]->columns.names[n / 2]; !name.empty()) {
      shown.emplace_back(n % 2, name);
      sheet.columns.push_back(concat(name, " (", roles[n % 2], ')'));
    }
  }
  for (const auto& [unused, first, second] : pairs) {
    const std::optional<bool> answer = answered.verdict(first, second);
    std::vector<std::string> line{sides[0]->at(first).id, sides[1]->at(second).id,
                                  answer ? concat(*answer ? 1 : 0) : ""};
    for (const auto& [side, name] : shown)
      line.push_back(sides[side]->cells->column(name)[side == 0 ? first : second].text());
    sheet.lines.push_back(std::move(line));
  }
  return sheet;
}

template <OneOf<Matches, Pairs> Answers>
KnownPairs answered_in(const LinkOptions& options) {
  const auto* const given = options.answered.get_if<Answers>();
  if (given == nullptr && options.answered.has_value())
    fail<OptionError>("the answered option takes Matches for links, and Pairs for duplicates");
  return given != nullptr ? KnownPairs(*given) : KnownPairs();
}

}  // namespace detail

MENSURA_FUNC std::vector<RecordLink> Model::link(const Data& queries, const LinkOptions& options,
                                                 const Control& control) const {
  const detail::Linking found(*this, *state_, queries, options, control);
  const detail::Workers workers(control);
  std::vector<RecordLink> links;
  for (Index query = 0; query < found.pairs.size(); ++query) {
    workers.check_stop();
    const auto before = std::ssize(links);
    for (const detail::JudgedPairs::Pair& pair : found.pairs[query]) {
      const double log_odds = found.pairs.log_odds(query, pair);
      if (detail::logistic(log_odds) < options.threshold) continue;
      const NearRow document = found.documents.at(pair.document);
      links.push_back({query, document.row, found.queries.at(query).id, document.id,
                       detail::logistic(log_odds)});
      if (options.reasons)
        links.back().reasons =
            detail::reasons_for(found.parts, found.tables, query, pair.document,
                                {found.queries.texts(query), found.documents.texts(pair.document)},
                                found.pairs.stage_weights(query, pair), log_odds);
    }
    std::ranges::sort(links.begin() + before, links.end(), {}, [](const RecordLink& each) {
      return std::pair(-each.probability, each.row);
    });
  }
  return links;
}

MENSURA_FUNC std::vector<Membership> Model::duplicates(const Data& records,
                                                       const LinkOptions& options,
                                                       const Control& control) const {
  const detail::MatcherParts& parts = detail::matcher_for(*this, options);
  const auto rows = detail::NamedRecords::of(records, *this, parts, options);
  const auto index = detail::indexed_alone(rows, parts, control);
  const detail::TablePair table(*index);
  const detail::Workers workers(control);
  std::vector<Membership> all;
  for (const auto [group, probability, likeliest] :
       detail::DuplicateSearch(table, parts.judge, options.threshold, control).run()) {
    const Index row = std::ssize(all);
    all.push_back({group, probability, likeliest >= 0 ? std::optional(likeliest) : std::nullopt});
    if (!options.reasons || likeliest < 0) continue;
    workers.check_stop();
    all.back().reasons = detail::reasons_for(
        parts, table, row, likeliest, {rows.texts(row), rows.texts(likeliest)}, {1, 0, 0}, 0);
  }
  return all;
}

MENSURA_FUNC Sheet Model::ask_about_links(const Data& queries, Index count,
                                          const LinkOptions& options,
                                          const Control& control) const {
  detail::check_at_least(count, 1, "the count of pairs to ask about");
  const detail::KnownPairs answered = detail::answered_in<Matches>(options);
  const detail::Linking found(*this, *state_, queries, options, control);
  std::vector<detail::LikelyPair> pairs;
  for (Index query = 0; query < found.pairs.size(); ++query) {
    for (const auto& pair : found.pairs[query])
      pairs.push_back({found.pairs.probability(query, pair), query, pair.document});
  }
  return detail::sheet_of(std::move(pairs), count, answered, {&found.queries, &found.documents},
                          {"query", "document", "grade"}, control.seed);
}

MENSURA_FUNC Sheet Model::ask_about_duplicates(const Data& records, Index count,
                                               const LinkOptions& options,
                                               const Control& control) const {
  constexpr Index enough_rows = 50'000;
  detail::check_at_least(count, 1, "the count of pairs to ask about");
  const detail::KnownPairs answered = detail::answered_in<Pairs>(options);
  const detail::MatcherParts& parts = detail::matcher_for(*this, options);
  const auto rows = detail::NamedRecords::of(records, *this, parts, options);
  const auto index = detail::indexed_alone(rows, parts, control);
  const detail::TablePair table(*index);
  const detail::Workers workers(control);
  detail::Random random(control.seed);
  const std::vector<Index> some = detail::thinned(detail::first_indices(rows.cells->rows()),
                                                  std::max(enough_rows, count), random);
  detail::JudgedPairs judged(table, parts.judge);
  judged.add(some, detail::find_candidates(table, some, detail::candidates_per_query, workers),
             workers);
  std::vector<detail::LikelyPair> pairs;
  for (Index i = 0; i < judged.size(); ++i) {
    for (const auto& pair : judged[i])
      pairs.push_back({judged.probability(i, pair), some[i], pair.document});
  }
  return detail::sheet_of(std::move(pairs), count, answered, {&rows, &rows},
                          {"first", "second", "similar"}, control.seed);
}

MENSURA_FUNC void Sheet::save(const std::filesystem::path& path) const {
  write_file(path, [&](std::ostream& out) {
    for (std::size_t i = 0; i <= lines.size(); ++i) {
      const std::vector<std::string>& cells = i == 0 ? columns : lines[i - 1];
      for (std::size_t j = 0; j < cells.size(); ++j)
        out << csv_cell(cells[j]) << (j + 1 < cells.size() ? ',' : '\n');
    }
  });
}

}  // namespace mensura
