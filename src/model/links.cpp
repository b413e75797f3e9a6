#include <unordered_set>

#include <mensura/read/write_csv.hpp>

#include "../match/explain.hpp"
#include "../match/questions.hpp"
#include "state.hpp"

// The members of `Model` that match records.

namespace mensura {
namespace detail {
namespace {

const MatcherParts& matcher_for(const Model& model, const LinkOptions& options) {
  const std::optional<Matcher>& matcher = model.metadata().matcher;
  if (!matcher)
    fail<OptionError>(
        "the model was not fitted to match records; fit one with the method option set to tokens, "
        "or for duplicates give the distance option");
  check_between(options.threshold, 0, 1, "the threshold option");
  return matcher->parts();
}

/// One table of a call, or a partition of it.
struct NamedRecords {
  std::shared_ptr<const DataFrame> cells;
  FieldColumns columns;
  bool has_ids;
  std::function<NearRow(Index)> at;  ///< The number and the id of the row at a place.
  Labels partitions{};

  /// Its rows are in the partitions that are `given`, or else in those of their column.
  static NamedRecords of(const Data& data, const Model& model, const LinkOptions& options,
                         const std::vector<std::string>& given, const Control& control) {
    const Input input = input_for(model, data, control, {.id = options.id}, options.partition);
    const auto table = std::make_shared<const DataFrame>(input.frame());
    const auto ids = std::make_shared<const Labels>(input.ids());
    return {table, matcher_for(model, options).columns_of(*table), ids->size() > 0,
            [ids](Index row) -> NearRow {
              return {row, ids->size() > 0 ? (*ids)[row] : std::to_string(row)};
            },
            partitions_of(model, input, given, options.partition)};
  }

  /// Those at these ascending places.
  [[nodiscard]] NamedRecords select(const std::vector<Index>& places) const {
    const bool are_all = std::ssize(places) == cells->rows();
    return {are_all ? cells : std::make_shared<const DataFrame>(cells->select(places)), columns,
            has_ids, [whole = at, places](Index place) { return whole(places[place]); }};
  }

  [[nodiscard]] std::vector<std::string> texts(Index row) const {
    return texts_of(*cells, columns, row);
  }
};

std::shared_ptr<const RecordIndex> indexed(const NamedRecords& records, const TokenWeights& weights,
                                           const Control& control) {
  notify(control, {"reading the records", 0, 1});
  auto index = std::make_shared<RecordIndex>(std::ssize(weights.of_fields));
  index->append(*records.cells, records.columns, Workers(control));
  index->weigh(weights, Workers(control));
  return index;
}

/// One table whose rows are set against one another.
std::shared_ptr<const RecordIndex> indexed_alone(const NamedRecords& records,
                                                 const MatcherParts& parts,
                                                 const Control& control) {
  TokenWeights weights = parts.weights;
  weights.slopes.tail<TokenTraits::of_two_tables>().setZero();
  return indexed(records, weights, control);
}

/// Some queries and the documents of their partition, with the judged candidates of each query.
struct Linking {
  NamedRecords queries;
  NamedRecords documents;
  std::shared_ptr<const RecordIndex> index;
  TablePair tables;
  KnownPairs answered;
  JudgedPairs pairs;

  Linking(const MatcherParts& parts, NamedRecords asking, NamedRecords asked,
          std::shared_ptr<const RecordIndex> tokens, double threshold, const Control& control)
      : queries(std::move(asking)),
        documents(std::move(asked)),
        index(std::move(tokens)),
        tables(*index, *queries.cells, queries.columns, Workers(control)),
        answered(parts.answers.in(tables)),
        pairs(tables, parts.judge, coverage(parts)) {
    tables.weigh(parts.weights);
    for_all_candidates(tables, control, [&](std::span<const Index> some, CandidateLists lists) {
      // Below even odds, all documents could be links.
      lengthen(lists, some, tables, parts.judge, std::max(threshold, 0.5), Workers(control));
      add_judged(lists, some, answered);
      pairs.add(some, lists, Workers(control));
    });
  }
  Linking(const Linking&) = delete;
  Linking& operator=(const Linking&) = delete;

