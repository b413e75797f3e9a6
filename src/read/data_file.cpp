#include <mensura/read/data_file.hpp>

#include "../table/frame_values.hpp"
#include "file_columns.hpp"
#include "tag_lists.hpp"

namespace mensura {

struct DataFile::State : detail::FileColumns {
  std::vector<std::string> unlabelled;
  Labels ids{};  // If they were set.

  // After `match` with an encoder.
  std::optional<TableEncoder> encoder{};
  std::shared_ptr<const DataFrame> cells{};

  std::optional<Matcher> matcher{};  // After `match` with one.
};

DataFile::DataFile(const InputFile& file, const CsvOptions& options)
    : state_(std::make_unique<State>(State{
          {detail::open_file(file, options), options.label.has_value()}, options.unlabelled})) {
  if (!is_table()) {
    state_->array->check_is_rows();
    return;
  }
  const detail::TableColumns& table = *state_->table;
  const std::optional<std::string>& label = table.text.layout.label;
  const bool has_label =
      label && table.has(*label) && (!table.is_label_a_guess || state_->holds_text(*label));
  state_->set_label(has_label ? label : std::nullopt);
}

DataFile::DataFile(const DataFile& other) : state_(std::make_unique<State>(*other.state_)) {}

DataFile& DataFile::operator=(const DataFile& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

DataFile::~DataFile() = default;

Index DataFile::size() const { return state_->rows(); }
bool DataFile::is_table() const { return state_->table != nullptr; }
const FileReport& DataFile::report() const& { return state_->report; }

CsvOptions DataFile::layout() const {
  return is_table() ? state_->table->text.layout : report().layout;
}

void DataFile::expect_labels() {
  if (is_table() && !has_tags()) state_->set_label(label_column());
}

void DataFile::expect_no_labels() {
  if (is_table()) state_->drop_guessed_label();
}

void DataFile::set_roles(const std::optional<std::string>& label,
                         const std::optional<std::string>& id,
                         const std::vector<std::string>& ignore) {
  CsvOptions& layout = state_->report.layout;
  std::vector<std::string> changed;
  std::ranges::copy_if(ignore, std::back_inserter(changed), [&](const std::string& name) {
    return std::ranges::count(layout.ignore, name) == 0;
  });
  const Index newly_ignored = std::ssize(changed);
  if (label && label != layout.label) changed.push_back(*label);
  if (id && id != layout.id) changed.push_back(*id);
  if (!changed.empty()) static_cast<void>(state_->named().positions_of(changed));
  state_->is_label_named = state_->is_label_named || label;
  if (changed.empty()) return;
  state_->matched.reset();
  state_->encoder.reset();
  layout.ignore.insert(layout.ignore.end(), changed.begin(), changed.begin() + newly_ignored);
  if (id) layout.id = id;
  if (std::ranges::count(changed, layout.label) > 0) layout.label.reset();
  state_->set_label(label ? label : layout.label);
}

void DataFile::match(const Metadata& metadata, Index inputs) {
  const std::optional<std::string> trained_on = metadata.note(Metadata::label_note);
  const std::optional<std::string> decimal = metadata.note(Metadata::decimal_note);
  state_->matcher = metadata.matcher;
  if (metadata.matcher) {
    const std::vector<std::string> names =
        metadata.matcher->columns_among(state_->named().names.classes());
    state_->encoder.reset();
    state_->settle(names, decimal);
    state_->take_by_name(names, trained_on);
    state_->matched = {names, inputs};
    return;
  }
  if (!metadata.encoder) {
    state_->encoder.reset();
    state_->settle(metadata.columns, decimal);
    state_->match(metadata.columns, inputs, trained_on);
    return;
  }
  if (state_->encoder == metadata.encoder) return;
  const std::vector<EncodedColumn> all = metadata.encoder->columns();
  const bool by_name =
      layout().header == true && std::ranges::any_of(all, [&](const EncodedColumn& each) {
        return !State::is_place(each.name) && state_->table->has(each.name);
      });
  std::vector<std::string> names;
  for (const EncodedColumn& column : all) {
    if (column.width > 0 || !by_name) names.push_back(column.name);
  }
  state_->settle(names, decimal);
  state_->match(names, std::ssize(names), trained_on);
  if (state_->width() != std::ssize(names))
    detail::fail<FileError>(report().name, ": has ", state_->width(),
                            " columns, but the model takes ", names.size());
  state_->cells = std::make_shared<const DataFrame>(state_->frame_as(names));
  state_->encoder = metadata.encoder;
  for (const Warning& warning : metadata.encoder->unseen_values(*state_->cells))
    state_->report.warnings.push_back(warning);
}

Metadata DataFile::metadata(const std::optional<TableEncoder>& encoder) const {
  Metadata metadata{.encoder = encoder};
  if (!is_table()) return metadata;
  const std::vector<std::string>& columns = state_->columns;
  const auto has_mark = [&](Index j) { return j >= 0 && state_->table->surveys[j].has_mark(); };
  const CsvOptions& read = state_->table->text.layout;
  if (read.format == FileFormat::csv && read.decimal &&
      std::ranges::any_of(state_->positions(), has_mark))
    metadata.notes[Metadata::decimal_note] = *read.decimal;
  const bool are_first = columns.empty() || state_->positions().back() < std::ssize(columns);
  if (!encoder && report().layout.header != true && are_first) return metadata;
  if (!encoder) metadata.columns = columns;
  if (const auto& label = state_->label()) metadata.notes[Metadata::label_note] = *label;
  return metadata;
}

bool DataFile::is_sparse() const {
  if (state_->encoder || state_->matcher) return state_->matcher.has_value();
  if (!is_table()) {
    const auto& sparse = state_->array->sparse();
    return sparse && detail::is_worth_keeping_sparse(size(), state_->width(), sparse->nonzeros());
  }
  if (!state_->table->text.is_sparse) return false;
  Index given = 0;
  for (const Index j : state_->positions())
    given += j >= 0 ? state_->table->surveys[j].numbers + state_->table->surveys[j].words : 0;
  return detail::is_worth_keeping_sparse(size(), state_->width(), given);
}

bool DataFile::has_text_or_gaps() const {
  if (!is_table()) return false;
  const detail::TableColumns& table = *state_->table;
  return std::ranges::any_of(state_->positions(), [&](Index j) {
    return j >= 0 &&
           (table.surveys[j].has_text || table.surveys[j].gaps > 0 ||
            (table.text.declared.contains(j) && !table.text.declared.at(j).is_zero_or_one));
  });
}

template <Real S>
FileRows<S> DataFile::rows(std::optional<Index> first) const {
  const auto held = [&]<class X>(X rows) {
    return FileRows<S>(std::make_shared<const X>(std::move(rows)), report().name);
  };
  if (const auto& matcher = state_->matcher) return matcher->encode<S>(frame(), {.threads = 1});
  if (const auto& encoder = state_->encoder)
    return held(encoder->encode<S>(*state_->cells, {.threads = 1}));
  if (!is_table()) {
    const auto& sparse = state_->array->sparse();
    if (!sparse || !is_sparse()) return held(detail::ArrayRows<S>(state_->array));
    detail::SparseBlock<S> block = sparse->template cast<S>();
    block.check_finite(report().name);
    return held(detail::Points<S>(std::move(block)));
  }
  const Index count = std::min(size(), first.value_or(size()));
  if (is_sparse())
    return held(
        detail::Points<S>(detail::table_nonzeros<S>(*state_->table, state_->positions(), count)));
  return held(detail::table_numbers<S>(*state_->table, state_->positions(), count));
}

DataFrame DataFile::frame() const {
  return state_->encoder ? *state_->cells : state_->frame_as(state_->columns);
}

Labels DataFile::labels() {
  const std::string name = state_->use_label_column("label");
  const detail::TableColumns& table = *state_->table;
  Labels labels = state_->finish_labels(
      detail::read_label_column(table.text, table.position_of(name)), state_->unlabelled);
  if (state_->matched || state_->is_label_named) return labels;
  if (detail::may_end_in_tags(table.text) && !detail::is_label_name(name))
    detail::fail<FileError>(
        report().name,
        ": its last attributes may be tags; if so, put Mulan's XML file beside it "
        "or MEKA's -C in its relation, and if not, set the label option");
  std::vector<std::string> all = table.columns_without({});
  std::erase_if(all, [&](const std::string& column) {
    return column == report().layout.id || std::ranges::count(report().layout.ignore, column) > 0;
  });
  if (report().layout.format != FileFormat::arff || detail::is_label_name(name) ||
      table.is_label_a_guess)
    detail::check_label_choice(table, all, name, labels);
  return labels;
}

bool DataFile::has_tags() const {
  return is_table() && !state_->table->text.tags.empty() && !state_->is_label_named;
}

Tags DataFile::tags() const { return detail::own_tags(state_->named()); }

std::pair<std::vector<Index>, Targets> DataFile::targets() {
  const std::string name = state_->use_label_column("target");
  auto known = detail::targets_in(frame({name}), name);
  if (const Index missing = size() - std::ssize(known.first); missing > 0)
    state_->warn(Warning::Kind::unlabelled_rows, missing,
                 detail::concat("rows whose target is missing: ", missing));
  return known;
}

bool DataFile::has_ids() const { return state_->ids.size() > 0 || report().layout.id; }

Labels DataFile::ids() const {
  const std::optional<std::string>& id = report().layout.id;
  return id && state_->ids.size() == 0 ? state_->table->texts(*id) : state_->ids;
}

Labels DataFile::texts(const std::string& column) const { return state_->named().texts(column); }

void DataFile::set_ids(Labels ids) {
  detail::check_one_per_row(ids.size(), size(), "ids");
  state_->ids = std::move(ids);
}

std::vector<std::string> DataFile::columns() const {
  return is_table() ? state_->table->names.classes() : std::vector<std::string>();
}

std::string DataFile::label_column() const {
  const std::optional<std::string>& label = state_->label();
  return label ? *label : state_->named().label_column();
}

std::vector<std::string> DataFile::feature_columns() const {
  detail::FileColumns labelled = static_cast<const detail::FileColumns&>(*state_);
  if (!has_tags()) labelled.set_label(label_column());
  return labelled.columns;
}

template <Real S>
Matrix<S> DataFile::numbers(std::span<const std::string> columns) const {
  return detail::table_numbers<S>(state_->named(), state_->named().positions_of(columns), size());
}

DataFrame DataFile::frame(const std::vector<std::string>& columns,
                          std::span<const Index> rows) const {
  return detail::table_frame(state_->named(), state_->named().positions_of(columns), columns, rows);
}

Labels DataFile::labels(const std::string& column) const {
  return detail::table_labels(state_->named(), column);
}

template <Real S>
LabelledRows<S> read_csv(const InputFile& file, const CsvOptions& options) {
  const detail::FileColumns opened{detail::open_file(file, options)};
  const detail::TableColumns& table = opened.named();
  std::vector<std::string> columns = table.columns_without(table.label_column());
  Matrix<S> rows = detail::table_numbers<S>(table, table.positions_of(columns), table.rows);
  const Labels labels = detail::table_labels(table, table.label_column());
  if (!options.label && table.text.layout.format != FileFormat::arff)
    detail::check_label_choice(table, table.columns_without({}), table.label_column(), labels);
  for (const Warning& warning : table.text.warnings) {
    if (warning.kind == Warning::Kind::unknown_name) detail::fail<FileError>(warning.message);
  }
  if (!labels.find("")) return {std::move(rows), labels, std::move(columns)};
  const std::vector<Index> kept = labels.rows_except({""});
  return {detail::Rows(rows).gather(kept), labels.select(kept), std::move(columns)};
}

template FileRows<float> DataFile::rows(std::optional<Index>) const;
template FileRows<double> DataFile::rows(std::optional<Index>) const;
template Matrix<float> DataFile::numbers(std::span<const std::string>) const;
template Matrix<double> DataFile::numbers(std::span<const std::string>) const;
template LabelledRows<float> read_csv(const InputFile&, const CsvOptions&);
template LabelledRows<double> read_csv(const InputFile&, const CsvOptions&);

}  // namespace mensura
