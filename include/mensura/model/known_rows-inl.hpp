#pragma once

#include <mensura/model/known_records.hpp>
#include <mensura/table/column_roles.hpp>

// The members of `Model` that make, change, describe and store it.

namespace mensura {
namespace detail {

/// `all`, which is about so many `rows`, and then `more`, which is about `count`. Where either is
/// null, its rows get no class.
inline Labels appended(const std::optional<Labels>& all, Index rows, const Labels* more,
                       Index count) {
  Labels labels = all.value_or(Labels(std::vector<std::string>(all ? 0 : rows)));
  for (Index i = 0; i < count; ++i) labels.push_back(more != nullptr ? (*more)[i] : std::string());
  return labels;
}

inline Targets appended(const std::optional<Targets>& all, Index rows, const Targets* more,
                        Index /*count*/) {
  if (more == nullptr || (rows > 0 && (!all || all->values().cols() != more->values().cols())))
    fail<DataError>("targets: new rows must have as many as the known rows have");
  if (!all || rows == 0) return *more;
  Matrix<double> values(rows + more->size(), more->values().cols());
  std::ranges::copy(values_of(more->values()),
                    std::ranges::copy(values_of(all->values()), values.data()).out);
  return Targets(values, all->origin());
}

/// Tags go by name if both sides have names, and else by number.
inline Tags appended(const std::optional<Tags>& all, Index rows, const Tags* more, Index count) {
  Labels names;
  bool has_names = true;
  const std::array sides{std::pair(all ? &*all : nullptr, rows), std::pair(more, count)};
  for (const auto& [tags, size] : sides)
    has_names = has_names && (tags == nullptr || !tags->names().empty());
  const auto code_of = [&](const Tags& tags, Index tag) {
    return names.add_class(has_names ? tags.name(tag) : std::to_string(tag));
  };
  for (const auto& [tags, size] : sides) {
    for (Index tag = 0; tags != nullptr && tag < tags->tag_count(); ++tag) code_of(*tags, tag);
  }
  const bool keeps_names = has_names || (all && std::ssize(all->names()) == names.class_count());
  Tags result(names.class_count(), has_names ? names.classes() : all.value_or(Tags(0)).names());
  if (!keeps_names) result = Tags(names.class_count());
  for (const auto& [tags, size] : sides) {
    for (Index row = 0; row < size; ++row) {
      std::vector<Tags::Entry> entries;
      for (const auto [tag, value] :
           tags != nullptr ? (*tags)[row] : std::span<const Tags::Entry>())
        entries.push_back({code_of(*tags, tag), value});
      result.push_back(entries);
    }
  }
  return result;
}

/// The rows of `input` that are to be kept, and the supervision of those.
inline std::pair<std::vector<Index>, Supervision> rows_to_add(Input& input,
                                                              const AddOptions& options,
                                                              const IndexContents& known) {
  Supervision given = options.supervision.value_or(Supervision{});
  if (!options.supervision && input.roles().label) {
    const bool are_targets =
        known.targets || (!known.labels && known.metadata.note(Metadata::target_note));
    if (options.target || (!options.label && are_targets)) return input.targets();
    given = input.labels();
  }
  if (auto tags = options.supervision ? std::nullopt : input.tags()) given = std::move(*tags);
  std::vector<Index> kept = first_indices(input.size());
  const auto has = [&]<class T>(const T* each) {
    if (each != nullptr) check_one_per_row(each->size(), input.size(), "the supervision");
    return each != nullptr;
  };
  if (const auto* const labels = given.get_if<Labels>(); has(labels)) {
    const Labels classes =
        without_classes(*labels, known.metadata.lines_of(Metadata::unlabelled_note));
    const Labels spelled = known.labels ? classes.spelled_as(*known.labels) : classes;
    given = spelled.select(kept = spelled.rows_except(options.junk));
  } else if (given.has_value() && !has(given.get_if<Targets>()) && !has(given.get_if<Tags>())) {
    fail<OptionError>("the supervision of known rows must be labels, targets or tags");
  }
  return {std::move(kept), std::move(given)};
}

/// Those of the `rows` of `input`, by the columns that had these roles in training.
inline Relations relations_in(const Input& input, const std::vector<Index>& rows,
                              const Metadata& metadata) {
  const auto column = [&](const char* note) -> std::optional<ColumnProfile> {
    const std::optional<std::string> name = metadata.note(note);
    if (!name || rows.empty() || !input.has(*name)) return std::nullopt;
    return ColumnProfile(input.cells({*name}, rows), *name, {});
  };
  Relations relations;
  if (const auto groups = column(Metadata::group_note)) relations.groups = groups->groups();
  if (const auto times = column(Metadata::time_note)) relations.set_times(times->values());
  return relations;
}

/// Integers stay integers in a file, unless a text has joined them.
inline StoredIds stored_ids(const RowIds<std::string>& ids, IdType type) {
  if (type == IdType::numbers) return {};
  StoredIds stored{type};
  for (const std::string& id : ids.all()) {
    const auto bits = static_cast<std::int64_t>(std::strtoull(id.c_str(), nullptr, 10));
    if (type == IdType::text ||
        id != (type == IdType::int64 ? std::to_string(bits)
                                     : std::to_string(static_cast<std::uint64_t>(bits))))
      return {IdType::text, {}, ids.all()};
    stored.integers.push_back(bits);
  }
  return stored;
}

template <Real S>
ModelState state_of_model(const ModelFile<S>& file) {
  check_metadata(file.metadata, file.metric.input_dimension());
  return {KnownRows<S>{{{file.metadata}, NeighbourIndex(file.metric)}},
          {file.format_version, std::same_as<S, double>}};
}

template <Real S>
ModelState state_of_index(const InputFile& file, IndexInfo info, const Control& control) {
  LoadedIndex<S> loaded = read_index<S>(file, Workers(control));
  auto& [store, numbers, ids] = loaded.index;
  KnownRows<S> known{
      {std::move(loaded.contents),
       IndexParts::assemble(loaded.metric, std::move(store), RowIds<Index>(numbers))}};
  info.saved_in_double = std::same_as<S, double>;
  return naming_file(file, [&]() -> ModelState {
    known.rebuild(control);
    ModelState state{std::move(known), info, true};
    if (info.id_type != IdType::numbers)
      state.ids = restored_ids<std::string>(loaded.index.numbers, loaded.index.ids);
    index_records(state.contents(), state, control);
    return state;
  });
}

/// A copy of `state`, after `change(known rows, the copy)`.
template <class Change>
ModelState changed(ModelState state, const Control& control, const Change& change) {
  std::visit(
      [&](auto& known) {
        change(known, state);
        known.rebuild(control);
      },
      state.known);
  return state;
}

}  // namespace detail

MENSURA_FUNC Model::Model(detail::ModelState state)
    : state_(std::make_shared<const detail::ModelState>(std::move(state))) {}

template <Real S>
Model::Model(const AnyMetric<S>& metric, const Metadata& metadata)
    : Model(detail::state_of_model<S>({metric, detail::with_loaded(metadata, metric)})) {}

MENSURA_FUNC Model Model::load(const InputFile& file, std::optional<Precision> precision,
                               const Control& control) {
  const auto is_double = [&](bool as_saved) {
    return precision ? precision == Precision::float64 : as_saved;
  };
  if (file.start().starts_with("PK") &&
      detail::is_index_archive(detail::read_zip_directory(file))) {
    const IndexInfo info = index_info(file);
    return Model(is_double(info.saved_in_double)
                     ? detail::state_of_index<double>(file, info, control)
                     : detail::state_of_index<float>(file, info, control));
  }
  const Bundle bundle = detail::decode_model_archive(file);
  return Model(is_double(detail::is_in_double(bundle))
                   ? detail::state_of_model(detail::decode_model<double>(bundle, file.name()))
                   : detail::state_of_model(detail::decode_model<float>(bundle, file.name())));
}

MENSURA_FUNC void Model::save(std::ostream& out) const {
  std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        const AnyMetric<S>& metric = known.index.metric();
        if (!has_index()) return mensura::save(metric, out, known.metadata);
        detail::write_index<S>(out, detail::model_bundle(metric, known.metadata),
                               {detail::IndexParts::store(known.index), state_->numbers().numbers(),
                                detail::stored_ids(state_->ids, info().id_type)},
                               metric.output_dimension(), known);
      },
      state_->known);
  detail::check_written(out);
}

