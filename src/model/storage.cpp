#include <mensura/store/index_format.hpp>

#include "../table/coder_bundle.hpp"
#include "kept_cells.hpp"
#include "vote_choice.hpp"

// The members of `Model` that make, describe, save and load it.

namespace mensura {
namespace detail {
namespace {

/// Integers stay integers in a file, unless a text has joined them.
StoredIds with_type(std::vector<std::string> ids, IdType type) {
  if (type == IdType::numbers) return {};
  if (type != IdType::text) {
    StoredIds integers{type};
    for (const std::string& id : ids)
      integers.integers.push_back(
          static_cast<std::int64_t>(std::strtoull(id.c_str(), nullptr, 10)));
    if (integers.as<std::string>() == ids) return integers;
  }
  return {IdType::text, {}, std::move(ids)};
}

using TextLists = decltype(IndexContents::records);

/// Adds the lists of `table`, whose names begin with `part`. A number is kept beside its text,
/// which another locale may have spelled. A typed one has none.
void add_texts(TextLists& lists, const std::string& part, const DataFrame& table) {
  lists[part + ".columns"] = table.names();
  for (Index j = 0; j < table.cols(); ++j) {
    const DataFrame::Column& cells = table.column(table.names()[j]);
    std::vector<std::string>& texts = lists[concat(part, ".texts", j)];
    std::vector<std::string>& numbers = lists[concat(part, ".numbers", j)];
    for (Index row = 0; row < table.rows(); ++row) {
      const Value cell = cells[row];
      texts.push_back(cell.is_typed() ? "" : cell.text());
      numbers.push_back(Value(cell.number()).text());
    }
  }
}

/// None if there is no such `part`.
std::optional<DataFrame> table_in(const TextLists& lists, const std::string& part) {
  if (!lists.contains(part + ".columns")) return std::nullopt;
  const auto list = [&](const std::string& name) -> const std::vector<std::string>& {
    if (!lists.contains(name)) fail<DataError>("has no array \"", name, ".bytes\"");
    return lists.at(name);
  };
  DataFrame table;
  for (const std::string& name : list(part + ".columns")) {
    const std::vector<std::string>& texts = list(concat(part, ".texts", table.cols()));
    const std::vector<std::string>& numbers = list(concat(part, ".numbers", table.cols()));
    DataFrame::Column column;
    for (std::size_t row = 0; row < texts.size(); ++row) {
      const std::optional<double> number = parse_number(numbers[row]);
      if (texts[row].empty()) {
        column.push_back(number);
      } else {
        column.push_back(number ? Value(texts[row], number) : Value::verbatim(texts[row]));
      }
    }
    table.add(name, std::move(column));
  }
  return table;
}

/// It decodes the encoder, the matcher and the schema now, so that a damaged one is refused before
/// any query.
template <Real S>
ModelState state_of(const AnyMetric<S>& metric, Metadata metadata, IndexInfo info) {
  if (metadata.calibration) static_cast<void>(*metadata.calibration);
  if (metadata.note(Metadata::partition_note)) metadata = with_hidden_categories(metadata);
  return {KnownRows<S>{metric}, std::make_shared<const Metadata>(metadata),
          std::make_shared<const Reading>(metadata, metric.input_dimension()), info};
}

template <Real S>
ModelState state_of_model(const ModelFile<S>& file) {
  check_metadata(file.metadata, file.metric.input_dimension());
  return state_of(file.metric, file.metadata, {file.format_version, std::same_as<S, double>});
}

template <Real S>
ModelState state_of_loaded(LoadedIndex<S> loaded, IndexInfo info, const Control& control) {
  IndexContents& contents = loaded.contents;
  const Index rows = std::ssize(loaded.index.numbers.values);
  ModelState state = state_of(loaded.metric, contents.metadata, info);
  state.has_index = true;
  state.size = rows;
  state.next_number = loaded.index.numbers.next;
  state.has_labels = contents.labels.has_value();
  state.has_tags = contents.tags.has_value();
  if (contents.tags && contents.tags->tag_count() > 0)
    state.are_tags_named = !contents.tags->names().empty();
  if (contents.targets) state.no_targets = contents.targets->select({});
  std::tie(state.vote, state.threshold) = std::tie(contents.vote, contents.threshold);

  RowFacts facts{loaded.index.numbers,
                 contents.labels.value_or(Labels(std::vector<std::string>(rows))),
                 loaded.index.ids.template as<std::string>(), std::move(contents.targets),
                 std::move(contents.tags)};
  facts.records = table_in(contents.records, "records");
  facts.cells = table_in(contents.records, "cells");
  facts.groups = std::move(contents.groups);
  facts.times = std::move(contents.times);
  const std::vector<std::string> kept = facts.cells.value_or(DataFrame()).names();
  if (rows > 0 && kept != contents.metadata.kept_columns)
    fail<DataError>("its cells are not those of its kept columns");
  state.has_odd_numbers = has_odd_numbers(facts.labels);
  if (state.has_ids()) check_one_per_row(std::ssize(facts.ids), rows, "ids");
  check_new_ids(facts.ids, [](const std::string& /*id*/) { return false; });
  auto& known = std::get<KnownRows<S>>(state.known);
  Labels partitions;
  for (std::size_t p = 0; rows > 0 && p < loaded.index.stores.size(); ++p) {
    const std::string name = contents.partitions.empty() ? "" : contents.partitions[p].first;
    std::vector<Index> own;
    while (std::ssize(own) < loaded.index.stores[p].size()) {
      own.push_back(partitions.size());
      partitions.push_back(name);
    }
    const RowFacts some = facts.select(own);
    auto partition = Partition<S>::of(
        name,
        IndexParts::assemble(loaded.metric, loaded.index.stores[p], RowIds<Index>(some.numbers)),
        some, state.matcher(), control);
    apply_vote(partition, state, control);
    known.set(std::move(partition));
  }
  enter_places(state, facts, partitions);
  settle_vote(known, state, control);
  return state;
}

template <Real S>
ModelState state_of_index(const InputFile& file, IndexInfo info, const Control& control) {
  info.saved_in_double = std::same_as<S, double>;
  return naming_file(
      file, [&] { return state_of_loaded(read_index<S>(file, Workers(control)), info, control); });
}

/// Those of one partition after another. A name that only removed rows had is gone.
template <Real S>
Tags all_tags(const KnownRows<S>& known) {
  Labels names;
  Index unnamed = 0;
  TagRows rows;
  known.partitions.for_each([&](const auto& partition) {
    const Tags& own = *partition->tag_names;
    if (own.names().empty()) unnamed = std::max(unnamed, own.tag_count());
    for (const std::string& name : partition->has_lost_rows ? Labels().classes() : own.names())
      names.add_class(name);
    const std::size_t end = rows.size() + partition->size();
    partition->tags.for_each([&](std::vector<Tags::Entry> row) {
      for (Tags::Entry& entry : row)
        entry.tag = own.names().empty() ? entry.tag : names.add_class(own.name(entry.tag));
      rows.push_back(std::move(row));
    });
    rows.resize(end);
  });
  return with_rows(unnamed > 0 ? Tags(unnamed) : Tags(names.class_count(), names.classes()), rows);
}

/// Those of one partition after another, if any has them.
template <Real S>
void add_relations(const KnownRows<S>& known, IndexContents& contents) {
  bool has_groups = false;
  bool has_times = false;
  known.partitions.for_each([&](const auto& partition) {
    has_groups = has_groups || partition->groups.size() > 0;
    has_times = has_times || partition->times.size() > 0;
    for (Index at = 0; at < partition->size(); ++at) {
      contents.groups.push_back(partition->groups.size() > 0 ? partition->groups[at]
                                                             : partition->numbers()[at]);
      contents.times.push_back(partition->times.size() > 0 ? partition->times[at]
                                                           : static_cast<double>(at));
    }
  });
  if (!has_groups) contents.groups.clear();
  if (!has_times) contents.times.clear();
}

template <Real S>
IndexContents contents_of(const KnownRows<S>& known, const ModelState& state) {
  IndexContents contents{
      .metadata = *state.metadata, .vote = state.vote, .threshold = state.threshold};
  Labels labels;
  Matrix<double> targets(state.size, state.no_targets ? state.no_targets->values().cols() : 0);
  bool has_records = state.size > 0;
  for (Index first = 0; const auto& partition : known.partitions.all()) {
    const Classes& classes = partition->rows.classes();
    for (const Index code : classes.present()) labels.add_class(classes.name(code));
    if (state.has_labels)
      classes.codes().for_each([&](Index code) { labels.push_back(classes.name(code)); });
    if (state.no_targets)
      targets.middleRows(first, partition->size()) = partition->targets_matrix();
    if (state.is_partitioned())
      contents.partitions.emplace_back(partition->name, partition->size());
    has_records = has_records && partition->records;
    first += partition->size();
  }
  if (state.has_labels) contents.labels = std::move(labels);
  if (state.no_targets) contents.targets = Targets(targets, state.no_targets->origin());
  if (state.has_tags) contents.tags = all_tags(known);
  if (has_records) add_texts(contents.records, "records", all_records(known, *state.matcher()));
  std::vector<const std::vector<Value>*> cells;
  known.partitions.for_each([&](const auto& partition) {
    partition->cells.for_each([&](const std::vector<Value>& row) { cells.push_back(&row); });
  });
  if (!cells.empty())
    add_texts(contents.records, "cells", frame_of_cells(state.metadata->kept_columns, cells));
  add_relations(known, contents);
  return contents;
}

template <Real S>
StoredIndex<S> stored_index(const KnownRows<S>& known, const ModelState& state) {
  StoredIndex<S> index{{}, {{}, state.next_number}, {}};
  std::vector<std::string> ids;
  known.partitions.for_each([&](const auto& partition) {
    index.stores.push_back(IndexParts::store(partition->index()));
    std::ranges::copy(partition->numbers().numbers().values,
                      std::back_inserter(index.numbers.values));
    partition->ids.for_each([&](const std::string& id) { ids.push_back(id); });
  });
  index.ids = with_type(std::move(ids), state.info.id_type);
  return index;
}

}  // namespace

Metadata with_hidden_categories(Metadata metadata) {
  if (!metadata.encoder) return metadata;
  TableCoders coders = metadata.encoder->coders();
  for (ColumnCoder& coder : coders.columns) coder.categories.hide_names();
  metadata.encoder = TableEncoder(std::move(coders));
  return metadata;
}

}  // namespace detail

Model::Model(detail::ModelState state)
    : state_(std::make_shared<const detail::ModelState>(std::move(state))) {}

template <Real S>
Model::Model(const AnyMetric<S>& metric, const Metadata& metadata)
    : Model(detail::state_of_model<S>({metric, detail::with_loaded(metadata, metric)})) {}

Model Model::load(const std::filesystem::path& path, std::optional<Precision> precision,
                  const Control& control) {
  return load(InputFile(path), precision, control);
}

template <std::same_as<InputFile> File>
Model Model::load(const File& file, std::optional<Precision> precision, const Control& control) {
  const auto is_double = [&](bool as_saved) {
    return precision ? precision == Precision::float64 : as_saved;
  };
  if (file.start().starts_with("PK") &&
      detail::is_index_archive(detail::read_zip_directory(file))) {
    const IndexInfo info = detail::read_index_info(file);
    return Model(is_double(info.saved_in_double)
                     ? detail::state_of_index<double>(file, info, control)
                     : detail::state_of_index<float>(file, info, control));
  }
  const Bundle bundle = detail::decode_model_archive(file);
  return Model(is_double(detail::is_in_double(bundle))
                   ? detail::state_of_model(detail::decode_model<double>(bundle, file.name()))
                   : detail::state_of_model(detail::decode_model<float>(bundle, file.name())));
}

void Model::save(std::ostream& out) const {
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        if (!has_index()) return mensura::save(known.metric, out, metadata());
        detail::write_index<S>(out, detail::model_bundle(known.metric, metadata()),
                               detail::stored_index(known, *state_),
                               known.metric.output_dimension(),
                               detail::contents_of(known, *state_));
      },
      state_->known);
  detail::check_written(out);
}

