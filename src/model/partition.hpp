#pragma once

#include <mensura/search/annotator.hpp>
#include <mensura/search/classifier.hpp>
#include <mensura/search/regressor.hpp>

#include "../match/matcher_parts.hpp"
#include "tag_rows.hpp"

namespace mensura::detail {

/// All that is known of some rows, apart from their embeddings. What they lack is empty.
struct RowFacts {
  RowNumbers numbers{};
  Labels labels{};  ///< Always there, if only as empty ones.
  std::vector<std::string> ids{};
  std::optional<Targets> targets{};
  std::optional<Tags> tags{};
  std::optional<DataFrame> records{};  ///< With a column for each of a matcher's fields.
  std::optional<DataFrame> cells{};    ///< Of the kept columns.
  std::vector<std::int64_t> groups{};  ///< A hash of each one's name.
  std::vector<double> times{};

  [[nodiscard]] Index size() const { return std::ssize(numbers.values); }

  /// The `rows` ascend.
  [[nodiscard]] RowFacts select(std::span<const Index> rows) const {
    if (std::ssize(rows) == size()) return *this;
    RowFacts some{{{}, numbers.next}};
    for (const Index row : rows) {
      some.numbers.values.push_back(numbers.values[row]);
      if (!ids.empty()) some.ids.push_back(ids[row]);
      if (!groups.empty()) some.groups.push_back(groups[row]);
      if (!times.empty()) some.times.push_back(times[row]);
    }
    some.labels = labels.select(rows);
    if (targets) some.targets = targets->select(rows);
    if (tags) some.tags = with_own_names(*tags, rows);
    if (records) some.records = records->select(rows);
    if (cells) some.cells = cells->select(rows);
    return some;
  }
};

/// The known rows that one query may see, with all that votes on them. Its copies share their rows.
/// Each list has an entry for each row, or none.
template <Real S>
struct Partition {
  std::string name;
  KnnClassifier<AnyMetric<S>> rows;  ///< Under their numbers in the whole model.
  SharedList<std::string> ids{};
  SharedList<std::vector<double>> targets{};
  SharedList<std::vector<Tags::Entry>> tags{};
  std::shared_ptr<const Tags> tag_names = std::make_shared<const Tags>(0);
  /// Whether rows have left, so that some of those names may belong to no row.
  bool has_lost_rows = false;
  std::shared_ptr<const DataFrame> records{};
  std::shared_ptr<const RecordIndex> tokens{};  ///< Of those.
  SharedList<std::vector<Value>> cells{};
  SharedList<std::int64_t> groups{};
  SharedList<double> times{};
  Lazy<Explanation> usual_shares{};  ///< Of the columns, between its own rows.

  /// `matcher` is null unless the rows are records.
  static Partition of(std::string name, NeighbourIndex<AnyMetric<S>> index, const RowFacts& facts,
                      const MatcherParts* matcher, const Control& control) {
    Partition made{std::move(name), {std::move(index), facts.labels}};
    made.append_facts(facts, matcher, control);
    return made;
  }

  [[nodiscard]] const NeighbourIndex<AnyMetric<S>>& index() const { return rows.index(); }
  [[nodiscard]] const RowIds<Index>& numbers() const { return IndexParts::ids(index()); }
  [[nodiscard]] Index size() const { return index().size(); }
  [[nodiscard]] Index labelled() const { return size() - rows.classes().unlabelled(); }

  /// Of one of its rows.
  [[nodiscard]] Index position_of(Index number) const { return numbers().find(number).value_or(0); }

  [[nodiscard]] std::string id_at(Index position) const {
    return ids.size() > 0 ? ids[position] : std::to_string(numbers()[position]);
  }

  [[nodiscard]] Relations relations() const {
    Relations related;
    std::map<std::int64_t, Index> codes;
    groups.for_each([&](std::int64_t group) {
      related.groups.push_back(codes.try_emplace(group, std::ssize(codes)).first->second);
    });
    related.set_times(times.all());
    return related;
  }

  [[nodiscard]] Matrix<double> targets_matrix() const {
    Matrix<double> values(size(), std::ssize(targets[0]));
    double* out = values.data();
    targets.for_each(
        [&](const std::vector<double>& row) { out = std::copy(row.begin(), row.end(), out); });
    return values;
  }

