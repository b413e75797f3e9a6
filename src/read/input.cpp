#include "input.hpp"

#include <mensura/core/random.hpp>

#include "../table/decimal_marks.hpp"
#include "../table/find_type.hpp"
#include "../table/label_choice.hpp"
#include "../table/ranges.hpp"
#include "../table/vector_cells.hpp"

namespace mensura::detail {
namespace {

bool is_index(const std::string& name) { return parse_count(name).has_value(); }

/// The indices of a LIBSVM file that are the `count` columns of a model which knows no indices.
std::vector<std::string> indices_for(const Source& source, Index count) {
  const std::vector<std::string>& own = source.array_names->classes();
  const Index last = parse_count(own.back()).value_or(0);
  if (!source.named().zero_based && own[0] != "0" && last < count)
    source.refuse("its indices could count from zero or from one; set the zero_based option");
  const Index base = own[0] == "0" ? 0 : 1;
  if (last >= base + count)
    source.refuse("has the index ", last, ", but the model takes ", count, " columns");
  std::vector<std::string> names;
  for (Index j = 0; j < count; ++j) names.push_back(std::to_string(base + j));
  return names;
}

}  // namespace

Input::Input(Source source, std::shared_ptr<const Reading> reading, const Control& control)
    : source_(std::move(source)),
      reading_(std::move(reading)),
      control_{.threads = control.threads, .stop = control.stop},
      label_(source_.named().label),
      id_(source_.named().id) {
  if (reading_->matcher && !source_.is_raw_table())
    source_.refuse("the model takes records, whose columns have names");
  if (source_.has_array()) match_array();
  if (source_.has_array()) {
    cells_ = source_.cells;
    find_roles(cells_.names(), cells_.names());
    return;
  }
  goes_by_name() ? match_by_name() : match_by_place();
  cells_ = with_settled_marks(std::move(cells_), {.known = &reading_->schema});
  if (label_ && takes(*label_))
    source_.refuse("the answers are from ", quoted_text(*label_),
                   ", which is also an input of the model; fit it without that column");
}

/// It becomes a table if its numbers are not the metric's inputs as they stand.
void Input::match_array() {
  const std::vector<std::string>& needed = reading_->inputs;
  const Index count = needed.empty() ? reading_->width : std::ssize(needed);
  const auto is_in_array = [&](const std::string& name) {
    return source_.array_names->find(name).has_value();
  };
  if (source_.named().format == FileFormat::libsvm) {
    const bool knows_indices = !needed.empty() && std::ranges::all_of(needed, is_index);
    const Index before = source_.entries().nonzeros();
    source_ = source_.with_array_columns(knows_indices ? needed : indices_for(source_, count));
    if (const Index lost = before - source_.entries().nonzeros(); lost > 0)
      source_.warn(
          Warning::Kind::unseen_values, lost,
          concat("entries at an index that the model never saw, which were left out: ", lost));
    if (!knows_indices && !needed.empty())
      source_.array_names = std::make_shared<const Labels>(needed);
  } else if (source_.array_names && !needed.empty() && reading_->schema.has_names) {
    source_ = std::ranges::all_of(needed, is_in_array) ? source_.with_array_columns(needed)
                                                       : source_.as_table();
  } else if (!source_.array_names && reading_->schema.name(ColumnRole::left_out) &&
             source_.array_columns() != count) {
    source_ = source_.as_table();
  }
  if (reading_->encoder) source_ = source_.as_table();
}

/// Names such as "column 2" stand for places, so they count only if all are there. A comment that
/// has none of the names is no header.
bool Input::goes_by_name() const {
  const std::vector<std::string>& needed = reading_->inputs;
  const auto is_there = [&](const std::string& name) { return source_.has(name); };
  if (reading_->matcher) return true;
  if (needed.empty() || !source_.cells.has_header) return false;
  if (!reading_->schema.has_names) return std::ranges::all_of(needed, is_there);
  return !source_.is_header_a_comment || std::ranges::any_of(needed, is_there);
}

/// Whether an input that is not there is a gap: in a record if training had gaps there, in a vector
/// that is a gap, and for the names of groups, which are then new.
bool Input::may_lack(const std::string& name) const {
  const std::string vector = vector_name(name);
  if (vector != name && source_.has(item_name(vector, 0))) return false;
  if (vector != name && source_.has(vector)) {
    const DataFrame::Column& cells = source_.cells.column(vector);
    return std::ranges::all_of(first_indices(cells.size()), [&](Index row) {
      return GapMarks(reading_->schema.missing).is_gap(cells, row) || cells.written(row) == "[]";
    });
  }
  const ColumnSchema* const column = reading_->find(name);
  return column != nullptr &&
         (column->names_groups || (source_.cells.is_from_records && column->spelling.has_gaps));
}

void Input::match_by_name() {
  cells_ = source_.cells;
  inputs_ = reading_->matcher ? reading_->matcher->columns_among(cells_.names()) : reading_->inputs;
  taken_ = inputs_;
  if (std::ranges::any_of(inputs_, [&](const std::string& name) {
        return !name.starts_with("column ") && source_.has(name);
      }))
    source_.header_doubt.clear();
  if (!source_.header_doubt.empty()) fail<FileError>(source_.header_doubt);
  std::string faults;
  for (const std::string& name : inputs_) {
    if (cells_.find(name)) continue;
    if (!may_lack(name)) faults += "; it lacks the column " + quoted_text(name);
    if (faults.empty()) cells_.add(name, std::vector<Value>(source_.rows()));
  }
  for (const std::string& name : source_.cells.names()) {
    if (reading_->known.find(name) || name == label_ || name == id_) continue;
    const std::string vector = vector_name(name);
    const bool is_of_a_vector = reading_->known.find(item_name(vector, 0)).has_value();
    const bool is_spare = source_.is_file() || is_among(source_.named().ignore, name) ||
                          is_among(inputs_, name) || reading_->known.find(vector) ||
                          name == column_called_label({name});
    if (is_of_a_vector ? name != vector : !is_spare)
      faults += "; the model knows no column " + quoted_text(name);
  }
  if (!faults.empty()) source_.refuse("does not suit the model", faults);
  find_roles(source_.cells.names(), source_.cells.names());
}

/// The schema's columns that a table of so many has, if it has no names: the inputs, with or
/// without those that were left out. A file may also have its labels.
std::vector<std::string> Input::layout_of(Index columns) const {
  using enum ColumnRole;
  const auto with = [&](std::initializer_list<ColumnRole> roles) {
    std::vector<std::string> names;
    for (const ColumnSchema& column : reading_->schema.columns) {
      if (std::ranges::count(roles, column.role) > 0) names.push_back(column.name);
    }
    return names;
  };
  const bool may_have_labels =
      source_.named().format < FileFormat::npy && source_.is_file() && !label_;
  for (const std::vector<std::string>& names :
       {with({input, left_out}),
        may_have_labels ? with({input, left_out, label, target}) : with({input}), with({input})}) {
    if (std::ssize(names) == columns && reading_->schema.name(input)) return names;
  }
  return {};
}

void Input::match_by_place() {
  const Schema& schema = reading_->schema;
  std::vector<std::string> own = source_.columns();
  const bool is_text_file = source_.is_file() && source_.named().format < FileFormat::npy;
  const bool is_as_in_training = (is_text_file || !schema.has_names) && reading_->knows_order &&
                                 !source_.cells.has_header && own.size() == schema.columns.size() &&
                                 schema.name(ColumnRole::input);
  if (!is_as_in_training) {
    own = source_.open_columns();
    std::erase(own, label_);
  }
  std::vector<std::string> renamed =
      is_as_in_training ? reading_->known.classes() : layout_of(std::ssize(own));
  inputs_ = reading_->inputs;
  const Index count = inputs_.empty() ? reading_->width : std::ssize(inputs_);
  if (renamed.empty() || (source_.cells.has_header && std::ssize(own) > count)) {
    if (!source_.is_file() && source_.cells.is_from_records)
      source_.refuse("the model's columns have no names; give it a matrix");
    // One column more than the model takes holds the labels.
    if (std::ssize(own) > count)
      std::erase_if(own, [](const std::string& name) { return is_word(name, "id"); });
    if (std::ssize(own) == count + 1 && !label_ && (is_text_file || column_called_label(own)))
      std::erase(own, label_ = column_called_label(own).value_or(
                          source_.usual_label.value_or(own.back())));
    if (std::ssize(own) != count)
      source_.refuse("has ", own.size(), " columns, but the model takes ", count);
    renamed = inputs_ = inputs_.empty() ? own : inputs_;
  }
  cells_ = source_.with_columns(own).with_columns(own, renamed);
  cells_.has_header = true;
  for (const std::string& name : inputs_) taken_.push_back(own[cells_.find(name).value_or(0)]);
  find_roles(own, renamed);
}

/// The source's `own` columns have these `names` in the schema.
void Input::find_roles(const std::vector<std::string>& own, const std::vector<std::string>& names) {
  const auto own_column = [&](ColumnRole role) -> std::optional<std::string> {
    const auto place = std::ranges::find(names, reading_->schema.name(role)) - names.begin();
    if (place == std::ssize(names) || is_among(source_.named().ignore, own[place]))
      return std::nullopt;
    return own[place];
  };
  if (!id_) id_ = own_column(ColumnRole::id);
  if (!label_) label_ = own_column(ColumnRole::label);
  if (!label_) label_ = own_column(ColumnRole::target);
  if (label_ || !source_.tag_columns.empty()) return;
  std::optional<std::string> usual = source_.usual_label;
  if (!usual && !reading_->schema.name(ColumnRole::target)) usual = column_called_label(own);
  const ColumnSchema* const column = usual ? reading_->find(*usual) : nullptr;
  if (usual && !takes(*usual) && (column == nullptr || column->role == ColumnRole::left_out))
    label_ = usual;
}

DataFrame Input::frame() const {
  return source_.has_array() ? frame_of(source_.numbers<double>(), reading_->inputs)
                             : cells_.with_columns(inputs_);
}

DataFrame Input::sample() const {
  constexpr Index most_rows = 10'000;
  constexpr Index widest = 256;
  if (source_.is_sparse() || source_.array_columns() + std::ssize(inputs_) > widest) return {};
  std::vector<Index> rows = first_indices(std::min(size(), most_rows));
  for (Index& row : rows) row = row * size() / std::ssize(rows);
  std::vector<std::string> names = reading_->inputs;
  for (Index j = 0; reading_->inputs.empty() && j < std::ssize(inputs_); ++j)
    names.push_back(concat("column ", j + 1));
  DataFrame some = source_.has_array()
                       ? DataFrame(source_.numbers<double>().with_gaps().gather(rows))
                       : frame().select(rows);
  if (std::ssize(names) == some.cols()) some = some.with_columns(some.names(), names);
  some.set_source(name());
  return some;
}

std::vector<Index> Input::empty_rows() const {
  if (source_.has_array()) return {};
  const GapMarks marks(reading_->schema.missing);
  std::vector<Index> rows = first_indices(size());
  for (auto name = inputs_.begin(); name != inputs_.end() && !rows.empty(); ++name) {
    const DataFrame::Column& cells = cells_.column(*name);
    const ColumnSchema* const column = reading_->find(*name);
    const bool marks_are_values = column != nullptr && column->spelling.marks_are_values;
    std::erase_if(rows, [&](Index row) { return !marks.is_gap(cells, row, marks_are_values); });
  }
  return rows;
}

Labels Input::ids() const {
  return id_ && source_.ids.size() == 0 ? names_in(source_.cells.column(*id_), true) : source_.ids;
}

const DataFrame::Column* Input::column(const std::string& name) const {
  const DataFrame& table =
      is_among(source_.named().ignore, name) || name == id_ ? source_.cells : cells_;
  return table.find(name) ? &table.column(name) : nullptr;
}

Labels Input::labels(FileReport& findings) const {
  const std::optional<std::string> trained = reading_->schema.name(ColumnRole::label);
  return source_.labels(label_, findings,
                        trained && reading_->find(*trained)->spelling.marks_are_values);
}

Matrix<double> Input::targets() const {
  const Schema& schema = reading_->schema;
  if (!label_)
    fail<OptionError>(name(),
                      ": has no column of targets; name one, or give them apart from the rows");
  const DataFrame table = with_settled_marks(source_.with_columns({*label_}), {.known = &schema});
  const bool is_known = label_ == schema.name(ColumnRole::target);
  return targets_in(
      table,
      is_known ? *schema.find(*label_) : column_of_type(table, *label_, ColumnType::number, {}),
      GapMarks(schema.missing));
}

std::vector<Warning> Input::warnings() const {
  std::vector<Warning> all = source_.report.warnings;
  if (reading_->encoder)
    std::ranges::copy(reading_->encoder->unseen_values(cells_), std::back_inserter(all));
  if (!reading_->schema.ranges.empty())
    std::ranges::copy(range_warnings(sample(), reading_->schema), std::back_inserter(all));
  return all;
}

template <Real S>
Rows<S> Input::rows() const {
  if (source_.has_array()) return source_.numbers<S>();
  if (reading_->matcher) return reading_->matcher->encode<S>(frame(), control_).held();
  const auto read = [&] {
    if (reading_->encoder) return reading_->encoder->encode<S>(cells_, control_);
    std::vector<const ColumnSchema*> columns;
    for (const std::string& name : reading_->inputs) columns.push_back(reading_->find(name));
    return source_.reading([&] {
      return columns.empty() || std::ranges::count(columns, nullptr) > 0
                 ? numbers_in<S>(cells_, inputs_)
                 : numbers_in<S>(cells_, columns, GapMarks(reading_->schema.missing));
    });
  };
  return FileRows<S>(std::make_shared<const Matrix<S>>(read()), name()).held();
}

template Rows<float> Input::rows() const;
template Rows<double> Input::rows() const;

bool has_text_or_gaps(const DataFrame& table) {
  return std::ranges::any_of(table.names(), [&](const std::string& name) {
    const DataFrame::Column& column = table.column(name);
    const auto is_number = [&](Index row) {
      return column.number(row) || parse_boolean(column.written(row));
    };
    return column.is_nominal || !column.date_pattern.empty() ||
           !std::ranges::all_of(first_indices(column.size()), is_number);
  });
}

}  // namespace mensura::detail
