#pragma once

#include <variant>

#include <mensura/data/provenance.hpp>
#include <mensura/metric/normalized.hpp>
#include <mensura/model.hpp>
#include <mensura/store/index_contents.hpp>

#include "../instances/store.hpp"
#include "../read/input.hpp"
#include "calibration.hpp"
#include "partition.hpp"

// What a `Model` holds. It never changes once it is shared: a change makes a new one, which shares
// all that it leaves alone.

namespace mensura::detail {

/// A model without partitions has one, whose name is empty. None is without rows.
template <Real S>
struct KnownRows {
  using Held = std::shared_ptr<const Partition<S>>;

  AnyMetric<S> metric;
  SharedList<Held> partitions{};  ///< In order of name.

  static const std::string& name_of(const Held& partition) { return partition->name; }

  /// Null if there is none.
  [[nodiscard]] const Partition<S>* find(const std::string& name) const {
    const Held* const found = partitions.find(name, name_of).item;
    return found != nullptr ? found->get() : nullptr;
  }

  /// In the place of any with its name.
  void set(Partition<S> partition) {
    const auto [old, position] = partitions.find(partition.name, name_of);
    partitions = partitions.edited(
        {{position, old != nullptr, {std::make_shared<const Partition<S>>(std::move(partition))}}});
  }

  void erase(const std::string& name) {
    partitions = partitions.edited({{partitions.lower_bound(name, name_of), true}});
  }

  template <std::invocable<Partition<S>&> Change>
  void change_each(const Change& change) {
    std::vector<Held> all = partitions.all();
    for (Held& each : all) {
      Partition<S> copy = *each;
      change(copy);
      each = std::make_shared<const Partition<S>>(std::move(copy));
    }
    partitions = SharedList<Held>(std::move(all));
  }
};

/// Where the row with an id is.
struct RowPlace {
  std::string id;
  Index number;
  std::string partition;
};

struct ModelState {
  std::variant<KnownRows<float>, KnownRows<double>> known;
  Shared<Metadata> metadata;
  std::shared_ptr<const Reading> reading;
  IndexInfo info{};
  bool has_index = false;
  bool is_selection = false;  ///< From `Model::within`.
  Index size = 0;
  Index next_number = 0;
  /// In order of id. Numbered rows are here only if they have partitions.
  SharedList<RowPlace> places{};

  // What any rows came with.
  bool has_labels = false;
  bool has_tags = false;
  bool has_odd_numbers = false;  ///< Whether some class was a number written as 7.0 or true is.
  std::optional<bool> are_tags_named{};
  std::optional<Targets> no_targets{};  ///< Their count and origin, with no rows.

  std::optional<Vote> vote{};
  bool is_vote_settled = false;  ///< Whether what was automatic is filled in.
  std::optional<double> threshold{};

  Lazy<IndexContents> contents{};
  Lazy<Labels> classes{};
  Lazy<Calibration> left_out_calibration{};  ///< For a metric that has not seen the targets.

  static const ModelState& of(const Model& model) { return *model.state_; }

  [[nodiscard]] bool has_ids() const { return info.id_type != IdType::numbers; }
  [[nodiscard]] bool is_partitioned() const {
    return metadata->notes.contains(Metadata::partition_note);
  }
  [[nodiscard]] bool has_partition(const std::string& name) const {
    return std::visit([&](const auto& rows) { return rows.find(name) != nullptr; }, known);
  }
  [[nodiscard]] bool has_id(const std::string& id) const {
    return places.find(id, &RowPlace::id).item != nullptr;
  }
  [[nodiscard]] const MatcherParts* matcher() const {
    return metadata->matcher ? &metadata->matcher->parts() : nullptr;
  }
  [[nodiscard]] Vote usual_vote() const { return vote.value_or(metadata->vote.value_or(Vote{})); }

  /// Those of all partitions. It has no rows.
  [[nodiscard]] const Labels& all_classes() const {
    return classes.get([&] {
      Labels names;
      const auto add = [&](const auto& partition) {
        const Classes& own = partition->rows.classes();
        for (const Index code : own.present()) names.add_class(own.name(code));
      };
      std::visit([&](const auto& rows) { rows.partitions.for_each(add); }, known);
      return names;
    });
  }

