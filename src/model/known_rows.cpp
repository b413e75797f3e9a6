#include "../table/column_evidence.hpp"
#include "kept_cells.hpp"
#include "vote_choice.hpp"

// The members of `Model` that change its known rows and their vote.

namespace mensura {
namespace detail {
namespace {

/// The rows of `input` that are to be kept, and the supervision of those.
std::pair<std::vector<Index>, Supervision> rows_to_add(const Input& input,
                                                       const AddOptions& options,
                                                       const ModelState& known) {
  const Schema& schema = known.reading->schema;
  Supervision given = options.supervision.value_or(Supervision{});
  FileReport findings;
  if (!options.supervision && input.label()) {
    const bool are_targets =
        known.no_targets || (!known.has_labels && schema.name(ColumnRole::target));
    if (options.target || (!options.label && are_targets)) {
      given = TargetsWithGaps{input.targets()};
    } else {
      given = input.labels(findings);
    }
  }
  if (!options.supervision && !input.source().tag_columns.empty()) given = input.source().tags();
  if (const auto* const targets = given.get_if<TargetsWithGaps>()) {
    check_one_per_row(targets->values.rows(), input.size(), "the supervision");
    return known_targets(targets->values, input.name(), findings.warnings);
  }
  std::vector<Index> kept = first_indices(input.size());
  const auto has = [&]<class T>(const T* each) {
    if (each != nullptr) check_one_per_row(each->size(), input.size(), "the supervision");
    return each != nullptr;
  };
  if (const auto* const labels = given.get_if<Labels>(); has(labels)) {
    const Labels classes = without_classes(*labels, schema.unlabelled);
    const bool may_differ = known.has_odd_numbers || has_odd_numbers(classes);
    const Labels spelled = may_differ ? classes.spelled_as(known.all_classes()) : classes;
    given = spelled.select(kept = spelled.rows_except(options.junk));
  } else if (given.has_value() && !has(given.get_if<Targets>()) && !has(given.get_if<Tags>())) {
    fail<OptionError>("the supervision of known rows must be labels, targets or tags");
  }
  return {std::move(kept), std::move(given)};
}

/// With a column for each field. `table` has the columns of the documents, or those of the queries.
DataFrame fields_of(const MatcherParts& matcher, const DataFrame& table,
                    std::span<const Index> rows) {
  const FieldColumns columns = matcher.columns_of(table);
  DataFrame fields;
  for (Index field = 0; field < matcher.fields(); ++field) {
    DataFrame::Column column;
    for (const Index row : rows) column.push_back(columns.cell(table, row, field));
    fields.add(matcher.name_of(field), std::move(column));
  }
  return fields;
}

/// Of the `kept` rows of `input`. Those that are left out take their numbers too, so that a row's
/// number is its place. Throws DataError unless they suit the known rows.
RowFacts facts_of(const Input& input, const std::vector<Index>& kept, const Supervision& given,
                  const Labels& ids, const ModelState& state) {
  if (state.has_ids() != (ids.size() > 0) && (state.has_ids() || state.next_number > 0) &&
      input.size() > 0)
    fail<DataError>(input.name(), state.has_ids() ? ": has no ids, but the known rows have"
                                                  : ": has ids, but the known rows are numbered");
  if (ids.size() > 0) check_one_per_row(ids.size(), input.size(), "ids");
  const auto* const labels = given.get_if<Labels>();
  RowFacts facts{{kept, state.next_number + input.size()},
                 labels != nullptr ? *labels : Labels(std::vector<std::string>(kept.size()))};
  for (Index& number : facts.numbers.values) number += state.next_number;
  if (ids.size() > 0) facts.ids = ids.select(kept).as<std::string>();
  check_new_ids(facts.ids, [&](const std::string& id) { return state.has_id(id); });
  if (const auto* const targets = given.get_if<Targets>()) facts.targets = *targets;
  if (const auto* const tags = given.get_if<Tags>()) facts.tags = *tags;
  if (facts.tags && facts.tags->tag_count() > 0 &&
      state.are_tags_named == facts.tags->names().empty())
    fail<DataError>(facts.tags->names().empty()
                        ? "tags: those of the known rows have names, so these must have too"
                        : "tags: those of the known rows go by number, so these must too");
  const auto count = [](const std::optional<Targets>& each) {
    return each ? each->values().cols() : 0;
  };
  if (count(facts.targets) != count(state.no_targets) && (state.size > 0 || !facts.targets))
    fail<DataError>("targets: each new row has ", count(facts.targets), ", and each known row has ",
                    count(state.no_targets));
  if (state.matcher() != nullptr) facts.records = fields_of(*state.matcher(), input.frame(), kept);
  return facts;
}

/// Gives the `facts` of the `kept` rows their groups and times, as far as those are there.
void add_relations(RowFacts& facts, const Input& input, const std::vector<Index>& kept,
                   const AddOptions& options, const Schema& schema) {
  const DataFrame& cells = input.cells();
  Labels groups(options.group_of_row);
  if (groups.size() == 0 && cells.find(schema.group_column))
    groups = names_in(cells.column(schema.group_column));
  if (groups.size() > 0) check_one_per_row(groups.size(), input.size(), "groups");
  for (Index i = 0; i < facts.size() && groups.size() > 0; ++i) {
    const std::string& name = groups[kept[i]];
    facts.groups.push_back(name.empty() ? facts.numbers.values[i]
                                        : static_cast<std::int64_t>(hash_of(std::span(name))));
  }
  const ColumnSchema* const time = schema.find(schema.time_column);
  if (time != nullptr && cells.find(time->name))
    facts.times = ColumnKeys(cells, *time, GapMarks(schema.missing), kept).times();
}

/// Those of these `ids` that known rows have. Throws DataError if one is of another partition.
std::vector<std::string> ids_to_replace(const Labels& ids, const Labels& partitions,
                                        const ModelState& state) {
  std::vector<std::string> known;
  for (Index row = 0; row < ids.size(); ++row) {
    const RowPlace* const place = state.places.find(ids[row], &RowPlace::id).item;
    if (place == nullptr) continue;
    if (place->partition != partitions[row])
      fail<DataError>("the row with id ", quoted_text(ids[row]), " is in another partition");
    known.push_back(ids[row]);
  }
  return known;
}

/// The metadata once these rows are added. Throws OptionError if they would change its partitions.
Shared<Metadata> with_partitions(const ModelState& state, const AddOptions& options) {
  const std::optional<std::string> column = state.metadata->note(Metadata::partition_note);
  if (options.partition ? options.partition == column : column || options.partitions.empty())
    return state.metadata;
  if (state.size > 0)
    fail<OptionError>("the known rows have ",
                      column ? "their partitions from another column" : "no partitions",
                      ", and new rows must be like them");
  Metadata metadata = with_hidden_categories(*state.metadata);
  metadata.notes[Metadata::partition_note] = options.partition.value_or("");
  return std::make_shared<const Metadata>(std::move(metadata));
}

/// The same for the kept columns.
Shared<Metadata> with_kept_columns(const Shared<Metadata>& metadata, const ModelState& state,
                                   const AddOptions& options, const Input& input) {
  if (options.keep_columns.empty()) return metadata;
  Metadata changed = *metadata;
  changed.kept_columns = columns_to_keep(options.keep_columns, input);
  if (state.size > 0 && changed.kept_columns != metadata->kept_columns)
    fail<OptionError>("the known rows keep other columns, and new rows must be like them");
  return std::make_shared<const Metadata>(std::move(changed));
}

/// The same for the calibration of intervals, which must know whether the first rows are the fit's.
Shared<Metadata> with_first_targets(const Shared<Metadata>& metadata, const Targets& targets) {
  if (!metadata->calibration || targets.size() == 0) return metadata;
  Metadata changed = *metadata;
  changed.calibration = metadata->calibration->for_rows(targets);
  return std::make_shared<const Metadata>(std::move(changed));
}

/// Notes what kinds of supervision these rows have. A new kind may need another vote.
void note_supervision(ModelState& state, const RowFacts& facts, bool has_labels) {
  const auto kinds = [&] {
    return std::tuple(state.has_labels, state.has_tags, state.no_targets.has_value());
  };
  const auto before = kinds();
  state.has_labels = state.has_labels || has_labels;
  state.has_tags = state.has_tags || facts.tags;
  state.has_odd_numbers = state.has_odd_numbers || has_odd_numbers(facts.labels);
  if (facts.tags && facts.tags->tag_count() > 0)
    state.are_tags_named = !facts.tags->names().empty();
  if (facts.targets) state.no_targets = facts.targets->select({});
  if (kinds() != before) state.is_vote_settled = false;
}

template <Real S>
void add_to_partition(KnownRows<S>& known, const ModelState& state, const std::string& name,
                      const Rows<S>& rows, const RowFacts& facts, const Control& control) {
  if (const Partition<S>* const old = known.find(name)) {
    Partition<S> partition = *old;
    partition.add(rows, facts, state.matcher(), control);
    return known.set(std::move(partition));
  }
  NeighbourIndex index(known.metric);
  IndexParts::append(index, rows, facts.numbers, control);
  auto partition = Partition<S>::of(name, std::move(index), facts, state.matcher(), control);
  apply_vote(partition, state, control);
  known.set(std::move(partition));
}

/// The numbers of the rows with these ids, by partition, ascending; and then their entries in
/// `ModelState::places`. Throws DataError for an id that no row has, unless it `may_lack`.
template <Real S>
std::pair<std::map<std::string, std::vector<Index>>, std::vector<Index>> find_rows(
    const KnownRows<S>& known, const ModelState& state, std::vector<std::string> ids,
    bool may_lack) {
  for (std::string& id : ids) {
    id = as_known(id, [&](const std::string& name) {
      return state.has_ids() ? state.has_id(name) : !name.ends_with(".0");
    });
  }
  if (!may_lack) check_new_ids(ids, [](const std::string& /*id*/) { return false; });
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  std::map<std::string, std::vector<Index>> numbers;
  std::vector<Index> entries;
  const Partition<S>* const numbered = state.has_ids() ? nullptr : known.find("");
  for (const std::string& id : ids) {
    const auto [place, entry] = state.places.find(id, &RowPlace::id);
    const Index number = numbered != nullptr ? std::strtoll(id.c_str(), nullptr, 10) : 0;
    if (place != nullptr) {
      numbers[place->partition].push_back(place->number);
      entries.push_back(entry);
    } else if (numbered != nullptr && id == std::to_string(number) &&
               numbered->index().contains(number)) {
      numbers[""].push_back(number);
    } else if (!may_lack) {
      fail<DataError>("the index has no row with id ", state.has_ids() ? quoted_text(id) : id);
    }
  }
  for (auto& entry : numbers) std::sort(entry.second.begin(), entry.second.end());
  return {std::move(numbers), std::move(entries)};
}

}  // namespace
}  // namespace detail

Index Model::add(const Data& rows, const AddOptions& options, const Control& control) {
  if (options.label && options.target)
    detail::fail<OptionError>("the label option and the target option exclude each other");
  detail::Shared<Metadata> notes = detail::with_partitions(*state_, options);
  const detail::Input input =
      detail::input_for(*this, rows, control,
                        {.label = options.target ? options.target : options.label,
                         .ignore = options.ignore,
                         .id = options.id,
                         .unlabelled = schema().unlabelled},
                        options.partition);
  const auto added = detail::rows_to_add(input, options, *state_);
  const std::vector<Index>& kept = added.first;
  const Labels partitions =
      detail::partitions_of(*this, input, options.partitions, notes->note(Metadata::partition_note))
          .select(kept);
  const Labels ids =
      detail::as_known(options.ids ? Labels(*options.ids) : input.ids(),
                       input.id() && !options.ids ? input.column(*input.id()) : nullptr,
                       [&](const std::string& id) { return state_->has_id(id); });
  Model before = *this;
  if (options.replace) {
    if (ids.size() != input.size())
      detail::fail<DataError>(input.name(), ": needs an id for each row, to replace a known one");
    if ((state_->has_labels || state_->has_tags) && !added.second.has_value())
      detail::fail<DataError>(input.name(),
                              ": needs labels or tags, as the known rows have, to replace one");
    before.remove(detail::ids_to_replace(ids.select(kept), partitions, *state_));
  }
  detail::RowFacts facts = detail::facts_of(input, kept, added.second, ids, *before.state_);
  detail::add_relations(facts, input, kept, options, schema());
  notes = detail::with_kept_columns(notes, *state_, options, input);
  if (facts.targets && !state_->no_targets)
    notes = detail::with_first_targets(notes, *facts.targets);
  if (!notes->kept_columns.empty())
    facts.cells = detail::cells_to_keep(input, schema(), notes->kept_columns).select(kept);

  const Index first = state_->next_number;
  *this = Model(
      before.state_->changed([&]<Real S>(detail::KnownRows<S>& known, detail::ModelState& state) {
        state.metadata = notes;
        state.has_index = true;
        state.size += facts.size();
        state.next_number = facts.numbers.next;
        if (!facts.ids.empty() && !state.has_ids()) state.info.id_type = IdType::text;
        detail::note_supervision(state, facts, added.second.get_if<Labels>() != nullptr);
        const detail::Rows<S> all = input.rows<S>();
        detail::check_columns(all.cols(), input_dimension(), all.name());
        for (std::vector<Index> own : partitions.rows_by_class()) {
          const std::string& name = partitions[own[0]];
          const detail::RowFacts some = facts.select(own);
          for (Index& row : own) row = kept[row];
          detail::add_to_partition(known, state, name, detail::some_rows(all, own), some, control);
        }
        detail::enter_places(state, facts, partitions);
        detail::settle_vote(known, state, control);
      }));
  return first;
}

void Model::remove(const std::vector<std::string>& ids) {
  *this =
      Model(state_->changed([&]<Real S>(detail::KnownRows<S>& known, detail::ModelState& state) {
        const auto [by_partition, entries] = detail::find_rows(known, state, ids, false);
        state.places = state.places.without(entries);
        state.size -= std::ssize(ids);
        for (const auto& [name, numbers] : by_partition) {
          detail::Partition<S> partition = *known.find(name);
          if (partition.size() == std::ssize(numbers)) {
            known.erase(name);
          } else {
            partition.remove(numbers, state.matcher());
            known.set(std::move(partition));
          }
        }
      }));
}

void Model::remove_partition(const std::string& name) {
  std::vector<std::string> ids;
  std::visit(
      [&](const auto& known) {
        const auto is_known = [&](const std::string& each) { return state_->has_partition(each); };
        const auto* const partition =
            name.empty() ? nullptr : known.find(detail::as_known(name, is_known));
        if (partition == nullptr)
          detail::fail<DataError>("the index has no partition ", detail::quoted_text(name));
        for (Index position = 0; position < partition->size(); ++position)
          ids.push_back(partition->id_at(position));
      },
      state_->known);
  remove(ids);
}

Model Model::within(const std::vector<std::string>& ids, const Control& control) const {
  return Model(state_->changed([&]<Real S>(detail::KnownRows<S>& known, detail::ModelState& state) {
    const auto [by_partition, entries] = detail::find_rows(known, state, ids, true);
    const detail::KnownRows<S> all = std::exchange(known, {known.metric});
    state.places = state.places.select(entries);
    state.is_selection = true;
    state.size = 0;
    for (const auto& [name, numbers] : by_partition) {
      detail::Partition<S> partition = *all.find(name);
      partition.keep(numbers, state.matcher(), control);
      state.size += partition.size();
      known.set(std::move(partition));
    }
  }));
}

DataFrame Model::known_rows(const std::vector<std::string>& ids) const {
  if (metadata().kept_columns.empty())
    detail::fail<OptionError>("the known rows keep no cells; set the keep_columns option");
  std::vector<const std::vector<Value>*> cells;
  std::visit(
      [&](const auto& known) {
        for (const std::string& id : ids) {
          const auto found = detail::find_rows(known, *state_, {id}, false).first;
          const auto* const partition = known.find(found.begin()->first);
          cells.push_back(&partition->cells[partition->position_of(found.begin()->second[0])]);
        }
      },
      state_->known);
  return detail::frame_of_cells(metadata().kept_columns, cells);
}

Vote Model::vote() const { return state_->usual_vote(); }

void Model::set_vote(Vote vote, const Control& control) {
  detail::check_vote(vote);
  if (const auto& found = metadata().vote; found && found->rule == vote.rule && !vote.temperature) {
    vote.temperature = found->temperature;
    vote.wide = found->wide;
    if (!vote.smoothing) vote.smoothing = found->smoothing;
  }
  *this = Model(state_->changed([&](auto& known, detail::ModelState& state) {
    state.vote = vote;
    state.is_vote_settled = false;
    detail::settle_vote(known, state, control);
  }));
}

void Model::set_threshold(std::optional<double> distance) {
  detail::check_at_least(distance, 0, "the threshold");
  *this = Model(state_->changed([&](auto& known, detail::ModelState& state) {
    state.threshold = distance;
    known.change_each([&](auto& partition) { partition.rows.set_threshold(distance); });
  }));
}

double Model::calibrate_threshold(double kept, const std::optional<Data>& held_out,
                                  const Control& control) {
  if (classes().empty()) detail::fail<DataError>("a threshold needs known rows with classes");
  std::vector<double> distances;
  for (const Prediction& each :
       held_out ? predict(*held_out, {.neighbours = 1}, control) : std::vector<Prediction>()) {
    if (!each.neighbours.empty()) distances.push_back(each.neighbours[0].distance);
  }
  const auto leave_out = [&](const auto& partition) {
    if ((schema().had_group_list || !schema().group_column.empty()) &&
        partition->groups.size() == 0)
      detail::fail<DataError>(
          "the model was fitted with groups, and its known rows lack theirs; give held-out rows, "
          "or add the rows with their groups");
    const double share = static_cast<double>(partition->size()) / static_cast<double>(size());
    std::ranges::copy(partition->rows.nearest_when_left_out(share, partition->relations(), control),
                      std::back_inserter(distances));
  };
  if (!held_out)
    std::visit([&](const auto& known) { known.partitions.for_each(leave_out); }, state_->known);
  const double threshold = detail::conformal_threshold(std::move(distances), kept);
  set_threshold(threshold);
  return threshold;
}

}  // namespace mensura