MENSURA_FUNC void Model::save(const std::filesystem::path& path) const {
  write_file(path, [&](std::ostream& out) {
    try {
      save(out);
    } catch (const FileError&) {
      if (out) throw;  // Otherwise `write_file` names the file and the cause.
    }
  });
}

MENSURA_FUNC Index Model::add(const Data& rows, const AddOptions& options, const Control& control) {
  const Metadata& metadata = contents().metadata;
  if (options.label && options.target)
    detail::fail<OptionError>("the label option and the target option exclude each other");
  detail::Input input(rows, options.target ? options.target : options.label, options.id, {},
                      metadata.lines_of(Metadata::unlabelled_note));
  if (!options.ids) detail::take_ids_as_in_training(input, metadata);
  input.match(metadata, input_dimension());
  const auto added = detail::rows_to_add(input, options, contents());
  const std::vector<Index>& kept = added.first;

  const Labels ids = options.ids ? Labels(*options.ids) : input.ids();
  const Index first = state_->numbers().numbers().next;
  const bool had_ids = info().id_type != IdType::numbers;
  if (had_ids != (ids.size() > 0) && (had_ids || first > 0) && input.size() > 0)
    detail::fail<DataError>(input.name(), had_ids ? ": has no ids, but the known rows have"
                                                  : ": has ids, but the known rows are numbered");
  if (ids.size() > 0) detail::check_one_per_row(ids.size(), input.size(), "ids");

  *this = Model(detail::changed(
      *state_, control, [&]<Real S>(detail::KnownRows<S>& known, detail::ModelState& state) {
        const auto append = [&]<class T>(std::optional<T>& all) {
          const T* const more = added.second.get_if<T>();
          if (all || more != nullptr) all = detail::appended(all, size(), more, std::ssize(kept));
        };
        known.relations =
            size() == 0 ? detail::relations_in(input, kept, metadata) : detail::Relations{};
        append(known.labels);
        append(known.targets);
        append(known.tags);
        // Rows that are left out take their numbers too, so that a row's number is its place.
        known.index.add(input.rows<S>(), control);
        std::vector<Index> left_out = detail::first_indices(input.size());
        detail::erase_at(left_out, kept);
        for (Index& row : left_out) row += first;
        known.index.remove(left_out);
        state.has_index = true;
        if (metadata.matcher)
          detail::add_records(metadata.matcher->parts(), input.frame().select(kept), known, state,
                              control);
        if (ids.size() == 0) return;
        const auto more = ids.select(kept).as<std::string>();
        state.ids.check_new(more);
        state.ids.add(more);
        if (!had_ids) state.info.id_type = IdType::text;
      }));
  return first;
}

