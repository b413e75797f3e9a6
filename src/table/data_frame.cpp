#include <mensura/table/data_frame.hpp>

namespace mensura {
namespace {

/// Whether the number spells itself so: it is whole, fits a double, and has no leading zero.
bool is_plain_whole(std::string_view text) {
  if (text == "0") return true;
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return !text.empty() && text.size() <= 15 && text[0] != '0' &&
         std::ranges::all_of(text, detail::is_digit);
}

}  // namespace

void DataFrame::Column::push(std::string_view text, std::optional<double> number,
                             bool is_verbatim) {
  if (!text.empty() && (is_verbatim || !number || !is_plain_whole(text))) {
    if (ends_.empty()) ends_.reserve(numbers_.capacity());
    ends_.resize(numbers_.size(), {texts_.size(), 0});
    texts_ += text;
    ends_.push_back({texts_.size(), is_verbatim ? 1U : 0U});
  }
  numbers_.push_back(number.value_or(no_number));
}

void DataFrame::Column::push_back(const Value& value) {
  is_written_ = is_written_ || (value.number_ && !value.is_typed());
  push(value.text_, value.number_, value.form_ == Value::Form::verbatim);
}

void DataFrame::Column::push_text(std::string_view text, bool is_verbatim) {
  is_written_ = true;
  push(text, detail::parse_number(text), is_verbatim);
}

Value DataFrame::Column::operator[](Index row) const {
  Value value;
  value.number_ = number(row);
  value.text_ = written(row);
  if (is_verbatim(row)) {
    value.form_ = Value::Form::verbatim;
  } else if (!value.number_) {
    value.form_ =
        detail::marks_missing_value(value.text_) ? Value::Form::gap_mark : Value::Form::written;
  } else if (is_written_ || !value.text_.empty()) {
    value.form_ = Value::Form::written;
  }
  return value;
}

DataFrame DataFrame::from_records(std::span<const Record> records) {
  Labels names;
  for (const Record& record : records) {
    for (const auto& entry : record) names.add_class(entry.first);
  }
  DataFrame frame;
  frame.is_from_records = true;
  for (const std::string& name : names.classes()) {
    Column column;
    for (const Record& record : records)
      column.push_back(record.contains(name) ? record.at(name) : Value());
    frame.add(name, std::move(column));
  }
  return frame;
}

Index DataFrame::place_of(const std::string& name) const {
  const std::optional<Index> place = find(name);
  if (!place) detail::fail<DataError>(source_, ": has no column ", detail::quoted_text(name));
  return *place;
}

void DataFrame::add_shared(const std::string& name, std::shared_ptr<const Column> column) {
  if (names_.find(name)) detail::fail<DataError>(source_, ": two columns are called \"", name, '"');
  if (!columns_.empty()) detail::check_one_per_row(column->size(), rows(), name);
  names_.add_class(name);
  columns_.push_back(std::move(column));
}

DataFrame& DataFrame::add(const std::string& name, Column column) {
  add_shared(name, std::make_shared<const Column>(std::move(column)));
  return *this;
}

void DataFrame::replace(const std::string& name, Column column) {
  detail::check_one_per_row(column.size(), rows(), name);
  columns_[place_of(name)] = std::make_shared<const Column>(std::move(column));
}

void DataFrame::append(const DataFrame& more) {
  const bool by_name = has_header && more.has_header;
  if (!by_name && more.cols() != cols())
    detail::fail<DataError>(more.source_, ": has ", more.cols(), " columns, and ", source_, " has ",
                            cols());
  auto longer = columns_;
  for (Index j = 0; j < cols(); ++j) {
    const Column& cells = by_name ? more.column(names()[j]) : *more.columns_[j];
    Column both = *columns_[j];
    for (Index i = 0; i < cells.size(); ++i) both.push_back(cells[i]);
    longer[j] = std::make_shared<const Column>(std::move(both));
  }
  columns_ = std::move(longer);
  set_source(source_ + " with " + more.source_);
}

Record DataFrame::record(Index row) const {
  detail::check_row_index(row, rows(), source_);
  Record values;
  for (Index j = 0; j < cols(); ++j) values[names()[j]] = (*columns_[j])[row];
  return values;
}

DataFrame DataFrame::without_columns() const {
  DataFrame part;
  std::tie(part.has_header, part.is_file, part.is_from_records, part.source_, part.lines_,
           part.are_lines_) =
      std::tie(has_header, is_file, is_from_records, source_, lines_, are_lines_);
  return part;
}

DataFrame DataFrame::select(std::span<const Index> rows) const {
  DataFrame part = without_columns();
  std::vector<Index> places;
  for (const Index row : rows) {
    detail::check_row_index(row, this->rows(), "DataFrame::select");
    places.push_back(line(row));
  }
  part.lines_ = std::make_shared<const std::vector<Index>>(std::move(places));
  for (Index j = 0; j < cols(); ++j) {
    const Column& all = *columns_[j];
    Column some;
    std::tie(some.is_nominal, some.day_first, some.date_pattern, some.marks, some.decimal) =
        std::tie(all.is_nominal, all.day_first, all.date_pattern, all.marks, all.decimal);
    some.is_written_ = all.is_written_;
    some.reserve(std::ssize(rows));
    for (const Index row : rows) some.push(all.written(row), all.number(row), all.is_verbatim(row));
    part.add(names()[j], std::move(some));
  }
  return part;
}

DataFrame DataFrame::with_columns(const std::vector<std::string>& names,
                                  const std::vector<std::string>& new_names) const {
  if (!new_names.empty())
    detail::check_columns(std::ssize(new_names), std::ssize(names), "new_names");
  DataFrame part = without_columns();
  for (std::size_t j = 0; j < names.size(); ++j)
    part.add_shared(new_names.empty() ? names[j] : new_names[j], columns_[place_of(names[j])]);
  return part;
}

Index DataFrame::line(Index row) const {
  return lines_ && row < std::ssize(*lines_) ? (*lines_)[row] : row;
}

std::string DataFrame::place(Index row) const {
  return detail::concat(source_, are_lines_ ? ", line " : ", row ", line(row));
}

}  // namespace mensura