  /// A copy, after `change(its known rows, the copy)`.
  template <class Change>
  [[nodiscard]] ModelState changed(const Change& change) const {
    ModelState next = *this;
    next.contents = {};
    next.classes = {};
    next.left_out_calibration = {};
    std::visit([&](auto& rows) { change(rows, next); }, next.known);
    return next;
  }
};

/// `columns` are the kept ones.
template <Real S>
NearRow near_row(const Partition<S>& partition, const std::vector<std::string>& columns,
                 Index position, double distance) {
  const Classes& classes = partition.rows.classes();
  NearRow row{partition.numbers()[position], partition.id_at(position),
              classes.name(classes.codes()[position]), distance};
  if (partition.targets.size() > 0) row.targets = partition.targets[position];
  for (std::size_t j = 0; j < columns.size(); ++j)
    row.cells.emplace(columns[j], partition.cells[position][j]);
  return row;
}

/// The rows of `partition` that were `found` for one query.
template <Real S>
std::vector<NearRow> near_rows(const Partition<S>& partition,
                               const std::vector<std::string>& columns, const Neighbours<S>& found,
                               Index query) {
  std::vector<NearRow> nearest;
  for (Index n = 0; n < found.ids.cols(); ++n)
    nearest.push_back(near_row(partition, columns, partition.position_of(found.ids(query, n)),
                               found.distances(query, n)));
  return nearest;
}

/// Whether some label is a number that has a shorter spelling.
inline bool has_odd_numbers(const Labels& labels) {
  return std::ranges::any_of(labels.classes(), [](const std::string& name) {
    const std::optional<double> value = label_value(name);
    return value && Value(*value).text() != name;
  });
}

/// With the categories of its encoder as hashes, since a name may be one tenant's alone.
Metadata with_hidden_categories(Metadata metadata);

/// The cells of all known rows, of one partition after another.
template <Real S>
DataFrame all_records(const KnownRows<S>& known, const MatcherParts& matcher) {
  DataFrame all;
  for (const std::string& name : matcher.all_columns().names) {
    DataFrame::Column column;
    known.partitions.for_each([&](const auto& partition) {
      for (Index row = 0; row < partition->size(); ++row)
        column.push_back(partition->records->column(name)[row]);
    });
    all.add(name, std::move(column));
  }
  return all;
}

/// Enters these rows, each in its partition, among the places.
inline void enter_places(ModelState& state, const RowFacts& facts, const Labels& partitions) {
  if (!state.has_ids() && !state.is_partitioned()) return;
  std::vector<RowPlace> places;
  places.reserve(facts.size());
  for (Index row = 0; const Index number : facts.numbers.values) {
    places.push_back(
        {state.has_ids() ? facts.ids[row] : std::to_string(number), number, partitions[row]});
    ++row;
  }
  state.places = state.places.with_sorted(std::move(places), &RowPlace::id);
}

/// `data` as the model reads it. `named` has the columns that a call gives a role. Its column of
/// partitions is the model's, unless it names a `partition`.
inline Input input_for(const Model& model, const Data& data, const Control& control,
                       const CsvOptions& named = {}, std::optional<std::string> partition = {}) {
  Source source = data.source(named, control);
  if (!partition) partition = model.metadata().note(Metadata::partition_note);
  if (partition && source.cells.has_header && source.has(*partition))
    source = std::move(source).with_roles({.ignore = {*partition}});
  const std::shared_ptr<const Reading>& reading = ModelState::of(model).reading;
  for (const std::string& kept : model.metadata().kept_columns) {
    if (!reading->inputs.empty() && reading->find(kept) == nullptr && source.cells.find(kept))
      source = std::move(source).with_roles({.ignore = {kept}});
  }
  return {std::move(source), reading, control};
}

/// `name`, unless it is known only in its other spelling: a file has 7.0 for 7 once its column has
/// had a gap, and leaves midnight off a date.
template <std::predicate<std::string> IsKnown>
std::string as_known(const std::string& name, const IsKnown& is_known) {
  const bool is_date = name.size() >= 10 && name[4] == '-' && name[7] == '-';
  if ((!is_date && !whole_value(name)) || is_known(name)) return name;
  const std::string ending = is_date ? " 00:00:00" : ".0";
  const std::string other =
      name.ends_with(ending) ? name.substr(0, name.size() - ending.size()) : name + ending;
  return is_known(other) ? other : name;
}

/// The same for the names in a `column`, which may be null. A 7.0 that came as a string stays.
template <std::predicate<std::string> IsKnown>
Labels as_known(const Labels& names, const DataFrame::Column* column, const IsKnown& is_known) {
  const bool are_strings = column == nullptr || column->is_verbatim(0);
  std::vector<std::string> known;
  for (const std::string& name : names.classes())
    known.push_back(are_strings && name.ends_with(".0") ? name : as_known(name, is_known));
  return known == names.classes() ? names : names.renamed(known);
}

/// The partition of each row: as `given`, or from its `column`. Without a column, all are in the
/// one with no name. Throws DataError for a row that has none.
inline Labels partitions_of(const Model& model, const Input& input,
                            const std::vector<std::string>& given,
                            std::optional<std::string> column = {}) {
  if (!column) column = model.metadata().note(Metadata::partition_note);
  if (!column && !given.empty())
    fail<OptionError>("the partitions option was given, but the known rows have no partitions");
  if (!column || input.size() == 0) return Labels(std::vector<std::string>(input.size()));
  const DataFrame::Column* const cells = given.empty() ? input.column(*column) : nullptr;
  if (given.empty() && cells == nullptr)
    fail<DataError>(input.name(), ": each row needs its partition, ",
                    column->empty() ? "" : "from the column " + quoted_text(*column) + " or ",
                    "from the partitions option");
  const auto is_known = [&](const std::string& name) {
    return ModelState::of(model).has_partition(name);
  };
  const ColumnSchema* const trained = model.schema().find(*column);
  const Labels names =
      cells != nullptr
          ? names_in(*cells,
                     (trained != nullptr && trained->spelling.marks_are_values) || is_known("NA"))
          : Labels(given.size() == 1 ? std::vector(input.size(), given[0]) : given);
  check_one_per_row(names.size(), input.size(), "partitions");
  for (Index row = 0; row < names.size(); ++row) {
    if (names[row].empty())
      fail<DataError>(input.name(), ": row ", row, " has no partition",
                      given.empty() ? " in the column " + quoted_text(*column) : "");
  }
  return as_known(names, cells, is_known);
}

/// Calls `visit(partition, its queries)` for each partition that is known, and that some are in.
template <Real S, std::invocable<const Partition<S>&, std::vector<Index>> Visit>
void for_each_asked(const KnownRows<S>& known, const Labels& partitions, const Visit& visit) {
  for (Index code = 0; const std::vector<Index>& queries : partitions.rows_by_class()) {
    if (const Partition<S>* const partition = known.find(partitions.classes()[code++]))
      visit(*partition, queries);
  }
}

/// `k`, or less if none of these `partitions` has so many rows.
template <Real S>
Index most_neighbours(const KnownRows<S>& known, const Labels& partitions, Index k) {
  Index most = 0;
  for (const std::string& name : partitions.classes()) {
    if (const Partition<S>* const partition = known.find(name))
      most = std::max(most, partition->size());
  }
  return std::min(most, k);
}

/// Those that are no evidence of anything, ascending: they have no value, or under a cosine, no
/// direction. `rows` are those of `input`.
template <Real S>
std::vector<Index> blank_rows(const Input& input, const Rows<S>& rows, const AnyMetric<S>& metric) {
  std::vector<Index> blanks = input.empty_rows();
  if (BlockMapper::direction_width(metric) == 0) return blanks;
  std::ranges::copy(plain_cosine<S>(rows.cols()).zero_rows(rows, {.threads = 1}),
                    std::back_inserter(blanks));
  std::ranges::sort(blanks);
  blanks.erase(std::unique(blanks.begin(), blanks.end()), blanks.end());
  return blanks;
}

/// Queries are embedded so many at a time, so that memory does not grow with their count.
inline constexpr Index queries_per_batch = 3072;

/// Those at these ascending places. Sparse rows stay sparse.
template <Real S>
Rows<S> some_rows(const Rows<S>& rows, std::span<const Index> places) {
  return std::ssize(places) == rows.rows() ? rows : rows_at(rows, {places.begin(), places.end()});
}

}  // namespace mensura::detail
