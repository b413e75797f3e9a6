#include <mensura/read/data_file.hpp>

#include "../table/find_type.hpp"
#include "input.hpp"
#include "open_file.hpp"

namespace mensura {

struct DataFile::State {
  detail::Source source;
  FileReport report = source.report;
  std::optional<detail::Input> input{};  // After `match`.

  [[nodiscard]] std::vector<std::string> columns_without(
      const std::optional<std::string>& label) const {
    std::vector<std::string> names = source.open_columns();
    std::erase(names, label);
    if (source.array_names)
      std::ranges::copy(source.array_names->classes(), std::back_inserter(names));
    return names;
  }

  /// The column that holds each row's `what`, which the report then shows.
  std::string use_label_column(const char* what) {
    std::optional<std::string>& label = report.layout.label;
    if (source.cells.cols() == 0)
      detail::fail<OptionError>(report.name, " holds no ", what, "s; give a file of them");
    if (label) return *label;
    const std::string last = source.label_column();
    if (input && input->takes(last)) source.refuse("has no ", what, " column");
    return label.emplace(last);
  }
};

DataFile::DataFile(const InputFile& file, const CsvOptions& options)
    : DataFile(detail::open_file(file, options)) {}

DataFile::DataFile(detail::Source source)
    : state_(std::make_unique<State>(State{std::move(source)})) {
  if (state_->source.array) state_->source.array->check_is_rows();
  CsvOptions& layout = state_->report.layout;
  layout.unlabelled.clear();  // Until they are met.
  layout.label = state_->source.likely_label();
  if (layout.label && !state_->source.has(*layout.label)) layout.label.reset();
}

DataFile::DataFile(const DataFile& other) : state_(std::make_unique<State>(*other.state_)) {}

DataFile& DataFile::operator=(const DataFile& other) {
  if (this != &other) *state_ = *other.state_;
  return *this;
}

DataFile::~DataFile() = default;

const detail::Source& DataFile::source() const { return state_->source; }
Index DataFile::size() const { return source().rows(); }
bool DataFile::is_table() const { return source().cells.cols() > 0; }
const FileReport& DataFile::report() const& { return state_->report; }

CsvOptions DataFile::layout() const {
  CsvOptions layout = source().named();
  if (is_table() && !has_tags()) layout.label = label_column();
  return layout;
}

void DataFile::match(const Metadata& metadata, Index inputs) {
  const detail::Input& input =
      state_->input.emplace(source(), std::make_shared<const detail::Reading>(metadata, inputs));
  FileReport& report = state_->report;
  report.layout.label =
      input.label() && source().has(*input.label()) ? input.label() : std::nullopt;
  report.layout.id = input.id();
  report.warnings = input.warnings();
}

bool DataFile::has_text_or_gaps() const {
  return !source().has_array() && detail::has_text_or_gaps(frame());
}

template <Real S>
FileRows<S> DataFile::rows() const {
  const auto held = [&]<class X>(X rows) {
    return FileRows<S>(std::make_shared<const X>(std::move(rows)), report().name);
  };
  if (state_->input) return held(state_->input->rows<S>());
  const std::vector<std::string> columns = state_->columns_without(report().layout.label);
  const bool is_array =
      source().array && (!is_table() || std::ssize(columns) == source().array->cols());
  return is_array ? held(source().numbers<S>()) : held(numbers<S>(columns));
}

DataFrame DataFile::frame() const {
  if (state_->input) return state_->input->frame();
  return is_table() ? frame(state_->columns_without(report().layout.label))
                    : source().as_table().cells;
}

Labels DataFile::labels() {
  const std::string name = state_->use_label_column("label");
  const std::optional<detail::Input>& input = state_->input;
  if (input && input->label()) return input->labels(state_->report);
  Labels labels = (input ? input->source() : source()).labels(name, state_->report);
  if (!input) source().check_label(name);
  return labels;
}

bool DataFile::has_tags() const { return !source().tag_columns.empty(); }
Tags DataFile::tags() const { return source().tags(); }

std::pair<std::vector<Index>, Targets> DataFile::targets() {
  const std::string name = state_->use_label_column("target");
  const auto read = [&] {
    if (state_->input && state_->input->label()) return state_->input->targets();
    const DataFrame table = frame({name});
    return detail::targets_in(table, detail::column_of_type(table, name, ColumnType::number, {}),
                              detail::GapMarks({}));
  };
  return detail::known_targets(read(), report().name, state_->report.warnings);
}

bool DataFile::has_ids() const { return source().ids.size() > 0 || report().layout.id; }

Labels DataFile::ids() const {
  const std::optional<std::string>& id = report().layout.id;
  return id && source().ids.size() == 0 ? texts(*id) : source().ids;
}

void DataFile::set_ids(Labels ids) {
  detail::check_one_per_row(ids.size(), size(), "ids");
  state_->source.ids = std::move(ids);
}

std::vector<std::string> DataFile::columns() const {
  std::vector<std::string> names = source().columns();
  std::erase_if(names, [&](const std::string& name) {
    return detail::is_among(source().named().ignore, name);
  });
  if (source().array_names)
    std::ranges::copy(source().array_names->classes(), std::back_inserter(names));
  return names;
}

std::string DataFile::label_column() const {
  const std::string name = report().layout.label ? *report().layout.label : source().label_column();
  if (!source().has(name)) source().refuse("has no column ", detail::quoted_text(name));
  return name;
}

std::vector<std::string> DataFile::feature_columns() const {
  return state_->columns_without(has_tags() ? std::nullopt : std::optional(label_column()));
}

template <Real S>
Matrix<S> DataFile::numbers(std::span<const std::string> columns) const {
  const std::vector<std::string> names(columns.begin(), columns.end());
  return source().reading(
      [&] { return detail::numbers_in<S>(frame(Labels(names).classes()), names); });
}

DataFrame DataFile::frame(const std::vector<std::string>& columns,
                          std::span<const Index> rows) const {
  const DataFrame all = (state_->input ? state_->input->source() : source()).with_columns(columns);
  DataFrame some = rows.empty() ? all : all.select(rows);
  some.has_header = true;
  return some;
}

Labels DataFile::texts(const std::string& column) const {
  return detail::names_in(frame({column}).column(column), true);
}

Labels DataFile::labels(const std::string& column) const {
  return source().complete_labels(column);
}

template <Real S>
LabelledRows<S> read_csv(const InputFile& file, const CsvOptions& options) {
  const DataFile table(file, options);
  std::vector<std::string> columns = table.feature_columns();
  Matrix<S> rows = table.numbers<S>(columns);
  const Labels labels = table.labels(table.label_column());
  table.source().check_label(table.label_column());
  for (const Warning& warning : table.warnings()) {
    if (warning.kind == Warning::Kind::unknown_name) detail::fail<FileError>(warning.message);
  }
  if (!labels.find("")) return {std::move(rows), labels, std::move(columns)};
  const std::vector<Index> kept = labels.rows_except({""});
  return {detail::Rows(rows).gather(kept), labels.select(kept), std::move(columns)};
}

template FileRows<float> DataFile::rows() const;
template FileRows<double> DataFile::rows() const;
template Matrix<float> DataFile::numbers(std::span<const std::string>) const;
template Matrix<double> DataFile::numbers(std::span<const std::string>) const;
template LabelledRows<float> read_csv(const InputFile&, const CsvOptions&);
template LabelledRows<double> read_csv(const InputFile&, const CsvOptions&);

}  // namespace mensura