void Model::save(const std::filesystem::path& path) const {
  write_file(path, [&](std::ostream& out) {
    try {
      save(out);
    } catch (const FileError&) {
      if (out) throw;  // Otherwise `write_file` names the file and the cause.
    }
  });
}

bool Model::has_index() const { return state_->has_index; }
Index Model::size() const { return state_->size; }
IndexInfo Model::info() const { return state_->info; }
const Schema& Model::schema() const& { return state_->reading->schema; }
const Metadata& Model::metadata() const& { return *state_->metadata; }

void Model::set_note(const std::string& name, const std::string& text) {
  if (name == Metadata::partition_note)
    detail::fail<OptionError>("partitions come from the partition option, and not from a note");
  Metadata changed = metadata();
  changed.notes[name] = text;
  *this = Model(state_->changed([&](auto& /*known*/, detail::ModelState& state) {
    state.metadata = std::make_shared<const Metadata>(std::move(changed));
  }));
}

const IndexContents& Model::contents() const& {
  return state_->contents.get([&] {
    return std::visit([&](const auto& known) { return detail::contents_of(known, *state_); },
                      state_->known);
  });
}

Model Model::without_rows() const {
  Metadata bare = metadata();
  const std::string column = bare.note(Metadata::partition_note).value_or("");
  bare.notes.erase(Metadata::partition_note);
  if (!column.empty() && schema().find(column) == nullptr) {  // Later rows may still have it.
    Schema wider = schema();
    wider.columns.push_back(
        {.name = column, .role = ColumnRole::partition, .reason = detail::apart_reason});
    bare.schema = wider;
  }
  return std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        AnyMetric<S> alone = known.metric;
        alone.set_loaded_with(nullptr);
        return Model(alone, bare);
      },
      state_->known);
}

std::vector<std::string> Model::ids() const {
  std::vector<std::string> all;
  const auto add = [&](const auto& partition) {
    for (Index at = 0; at < partition->size(); ++at) all.push_back(partition->id_at(at));
  };
  std::visit([&](const auto& known) { known.partitions.for_each(add); }, state_->known);
  return all;
}

std::vector<std::string> Model::classes() const { return state_->all_classes().classes(); }

template <Real S>
AnyMetric<S> Model::metric() const {
  if (const auto* const known = std::get_if<detail::KnownRows<S>>(&state_->known))
    return known->metric;
  detail::fail<OptionError>("the model is in the other precision; load it in this one");
}

Index Model::input_dimension() const {
  return std::visit([](const auto& known) { return known.metric.input_dimension(); },
                    state_->known);
}

Index Model::output_dimension() const {
  return std::visit([](const auto& known) { return known.metric.output_dimension(); },
                    state_->known);
}

template Model Model::load(const InputFile&, std::optional<Precision>, const Control&);
template Model::Model(const AnyMetric<float>&, const Metadata&);
template Model::Model(const AnyMetric<double>&, const Metadata&);
template AnyMetric<float> Model::metric() const;
template AnyMetric<double> Model::metric() const;

}  // namespace mensura