MENSURA_FUNC void Model::remove(const std::vector<std::string>& ids) {
  const bool has_ids = info().id_type != IdType::numbers;
  const std::vector<Index> positions =
      has_ids ? state_->ids.distinct_positions_of(ids)
              : state_->numbers().distinct_positions_of(Labels(ids).as<Index>());
  std::vector<Index> kept = detail::first_indices(size());
  detail::erase_at(kept, positions);
  std::vector<Index> rows;
  for (const Index position : positions) rows.push_back(state_->numbers().all()[position]);
  *this = Model(detail::changed(*state_, {}, [&](auto& known, detail::ModelState& state) {
    known.index.remove(rows);
    known.relations = known.relations.select(kept);
    if (known.labels) known.labels = known.labels->select(kept);
    if (known.targets) known.targets = known.targets->select(kept);
    if (known.tags) known.tags = known.tags->select(kept);
    if (known.records)
      known.records = std::make_shared<const DataFrame>(known.records->select(kept));
    detail::index_records(known, state, {});
    if (has_ids) state.ids.remove(positions);
  }));
}

MENSURA_FUNC Vote Model::vote() const {
  return contents().vote.value_or(contents().metadata.vote.value_or(Vote{}));
}

MENSURA_FUNC void Model::set_vote(Vote vote, const Control& control) {
  detail::check_vote(vote);
  if (const auto& found = contents().metadata.vote;
      found && found->rule == vote.rule && !vote.temperature) {
    vote.temperature = found->temperature;
    if (!vote.smoothing) vote.smoothing = found->smoothing;
  }
  *this = Model(detail::changed(*state_, control,
                                [&](IndexContents& known, auto& /*state*/) { known.vote = vote; }));
}

MENSURA_FUNC void Model::set_threshold(std::optional<double> distance) {
  detail::check_at_least(distance, 0, "the threshold");
  *this = Model(detail::changed(
      *state_, {}, [&](IndexContents& known, auto& /*state*/) { known.threshold = distance; }));
}

MENSURA_FUNC double Model::calibrate_threshold(double kept, const std::optional<Data>& held_out,
                                               const Control& control) {
  const double threshold = std::visit(
      [&]<Real S>(const detail::KnownRows<S>& known) {
        if (!known.of_classes) detail::fail<DataError>("a threshold needs known rows with classes");
        KnnClassifier classifier = *known.of_classes;
        if (!held_out)
          return classifier.calibrate_threshold(
              kept, control,
              known.relations.select(known.labels.value_or(Labels()).rows_except({""})));
        return classifier.calibrate_threshold(detail::input_for(*this, *held_out).rows<S>(), kept,
                                              control);
      },
      state_->known);
  set_threshold(threshold);
  return threshold;
}

MENSURA_FUNC bool Model::has_index() const { return state_->has_index; }
MENSURA_FUNC Index Model::size() const { return state_->numbers().size(); }
MENSURA_FUNC const IndexContents& Model::contents() const& { return state_->contents(); }
MENSURA_FUNC IndexInfo Model::info() const { return state_->info; }

MENSURA_FUNC std::vector<std::string> Model::classes() const {
  return std::visit(
      [](const auto& known) {
        return known.of_classes ? known.of_classes->labels().classes() : std::vector<std::string>();
      },
      state_->known);
}

template <Real S>
AnyMetric<S> Model::metric() const {
  if (const auto* const known = std::get_if<detail::KnownRows<S>>(&state_->known))
    return known->index.metric();
  detail::fail<OptionError>("the model is in the other precision; load it in this one");
}

MENSURA_FUNC Index Model::input_dimension() const {
  return std::visit([](const auto& known) { return known.index.metric().input_dimension(); },
                    state_->known);
}

MENSURA_FUNC Index Model::output_dimension() const {
  return std::visit([](const auto& known) { return known.index.metric().output_dimension(); },
                    state_->known);
}

}  // namespace mensura