  [[nodiscard]] double probability(Index query, const JudgedPairs::Pair& pair) const {
    const std::optional<bool> verdict = answered.verdict(query, pair.document);
    return verdict ? static_cast<double>(*verdict) : pairs.probability(query, pair);
  }

 private:
  /// That no other query wants a document is evidence only if next to all of them are here.
  [[nodiscard]] double coverage(const MatcherParts& parts) const {
    constexpr double next_to_all = 0.9;
    const RecordCounts then = parts.weights.rows;
    const RecordCounts now = tables.rows();
    const double share = now.queries * then.documents / std::max(now.documents * then.queries, 1.0);
    if (parts.is_before_format_4) return std::min(1.0, share);
    return share >= next_to_all ? 1 : 0;
  }
};

template <Real S>
NamedRecords records_of(const Partition<S>& partition, const MatcherParts& parts) {
  if (!partition.records)
    fail<DataError>("the index was saved without its records; build it again with a Model");
  return {partition.records, parts.all_columns(), partition.ids.size() > 0,
          [&partition](Index place) { return near_row(partition, {}, place, 0); }};
}

/// Calls `visit` for each partition that has both queries and documents. Those are the known rows,
/// unless `documents` are given.
void for_each_linking(const ModelState& state, const NamedRecords& queries,
                      const std::optional<NamedRecords>& documents, double threshold,
                      const Control& control, const std::function<void(const Linking&)>& visit) {
  const MatcherParts& parts = *state.matcher();
  if (!documents && !state.has_index)
    fail<DataError>("the model has no known records to link to; add some, or give the documents");
  const auto among_known = [&](const auto& partition, const std::vector<Index>& own) {
    visit(Linking(parts, queries.select(own), records_of(partition, parts), partition.tokens,
                  threshold, control));
  };
  if (!documents) {
    std::visit([&](const auto& known) { for_each_asked(known, queries.partitions, among_known); },
               state.known);
    return;
  }
  const std::vector<std::vector<Index>> members = documents->partitions.rows_by_class();
  for (const std::vector<Index>& own : queries.partitions.rows_by_class()) {
    const std::optional<Index> code = documents->partitions.find(queries.partitions[own[0]]);
    if (!code) continue;
    const NamedRecords some = documents->select(members[*code]);
    visit(Linking(parts, queries.select(own), some, indexed(some, parts.weights, control),
                  threshold, control));
  }
}

std::optional<NamedRecords> documents_in(const Model& model, const LinkOptions& options,
                                         const Control& control) {
  if (!options.documents && options.partition &&
      options.partition != model.metadata().note(Metadata::partition_note))
    fail<OptionError>("the partition option must be that of the known rows");
  return options.documents
             ? std::optional(NamedRecords::of(*options.documents, model, options, {}, control))
             : std::nullopt;
}

/// All known rows, of one partition after another.
NamedRecords all_known(const ModelState& state) {
  const auto rows = std::make_shared<std::vector<NearRow>>();
  const auto list = [&](const auto& partition) {
    for (Index place = 0; place < partition->size(); ++place)
      rows->push_back(near_row(*partition, {}, place, 0));
  };
  std::visit([&](const auto& known) { known.partitions.for_each(list); }, state.known);
  const auto cells = [&](const auto& known) { return all_records(known, *state.matcher()); };
  return {std::make_shared<const DataFrame>(std::visit(cells, state.known)),
          state.matcher()->all_columns(), state.has_ids(),
          [rows](Index place) { return (*rows)[place]; }};
}

/// `pairs` have the rows' numbers. `roles` name the two records and the answer.
Sheet sheet_of(std::vector<Question> pairs, Index count, const KnownPairs& answered,
               const std::array<const NamedRecords*, 2>& sides,
               const std::array<std::string, 3>& roles, std::uint64_t seed) {
  const bool is_one_table = sides[0] == sides[1];
  std::unordered_map<Index, Index> places;  // Of the second rows.
  for (Index place = 0; place < sides[1]->cells->rows(); ++place)
    places[sides[1]->at(place).row] = place;
  std::erase_if(pairs, [&](const Question& each) {
    return answered.verdict(each.first, each.second).has_value();
  });
  pairs = draw_questions(pairs, count, is_one_table, seed);
  for (const auto& [pair, is_match] : answered.judged()) {
    check_row_index(pair.first, sides[0]->cells->rows(), "an answered pair");
    if (!places.contains(pair.second))
      fail<DataError>("an answered pair: there is no row ", pair.second);
    if (!is_one_table || pair.first < pair.second) pairs.push_back({pair.first, pair.second});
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
  for (const auto& [first, second, kind, worth] : pairs) {
    const std::optional<bool> answer = answered.verdict(first, second);
    const std::array both{first, places[second]};
    std::vector<std::string> line{sides[0]->at(both[0]).id, sides[1]->at(both[1]).id,
                                  answer ? concat(*answer ? 1 : 0) : ""};
    for (const auto& [side, name] : shown)
      line.push_back(sides[side]->cells->column(name)[both[side]].text());
    sheet.lines.push_back(std::move(line));
  }
  return sheet;
}

template <OneOf<Matches, Pairs> Answers>
KnownPairs answered_in(const LinkOptions& options, Index count) {
  check_at_least(count, 1, "the count of pairs to ask about");
  const auto* const given = options.answered.get_if<Answers>();
  if (given == nullptr && options.answered.has_value())
    fail<OptionError>("the answered option takes Matches for links, and Pairs for duplicates");
  return given != nullptr ? KnownPairs(*given) : KnownPairs();
}

void add_links(const MatcherParts& parts, const Linking& found, const LinkOptions& options,
               const Workers& workers, std::vector<RecordLink>& links) {
  for (Index query = 0; query < found.pairs.size(); ++query) {
    workers.check_stop();
    for (const JudgedPairs::Pair& pair : found.pairs[query]) {
      const double probability = found.probability(query, pair);
      if (probability < options.threshold || probability == 0) continue;
      const NearRow first = found.queries.at(query);
      const NearRow second = found.documents.at(pair.document);
      links.push_back({first.row, second.row, first.id, second.id, probability});
      if (options.reasons)
        links.back().reasons =
            reasons_for(parts, found.tables, query, pair.document,
                        {found.queries.texts(query), found.documents.texts(pair.document)},
                        found.pairs.stage_weights(query, pair), found.pairs.log_odds(query, pair));
    }
  }
}

/// Drops each link whose query or document has a likelier one that stays.
void keep_one_to_one(std::vector<RecordLink>& links) {
  std::ranges::sort(links, {}, [](const RecordLink& each) {
    return std::tuple(-each.probability, each.query, each.row);
  });
  std::unordered_set<Index> queries;
  std::unordered_set<Index> documents;
  std::vector<RecordLink> kept;
  for (RecordLink& each : links) {
    if (queries.contains(each.query) || documents.contains(each.row)) continue;
    queries.insert(each.query);
    documents.insert(each.row);
    kept.push_back(std::move(each));
  }
  links = std::move(kept);
}

/// Fills the entries of `all` for these `rows`, which are one partition.
void group_duplicates(const MatcherParts& parts, const NamedRecords& rows,
                      const LinkOptions& options, const Control& control,
                      std::vector<Membership>& all) {
  const auto index = indexed_alone(rows, parts, control);
  const TablePair table(*index);
  const Workers workers(control);
  const KnownPairs answered = parts.answers.in(table);
  for (Index row = -1;
       const auto [first_row, probability, likeliest] :
       DuplicateSearch(table, parts.judge, answered, options.threshold, control).run()) {
    Membership& own = all[rows.at(++row).row];
    NearRow first = rows.at(first_row);
    own = {.group = first.row, .probability = probability, .group_id = std::move(first.id)};
    if (likeliest < 0) continue;
    own.likeliest = rows.at(likeliest).row;
    workers.check_stop();
    if (options.reasons)
      own.reasons = reasons_for(
          parts, table, row, likeliest, {rows.texts(row), rows.texts(likeliest)}, {1, 0, 0},
          parts.judge.without_margins(0, PairFeatures(table).of(row, likeliest)));
  }
}

}  // namespace
}  // namespace detail

std::vector<RecordLink> Model::link(const Data& queries, const LinkOptions& options,
                                    const Control& control) const {
  const detail::MatcherParts& parts = detail::matcher_for(*this, options);
  std::vector<RecordLink> links;
  detail::for_each_linking(
      *state_, detail::NamedRecords::of(queries, *this, options, options.partitions, control),
      detail::documents_in(*this, options, control), options.threshold, control,
      [&](const detail::Linking& found) {
        detail::add_links(parts, found, options, detail::Workers(control), links);
      });
  if (options.one_to_one) detail::keep_one_to_one(links);
  std::ranges::sort(links, {}, [](const RecordLink& each) {
    return std::tuple(each.query, -each.probability, each.row);
  });
  return links;
}

std::vector<Membership> Model::duplicates(const Data& records, const LinkOptions& options,
                                          const Control& control) const {
  const detail::MatcherParts& parts = detail::matcher_for(*this, options);
  const auto rows = detail::NamedRecords::of(records, *this, options, options.partitions, control);
  std::vector<Membership> all(rows.partitions.size());
  for (const std::vector<Index>& own : rows.partitions.rows_by_class())
    detail::group_duplicates(parts, rows.select(own), options, control, all);
  return all;
}

Sheet Model::ask_about_links(const Data& queries, Index count, const LinkOptions& options,
                             const Control& control) const {
  detail::matcher_for(*this, options);
  const detail::KnownPairs answered = detail::answered_in<Matches>(options, count);
  const auto asking =
      detail::NamedRecords::of(queries, *this, options, options.partitions, control);
  std::optional<detail::NamedRecords> documents = detail::documents_in(*this, options, control);
  std::vector<detail::Question> pairs;
  detail::for_each_linking(
      *state_, asking, documents, options.threshold, control, [&](const detail::Linking& found) {
        for (const auto& [query, document, kind, worth] :
             detail::questions_on_links(found.tables, found.pairs, found.answered))
          pairs.push_back(
              {found.queries.at(query).row, found.documents.at(document).row, kind, worth});
      });
  if (!documents) documents = detail::all_known(*state_);
  return detail::sheet_of(std::move(pairs), count, answered, {&asking, &*documents},
                          {"query", "document", "grade"}, control.seed);
}

Sheet Model::ask_about_duplicates(const Data& records, Index count, const LinkOptions& options,
                                  const Control& control) const {
  const detail::MatcherParts& parts = detail::matcher_for(*this, options);
  const detail::KnownPairs answered = detail::answered_in<Pairs>(options, count);
  const auto all = detail::NamedRecords::of(records, *this, options, options.partitions, control);
  std::vector<detail::Question> pairs;
  for (const std::vector<Index>& own : all.partitions.rows_by_class()) {
    const auto index = detail::indexed_alone(all.select(own), parts, control);
    const detail::TablePair table(*index);
    for (const auto& [first, second, kind, worth] :
         detail::questions_on_duplicates(table, parts.judge, parts.answers.in(table), control))
      pairs.push_back({own[first], own[second], kind, worth});
  }
  return detail::sheet_of(std::move(pairs), count, answered, {&all, &all},
                          {"first", "second", "similar"}, control.seed);
}

void Sheet::save(const std::filesystem::path& path) const {
  write_file(path, [&](std::ostream& out) {
    for (std::size_t i = 0; i <= lines.size(); ++i) {
      const std::vector<std::string>& cells = i == 0 ? columns : lines[i - 1];
      for (std::size_t j = 0; j < cells.size(); ++j)
        out << csv_cell(cells[j]) << (j + 1 < cells.size() ? ',' : '\n');
    }
  });
}

}  // namespace mensura