  void add(const Rows<S>& more, const RowFacts& facts, const MatcherParts* matcher,
           const Control& control) {
    rows.append(more, facts.numbers, facts.labels, control);
    append_facts(facts, matcher, control);
  }

  /// Of some, not all, of its rows, by their numbers.
  void remove(const std::vector<Index>& gone, const MatcherParts* matcher) {
    const std::vector<Index> positions = numbers().positions_among(gone);
    rows.remove(gone);
    shorten_lists([&](const auto& list) { return list.without(positions); });
    if (!records) return;
    std::vector<Index> kept;
    std::ranges::set_difference(first_indices(records->rows()), positions,
                                std::back_inserter(kept));
    keep_records(kept, matcher, {});
  }

  /// The same for those that stay.
  void keep(const std::vector<Index>& kept, const MatcherParts* matcher, const Control& control) {
    const std::vector<Index> positions = numbers().positions_among(kept);
    rows = rows.within(kept, control);
    shorten_lists([&](const auto& list) { return list.select(positions); });
    if (records) keep_records(positions, matcher, control);
  }

 private:
  template <class Change>
  void shorten_lists(const Change& change) {
    has_lost_rows = true;
    if (ids.size() > 0) ids = change(ids);
    if (targets.size() > 0) targets = change(targets);
    if (tags.size() > 0) tags = change(tags);
    if (cells.size() > 0) cells = change(cells);
    if (groups.size() > 0) groups = change(groups);
    if (times.size() > 0) times = change(times);
    usual_shares = {};
  }

  void append_facts(const RowFacts& facts, const MatcherParts* matcher, const Control& control) {
    ids = ids.appended(facts.ids);
    std::vector<std::vector<double>> values;
    for (Index row = 0; facts.targets && row < facts.size(); ++row)
      values.emplace_back(facts.targets->values().row(row).begin(),
                          facts.targets->values().row(row).end());
    targets = targets.appended(std::move(values));
    if (facts.tags || tags.size() > 0) {
      Tags names = *tag_names;
      TagRows more = facts.tags ? in_terms_of(names, *facts.tags) : TagRows();
      more.insert(more.begin(), size() - tags.size() - more.size(), {});
      tags = tags.appended(std::move(more));
      tag_names = std::make_shared<const Tags>(std::move(names));
    }
    if (facts.records && matcher != nullptr) add_records(*facts.records, *matcher, control);
    if (facts.cells) append_cells(*facts.cells);
    append_relations(facts);
    usual_shares = {};
  }

  void append_cells(const DataFrame& more) {
    std::vector<std::vector<Value>> by_row(more.rows());
    for (const std::string& column : more.names()) {
      const DataFrame::Column& own = more.column(column);
      for (Index row = 0; row < more.rows(); ++row) by_row[row].push_back(own[row]);
    }
    cells = cells.appended(std::move(by_row));
  }

  /// Beside rows that have them, one without a group is alone, and one without a time is as old as
  /// the row before it.
  void append_relations(const RowFacts& facts) {
    if (groups.size() > 0 || !facts.groups.empty()) {
      std::vector<std::int64_t> alone;
      for (Index at = groups.size(); at < size() - std::ssize(facts.groups); ++at)
        alone.push_back(numbers()[at]);
      groups = groups.appended(std::move(alone)).appended(facts.groups);
    }
    if (times.size() > 0 || !facts.times.empty()) {
      const double before = times.size() > 0 ? times[times.size() - 1] : facts.times[0];
      const Index lacking = size() - times.size() - std::ssize(facts.times);
      times = times.appended(std::vector(lacking, before)).appended(facts.times);
    }
  }

  void add_records(const DataFrame& more, const MatcherParts& matcher, const Control& control) {
    const auto index =
        std::make_shared<RecordIndex>(tokens ? *tokens : RecordIndex(matcher.fields()));
    index->append(more, matcher.all_columns(), Workers(control));
    index->weigh(matcher.weights, Workers(control));
    tokens = index;
    DataFrame all = records ? *records : more;
    if (records) all.append(more);
    all.set_source("the known rows");
    records = std::make_shared<const DataFrame>(std::move(all));
  }

  void keep_records(std::span<const Index> positions, const MatcherParts* matcher,
                    const Control& control) {
    const DataFrame kept = std::exchange(records, nullptr)->select(positions);
    tokens = nullptr;
    add_records(kept, *matcher, control);
  }
};

}  // namespace mensura::detail
